"""A run under faults is there to try them. If none hits, its passes are in doubt."""

from pathlib import Path

import pytest
from support import cli, write_suite
from support.scripted import scripted, sound_tests
from support.servers import NEVER_FAILING

from testdriver.cli.typed_lines import invocation_of
from testdriver.faults.hits import Hit, hits_of
from testdriver.faults.modes import Mode
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter

pytestmark = pytest.mark.slow


def run(*options, tests=None):
    return cli("--exec", scripted(), "--data", write_suite("demo.jsonl", tests or sound_tests(3)), *options)


def recorded(*keys):
    with RecordWriter.create(Path("earlier"), "run") as record:
        record.note("faults", mode=Mode.DROP)
        for key in keys:
            record.note("fault", **Hit("link 0", 0.0, "in", Mode.DROP, "text", key, 0, 0.01).as_note())
    return ["--replay-faults", "earlier"]


def test_a_replay_that_finds_no_message_verifies_nothing():
    done = run(*recorded("no such message"), "--markdown", "report.md")
    assert done.returncode == 2
    assert "doubt: --replay-faults: 1 of 1 recorded fault found no such message" in done.stderr
    assert "In doubt" in Path("report.md").read_text()


def test_so_does_a_replay_that_finds_only_some():
    tests = [test | {"sleep": 0.001} for test in sound_tests(50)]
    assert run("--failure-model", "(42, 1, 10)", "--out", "first", tests=tests).returncode == 0
    with RecordWriter.create(Path("earlier"), "run") as record:
        record.note("faults", mode=Mode.DROP)
        for hit in [*hits_of(Record(Path("first"))), Hit("link 0", 0.0, "in", Mode.DROP, "text", "absent", 0, 0.01)]:
            record.note("fault", **hit.as_note())
    done = run("--replay-faults", "earlier", "--out", "again", tests=tests)
    assert done.returncode == 2
    assert Record(Path("again")).notes("fault")


@pytest.mark.parametrize("options", [[], ["--exit-zero"]])
def test_one_seed_that_hits_nothing_is_a_doubt(options):
    done = run("--failure-model", NEVER_FAILING, *options)
    assert done.returncode == 2
    assert f"doubt: the failure model {NEVER_FAILING}: no fault hit a message" in done.stderr


def test_a_known_failure_does_not_settle_it():
    failing = [{"label": "a", "say": 1, "verify": 2}]
    run("--out", "clean", tests=failing)
    cli("accept", "clean", "--known", "known.toml")
    assert run("--known", "known.toml", tests=failing).returncode == 0
    assert run("--known", "known.toml", "--failure-model", NEVER_FAILING, tests=failing).returncode == 2


def test_a_projects_framework_that_opens_no_websocket_has_not_been_under_the_variable():
    Path("test_it.py").write_text("def test_it(): assert 1 + 1 == 2")
    Path("testdriver.toml").write_text('[[frameworks]]\nadapter = "pytest"')
    assert cli("run").returncode == 0
    assert cli("run", env={"WS_FAILURE_MODEL": "(42, 1, 1000)"}).returncode == 2


def test_a_failure_counts_even_then():
    assert run(*recorded("no such message"), tests=[{"label": "a", "say": 1, "verify": 2}]).returncode == 1


def test_a_replay_of_no_faults_is_a_clean_run():
    assert run(*recorded()).returncode == 0


def test_a_shrink_goes_on_after_a_trial_that_hits_nothing():
    run(*recorded("no such message"), "--out", "first")
    first = Record(Path("first"))
    invocation = invocation_of(first.producer, first.settings.arguments, Path.cwd())
    trial, has_failed = invocation.replaying(invocation.options.faults.replay_faults).attempt(Path("trial"))
    assert (trial.notes("fault"), has_failed) == ([], False)


def test_a_sweep_that_hits_nothing_verifies_nothing():
    done = run("--failure-model", NEVER_FAILING, "--seeds", "42..43", "--markdown", "report.md")
    assert done.returncode == 2
    assert "seed 43: nothing verified, 0 faults" in done.stdout
    assert "no fault hit a message" in Path("report.md").read_text()
