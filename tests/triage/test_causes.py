"""`explain` names each cause once, and says nothing that chance could have given."""

import json
import runpy
from random import Random

import pytest
from support import ROOT, cli, results_of, write_suite
from support.scripted import scripted
from support.triage import part, record_of, row

from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import facts_of, in_words, meets
from testdriver.core.results import Case
from testdriver.triage.groups.explain import explain

WORDS = [first + second for first in ("ab", "cd", "ef", "gh", "ij", "kl", "mn", "op") for second in "qrstuvwxyz"]


def groups_of(rows):
    return explain(record_of(rows).sections[0])


def test_the_benchmark_of_planted_causes_meets_its_score():
    scores = runpy.run_path(str(ROOT / "benchmarks/causes.py"))["scores"](0)
    causes = sum(score.causes for score in scores)
    assert causes >= 20 and sum(score.groups for score in scores) <= 1.5 * causes
    assert min(score.least_purity for score in scores) >= 0.95
    assert min(score.least_reach for score in scores) >= 0.9
    # One planted cause strikes at random.
    assert sum(score.groups - score.conditions for score in scores) == 1


def test_a_fallback_in_many_locales_is_one_group():
    lacking = sorted(Random(0).sample(WORDS, 25))
    rows = [
        row(f"{locale}{n}", *(("fail", "other") if locale in lacking and n < 6 else ()), expected=kind, locale=locale)
        for locale in WORDS
        for n, kind in enumerate(["one", "two", "few"] * 2 + ["other"] * 6)
    ]
    (group,) = groups_of(rows)
    assert group.difference == 'the answer is always "other"'
    assert group.condition == f'locale is one of {json.dumps(lacking)} and the expected value is other than "other"'
    assert "locale is one of 25 values (" in group.description
    assert f"  where    {group.condition}\n" in cli("explain", "run").stdout


@pytest.mark.parametrize(
    ("failing", "passing", "condition"),
    [
        ("{word}.xml", "{word}.txt xml.{word}", 'x ends with "xml"'),
        ("{n}.{n}", "{n} {n}.{n}.{n} .{n} {n}.", 'x matches "[0-9]+[.][0-9]+"'),
    ],
)
def test_conditions_on_text(failing, passing, condition):
    def rows(forms, *verdict):
        texts = [form.format(word=word, n=7 * n % 83) for form in forms.split() for n, word in enumerate(WORDS)]
        return [row(text, *verdict, x=text) for text in texts]

    assert [group.condition for group in groups_of(rows(failing, "crash") + rows(passing))] == [condition]


def documents(fails):
    random = Random(3)
    labels = [f"{WORDS[n % 10]}/{n}" for n in range(400)]
    texts = ["\n".join(random.choices(WORDS, k=6)) + "\nisn't" * (n < 3) for n in range(400)]
    return [row(label, "crash" if fails(n) else "pass", text=texts[n]) for n, label in enumerate(labels)]


def test_documents_are_told_by_their_folder_and_not_by_a_word_that_a_few_share():
    assert [group.condition for group in groups_of(documents(lambda n: n % 10 == 1))] == ['the tags include "abr"']
    assert [group.condition for group in groups_of(documents(lambda n: n < 3))] == [""]


@pytest.mark.parametrize("seed", range(4))
def test_chance_gives_no_condition_on_documents(seed):
    unlucky = Random(seed).sample(range(400), 4 + 8 * seed)
    assert [group.condition for group in groups_of(documents(unlucky.__contains__))] == [""]


def test_a_failure_outside_the_sample_widens_the_condition_and_makes_no_group(monkeypatch):
    monkeypatch.setattr("testdriver.triage.groups.explain._SAMPLE", 60)
    (group,) = groups_of([row(str(n), "crash" if n >= 500 else "pass", size=n) for n in range(1000)])
    assert (group.condition, group.count, group.rate) == ("size is at least 500", 500, 1)


def test_the_rate_counts_the_failures_of_other_groups():
    outcomes = {"a": ["crash"] * 30 + ["timeout"] * 60 + ["pass"] * 10, "b": ["pass"] * 100}
    rows = [row(f"{kind}{n}", outcome, kind=kind) for kind in "ab" for n, outcome in enumerate(outcomes[kind])]
    assert [(group.count, group.others, group.rate) for group in groups_of(rows)] == [(60, 30, 0.9), (30, 60, 0.9)]
    rate = "90 of the 100 tests that meet this condition fail (90%): 30 in this way, and 60 in another"
    assert rate in cli("explain", "run").stdout


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ('file ends with ".xml"', True),
        ('file ends with "a"', False),
        ('file contains ".x" and file matches "[a-z][.].*"', True),
        ('file matches "a"', False),
        ("sizes includes 2", True),
        ('file includes "a"', False),
        ('the tags include "valid" and the tags include "slow"', True),
        ('the tags include "one"', False),
        ("the expected value is 7", True),
        ("total matches is 3", True),
    ],
)
def test_a_condition_reads_as_it_is_printed(condition, holds):
    case = Case("valid/one", {"file": "a.xml", "sizes": [1, 2.0], "total matches": 3}, 7, tags=("slow",))
    assert meets(facts_of(case), parse_condition(condition)) is holds
    assert in_words(parse_condition(condition)) == condition


@pytest.mark.slow
def test_a_run_selects_by_a_printed_condition():
    write_suite("demo.jsonl", [{"label": label, "say": "x", "verify": "x"} for label in ("a/1", "b/1")])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--where", 'the tags include "b"', "--out", "run")
    assert [result["label"] for result in results_of("run")] == ["b/1"]


@pytest.mark.slow
def test_an_option_takes_several_values_with_the_run_on_either_side():
    record_of(*(part([row("a", "crash"), row("b", "timeout"), row("c")], test_type=name) for name in "xyz"))
    for words in (["run", "--type", "x", "y"], ["--type", "x", "y", "run"], ["--type", "x", "--type", "y", "run"]):
        assert [part["type"] for part in json.loads(cli("explain", "--json", *words).stdout)["sections"]] == ["x", "y"]
    assert len(cli("results", "--outcome", "crash", "timeout", "run").stdout.splitlines()) == 6
