"""A site's figures, where a run's own failures, its settings or its comparison could make them untrue."""

import json
import shutil
from collections import Counter
from pathlib import Path
from random import Random
from urllib.parse import parse_qsl

import pytest
from support import cli
from support.sites import TESTS, counted_links, publish_runs, published, run_on, texts

from testdriver.core.results import Case, Outcome, Verdict
from testdriver.core.sequences import STOPPED_BY

pytestmark = pytest.mark.slow

STORY = """
[suites.count]
files = "steps.json"
sequence = "{story}"
input = ["op", "id"]
expect = "out"
save = "save"

[executors.lib]
once = "import os; from pathlib import Path"
python = '''
if op == "add" and Path("broken").exists():
    os._exit(1)
return {"id": "x7", "op": op}
'''
"""


def story_run(name, *steps):
    Path("testdriver.toml").write_text(STORY)
    Path("steps.json").write_text(json.dumps([{"story": "s", "id": "", "save": {}, **step} for step in steps]))
    done = cli("run", "--out", name, "--exit-zero")
    assert done.returncode == 0, done.stdout + done.stderr
    return Path(name)


def counted_changes():
    links = ((dict(parse_qsl(link)), count) for link, count in counted_links().items())
    return {own["change"]: count for own, count in links if "change" in own and own.keys().isdisjoint(["was", "now"])}


def changes_of_diff(old, new):
    done = cli("diff", old, new, "--json")
    return Counter(change["kind"] for part in json.loads(done.stdout)["sections"] for change in part["changes"])


def test_steps_that_a_crash_stopped_do_not_keep_their_earlier_passes(visitor):
    steps = [{"op": op, "out": {"id": "x7", "op": op}} for op in ("open", "add", "read", "close")]
    before = story_run("before", *steps)
    Path("broken").touch()
    after = story_run("after", *steps)
    publish_runs(before, after)
    figure = published()["lib"]
    assert (figure["counts"], figure["partial"]) == ({"pass": 1, "crash": 1, "not_run": 2}, False)
    assert counted_changes() == changes_of_diff(before, after) == {"newly_failing": 3}
    visitor.open("site/index.html")
    visitor.open("site/tests.html", visitor.address_of("#changes a", "3 newly failing"))
    assert visitor.labels() == ["s/2", "s/3", "s/4"]
    assert 'the earlier step "s/2" crashed' in visitor.words("#list")

    assert cli("accept", after, "--known", "known.toml").returncode == 0
    assert cli("report", after, "--known", "known.toml").returncode == 0
    publish_runs(after)
    visitor.open("site/index.html")
    visitor.open("site/tests.html", visitor.address_of(".ranking a", "3\u00a0known"))
    assert visitor.labels() == ["s/2", "s/3", "s/4"]


def test_a_set_up_step_that_begins_to_fail_is_published():
    stopped = Verdict(Outcome.NOT_RUN, reason="the set-up step failed", details={STOPPED_BY: "sum/a"})
    publish_runs(run_on(1, {"lib": "...."}), run_on(2, {"lib": [Verdict(Outcome.ERROR), stopped, stopped, stopped]}))
    assert published()["lib"]["counts"] == {"error": 1, "not_run": 3}


def test_a_saved_value_is_no_difference(visitor):
    save = {"op": "open", "out": {"id": "x7", "op": "open"}, "save": {"first": "id"}}
    publish_runs(story_run("run", save, {"op": "read", "out": {"id": "${first}", "op": "reed"}}))
    visitor.open("site/tests.html", "#label=s/2")
    assert set(visitor.texts("#list del")) == {"e"}


def test_a_run_under_injected_faults_is_left_out():
    Path("steps.jsonl").write_text('{"label": "a", "n": 1, "verify": 1}\n')
    Path("testdriver.toml").write_text('data = "steps.jsonl"\n[executors.lib]\npython = "n"\n')
    cli("run", "--out", "shaken", "--failure-model", "(1, 1, 1000000)", "--timeout", "1")
    done = cli("publish", "shaken", "--into", "site")
    assert "lib on steps is left out of the site, because shaken had injected faults" in done.stderr
    assert published("steps") == {}


def test_a_few_results_neither_rename_nor_refresh_a_figure():
    def telling(version):
        return {"version": {"platform": "lib", "platformVersion": version}}

    publish_runs(run_on(1, {"lib": ".FFF"}, **telling("1")))
    publish_runs(run_on(30, {"lib": "."}, TESTS[1:2], partial=True, **telling("2")))
    figure = published()["lib"]
    assert (figure["platform"], figure["stale"]) == ("lib 2 for some tests, and another version for the rest", True)
    assert texts("implementations/lib.html", "//*[@class='intro']/p") == ["Last run in full on 2026-01-01 · Badges"]
    publish_runs(run_on(31, {"lib": "..FF"}, **telling("2")))
    assert (published()["lib"]["platform"], published()["lib"]["stale"]) == ("lib 2", False)


