"""Neither a bug of ours nor an odd command line may look like a result."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import cli, cli_here, write_suite
from support.scripted import scripted, sound_tests

from testdriver import api
from testdriver.datarun.producer import DataRun
from testdriver.transport.service import Service

BREAK_THE_RUN = "from testdriver.datarun.producer import DataRun\nDataRun.run = lambda self, run: 1 / 0\n"


@pytest.fixture(autouse=True)
def demo(own_folder):
    write_suite("demo.jsonl", sound_tests(2))


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_a_bug_in_any_command_gives_status_2():
    script = "import testdriver.cli.main as m, testdriver.cli.authoring.validate as v; v._findings = None; m.main()"
    done = python("-c", script, "validate", "demo.jsonl")
    assert done.returncode == 2
    assert done.stderr.startswith("error: internal error: TypeError")


def test_a_bug_reaches_the_api_as_its_error(monkeypatch):
    monkeypatch.setattr(DataRun, "run", lambda self, run: 1 / 0)
    with pytest.raises(api.Error, match="internal error: ZeroDivisionError"):
        api.run(scripted(), data="demo.jsonl", out="run")
    assert api.open_run("run").exit_status == 2


def test_a_thread_of_ours_that_dies_aborts_the_run(monkeypatch):
    sound_run, hook = DataRun.run, threading.excepthook

    def run(self, run):
        sound_run(self, run)
        thread = threading.Thread(target=Service._read, args=(None, None))
        thread.start()
        thread.join()

    monkeypatch.setattr(DataRun, "run", run)
    with pytest.raises(api.Error, match="internal error: AttributeError"):
        api.run(scripted(), data="demo.jsonl", out="run")
    assert (api.open_run("run").exit_status, threading.excepthook) == (2, hook)


@pytest.mark.slow
def test_a_bug_is_an_internal_error_to_pytest():
    declaration = f"from testdriver.pytest_plugin import suite\ntest_demo = suite({scripted()!r}, 'demo.jsonl')\n"
    Path("test_demo.py").write_text(BREAK_THE_RUN + declaration)
    assert python("-m", "pytest", "-q").returncode == pytest.ExitCode.INTERNAL_ERROR


def test_the_plugin_leaves_lazy_objects_asleep():
    from testdriver.pytest_plugin import pytest_pycollect_makeitem

    class Lazy:
        @property
        def __class__(self):
            raise RuntimeError("settings are not configured")

    assert pytest_pycollect_makeitem(None, "settings", Lazy()) is None


def test_a_latin_1_name_is_refused_only_as_the_name_of_a_type():
    name = os.fsdecode(b"caf\xe9.jsonl")
    write_suite(name, sound_tests(1))
    done = cli("--exec", scripted(), "--data", name)
    assert done.returncode == 2
    assert "type is not UTF-8" in done.stderr
    write_suite(name, [{"suite": {"type": "cafe"}}, *sound_tests(1)])
    assert cli("--exec", scripted(), "--data", name, "--html", f"{name}.html").returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["--custom-verifier", "a:f", "--custom_verifier=b:f"],
        ["run", "--properties", "a.xml", "--properties", "b.xml"],
        ["monitor", "local", "p.xml", "--junit", "a.xml", "--junit", "b.xml"],
        ["record", "--exec", "a", "--exec", "b"],
    ],
)
def test_a_second_value_does_not_replace_the_first(arguments):
    done = cli_here(*arguments)
    assert done.returncode == 2
    assert "takes one value" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [("results", "run"), ("run", "--each", "cat", "--data", "s.jsonl")])
def test_a_reader_that_has_gone_ends_a_command_silently_and_not_with_0(arguments):
    write_suite("s.jsonl", [{"label": "a", "input": "x", "verify": "y"}])
    cli("--each", "cat", "--data", "s.jsonl", "--out", "run")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as gone:
        done = subprocess.run(
            [sys.executable, "-m", "testdriver", *arguments], stdout=gone, stderr=subprocess.PIPE, check=False
        )
    assert (done.returncode, done.stderr) == (141, b"")
