"""Every count on a site equals one worked out from the runs' results, and its link lists just those tests.

The histories have partial, failed, repeated and late runs, and tests and support that come and go. What is expected
comes from `Record.results`, which `testdriver results` prints, and from the rules in the manual's pages on the
site and on triage.
"""

import re
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path
from random import Random
from urllib.parse import parse_qsl

import pytest
from support.sites import VERDICTS, counted_links, publish_runs, published, run_on

from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

TESTS = [Case(f"{topic}/{name}", {"word": topic + name}, name) for topic in ("sum", "root") for name in "abcde"]
ANSWERS = [
    *[VERDICTS["."]] * 5,
    VERDICTS["F"],
    Verdict(Outcome.FAIL, "also wrong"),
    Verdict(Outcome.ERROR, reason="it broke"),
    VERDICTS["U"],
    Verdict(Outcome.UNSUPPORTED, reason="not yet"),
]
FAILURES = ("fail", "error")


def random_runs(random):
    runs, habits = [], {}
    for day in range(1, 15):
        name, suite = random.choice(["lib@1", "lib@2", "lib@10", "other"]), random.choice(["maths", "maths", "more"])
        if (name, suite) in habits and random.random() < 0.2:
            tests, verdicts, data, partial = habits[name, suite]
        else:
            data = random.choice(["d1", "d1", "d2", "d3"])
            tests = Random(data).sample(TESTS, 8)
            partial = random.random() < 0.3
            tests = random.sample(tests, 3) if partial else tests
            reached = random.choice([0, 4, 8, 8, 8, 8])
            verdicts = [random.choice(ANSWERS) if at < reached else None for at in range(len(tests))]
        habits[name, suite] = tests, verdicts, data, partial
        runs.append(run_on(day, {name: verdicts}, tests, data, suite, partial))
    return runs


def states_of(runs):
    """By executor and suite: the time of each run, the results that stood after it, and whether tests were left out."""
    found = {}
    for record in map(Record, runs):
        (section,) = record.sections
        now = {result.label: (result.outcome.value, result.actual, result.reason) for result in record.results()}
        outcomes = {outcome for outcome, _, _ in now.values()}
        if "not_run" in outcomes and outcomes.isdisjoint(["pass", "fail"]):
            continue
        states = found.setdefault((section.executor, section.type), [])
        measured = {label: own for label, own in now.items() if own[0] != "not_run"}
        if not states:
            states.append((record.started, now, section.is_partial))
        elif section.is_partial:
            states.append((record.started, states[-1][1] | measured, states[-1][2]))
        else:
            states.append(
                (record.started, {k: measured.get(k, states[-1][1].get(k, v)) for k, v in now.items()}, False)
            )
    return found


def change_of(before, after):
    was, now = (before or [None])[0], (after or [None])[0]
    if "not_run" in (was, now) or before == after or was == now == "unsupported":
        return None
    if None in (was, now):
        return "added" if now else "removed"
    if now in FAILURES:
        return "changed_answer" if was in FAILURES else "newly_failing"
    return "newly_unsupported" if now == "unsupported" else "fixed" if was in FAILURES else "other_outcome"


def changes_between(old, new):
    """By label: the kind of change, and the earlier outcome."""
    found = {}
    for label in old[1] | new[1]:
        before, after = (
            results.get(label, ("not_run",) if is_selection else None) for _, results, is_selection in (old, new)
        )
        if kind := change_of(before, after):
            found[label] = kind, before and before[0]
    return found


def expected_labels(states, filters):
    def state(name, time):
        return [own for own in states[name, filters["suite"]] if own[0] <= float(filters.get(time, "inf"))][-1]

    now = state(filters["of"], "at")
    if "from" in filters:
        changes = changes_between(state(filters["from"], "then"), now).items()
        chosen = {k for k, (kind, was) in changes if kind == filters["change"] and was == filters.get("was", was)}
        return {label for label in chosen if "now" not in filters or now[1][label][0] == filters["now"]}
    if "group" in filters:
        return None
    chosen = {label: own for label, own in now[1].items() if own[0] == filters["kind"]}
    return {label for label, own in chosen.items() if own == chosen.get(filters.get("like"), own)}


def pages():
    files = (path for path in Path("site").rglob("*") if path.suffix in (".html", ".svg", ".md", ".json"))
    return {path: path.read_bytes() for path in files if path.name not in ("history.json", "tests.html")}


@pytest.mark.parametrize("seed", range(12))
def test_the_figures_are_those_of_the_results_in_any_order_of_publishing(seed):
    random = Random(seed)
    runs = random_runs(random)
    states = states_of(runs)
    publish_runs(*runs)
    at_once = pages()
    for suite in ("maths", "more"):
        counts = {name: each["counts"] for name, each in published(suite).items()}
        latest = {name: own[-1][1].values() for (name, of), own in states.items() if of == suite}
        assert counts == {name: Counter(outcome for outcome, _, _ in own) for name, own in latest.items()}
    # Each change has its link, whether between two runs or two versions.
    steps = [pair for own in states.values() for pair in pairwise(own)]
    for suite in ("maths", "more"):
        steps += pairwise(states[key][-1] for v in (1, 2, 10) if (key := (f"lib@{v}", suite)) in states)
    wanted = [count for pair in steps for count in Counter(k for k, _ in changes_between(*pair).values()).values()]
    shown = [count for link, count in counted_links().items() if "change=" in link and not re.search("was=|now=", link)]
    assert sorted(shown) == sorted(wanted)
    shutil.rmtree("site")
    late = random.sample(runs, len(runs)) + runs[:1]
    for start in range(0, len(late), 5):
        publish_runs(*late[start : start + 5])
    assert pages() == at_once


@pytest.mark.parametrize("seed", range(3))
def test_each_count_opens_just_its_tests(visitor, seed):
    random = Random(seed)
    runs = random_runs(random)
    states = states_of(runs)
    for start in (7, 0):
        publish_runs(*runs[start : start + 7])
    visitor.open("site/tests.html")
    grouped = {}
    for link, count in counted_links().items():
        filters = dict(parse_qsl(link))
        visitor.go(link)
        labels, wanted = visitor.labels(), expected_labels(states, filters)
        assert (link, len(labels)) == (link, count)
        if wanted is None:
            grouped.setdefault((filters["of"], filters["suite"]), []).extend(labels)
        else:
            assert (link, set(labels)) == (link, wanted)
    assert grouped
    for key, labels in grouped.items():
        assert sorted(labels) == sorted(label for label, own in states[key][-1][1].items() if own[0] in FAILURES)
