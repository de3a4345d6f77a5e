"""The example's story: it passes, a sweep finds the bug, replays repeat it, and one dropped receipt is enough."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TESTDRIVER, cli
from support.servers import listening

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "lost_message"
CUSTOMER = shlex.join([sys.executable, str(EXAMPLE / "customer.py")])
BANK = [sys.executable, EXAMPLE / "bank.py", "--port", "0"]


def check(bank, *options):
    return cli("proxy", "--to", bank.url, "--client", CUSTOMER, *options)


def ending_of(run):
    record = Record(Path(run))
    [result] = record.results()
    return result.outcome, result.reason


@pytest.fixture(scope="module")
def bank():
    with listening(program=BANK) as bank:
        yield bank


def test_the_story(bank):
    assert check(bank).returncode == 0

    options = ["--failure-model", "(0, 20, 10)", "--seeds", "1..3", "--out", "sweep", "--json", "--junit", "first.xml"]
    done = check(bank, *options)
    summary = json.loads(done.stdout)
    assert done.returncode == 1
    assert summary["failing_seeds"] == [n for n in (1, 2, 3) if ending_of(f"sweep/seed-{n}")[0] == "fail"]
    failed = f"sweep/seed-{summary['failing_seeds'][0]}"
    receipts = [note for note in Record(Path(failed)).notes("fault") if "receipt" in note["message"]]
    ending = ("fail", f"the client exited with status 1: paid in 200, but the balance is {200 + 10 * len(receipts)}")
    assert ending_of(failed) == ending
    report = Path("first.xml").read_text()
    assert ending[1] in report

    for _ in range(20):
        assert check(bank, "--replay-faults", failed, "--out", "again").returncode == 1
        assert ending_of("again") == ending

    shrunk = json.loads(cli("repro", failed, "--json", "--out", "smallest").stdout)
    [fault] = shrunk["faults"]
    assert (fault["mode"], fault["direction"]) == ("drop", "out")
    assert "receipt" in fault["message"]
    assert ending_of("smallest")[1].endswith("the balance is 210")
    assert Path("first.xml").read_text() == report
    replay = subprocess.run([*TESTDRIVER, *shlex.split(shrunk["command"])[1:]], capture_output=True, text=True)
    assert replay.returncode == 1
    assert "the balance is 210" in replay.stdout

    with listening("--fixed", program=BANK) as mended:
        assert check(mended, "--replay-faults", "smallest").returncode == 0
        # The whole run may have lost a statement with the wrong balance. The mended bank sends none, which is a doubt.
        check(mended, "--replay-faults", failed, "--out", "mended")
        assert ending_of("mended")[0] == "pass"
