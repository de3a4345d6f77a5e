"""How a reply is judged, through a real executor."""

import json
from functools import partial
from pathlib import Path

from support import cli_here, outcomes_of, write_suite
from support.scripted import logged, run_scripted, scripted

run_here = partial(run_scripted, cli=cli_here)
BIG = 10**30
# The comparison, the expectation, the answer, and whether that passes.
COMPARISONS = [
    (None, True, 1, False),
    (None, 1, True, False),
    (None, 1, 1.0, True),
    (None, None, None, True),
    (None, None, False, False),
    (None, {"a": 1, "b": [2]}, {"b": [2], "a": 1}, True),
    (None, BIG, BIG, True),
    (None, BIG, BIG + 1, False),
    (None, "\ud800", "\ud800", True),
    (None, "\ud800", "\ufffd", False),
    (None, "é", "e\u0301", False),
    ({"kind": "tolerance", "abs": 0.1}, [1.0], [1.1], True),
    ({"kind": "tolerance", "abs": 0.1}, 1.0, 1.11, False),
    ({"kind": "tolerance", "rel": 0.01}, 1000, 1009, True),
    ({"kind": "tolerance", "abs": 1}, 1, True, False),
    ("regex", r"\d+", "12", True),
    ("regex", r"\d+", "12a", False),
    ("regex", r"\d+", r"\d+", False),
    ("one_of", ["a", 1], 1, True),
    ("one_of", ["a", 1], True, False),
    ("one_of", ["a", 1], ["a", 1], False),
    ("unordered", [1, 2, 2], [2, 1, 2], True),
    ("unordered", [1, 2, 2], [2, 1, 1], False),
    ("normalized", "é", "e\u0301", True),
    ("normalized", "ﬁ", "fi", False),
    ({"kind": "normalized", "form": "NFKC"}, "ﬁ", "fi", True),
    ("error", True, True, False),
]


def test_declared_comparisons():
    tests = [
        {"label": str(n), "say": answer, "verify": expected} | ({"compare": compare} if compare else {})
        for n, (compare, expected, answer, _) in enumerate(COMPARISONS)
    ]
    _, results = run_here(tests)
    for n, (_, expected, answer, passes) in enumerate(COMPARISONS):
        result = results[str(n)]
        assert result["outcome"] == ("pass" if passes else "fail"), COMPARISONS[n]
        assert (result["expected"], result["actual"]) == (expected, answer)


def test_a_test_overrides_the_comparison_of_its_suite():
    tests = [
        {"suite": {"format": 1, "compare": "regex"}},
        {"label": "inherits", "say": "aaa", "verify": "a+"},
        {"label": "identical", "say": "a+", "verify": "a+"},
        {"label": "own", "say": "a+", "verify": "a+", "compare": "exact"},
    ]
    run_here(tests)
    assert outcomes_of("run") == {"inherits": "pass", "identical": "fail", "own": "pass"}


def test_an_expected_error_may_name_a_part_of_its_message():
    run_here([{"label": text, "do": "error", "compare": "error", "verify": text} for text in ("broke", "other")])
    assert outcomes_of("run") == {"broke": "pass", "other": "fail"}


def test_collation_takes_both_reply_forms():
    cases = [(None, -1, "pass"), (None, 0, "pass"), (None, 1, "fail"), (None, True, "pass"), (None, False, "fail")]
    cases += [("<1", -1, "pass"), ("<", 0, "fail"), ("=", 0, "pass"), ("=", -1, "fail"), (None, 2, "fail")]
    tests = [
        {"label": str(n), "say": answer, "verify": True} | ({"compare_type": relation} if relation else {})
        for n, (relation, answer, _) in enumerate(cases)
    ]
    cli_here("--exec", scripted(), "--data", write_suite("collation.jsonl", tests), "--out", "run")
    assert list(outcomes_of("run").values()) == [outcome for _, _, outcome in cases]


def test_the_odd_replies_of_real_executors():
    replies = {
        "error": [{"error": {}}, {"error": "x", "result": "right"}, {"nothing": 1}],
        "unsupported": [{"unsupported": "x", "error": "y"}, {"unsupported": "x", "result": "right"}],
        "pass": [{"unsupported": False, "result": "right"}, {"error": None, "result": "right", "extra": [1]}],
    }
    tests = [
        {"label": f"{name} {n}", "do": "raw", "line": json.dumps({"label": f"{name} {n}"} | reply), "verify": "right"}
        for name, group in replies.items()
        for n, reply in enumerate(group)
    ]
    run_here(tests)
    assert outcomes_of("run") == {test["label"]: test["label"].split()[0] for test in tests}


def test_a_custom_verifier_decides_and_its_bugs_are_errors():
    Path("judge.py").write_text(
        "def loosely(test, expected, actual):\n    return actual.lower() == expected or f'not {expected}'\n"
    )
    tests = [{"label": str(say), "say": say, "verify": "yes"} for say in ("YES", "no", 1)]
    _, results = run_scripted(tests, "--custom_verifier", "judge:loosely")
    assert outcomes_of("run") == {"YES": "pass", "no": "fail", "1": "error"}
    assert results["no"]["reason"] == "not yes"


def wire_lines(*options):
    Path("wire").unlink(missing_ok=True)
    Path("demo.jsonl").write_text('{"label":"é","text":"😀\\u2028\\ud800","n":0.10000000000000000001,"verify":null}\n')
    cli_here("--exec", scripted(), "--data", "demo.jsonl", *options, env={"WIRE_LOG": "wire"})
    return [bytes.fromhex(line) for line in logged("wire")]


def test_the_wire_is_ascii_unless_raw_utf8_is_asked_for():
    (line,) = wire_lines()
    assert line.isascii()
    assert json.loads(line) == {"label": "é", "text": "😀\u2028\ud800", "n": 0.1, "test_type": "demo"}
    (line,) = wire_lines("--raw-utf8")
    assert '"😀\\u2028\\ud800"' in line.decode()


def test_a_long_decimal_reaches_the_executor_whole():
    Path("demo.jsonl").write_text('{"label":"a","n":0.10000000000000000001,"verify":null}\n')
    cli_here("--exec", scripted(), "--data", "demo.jsonl", env={"WIRE_LOG": "wire"})
    assert b'"n":0.10000000000000000001' in bytes.fromhex(logged("wire")[0])


def test_a_failure_shows_its_input_and_names_invisible_characters():
    done, _ = run_here([{"label": "clock", "hour": 5, "say": "5 PM", "verify": "5\u202fPM"}])
    assert all(part in done.stdout for part in ("clock", '"hour": 5', "U+202F", "5 PM"))
