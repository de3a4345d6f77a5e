"""The names that suites tend to give to their inputs and expectations."""

import re

EXPECTATION_NAMES = "expect(ed)? expect.* verify result output out want(ed)? answer .*_(expected|result) html valid"
_INPUT_NAMES = "in|inputs?|given|args|arguments|source|src"


def is_usual_for_expectation(name: str) -> bool:
    return bool(re.fullmatch(EXPECTATION_NAMES.replace(" ", "|"), name, re.IGNORECASE))


def is_usual_for_input(name: str) -> bool:
    return bool(re.fullmatch(_INPUT_NAMES, name, re.IGNORECASE))
