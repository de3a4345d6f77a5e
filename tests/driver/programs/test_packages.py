"""`packages` with the real pip and npm."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support import ROOT, TESTDRIVER, cli, needs, results_of, wait_until
from support.packages import node_checkout, node_source, npm_registry, python_checkout, write_files, write_wheels
from support.programs import write_project

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

TESTS = {"word": {"text": "Ab", "verify": "AB"}}
CODE = {
    "python": "once = 'from loud import loud'\npython = 'loud(text)'",
    "node": "once = \"import { loud } from 'loud'\"\nnode = 'loud(text)'",
}
CHECKOUTS = {"python": python_checkout, "node": node_checkout}
in_both = pytest.mark.parametrize("language", ["python", pytest.param("node", marks=needs("node", "npm"))])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "the cache"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def files_here():
    return {path for path in Path().rglob("*") if path.parts[0] not in (".testdriver", "run", "covered")}


def versions_in(run):
    return [(section.version["platform"], section.version["platformVersion"]) for section in Record(Path(run)).sections]


@contextmanager
def releases(language, tmp_path, monkeypatch):
    """Offers 1.0.0 and 1.1.0, which has a bug, through the user's settings, and yields how `packages` names them."""
    if language == "python":
        write_wheels(tmp_path / "wheels", {"1.0.0": "upper", "1.1.0": "lower"})
        monkeypatch.setenv("PIP_NO_INDEX", "1")
        monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
        yield "loud_lib=={version}"
        shutil.rmtree(tmp_path / "wheels")
        return
    for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
        monkeypatch.delenv(name)
    with npm_registry(tmp_path / "registry", {"1.0.0": "toUpperCase", "1.1.0": "toLowerCase"}) as address:
        Path(".npmrc").write_text(f"registry={address}\nnoproxy=127.0.0.1\ncache={tmp_path / 'npm'}\n")
        yield "loud@{version}"


@in_both
def test_releases(language, tmp_path, monkeypatch):
    # The project's own code of that name must not answer for a release.
    decoy = "exports.loud = () => 'AB';"
    write_files(".", {"loud.py": "loud = lambda text: 'AB'", "node_modules/loud/index.js": decoy})
    write_files(".", {"glue.cjs": "exports.loud = require('loud').loud;"})
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    with releases(language, tmp_path, monkeypatch) as package:
        call = "python:loud:loud" if language == "python" else "node:glue.cjs:loud"
        called = f"[executors.called]\ncall = '{call}'\npackages = '{package.format(version='1.1.0')}'"
        write_project(f"{CODE[language]}\npackages = '{package}'\nversions = ['1.1.0', '1.0.0']\n{called}", TESTS)
        before = files_here()
        first = cli("--out", "run")
    assert first.stderr.count("Building") == 2
    second = cli("--out", "run")
    assert second.returncode == 1 and "Building" not in second.stderr
    assert [result["outcome"] for result in results_of("run")] == ["pass", "fail", "fail"]
    name = "Loud-Lib" if language == "python" else "loud"
    assert versions_in("run") == [(name, "1.0.0"), (name, "1.1.0"), (name, "1.1.0")]
    assert files_here() == before
    assert list((tmp_path / "the cache").rglob(".npmrc")) == []
    assert "it@1.1.0 · demo: 1 test began to fail after 1.0.0" in cli("compare", "run").stdout
    line = cli("repro", "run", "word", "--exec", "it@1.1.0").stdout.strip().split("\n")[-1]
    assert '"ab"' in subprocess.run(line, shell=True, capture_output=True, text=True).stdout


@in_both
def test_a_release_that_does_not_exist(language, tmp_path, monkeypatch):
    with releases(language, tmp_path, monkeypatch) as package:
        write_project(f"{CODE[language]}\npackages = '{package}'\nversions = ['1.0.0', '1.0.1']", TESTS)
        assert cli("--out", "run").returncode == 2
        assert [result["outcome"] for result in results_of("run")] == ["pass", "not_run"]
        write_project(f"{CODE[language]}\npackages = '{package.format(version='1.0.1')}'", TESTS)
        done = cli("run")
    assert done.returncode == 2 and "testdriver.toml:5: executor 'it': the build of" in done.stderr


def test_only_the_executors_that_get_a_suite_are_built(tmp_path, monkeypatch):
    with releases("python", tmp_path, monkeypatch):
        other = "[executors.other]\ntypes = ['other']\npython = 'text'\npackages = 'loud_lib==9.9'"
        write_project(f"{CODE['python']}\ntypes = ['demo']\npackages = 'loud_lib==1.0.0'\n{other}", TESTS)
        shutil.copy("demo.jsonl", "other.jsonl")
        config = Path("testdriver.toml")
        config.write_text(config.read_text().replace('"demo.jsonl"', '["demo.jsonl", "other.jsonl"]'))
        assert cli("--type", "demo", "--out", "run").returncode == 0
        assert versions_in("run") == [("Loud-Lib", "1.0.0")]
        assert "executor 'other': the build of" in cli("--type", "other").stderr


