"""DDT's files mean DDT's executors, and each one's output is its own."""

import json
import re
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
        versions = dict(platformVersion=os.environ.get("HAS", "v20.20.2"), icuVersion="76.1")
        print(json.dumps(dict(platform={name!r}, libraries=libraries, **versions)), flush=True)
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
    assert outputs("libraries")["cpp/icu76"] == "/tmp/icu/icu/usr/local/lib"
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


def versioned(executor, version, command):
    return entry(executor) | {"prereq": {"version": version, "command": command}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "outcome"),
    [
        (versioned(f"../{RUST}", "26.3.0", "nvm install 26.3.0;nvm use 26.3.0 --silent"), "not_run"),
        (versioned(f"../{RUST}", "", "nvm use 26"), "not_run"),
        (versioned(f"../{RUST}", "20.20.2", "nvm use 20.20"), "pass"),
        (versioned("rust", "2.2", "false; true"), "not_run"),
        (versioned("rust", "2.0-beta1", "export HAS=2.0.0-beta1"), "pass"),
        # Nothing says that this is the version of its platform.
        (versioned(f"../{RUST}", "1.4", "true"), "pass"),
    ],
)
def test_an_entry_whose_prerequisite_does_not_switch_gets_no_test(written, outcome):
    write("nvm/nvm.sh", "nvm() { :; }")
    done = run_config([written, entry("cpp")], env={"NVM_DIR": str(Path("ddt/nvm").absolute())})
    assert [result[2] for result in ran()] == [outcome, "pass"]
    assert done.returncode == (0 if outcome == "pass" else 2)


@pytest.mark.slow
def test_a_misspelt_key_is_a_doubt_and_no_means_no():
    slipped = {"prerequ": {"command": "false"}, "comment": "", "run": entry("rust")["run"] | {"ignore": "no"}}
    done = run_config([entry("cpp"), slipped])
    assert (done.returncode, len(ran())) == (2, 2)
    assert 'entry 2: the key "prerequ" has no meaning' in done.stderr
    assert "comment" not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ([entry("rust"), entry("cpp", "icu78") | {"prereq": None}], ""),
        ([entry("rust"), entry("cpp", "icu71")], "entry 2: ddt/TEMP_DATA/testData: no data for icu71"),
        ([entry("rust", types=["dmeo"])], "dmeo"),
        ([{"run": {"exec": "rust", "test_types": ["demo"]}}], "Did you mean 'test_type'?"),
        ([{"run": {}}], "missing required field `exec`"),
        ([], "it has no entry"),
    ],
)
def test_validate_knows_a_run_config(entries, problem):
    write("run_config.json", json.dumps(entries))
    for arguments in (["ddt/run_config.json"], ["--config", "ddt/run_config.json"]):
        done = cli("validate", *arguments)
        assert done.returncode == (2 if problem else 0)
        assert problem in done.stderr


@pytest.mark.slow
def test_verify_doubts_what_it_was_asked_for_and_did_not_find():
    assert run_config([entry("rust", types=["demo", "list_fmt"]), entry("cpp")]).returncode == 0
    Path("empty").mkdir()

    def verify(*options):
        done = cli("verify", *options)
        return done.returncode, [line for line in done.stderr.splitlines() if line.startswith("doubt: ")]

    base = ["--file_base", "ddt/TEMP_DATA", "--test_type", "demo", "list_fmt"]
    place = "doubt: ddt/TEMP_DATA/testOutput: there is no output for"
    assert verify(*base) == (0, [])
    assert verify(*base, "collation") == (2, [f"{place} collation"])
    assert verify(*base, "--exec", "rust", "cpp") == (2, [f"{place} list_fmt from cpp"])
    assert verify("ddt/TEMP_DATA", "empty") == (2, ["doubt: empty: it holds no DDT output file"])
    assert verify("ddt/TEMP_DATA", "--icu_version", "icu78", "--data", "ddt/TEMP_DATA/testData/icu78")[0] == 2

    file = Path("ddt/TEMP_DATA/testOutput/cpp/icu76/demo_test.json")
    output = json.loads(file.read_text())
    file.write_text(json.dumps(output | {"tests": [*output["tests"], {"label": "2", "result": "wrong"}]}))
    assert verify(*base) == (2, [f"doubt: {file}: it has 1 result without the label of a test"])


@pytest.mark.slow
def test_the_site_has_ddts_names_in_ddts_order():
    native = "executors/dart/build/bundle/bin/executor"
    write(native, PROGRAM.format(python=sys.executable, name="Dart Native"))
    # By its share, `cpp` would come last.
    write(CPP, PROGRAM.format(python=sys.executable, name="cpp").replace('result="x"', 'result="y"'))
    run_config([entry("dart_native"), entry("rust"), entry("cpp")])
    cli("verify", "ddt/TEMP_DATA", "--out", "verified")
    for run in ("run", "verified"):
        assert cli("publish", run, "--into", f"site-{run}").returncode == 0
        table = Path(f"site-{run}/summary.md").read_text()
        assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == ["ICU4C", "ICU4X", "Dart_Native"]
