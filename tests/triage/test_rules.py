"""The learner of groups, on results that are made here."""

from testdriver.core.conditions import in_words
from testdriver.core.results import Outcome, Result
from testdriver.triage.groups import wording
from testdriver.triage.groups.differences import Sort
from testdriver.triage.groups.rules import Learner


def rules_for(answer, expected=lambda given: "ok"):
    inputs = [{"clock": clock, "style": style, "n": n % 7} for n in range(40) for clock in (12, 24) for style in "abc"]
    results = [
        Result(
            Outcome.PASS if answer(given) == expected(given) else Outcome.FAIL,
            answer(given),
            executor="it",
            type="demo",
            index=index,
            label=str(index),
            input=given,
            expected=expected(given),
        )
        for index, given in enumerate(inputs)
    ]
    failures, passes = ([each for each in results if each.outcome is own] for own in (Outcome.FAIL, Outcome.PASS))
    return Learner(failures, passes, weight=1).rules(most=12)


def sizes(rules):
    return {in_words(rule.condition): rule.members.bit_count() for rule in rules}


def test_each_kind_of_difference_gets_its_condition():
    rules = rules_for(lambda given: {"a": "OK", "b": "ok!"}.get(given["style"], "ok"))
    assert sizes(rules) == {'style is "a"': 80, 'style is "b"': 80}
    assert all(rule.passes == 0 for rule in rules)


def test_one_kind_with_two_causes_is_cut_in_two():
    rules = rules_for(lambda given: given["style"] != "a" and given["n"] != 3, lambda given: True)
    assert sizes(rules) == {'style is "a"': 80, "n is 3": 24}


def test_the_groups_do_not_depend_on_how_symptoms_are_worded(monkeypatch):
    monkeypatch.setattr(wording, "_WORDS", dict.fromkeys(Sort, lambda *details: "the same words"))
    assert len(rules_for(lambda given: {"a": "OK", "b": "ok!"}.get(given["style"], "ok"))) == 2
