"""Runs `run-tests` on sample projects. Their tests note in a file that they ran, so no adapter is taken at its word."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from support import ROOT, cli, outcomes_of

TOOLS = Path(
    os.environ.get("TOOLS") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "testdriver-ci")
)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    ran: list[str]
    record: Path

    @cached_property
    def outcomes(self):
        return outcomes_of(self.record)


def copy_project(name):
    shutil.copytree(ROOT / "tests/adapters/projects" / name, ".", dirs_exist_ok=True)


def run_tests(adapter, *entries, extra=(), options=(), out="record", **variables):
    witness = Path("witness.txt").absolute()
    witness.write_text("")
    environment = {"TEP_VERSION": "0.1.0", "TEP_TESTS_TO_RUN": "|".join(entries), "WITNESS": str(witness)}
    done = cli("run-tests", adapter, "--out", out, *options, "--", *extra, env=environment | variables, timeout=500)
    # Shown if the test fails.
    print(done.stdout, done.stderr)
    return Run(done.returncode, done.stdout, done.stderr, sorted(witness.read_text().splitlines()), Path(out))


def write_program(path, script):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def accept_failures(record="record"):
    """Makes known issues of a run's failures. Returns the options that use them."""
    assert cli("accept", record, "--known", "known.toml", "--reason", "later").returncode == 0
    return ["--known", "known.toml"]