def break_library(source):
    """Keeps the file's size and time, so that only its content tells."""
    before = source.stat()
    source.write_text(source.read_text().replace("upper", "lower").replace("Upper", "Lower"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))


@in_both
@pytest.mark.parametrize("is_built", [False, True])
def test_a_checkout_never_answers_with_old_code(language, is_built):
    source = CHECKOUTS[language](".", is_built)
    write_project(f"{CODE[language]}\npackages = '.'", TESTS)
    before = files_here()
    assert cli("--out", "run").returncode == 0
    assert versions_in("run")[0][1] == "3.1"
    assert files_here() == before
    Path("log.txt").write_text("no source")
    assert cli("--out", "run").stderr == ""
    if is_built:
        assert "Building" in cli("--out", "run", env={"CFLAGS": "-DOTHER"}).stderr
    break_library(source)
    done = cli("--out", "run")
    assert [result.get("actual") for result in results_of("run")] == ["ab"]
    assert ("Building" in done.stderr) == (is_built or language == "node")
    line = cli("repro", "run", "word").stdout.strip().split("\n")[-1]
    source.write_text(source.read_text().replace("text.", "'Mended'."))
    assert '"mended"' in subprocess.run(line, shell=True, capture_output=True, text=True).stdout


@needs("node", "npm")
def test_a_new_file_in_a_checkout_counts():
    node_checkout("lib", is_built=False).write_text("exports.loud = () => require('fs').readdirSync(__dirname).length;")
    write_project(f"{CODE['node']}\npackages = './lib'", {"files": {"text": "", "verify": 2}})
    assert cli("run").returncode == 1
    Path("lib/src/plugin.js").touch()
    assert cli("run").returncode == 0
    write_project(f"{CODE['node']}\npackages = 'lib'", TESTS)
    assert "could be a folder here or a released package" in cli("run").stderr


@needs("node", "npm")
def test_a_member_of_an_npm_workspace_gets_its_sibling_as_it_is_now():
    build = '"scripts": {"build": "cp source.js index.js"}'
    files = {
        "package.json": '{"private": true, "workspaces": ["packages/*"]}',
        "packages/core/package.json": f'{{"name": "@our/core", "version": "1.0.0", {build}}}',
        "packages/core/source.js": node_source("toUpperCase"),
        "packages/loud/package.json": '{"name": "loud", "version": "2.0.0", "dependencies": {"@our/core": "^1.0.0"}}',
        "packages/loud/index.js": "exports.loud = require('@our/core').loud;",
    }
    write_files(".", files)
    write_project(f"{CODE['node']}\npackages = 'packages/loud'", TESTS)
    assert cli("--out", "run").returncode == 0
    assert versions_in("run") == [("loud", "2.0.0")]
    break_library(Path("packages/core/source.js"))
    assert cli("--out", "run").returncode == 1


