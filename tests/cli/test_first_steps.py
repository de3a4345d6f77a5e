"""What a newcomer meets first: the help, a config for a folder, and the run after it."""

import re
from pathlib import Path

import pytest
from support import cli, needs, results_of
from support.packages import write_files

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow


def test_the_help_has_whole_summaries_and_groups_every_option_of_run():
    assert "..." not in cli("--help").stdout.partition("Run tests:")[2]
    text = cli("run", "--help").stdout
    headings = re.findall(r"(?m)^(\w.*):$", text)
    assert (headings[0], headings[-1]) == ("Most often needed", "Other options")
    assert re.findall(r"--[\w-]+", text.partition("Other options:")[2].partition("Examples:")[0]) == ["--help"]


@pytest.mark.parametrize(
    "words",
    [
        ["--each", "cat", "--reject", "ValueError"],
        ["--each", "cat", "--rejects", "ValueError"],
        ["--call", "python:json:loads", "--rejects", "1"],
        ["--call", "python:json:loads", "--reject", "1"],
        ["--call", "python:json:loads", "--rejects", "must_fail", "--label", "none"],
        ["--each", "cat", "--reject-if", "1"],
        ["--call", "python:json:loads", "--reject-if", "ValueError"],
    ],
)
def test_one_of_the_three_rejects_in_place_of_another_names_them_all(words):
    Path("t.csv").write_text("text,out\na,a\n")
    done = cli("run", "--data", "t.csv", "--input", "text", "--expect", "out", *words)
    assert done.returncode == 2
    assert [
        flag for flag in ("--reject STATUS", "--rejects CLASS", "--reject-if FIELD") if flag not in done.stderr
    ] == []


def test_a_new_config_runs_the_data_of_the_folder_and_is_red_until_its_calls_are_written():
    files = {
        "tests/loud.csv": "text,expected\na,A\nb,B\n",
        "tests/cli/one.txt": "one\n",
        "tests/cli/one.out": "ONE\n",
        "tests/settings.json": '{"retries": 3}',
        "node_modules/x/tests/other.csv": "text,expected\nc,C\n",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert cli("new", "config").returncode == 0
    assert cli("run", "--out", "run").returncode == 1
    assert sorted(result["type"] for result in results_of("run")) == ["cli", "loud", "loud"]
    config = Path("testdriver.toml")
    written = config.read_text().replace('"the call is not written yet"', "text.upper()")
    config.write_text(written.replace('each = "wc {input:path}"', 'each = "tr a-z A-Z"'))
    assert cli("run").returncode == 0


CRATE = '[package]\nname = "x"\nversion = "1.0.0"\nedition = "2021"\n'
POM = "<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>x</artifactId><version>1</version>"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "platform"),
    [
        pytest.param({"go.mod": "module example.com/x\n", "x.go": "package x"}, "example.com/x", marks=needs("go")),
        pytest.param({"Cargo.toml": CRATE, "src/lib.rs": ""}, "x", marks=needs("cargo")),
        pytest.param({"Cargo.toml": CRATE, "src/main.rs": "fn main() {}"}, "Rust", marks=needs("cargo")),
        pytest.param({"pom.xml": f"{POM}</project>"}, "x:x", marks=needs("mvn")),
    ],
)
def test_a_new_config_builds_in_the_language_of_the_project(files, platform):
    write_files(".", files | {"tests.csv": "text,expected\na,A\n"})
    cli("new", "config")
    assert cli("run", "--out", "run").returncode == 1
    assert [result["actual"] for result in results_of("run")] == ["the call is not written yet"]
    assert Record(Path("run")).sections[0].version["platform"] == platform


@needs("node")
def test_a_project_without_test_data_is_told_so_and_is_red_until_it_has_a_test_of_its_own():
    Path("package.json").write_text('{"name": "loud", "version": "1.0.0", "main": "index.js"}')
    Path("index.js").write_text("module.exports = (text) => text.toUpperCase();\n")
    assert "No test data was found" in cli("new", "config").stdout
    assert cli("run").returncode == 1
    Path("cases.jsonl").write_text('{"label": "a", "text": "a", "verify": "A"}\n')
    config = Path("testdriver.toml")
    written = config.read_text().replace('"the call is not written yet"', "loud(text)")
    config.write_text(re.sub(r"# once = .*", "once = \"import loud from 'loud'\"", written))
    assert cli("run").returncode == 0


@pytest.mark.parametrize(("command", "advised"), [("cat", "--update"), ("sh -c 'kill -9 $$'", "explain")])
def test_after_golden_tests_fail_the_next_step_is_to_update_unless_the_command_died(command, advised):
    Path("a.txt").write_text("a\n")
    suite = '[suites.cli]\ncases = [{ input = "*.txt", stdout = "{stem}.out" }]\n'
    Path("testdriver.toml").write_text(f'{suite}[executors.tool]\neach = "{command}"\n')
    assert advised in cli("run").stderr.splitlines()[-1]


def test_known_issues_need_not_exist_before_the_first_run():
    Path("t.jsonl").write_text('{"label": "a", "text": "a", "verify": "A"}\n')
    Path("testdriver.toml").write_text('data = "t.jsonl"\nknown = "known.toml"\n[executors.cat]\neach = "cat"\n')
    first = cli("run")
    assert (first.returncode, first.stderr.splitlines()[-1].startswith("Next: ")) == (1, True)
    assert cli("accept").returncode == 0
    second = cli("run")
    assert (second.returncode, second.stderr) == (0, "")


@pytest.mark.parametrize(
    ("table", "is_advised"),
    [
        ('python = "int(text)"', True),
        ('call = "python:builtins:int"', True),
        ('python = "int(text)"\nrejects = "KeyError"', False),
        ('python = "itn(text)"', False),
    ],
)
def test_an_exception_on_invalid_input_leads_to_rejects_if_the_table_lacks_it(table, is_advised):
    tests = '{"label": "a", "text": "1", "verify": 1}\n{"label": "b", "text": "?", "compare": "rejected"}\n'
    Path("t.jsonl").write_text(tests)
    Path("testdriver.toml").write_text(f'data = "t.jsonl"\n[executors.mine]\n{table}\n')
    run = cli("run")
    assert run.returncode != 0
    assert ("`rejects`" in run.stderr.splitlines()[-1]) == is_advised
