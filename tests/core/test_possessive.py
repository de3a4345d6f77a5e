import re
from pathlib import Path

import pytest

import testdriver
from testdriver.core import possessive
from testdriver.core.possessive import any_number_of

POSSESSIVE_GROUP = re.compile(r"(?<![(\\])\)(?:[*+?]|\{[\d,]+\})\+")


@pytest.mark.parametrize(("item", "text", "taken"), [("ab?c", "aca", "ac"), ("(?!C).", "ABC", "AB"), ("a|bc", "b", "")])
def test_a_failed_try_takes_nothing(item, text, taken):
    assert re.match(any_number_of(item), text)[0] == taken


def test_a_repeat_gives_nothing_back():
    assert not re.match(any_number_of("a") + "a", "aaa")


def test_no_other_module_repeats_a_group_possessively():
    """Early releases of Python 3.11 get those wrong, which the Python that runs this may not show."""
    assert POSSESSIVE_GROUP.findall("(?:a|b)*+ (c)++ (d){1,9}+ [e]*+ (f)*") == [")*+", ")++", "){1,9}+"]
    modules = set(Path(testdriver.__file__).parent.rglob("*.py")) - {Path(possessive.__file__)}
    assert [module for module in modules if POSSESSIVE_GROUP.search(module.read_text("utf-8"))] == []
