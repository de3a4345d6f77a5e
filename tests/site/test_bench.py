"""`bench` times only right answers. How well it tells speeds apart is measured in benchmarks/bench.py."""

import json
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from support import cli, write_suite
from support.sites import texts

from testdriver.core.identity import Identity
from testdriver.driver.executors.toolchains import TOOLCHAINS
from testdriver.site.bench import Heat, measure, median_interval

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


@pytest.mark.slow
def test_steps_of_a_sequence_are_not_sent_again(run):
    Path("steps.json").write_text(json.dumps([{"story": "s", "n": n, "out": "yes"} for n in range(3)]))
    suite = '[suites.talk]\nfiles = "steps.json"\ninput = "n"\nexpect = "out"\nsequence = "story"\n'
    Path("testdriver.toml").write_text(suite + Path("testdriver.toml").read_text().partition("\n")[2])
    assert cli("run", "--out", "steps").returncode == 0
    Path("asked").unlink()
    assert ("nothing to time" in cli("bench", "steps").stderr, Path("asked").exists()) == (True, False)


def pace_of(times, most_seconds):
    """The pace of `b` against `a`, which always takes 10, and the number of heats that were not needed."""
    heats = iter([Heat([time, 10], [1, 1]) for time in times])
    first, second = measure([Identity("b"), Identity("a")], heats, most_seconds)
    assert (first.identity, first.verdict) == (Identity("a"), "fastest")
    return second, len(list(heats))


@pytest.mark.parametrize(
    ("times", "verdict", "ratio"),
    [
        ([12, 12, 13, 12, 20], "slower", 1.2),
        ([10, 10.2, 10.1, 10.3, 10.5], "same", 1.02),
        ([9, 9.5, 12, 14, 16], "unclear", 1.2),
        ([10, 10, 10.5, 10.6, 16], "unclear", 1.05),
    ],
)
def test_a_verdict_needs_the_heats_to_agree(times, verdict, ratio):
    pace, _ = pace_of(times, most_seconds=0)
    assert (pace.verdict, pace.ratio) == (verdict, pytest.approx(ratio))


@pytest.mark.parametrize(("odd", "usual", "verdict"), [(7, 12, "slower"), (16, 10.1, "same")])
def test_heats_are_added_until_a_disturbed_one_no_longer_counts(odd, usual, verdict):
    pace, unused = pace_of([odd] + [usual] * 19, most_seconds=60)
    assert (pace.verdict, pace.low, pace.high, unused) == (verdict, usual / 10, usual / 10, 12)


@pytest.mark.parametrize(("size", "ranks"), [(5, (1, 5)), (7, (1, 7)), (8, (2, 7)), (13, (4, 10)), (20, (6, 15))])
def test_the_interval_is_that_of_the_sign_test(size, ranks):
    assert median_interval(range(size, 0, -1)) == ranks


def test_the_optimised_rust_build_overrides_every_low_level(monkeypatch, tmp_path):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path))
    monkeypatch.setattr("shutil.which", lambda program: program)
    usual, optimised = TOOLCHAINS["rust"].launch(), TOOLCHAINS["rust"].launch_optimised()
    release = tomllib.loads((optimised.product.sources / "Cargo.toml").read_text())["profile"]["release"]
    for table in ["", *(f"package.{name}." for name in release["package"])]:
        assert f"--config profile.release.{table}opt-level=3" in optimised.product.command
    assert optimised.product.build().home != usual.product.build().home
