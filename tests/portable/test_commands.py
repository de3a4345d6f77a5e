"""One testdriver.toml serves all systems: a command that is a list of words gets exactly those words."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of, write_suite
from support.scripted import scripted

from testdriver.core.commands import join_words, words_of
from testdriver.core.errors import DataError
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.setup import SetupFailed, run_setup
from testdriver.project.project import Project
from testdriver.transport.link import Ended, Output
from testdriver.transport.process import ProcessLink
from testdriver.transport.signals import Stop
from testdriver.transport.system import system

AWKWARD = [
    "",
    "a b",
    'say "hi"',
    "it's",
    "%PATH%",
    "$HOME",
    "a&b|c>d^",
    "C:\\new\\",
    "end \\",
    '\\"',
    "é€😀",
    "*",
    "!x!",
]
PRINT_ARGUMENTS = [sys.executable, "-SEc", "import json, sys; print(json.dumps(sys.argv[1:]))"]
EXECUTOR = """
import json, os, sys
for line in sys.stdin:
    if line.startswith("{"):
        result = [sys.argv[1:], open("made").read()]
        print(json.dumps({"label": json.loads(line)["label"], "result": result}), flush=True)
    elif line.startswith("#VERSION"):
        print('{"platform": "words"}', flush=True)
"""


def output_of(command, stdin=b""):
    link, output = ProcessLink(command), b""
    try:
        link.send(stdin)
        link.end_input()
        while True:
            for event in link.receive(60):
                if isinstance(event, Ended):
                    assert event.status == 0
                    return output
                output += event.data if isinstance(event, Output) else b""
    finally:
        link.close()


def config_of(text):
    Path("testdriver.toml").write_text(text, "utf-8")
    return Project.open(Path("testdriver.toml"))


def test_words_arrive_unchanged():
    words = [*AWKWARD, "two\nlines"]
    assert json.loads(output_of([*PRINT_ARGUMENTS, *words])) == words
    assert json.loads(output_of(join_words([*PRINT_ARGUMENTS, *words]))) == words


def test_a_line_to_paste_keeps_its_words():
    # Wine's cmd.exe keeps the caret that escapes a percent sign.
    words = [word for word in AWKWARD if system.HAS_POSIX_SHELL or "%" not in word]
    pasted = subprocess.run(system.shell_line([*PRINT_ARGUMENTS, *words]), shell=True, capture_output=True)
    assert json.loads(pasted.stdout) == words


def test_more_than_a_pipe_holds_goes_through_unchanged():
    data = bytes(range(256)) * 20_000
    copy = "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)"
    assert output_of([sys.executable, "-SEc", copy], data) == data


@pytest.mark.parametrize("line", ["a | b", "a %NAME%", r"C:\tools\a.exe", 'a "b c"', "A=1 b", "a $B", "a 'b", ""])
def test_a_line_with_shell_syntax_is_left_to_the_shell(line):
    assert words_of(line) is None


def test_every_command_of_the_config_takes_a_list():
    project = config_of(
        """
        executors.own = {command = ["run", "a b"], setup = ["make", "a b"]}
        scenarios = [{paths = "x", clients = [["run", "a b"], "run c"]}]
        serve.own.command = ["run", "a b"]
        """
    )
    config = project.config
    own, (listed, line) = project.declared_executor("own"), config.scenarios[0].clients
    assert [words_of(command) for command in (own.command, listed, config.programs["own"].command)] == 3 * [
        ["run", "a b"]
    ]
    assert (words_of(own.setup), line) == (["make", "a b"], "run c")


@pytest.mark.parametrize(("value", "problem"), [("[]", "length >= 1"), ('["run", 3]', "got `int`")])
def test_a_bad_list_is_refused_with_its_line(value, problem):
    with pytest.raises(DataError, match=f"testdriver.toml:2.*{problem}"):
        config_of(f"[executors.own]\ncommand = {value}\n")


def test_a_setup_line_exports_variables_or_fails():
    export = "export SETTING='a b'" if system.HAS_POSIX_SHELL else 'set "SETTING=a b"'
    assert run_setup(Executor(name="own", setup=export), Stop())["SETTING"] == "a b"
    failing = join_words([sys.executable, "-SEc", "raise SystemExit(4)"])
    with pytest.raises(SetupFailed, match="exited with status"):
        run_setup(Executor(name="own", setup=f"{export}\n{failing}"), Stop())


def test_a_script_is_found_without_its_suffix_and_its_arguments_stay_text():
    if system.HAS_POSIX_SHELL:
        script, text = Path("tools/bin/show"), f'#!/bin/sh\n{system.shell_line(PRINT_ARGUMENTS)} "$@"\n'
    else:
        script, text = Path("tools/Scripts/show.cmd"), f"@{system.shell_line(PRINT_ARGUMENTS)} %*\n"
    script.parent.mkdir(parents=True)
    script.write_text(text)
    script.chmod(0o755)
    words = ["a b", "a&echo>escaped", "end\\", '"&echo>escaped', '{"a":"b \\"c\\" & d"}']
    assert json.loads(output_of(["tools/bin/show", *words])) == words
    if not system.HAS_POSIX_SHELL:
        with pytest.raises(OSError, match="batch file"):
            output_of(["tools/bin/show", "%CMDCMDLINE:~-1%&echo>escaped"])
    assert not Path("escaped").exists()


@pytest.mark.slow
def test_one_project_with_every_kind_of_program():
    Path("executor.py").write_text(EXECUTOR)
    Path("library.py").write_text("def same(text):\n    return text\n")
    write_suite("data/words.jsonl", [{"label": "words", "verify": [AWKWARD, "a & b"]}])
    write_suite("data/same.jsonl", [{"label": f"t{n}", "text": w, "verify": w} for n, w in enumerate(AWKWARD[2:5])])
    command = json.dumps(["python3", "executor.py", *AWKWARD], ensure_ascii=False)
    make = ["python3", "-SEc", "import sys; open('made', 'w').write(sys.argv[1])", "a & b"]
    each = ["python3", "-SEc", "import sys; sys.stdout.write(sys.argv[1])", "{text}"]
    config_of(
        f"""
        data = "data"
        [executors]
        command = {{command = {command}, setup = {json.dumps(make)}, types = "words"}}
        each = {{each = {json.dumps(each)}, types = "same", setup = {json.dumps(make)}}}
        call = {{call = "python:library:same", args = "text", types = "same"}}
        chain = {{chain = ["each", "call"], types = "same"}}
        """
    )
    done = cli("run", "--out", "run")
    assert [result["outcome"] for result in results_of("run")] == 10 * ["pass"], done.stdout + done.stderr


@pytest.mark.slow
def test_the_repro_line_shows_a_failure_that_needs_an_earlier_test():
    tests = [{"label": "first", "do": "poison"}, {"label": "other"}, {"label": "a & b", "do": "victim"}]
    write_suite("demo.jsonl", [test | {"say": 1, "verify": 1} for test in tests])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "the run")
    assert set(outcomes_of("the run").values()) == {"pass"}
    (found,) = json.loads(cli("repro", "the run", "--json").stdout)["reproductions"]
    assert found["labels"] == ["first", "a & b"]
    pasted = subprocess.run(found["command"], shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    assert b"last words of a & b" in pasted.stderr
