"""A failure is shown again under the settings that the run had."""

import json
from pathlib import Path

import pytest
from support import cli, outcomes_of, write_suite
from support.scripted import scripted

from testdriver.record.reader import Record
from testdriver.repro import reproducer

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("given_in", ["option", "project"])
def test_repro_waits_as_long_as_the_run_did(given_in, monkeypatch):
    write_suite("demo.jsonl", [{"label": "slow", "sleep": 0.3, "say": "wrong", "verify": "right"}])
    Path("testdriver.toml").write_text("timeout = 60\n" if given_in == "project" else "")
    cli(
        "--exec",
        scripted(),
        "--data",
        "demo.jsonl",
        "--out",
        "run",
        *(["--timeout", 60] if given_in == "option" else []),
    )
    monkeypatch.setattr(reproducer, "DEFAULT_TIMEOUT", 0.01)
    record = Record(Path("run"))
    (result,) = record.results()
    assert reproducer.Reproducer(record, record.sections[0], None, print, list).reproduce(result).confirmed


def test_failures_run_again_under_the_earlier_limit():
    write_suite("demo.jsonl", [{"label": "a", "say": "wrong", "verify": "right"}])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "first", "--timeout", 60)
    cli("--rerun-failed", "first", "--out", "second")
    assert (Record(Path("second")).settings.timeout, outcomes_of("second")) == (60, {"a": "fail"})


def test_raw_utf8_reaches_every_repro_line():
    write_suite("demo.jsonl", [{"label": "a", "say": "é", "verify": "e"}])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--raw-utf8", "--out", "first", "--markdown", "r.md")
    cli("--rerun-failed", "first", "--out", "second")
    (in_markdown,) = [line for line in Path("r.md").read_text().splitlines() if line.startswith("repro")]
    (again,) = json.loads(cli("repro", "second", "--json").stdout)["reproductions"]
    assert '"say":"é"' in in_markdown and '"say":"é"' in again["command"]
