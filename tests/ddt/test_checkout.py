"""DDT's files mean DDT's executors, and each one's output is its own."""

import json
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, needs, results_of

from testdriver.core.metadata import SuiteInfo
from testdriver.ddt.checkout import Checkout
from testdriver.suites.icu_version import icu_mismatch

JAR = "executors/icu4j/74/executor-icu4j/target/executor-icu4j-1.0-SNAPSHOT-shaded.jar"
RUST, CPP = "executors/rust/target/release/executor", "executors/cpp/executor"
PROGRAM = """#!{python} -S
import json, os, sys
for line in map(str.strip, sys.stdin):
    if line == "#VERSION":
        libraries = os.environ.get("LD_LIBRARY_PATH")
        print(json.dumps(dict(platform={name!r}, icuVersion="76.1", libraries=libraries)), flush=True)
    elif line != "#EXIT":
        print(json.dumps(dict(label=json.loads(line)["label"], result="x")), flush=True)
"""


def write(path, text):
    path = Path("ddt", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def checkout(own_folder):
    Path("ddt/testdriver").mkdir(parents=True)
    for version in ("icu76", "icu78"):
        for name in ("list_fmt", "demo"):
            write(f"TEMP_DATA/testData/{version}/{name}_test.json", '{"tests": [{"label": "1"}]}')
            write(
                f"TEMP_DATA/testData/{version}/{name}_verify.json", '{"verifications": [{"label": "1", "verify": "x"}]}'
            )
    for name, place in (("rust", RUST), ("cpp", CPP)):
        write(place, PROGRAM.format(python=sys.executable, name=name))


def entry(executor, version="icu76", types=("demo",), prereq=""):
    return {"prereq": {"command": prereq}, "run": {"exec": executor, "icu_version": version, "test_type": types}}


def run_config(entries, *options, env=None):
    write("run_config.json", json.dumps(entries))
    return cli("run", "--config", "ddt/run_config.json", "--out", "run", *options, env=env)


def in_driver_folder(*options):
    return cli(*options, "--file_base", "../TEMP_DATA", "--test_type", "demo", cwd="ddt/testdriver")


def outputs(key="platform"):
    folder = Path("ddt/TEMP_DATA/testOutput")
    return {
        str(f.parent.relative_to(folder)): json.loads(f.read_text())["platform"][key] for f in folder.rglob("*.json")
    }


def ran():
    return [(result["executor"], result["type"], result["outcome"]) for result in results_of("run")]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("node", "node ../executors/node/executor.js"),
        ("dart_web", "node ../executors/dart/out/executor.js"),
        ("dart_native", "../executors/dart/build/bundle/bin/executor"),
        ("rust", f"../{RUST}"),
        ("icu4j", f"java -jar ../{JAR}"),
        ("python", "python"),
    ],
)
def test_the_command_behind_a_name(name, command):
    assert Checkout.at(Path("ddt")).command(name) == command


def test_our_own_source_tree_is_no_checkout(monkeypatch):
    monkeypatch.chdir(ROOT / "testdriver")
    assert Checkout.here() is None


@pytest.mark.parametrize(
    ("has", "file", "header", "warning"),
    [
        ("78.2", "icu76/a_test.json", {"icuVersion": "78.2"}, "e has ICU 78, but the data is for ICU 76"),
        ("icu4x/2024-05-16/75.x", "a.jsonl", {"icuVersion": "icu76"}, "e has ICU 75, but the data is for ICU 76"),
        ("76.1", "icu76/a_test.json", {}, None),
        ("unknown", "icu76/a_test.json", {}, None),
        ("78.2", "v2/a.jsonl", {}, None),
    ],
)
def test_icu_versions_are_compared_by_major_number(has, file, header, warning):
    assert icu_mismatch("e", {"icuVersion": has}, SuiteInfo(files=[file], other=header)) == warning


