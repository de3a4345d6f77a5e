"""An input spoils a warm process, which answers other inputs differently from then on."""

import pytest
from support.exploring import executor, explore

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("twice_suite")]

SEARCH = ("--data", "twice.jsonl", "--count", 6000)
# The flag makes it happen once in a search, and again in each process that gets the same input.
SPOILT_BY_ONE = (
    "if t['n'] == 111 and not os.path.exists('culprit'): open('culprit', 'w').write(ascii(t['word']))",
    "if t['n'] == 111 and open('culprit').read() == ascii(t['word']): answer.is_spoilt = True",
    "if hasattr(answer, 'is_spoilt'): return {'rejected': 'broken'}",
)


def test_the_input_is_named_and_the_search_goes_on(good):
    faulty = executor("faulty", *SPOILT_BY_ONE, "return 2 * t['n'] + (t['n'] >= 900)")
    found = explore("--exec", good, faulty, *SEARCH, status=1)
    assert [finding["input"]["n"] for finding in found["findings"]] == [900]
    assert 'after {"n": 111, ' in found["errors"][0] and "faulty.py gives another answer" in found["errors"][0]
    assert found["compared"] > 3000


def test_executors_that_are_spoilt_alike_do_not_pass_for_agreeing():
    lines = ("if t['n'] == 111: answer.is_spoilt = True", "return 2 * t['n'] * hasattr(answer, 'is_spoilt') + t['n']")
    found = explore("--exec", executor("one", *lines), executor("other", *lines), *SEARCH, status=1)
    assert found["findings"] == [] and "gives another answer" in found["errors"][0]


def test_an_answer_that_changes_in_new_processes_too_is_not_taken_for_that():
    # Each has a clock of its own, which strikes at the same input.
    clocks = [
        executor(name, f"if t['n'] == 111: open('{name}', 'w')", f"return [t['n'], os.path.exists('{name}')]")
        for name in ("one", "other")
    ]
    assert explore("--exec", *clocks, *SEARCH, "--jobs", 2, status=0)["compared"] == 6000


def test_a_process_that_is_spoilt_into_answering_unsupported_does_not_pass(good):
    counting = "answer.calls = getattr(answer, 'calls', 0) + 1"
    tiring = executor("tiring", counting, "return {'unsupported': 'no more'} if answer.calls > 2000 else 2 * t['n']")
    assert "gives another answer" in explore("--exec", good, tiring, *SEARCH, "--jobs", 2, status=1)["errors"][0]
