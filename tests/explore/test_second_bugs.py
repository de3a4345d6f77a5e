"""A known finding hides no second bug, also where only its own inputs reach that bug."""

import pytest
from support.second_bugs import FIRST, SECOND, accept_first, new_findings

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("first", FIRST)
def test_a_second_bug_behind_a_known_one_is_a_new_finding(first):
    known = accept_first(first)
    for second in (name for name, (behind, _) in SECOND.items() if behind == first):
        assert new_findings(second, known), second
