"""A replay or a sweep is there to try faults. If none hits, its passes prove nothing."""

from pathlib import Path

import pytest
from support import cli, write_suite
from support.scripted import scripted, sound_tests
from support.servers import NEVER_FAILING

from testdriver.cli.typed_lines import invocation_of
from testdriver.faults.hits import Hit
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
    assert "no fault hit a message" in done.stderr
    assert "Nothing verified" in Path("report.md").read_text()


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
    assert "Nothing verified" in Path("report.md").read_text()
