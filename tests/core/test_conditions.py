"""One language of conditions, in `--where`, `skip_if`, `reject_if` and known issues."""

import json
from pathlib import Path

import pytest

from testdriver import api
from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import in_words

RECORDS = """[
  {"label": "a", "n": 3, "xs": [8, 1], "text": "Größe", "o": {"style": "long"}, "todo": true, "want": "x1"},
  {"label": "b", "n": 10, "xs": [1, 8], "text": "size 2", "o": {"style": "short"}, "todo": "no", "want": "x2"},
  {"label": "deep/c", "n": 12.50, "xs": [], "text": "", "o.style": "long", "this is it": 1, "want": "y3"},
  {"label": "d", "n": null, "xs": [8], "text": "b", "o": {}, "todo": 0, "want": "y4"}
]"""
CONDITIONS = {
    "n is at least 10": "bc",
    "n > 10": "c",
    "n is less than 10": "a",
    "n is 12.5": "c",
    "n is null": "d",
    "n is one of [3, 10]": "ab",
    "n is other than 3": "bcd",
    "text is empty": "c",
    "text is not empty and the length of text is at least 1": "abd",
    "xs.0 is 8": "ad",
    "xs includes 8 and the length of xs is 2": "ab",
    'o.style is "long"': "ac",
    "o.style is not set": "d",
    "text has a character outside ASCII": "a",
    'text matches "[a-z]+ [0-9]"': "b",
    "todo": "a",
    "todo and n is 3": "a",
    "`this is it` is 1": "c",
    'the expected value starts with "y"': "cd",
    'the tags include "deep"': "c",
}
BROKEN = ["n is at leest 10", "n is", "n >>> 3", "text is long", "n greater than 10", "n is 1 or n is 2", "todo and"]


def project(table="", known=""):
    Path("records.json").write_text(RECORDS)
    Path("known.toml").write_text(known)
    inputs = json.dumps(["n", "xs", "text", "o", "o.style", "todo", "this is it"])
    suite = f'[suites.s]\nfiles = "records.json"\ninput = {inputs}\nexpect = "want"\n{table}\n'
    Path("testdriver.toml").write_text(f'known = "known.toml"\n{suite}[executors.it]\neach = "printf wrong"')


def letters(is_chosen, **options):
    return "".join(test.label[-1] for test in api.run(config="testdriver.toml", **options).tests() if is_chosen(test))


def in_where(condition):
    project()
    return letters(lambda test: True, where=condition)


def in_skip_if(condition):
    project(f"skip_if = {json.dumps(condition)}")
    return letters(lambda test: test.outcome == "skipped")


def in_reject_if(condition):
    project(f"reject_if = {json.dumps(condition)}")
    return letters(lambda test: test.compare == "rejected")


def in_known_issue(condition):
    project(known=f'[[issue]]\nreason = "r"\nactual = "wrong"\nwhere = {json.dumps(condition)}')
    return letters(lambda test: test.known)


PLACES = {
    in_where: "--where: ",
    in_skip_if: "testdriver.toml:6: the suite 's': `skip_if`: ",
    in_reject_if: "testdriver.toml:6: the suite 's': `reject_if`: ",
    in_known_issue: "known.toml:4: where: ",
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_takes_the_same_tests_everywhere(condition):
    assert [use(condition) for use in PLACES] == [CONDITIONS[condition]] * len(PLACES)


@pytest.mark.parametrize("condition", BROKEN)
def test_a_condition_that_does_not_parse_is_an_error_with_its_place(condition):
    for use, place in PLACES.items():
        with pytest.raises(api.Error, match=place):
            use(condition)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_in_words_can_be_read_again(condition):
    assert parse_condition(in_words(parse_condition(condition))) == parse_condition(condition)


def test_a_single_backslash_is_named_as_the_cause():
    with pytest.raises(ValueError, match="write each backslash twice"):
        parse_condition('text matches "a\\s"')
