"""`bench` times only right answers. How well it tells speeds apart is measured in benchmarks/bench.py."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, write_suite
from support.sites import texts

from testdriver.core.identity import Identity
from testdriver.site.bench import rank, ratios_recur

# It notes each label, answers `b` with its argument, and all wrongly once there is a file `broken`.
EXECUTOR = """
import json, os, sys
for line in sys.stdin:
    if line.startswith("{"):
        label = json.loads(line)["label"]
        with open("asked", "a") as asked:
            asked.write(label)
        result = "?" if os.path.exists("broken") else sys.argv[1] if label == "b" else "yes"
        print("# a diagnostic\\n" + json.dumps({"label": label, "result": result}), flush=True)
"""


@pytest.fixture
def run():
    Path("executor.py").write_text(EXECUTOR)
    write_suite("demo.jsonl", [{"label": label, "verify": "yes"} for label in "abc"])
    start = f"{shlex.quote(sys.executable)} -S executor.py"
    tables = [f"[executors.{word}]\ncommand = {json.dumps(f'{start} {word}')}\n" for word in ("yes", "no")]
    Path("testdriver.toml").write_text('data = "demo.jsonl"\n' + "".join(tables))
    assert cli("run", "--out", "run").returncode == 1
    Path("asked").unlink()


@pytest.mark.slow
def test_it_times_what_all_pass_and_the_site_shows_it(run):
    done = cli("bench", "run", "--seconds", 0, "--out", "speed.json", "--json")
    (speed,) = json.loads(done.stdout)["speeds"]
    assert (speed["tests"], set(Path("asked").read_text())) == (2, {"a", "c"})
    assert cli("publish", "run", "speed.json", "--into", "site").returncode == 0
    assert sorted(texts("index.html", "//*[@id='speed']//tbody//th")) == ["no", "yes"]


@pytest.mark.slow
def test_a_wrong_answer_is_never_timed(run):
    Path("broken").touch()
    done = cli("bench", "run", "--seconds", 0, "--out", "speed.json")
    assert (done.returncode, "now gives fail" in done.stderr, Path("speed.json").exists()) == (2, True, False)
    assert "nothing to time" in cli("bench", "run", "--exec", "yes").stderr


@pytest.mark.parametrize(
    ("times", "verdict", "ratio"),
    [
        ([12, 12, 13, 12, 9], "slower", 1.2),
        ([10, 10.2, 10.1, 10.3, 15], "same", 1.02),
        ([9, 9.5, 12, 14, 16], "unclear", 1.2),
        ([10, 10, 10.5, 14, 16], "unclear", 1.05),
    ],
)
def test_a_verdict_needs_the_processes_to_agree(times, verdict, ratio):
    first, second = rank([Identity("b"), Identity("a")], [times, [10] * 5], [[1] * 5] * 2, True)
    assert (first.identity, first.verdict) == (Identity("a"), "fastest")
    assert (second.verdict, second.ratio) == (verdict, pytest.approx(ratio))


def test_times_that_did_not_settle_give_no_verdict():
    paces = rank([Identity("a"), Identity("b")], [[10] * 5, [20] * 5], [[1] * 5] * 2, False)
    assert [pace.verdict for pace in paces] == ["unclear", "unclear"]


def test_ratios_recur_when_the_machine_drifts_for_all_alike():
    assert ratios_recur([[10, 20, 15, 10, 10], [12, 24.5, 18, 12, 30]])
    assert not ratios_recur([[10, 20, 15, 10, 10], [12, 20, 18, 10, 12]])