@pytest.mark.parametrize("seed", range(3))
def test_changes_are_counted_as_diff_counts_them(seed):
    """Among them are unsupported to fail, edited tests, and wrong answers that differ only in their spelling."""
    random = Random(seed)
    answers = [
        Verdict(Outcome.PASS),
        *(Verdict(Outcome.FAIL, text) for text in ("<br>", "<br />", "<hr>")),
        *(Verdict(own, reason="why") for own in (Outcome.UNSUPPORTED, Outcome.ERROR, Outcome.CRASH, Outcome.SKIPPED)),
    ]

    def run(day):
        edits = ["", "", "", "", "edited"]
        tests = [
            Case(f"test {n} of all", {"n": n, "edit": random.choice(edits)}, "<p>" + random.choice(edits), "html")
            for n in sorted(random.sample(range(300), 280))
        ]
        return run_on(day, {"lib": random.choices(answers, k=len(tests))}, tests, f"d{day}")

    publish_runs(old := run(1), new := run(2))
    assert counted_changes() == changes_of_diff(old, new)
    assert len(counted_changes()) == 7


def limited_run(name, tests, limit):
    Path("naps.jsonl").write_text("".join(json.dumps(test) + "\n" for test in tests))
    Path("testdriver.toml").write_text(
        'data = "naps.jsonl"\n[executors.lib]\nonce = "import time"\npython = "time.sleep(nap) or 1"\n'
    )
    done = cli("run", "--out", name, "--exit-zero", "--timeout", limit)
    assert done.returncode == 0, done.stdout + done.stderr
    return Path(name)


def test_a_timeout_under_a_longer_limit_is_newly_failing(visitor):
    tests = [{"label": "quick", "nap": 0, "verify": 1}, {"label": "slow", "nap": 60, "verify": 1}]
    runs = [limited_run(name, tests, limit) for name, limit in (("a", "1"), ("b", "1.5"), ("c", "1"))]
    publish_runs(*runs[:2])
    assert counted_changes() == changes_of_diff(*runs[:2]) == {"newly_failing": 1}
    visitor.open("site/index.html")
    visitor.open("site/tests.html", visitor.address_of("#changes a", "1 newly failing"))
    assert visitor.labels() == ["slow"]
    shutil.rmtree("site")
    publish_runs(*runs[1:])
    assert counted_changes() == changes_of_diff(*runs[1:]) == {}


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_pass_that_loses_its_expectation_is_a_change_and_one_that_gains_it_is_none(visitor, names):
    """The site matches two lists in one direction, so each of them is the older one once."""

    def run(day, without):
        tests = [Case(n, {"n": n}, compare="accepted") if n == without else Case(n, {"n": n}, 1) for n in "abc"]
        verdicts = [Verdict(Outcome.PASS, 1), Verdict(Outcome.PASS, 1), Verdict(Outcome.PASS, 1)]
        if day == 1:
            verdicts[2] = Verdict(Outcome.UNSUPPORTED)
        return run_on(day, {"lib": verdicts}, tests, f"d{day}")

    publish_runs(old := run(1, names[0]), new := run(2, names[1]))
    assert counted_changes() == changes_of_diff(old, new) == {"other_outcome": 2}
    for words, label in (("(1 now without an expectation)", names[1]), ("(1 now passing)", "c")):
        visitor.open("site/index.html")
        visitor.open("site/tests.html", visitor.address_of("#changes a", words))
        assert visitor.labels() == [label]


def test_a_figure_of_which_all_pass_opens_its_tests(visitor):
    publish_runs(run_on(1, {"lib": "..UU"}), run_on(2, {"lib": "...F"}))
    visitor.open("site/index.html")
    feature, gained = visitor.address_of(".by-feature a", "sum"), visitor.address_of("#changes a", "(1 now passing)")
    for link, labels in {feature: ["sum/a", "sum/b"], gained: ["root/c"], "#suite=maths": ["root/d"]}.items():
        visitor.open("site/tests.html", link)
        assert visitor.labels() == labels


def test_the_parts_of_a_golden_answer_keep_their_names(visitor):
    streams = {"stdout": "a\n", "stderr": "b\n", "status": 0}
    test = Case("a", {}, streams, {"kind": "golden", "streams": list(streams)})
    publish_runs(run_on(1, {"lib": [Verdict(Outcome.FAIL, streams | {"stderr": "c\n"})]}, [test]))
    visitor.open("site/tests.html", "#label=a")
    assert visitor.words(f"{visitor.field('Executors')} .word") == "stderr"