@pytest.mark.slow
def test_a_run_config_runs_the_checkouts_programs(tmp_path):
    done = run_config([entry("rust"), entry("cpp"), entry("cpp", "icu78")], env={"TMPDIR": str(tmp_path)})
    assert done.returncode == 0
    assert outputs() == {"rust/icu76": "rust", "cpp/icu76": "cpp", "cpp/icu78": "cpp"}
    assert outputs("libraries")["cpp/icu76"] == f"{tmp_path}/icu/icu/usr/local/lib"
    assert f"rust runs `../{RUST}`" in done.stderr
    assert "cpp icu78 has ICU 76, but the data is for ICU 78" in done.stderr
    assert done.stderr.count("but the data is for") == 1
    assert "has ICU 76, but the data is for ICU 78" in cli("verify", "ddt/TEMP_DATA").stderr


@pytest.mark.slow
@needs("node")
def test_a_broken_executor_of_the_checkout_is_not_green():
    write("executors/node/executor.js", "process.exit(1)")
    for done in (run_config([entry("node", types=["list_fmt"])]), in_driver_folder("--exec", "node")):
        assert done.returncode != 0
        assert "node runs `node ../executors/node/executor.js`" in done.stderr
    elsewhere = cli("--exec", "node", "--file_base", "ddt/TEMP_DATA", "--test_type", "demo")
    assert "node is testdriver's bundled executor" in elsewhere.stderr


@pytest.mark.slow
def test_entries_that_start_alike_keep_their_own_output():
    assert run_config([entry(f"../{RUST}"), entry(f"../{CPP}"), entry("cpp"), entry("cpp")]).returncode == 0
    assert outputs() == {
        "executors_rust_target_release_executor/icu76": "rust",
        "executors_cpp_executor/icu76": "cpp",
        "cpp/icu76": "cpp",
        "cpp_entry_4/icu76": "cpp",
    }


@pytest.mark.slow
def test_runs_that_start_alike_keep_their_own_output():
    for program in (RUST, CPP, CPP):
        assert in_driver_folder("--exec", f"../{program}").returncode == 0
    assert outputs() == {"executor/icu78": "rust", "executors_cpp_executor/icu78": "cpp"}
    verified = json.loads(in_driver_folder("verify", "--exec", f"../{CPP}", "--json").stdout)
    assert [section["version"]["platform"] for section in verified["sections"]] == ["cpp"]
    assert "no DDT output file of `rust`" in in_driver_folder("verify", "--exec", f"../{CPP}", "rust").stderr


@pytest.mark.slow
def test_missing_data_stops_no_other_entry_and_is_not_green():
    done = run_config([entry("rust", "icu71"), entry("rust", types=["segmenter", "demo"]), entry("cpp")])
    assert done.returncode == 2
    assert ran() == [("rust icu76", "demo", "pass"), ("cpp icu76", "demo", "pass")]
    assert "rust icu71 was left out" in done.stderr
    assert "segmenter of rust icu76 was left out" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("types", [["list_fmt", "demo"], ["ALL"]])
@pytest.mark.parametrize(
    ("file", "content"),
    [("verify", None), ("verify", '{"verifications": [{"label": '), ("test", "<html>"), ("test", '{"tests": [{}]}')],
)
def test_a_missing_or_malformed_file_stops_only_its_type(types, file, content):
    path = Path(f"ddt/TEMP_DATA/testData/icu76/list_fmt_{file}.json")
    path.write_text(content) if content else path.unlink()
    done = run_config([entry("rust", types=types), entry("cpp")])
    assert done.returncode == 2
    assert ran() == [("rust icu76", "demo", "pass"), ("cpp icu76", "demo", "pass")]
    assert "list_fmt of rust icu76 was left out" in done.stderr


@pytest.mark.slow
def test_one_entry_can_be_selected():
    entries = [
        entry(name, version, ["demo", "list_fmt"], f"echo {name} {version} >> built")
        for name in ("rust", "cpp")
        for version in ("icu76", "icu78")
    ]
    assert run_config(entries, "--exec", "cpp", "--icu_version", "76", "--test_type", "list_fmt").returncode == 0
    assert ran() == [("cpp icu76", "list_fmt", "pass")]
    assert Path("ddt/testdriver/built").read_text() == "cpp icu76\n"
    mistyped = run_config(entries, "--exec", "cpp", "rsut")
    assert mistyped.returncode == 2
    assert "no entry is left to run for rsut" in mistyped.stderr
