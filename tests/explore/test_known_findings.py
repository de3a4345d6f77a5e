"""What known issues excuse in a search, and what they do not."""

from pathlib import Path

import pytest
from support import cli, write_suite
from support.exploring import DATA, executor, explore

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("twice_suite")]


def test_a_known_finding_fails_no_run_whatever_the_seed(good, bad):
    assert "1 new finding" in cli("explore", "--exec", good, bad, *DATA, "--out", "run").stdout
    assert cli("accept", "run", "--known", "known.toml").returncode == 0
    found = explore("--exec", good, bad, *DATA, "--seed", 5, "--known", "known.toml", status=0)
    assert [finding["known"] for finding in found["findings"]] == [True]


@pytest.mark.parametrize("late_hits", [1, 60])
def test_late_hits_fail_the_run_although_every_earlier_finding_is_known(good, late_hits):
    # The generator's last inputs are answered after the deadline, when only a few hits are still shrunk.
    waiting = "if t['n'] == -77 and not os.path.exists('slept'): open('slept', 'w'), time.sleep(5)"
    late = executor("late", waiting, "return 2 * t['n'] + (t['n'] >= 900 or t['n'] == -77)")
    arguments = ("--exec", good, late, "--data", "twice.jsonl", "--generate")
    explore(*arguments, """echo '{"n": 900}'""", "--out", "run", status=1)
    cli("accept", "run", "--known", "known.toml")
    Path("slept").unlink(missing_ok=True)
    both = f"""yes '{{"n": 900}}' | head -n 600; yes '{{"n": -77}}' | head -n {late_hits}"""
    found = explore(*arguments, both, "--time", 5, "--known", "known.toml", status=1)
    known = [each["known"] for each in found["findings"]]
    if late_hits == 1:
        assert (known, found["unsorted"]) == ([True, False], 0)
    else:
        assert (known, found["unsorted"]) == ([True], 60)
        assert '60 hits not sorted into a finding, such as {"n": -77}' in found["errors"][0]


def test_accepting_findings_leaves_what_an_ordinary_run_must_pass(good, bad):
    ordinary = ("--exec", good, bad, "--data", "twice.jsonl")
    cli(*ordinary, "--out", "plain")
    explore("--exec", good, bad, *DATA, "--out", "run", status=1)
    for run in ("plain", "run"):
        assert cli("accept", run, "--known", "known.toml").returncode == 0
    assert cli(*ordinary, "--known", "known.toml").returncode == 0


def test_a_condition_excuses_both_sides_of_a_finding_and_nothing_else(good):
    picky = executor("picky", "return {'rejected': 'negative'} if t['n'] < 0 else 2 * t['n'] + (t['n'] >= 900)")
    entry = 'format = 3\n[[issue]]\nlabels = "finding-*"\nreason = "negative"\n'
    Path("known.toml").write_text(f'{entry}where = "n is less than 0"\n')
    found = explore("--exec", good, picky, *DATA, "--known", "known.toml", status=1)
    assert {each["input"]["n"]: each["known"] for each in found["findings"]} == {-1: True, 900: False}
    Path("known.toml").write_text(entry)
    assert "is not pinned" in cli("explore", "--exec", good, picky, *DATA, "--known", "known.toml").stderr


def test_a_file_that_began_with_findings_still_gets_what_passed(good, bad):
    ordinary = ("--exec", good, bad, "--data", "twice.jsonl")
    explore("--exec", good, bad, *DATA, "--out", "found", status=1)
    cli(*ordinary, "--out", "plain")
    for run in ("found", "plain"):
        assert cli("accept", run, "--known", "known.toml").returncode == 0
    Path("twice.jsonl").write_text("".join(Path("twice.jsonl").read_text().splitlines(keepends=True)[:-1]))
    assert cli(*ordinary, "--known", "known.toml").returncode == 1


def test_one_file_of_known_issues_serves_ordinary_runs_and_findings(good):
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(5)])
    common = ("--exec", good, executor("odd", "return 2 * t['n'] or 1"), "--data", "twice.jsonl")
    cli(*common, "--out", "plain")
    explore(*common, "--count", 200, "--out", "found", status=1)
    for run in ("plain", "found", "plain"):
        assert cli("accept", run, "--known", "known.toml").returncode == 0
    assert '"label": "t0"' in Path("known.toml").read_text()
    done = cli(*common, "--known", "known.toml", "--fail-on-stale")
    assert (done.returncode, done.stderr) == (0, "")
    assert explore(*common, "--count", 200, "--known", "known.toml", status=0)["findings"][0]["known"]


def test_unusable_replies_make_no_majority_and_can_be_known_issues(good):
    broken = [executor(name, "return {'unusable': 'NaN'} if t['n'] < 0 else 2 * t['n']") for name in ("one", "two")]
    found = explore("--exec", good, *broken, *DATA, status=1)
    (finding,) = found["findings"]
    assert (finding["odd_one_out"], finding["answers"][broken[0]]) == (None, {"unusable": "NaN"})
    assert cli("accept", found["record"], "--known", "known.toml", "--reason", "NaN").returncode == 0
    assert explore("--exec", good, *broken, *DATA, "--known", "known.toml", status=0)["findings"][0]["known"]


@pytest.mark.parametrize(("where", "meeting"), [("m is not set", 5), ("n > 6", 3), ("the refusal is set", 5)])
def test_a_condition_that_most_sound_tests_meet_is_a_doubt(good, bad, where, meeting):
    Path("known.toml").write_text(f'format = 3\n[[issue]]\nlabels = "finding-*"\nwhere = "{where}"\nreason = "x"\n')
    (doubt,) = explore("--exec", good, bad, *DATA, "--known", "known.toml", status=2)["doubts"]
    assert doubt["place"] == "known.toml:2" and f"{meeting} of the 5 tests of twice" in doubt["cause"]


@pytest.mark.parametrize(("scope", "status"), [("", 1), ('executor = "lib@*"', 0)])
def test_a_condition_excuses_a_change_of_an_upgrade_only_if_it_names_the_library(scope, status):
    Path("lib.py").write_text(
        "import os\ndef twice(n):\n    return 2 * n + (n < 0 and os.environ['RELEASE'] == 'new')\n"
    )
    table = 'call = "python:lib:twice"\nargs = ["n"]\nversions = ["old", "new"]\nenvironment.RELEASE = "{version}"'
    Path("testdriver.toml").write_text(f"[executors.lib]\n{table}\n")
    Path("known.toml").write_text(
        f'format = 3\n[[issue]]\nlabels = "finding-*"\nwhere = "n < 0"\nreason = "x"\n{scope}'
    )
    done = cli("explore", *DATA, "--known", "known.toml")
    assert (done.returncode, '{"n": -1' in done.stdout) == (status, True), done.stdout + done.stderr


@pytest.mark.parametrize("key", ["rejected", "unusable"])
def test_a_refusal_is_known_by_its_message_on_both_sides(good, key):
    refusals = f"return {{'{key}': 'too small'}} if t['n'] < 0 else {{'{key}': 'too large'}} if t['n'] >= 900"
    picky = executor("picky", f"{refusals} else 2 * t['n']")
    entry = "labels = 'finding-*'\nwhere = 'the refusal contains \"too small\"'\nreason = 'negative'"
    Path("known.toml").write_text(f"format = 3\n[[issue]]\n{entry}\n")
    found = explore("--exec", good, picky, *DATA, "--known", "known.toml", status=1)
    assert {each["input"]["n"]: each["known"] for each in found["findings"]} == {-1: True, 900: False}