def test_a_python_without_pip(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    with releases("python", tmp_path, monkeypatch) as package:
        write_project(f"{CODE['python']}\npackages = '{package.format(version='1.0.0')}'", TESTS)
        assert cli("--env", f"PATH={tmp_path / 'bare' / 'bin'}").returncode == 0


@needs("node", "npm")
def test_watch_follows_a_checkout_that_it_was_not_given_and_its_siblings(tmp_path):
    files = {
        "package.json": '{"private": true, "workspaces": ["core", "loud"]}',
        "core/package.json": '{"name": "core", "version": "1.0.0"}',
        "core/index.js": node_source("toUpperCase"),
        "loud/package.json": '{"name": "loud", "version": "2.0.0", "dependencies": {"core": "^1.0.0"}}',
        "loud/index.js": "exports.loud = require('core').loud;",
    }
    write_files("../all", files)
    source = Path("../all/core/index.js")
    write_project(f"{CODE['node']}\npackages = '../all/loud'", TESTS)
    log = tmp_path / "log"
    with log.open("w") as output:
        watching = subprocess.Popen([*TESTDRIVER, "--watch", "demo.jsonl"], stdout=output, stderr=output)
    try:
        wait_until(lambda: "Watching" in log.read_text())
        assert "1 pass" in log.read_text()
        break_library(source)
        wait_until(lambda: "1 fail" in log.read_text())
    finally:
        watching.terminate()
        watching.wait()


def test_coverage_of_a_python_checkout():
    source = python_checkout(".", is_built=False)
    write_project(f"{CODE['python']}\npackages = '.'", TESTS)
    assert cli("--coverage", "covered").returncode == 0
    with closing(sqlite3.connect("covered/it/.coverage")) as data:
        reached = data.execute("select path, tono from file join arc on file.id = file_id where tono > 0").fetchall()
    assert set(reached) == {(str(source.resolve()), line) for line in (1, 2, 4)}


@needs("node", "npm")
def test_coverage_of_a_node_checkout():
    source = node_checkout(".", is_built=False)
    write_project(f"{CODE['node']}\npackages = '.'", TESTS)
    for _ in range(2):
        assert cli("--coverage", "covered").returncode == 0
    lines = Path("covered/it/lcov.info").read_text().split()
    assert [line for line in lines if line.startswith("SF:")] == [f"SF:{source.resolve()}"]
    assert {"DA:3,0", "DA:5,1"} <= set(lines)


def test_coverage_needs_a_checkout():
    write_project("python = 'text'", TESTS)
    done = cli("--coverage", "covered")
    assert done.returncode == 2 and "no executor of this run has one" in done.stderr


@needs("node", "npm")
def test_the_documented_libraries_give_their_known_counts(shared_data):
    """The counts are those of CommonMark's examples, compared byte for byte."""
    tables = (ROOT / "docs/reference/libraries.md").read_text().split("```toml\n")[1].split("```")[0]
    shutil.copy(shared_data / "suites" / "commonmark" / "spec.json", ".")
    Path("testdriver.toml").write_text(tables)
    cli("--out", "run")
    passes = {section.executor: section.counts["pass"] for section in Record(Path("run")).sections}
    assert passes == {"markdown-it-py": 652, "marked@15.0.12": 478, "marked@18.4.4": 521}


@in_both
def test_a_part_of_a_version_is_no_range(language, tmp_path, monkeypatch):
    with releases(language, tmp_path, monkeypatch) as package:
        write_project(f"{CODE[language]}\npackages = '{package.format(version='1')}'", TESTS)
        assert cli("--out", "run").returncode == 0
    assert versions_in("run")[0][1] == "1.0.0"


@in_both
def test_a_file_address_is_a_checkout(language):
    source = CHECKOUTS[language]("my lib", is_built=True)
    package = f"loud-lib @ {Path('my lib').absolute().as_uri()}" if language == "python" else "file:my lib"
    write_project(f"{CODE[language]}\npackages = '{package}'", TESTS)
    assert cli("run").returncode == 0
    break_library(source)
    assert cli("run").returncode == 1


@needs("node", "npm")
def test_data_at_the_top_of_a_checkout_and_a_dependency_that_is_built_in_are_sources():
    about = {"name": "loud", "dependencies": {"helper": "file:../helper"}}
    about["scripts"] = {"build": "cp node_modules/helper/part built-in"}
    read = "const read = (name) => require('fs').readFileSync(`${__dirname}/${name}`, 'utf8');"
    source = f"{read} exports.loud = () => read('words.txt') + read('built-in');"
    write_files(".", {"package.json": json.dumps(about), "index.js": source})
    write_files("../helper", {"package.json": '{"name": "helper", "version": "1.0.0"}'})
    for words, part in ("ab", "cb", "cd"):
        write_files(".", {"words.txt": words, "../helper/part": part})
        write_project(f"{CODE['node']}\npackages = '.'", {"both": {"text": "", "verify": words + part}})
        # Outside the checkout, so that the new expectation is not what calls for the build.
        Path("demo.jsonl").replace("../demo.jsonl")
        assert cli("--data", "../demo.jsonl").returncode == 0


@needs("git")
@pytest.mark.parametrize("is_built", [False, True])
def test_a_version_from_a_new_tag_is_recorded(is_built):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *words], check=True, capture_output=True)

    python_checkout("lib", is_built)
    backend, manifest = Path("lib/backend.py"), Path("lib/pyproject.toml")
    from_tags = "version = __import__('subprocess').getoutput('git tag').split()[-1]"
    backend.write_text(re.sub(r"version = tomllib.*", from_tags, backend.read_text()))
    manifest.write_text(manifest.read_text().replace('version = "3.1"', 'requires-python = ">=3.10"'))
    write_project(f"{CODE['python']}\npackages = './lib'", TESTS)
    git("-C", "lib", "init")
    git("-C", "lib", "commit", "--allow-empty", "-m", "first")
    for tag in ("3.1", "3.2"):
        git("-C", "lib", "tag", tag)
        assert cli("--out", "run").returncode == 0
        assert versions_in("run")[0][1] == tag
