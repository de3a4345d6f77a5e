import codecs
import tomllib
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.triage import gated, issues_in, part, record_of, row, status_of

from testdriver.core.errors import DataError
from testdriver.triage.known.accept import accept
from testdriver.triage.known.file import read_known

FILE = Path("known.toml")
REVIEWED = """\
# Reviewed in spring.
format = 1

# About the first issue.
[[issue]]
executor = "exe"  # ours
type = "demo"
reason = "first"

[issue.tests]
# Above a test.
same = { actual = "x" }  # stays
changed = { actual = "x" }  # watch this one
fixed = { actual = "x" }
absent = { actual = "x" }

[[issue]]
executor = "exe"
type = "demo"
reason = "all fixed"
labels = ["fixed too"]
actual = "x"

# About the third issue.
[[issue]]
executor = "exe"
type = "demo"
reason = "third"
labels = [
    "listed",  # by hand
    "listed and fixed",
]
actual = "x"

[[issue]]
executor = "other"
type = "demo"
reason = "not ours"
labels = ["fixed"]
actual = "x"

[[issue]]
reason = "for all executors"
labels = ["fixed"]
actual = "x"
"""
ROWS = [
    *(row(label, "fail", "x") for label in ("same", "listed")),
    row("changed", "fail", "y"),
    *map(row, ("fixed", "fixed too", "listed and fixed")),
    row("new", "crash"),
]


def test_it_updates_what_ran_and_keeps_the_rest_with_its_comments():
    FILE.write_text(REVIEWED)
    record = record_of(ROWS)
    done = accept(record, FILE, reason="why", link="https://b.test/1")
    assert (done.added, done.changed, done.removed) == (1, 1, 3)
    assert {(claim.issue.entry.reason, claim.label) for claim in done.left} == {
        ("first", "absent"),
        ("for all executors", "fixed"),
    }
    first, third, other, general, new = issues_in(FILE)
    assert {label: pin["actual"] for label, pin in first["tests"].items()} == {
        "same": "x",
        "changed": "y",
        "absent": "x",
    }
    assert third["labels"] == ["listed"]
    assert other["labels"] == general["labels"] == ["fixed"]
    assert (new["reason"], new["link"], new["pins"]["new"]["outcome"]) == ("why", "https://b.test/1", "crash")
    for line in REVIEWED.split("\n"):
        assert "".join(line.partition("#")[1:]) in FILE.read_text()
    assert "# About the third issue.\n[[issue]]" in FILE.read_text()
    assert status_of(record, FILE) == 0
    written = FILE.read_bytes()
    accept(record, FILE)
    assert FILE.read_bytes() == written


def test_a_partial_run_leaves_conditions_and_unreached_tests_alone():
    accept(record_of([row("a", "fail", "x"), row("b", "fail", "x")]), FILE, passed=False)
    rule = '\n[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = "r"\nwhere = "text is set"\nactual = "z"\n'
    FILE.write_text(before := FILE.read_text() + rule)
    record = record_of(part([row("b", "not_run"), row("c")], partial=True))
    accept(record, FILE)
    assert FILE.read_text() == before
    assert status_of(record, FILE) == 1
    accept(record_of([row("a"), row("b"), row("c")]), FILE)
    assert tomllib.loads(FILE.read_text()) == {"format": 3}


def test_a_reused_label_is_not_excused():
    accept(record_of([row("1", "fail", False, text="old")]), FILE)
    assert status_of(record_of([row("1", "fail", False, text="old")]), FILE) == 0
    assert status_of(record_of([row("1", "fail", False, text="new")]), FILE) == 1


def test_each_executor_gets_its_own_entries_and_other_files_are_not_repeated():
    Path("by-hand.toml").write_text('[[issue]]\nreason = "r"\nlabels = "b"\nactual = "x"\n')
    one = part([row("a", "fail", "x"), row("b", "fail", "x")], "one")
    accept(record_of(one, part([row("a", "fail", "y")], "two")), FILE, [Path("by-hand.toml")])
    assert [(entry["executor"], list(entry["pins"])) for entry in issues_in(FILE)] == [("one", ["a"]), ("two", ["a"])]
    assert status_of(record_of(part([row("a", "fail", "x")], "two")), FILE) == 1


def test_bom_line_ends_mode_and_link_survive():
    real = Path("real.toml")
    real.write_bytes(codecs.BOM_UTF8 + REVIEWED.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    FILE.symlink_to(real)
    assert accept(record_of(ROWS), FILE).added == 1
    saved = real.read_bytes()
    assert saved.startswith(codecs.BOM_UTF8) and saved.count(b"\n") == saved.count(b"\r\n") == saved.count(b"\r")
    assert b'"new"' in saved and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", ["[[issue]\n", 'issue = [{reason = "r", labels = "z", actual = 1}]\n'])
def test_a_file_that_it_cannot_edit_is_left_as_it_is(text):
    FILE.write_text(text)
    with pytest.raises(DataError):
        accept(record_of(ROWS), FILE)
    assert FILE.read_text() == text


texts = st.text(
    st.characters(categories=None) | st.sampled_from("\"'\\*#\n\0\x1b\x7f\u2028\ud800\U000e0001"), max_size=6
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**30), 10**30)
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(label=texts, value=values, message=texts, repeats=st.sampled_from([1, 150]))
def test_any_answer_is_accepted_and_then_no_other(label, value, message, repeats):
    def run(actual, reason):
        return record_of([row(label, "fail", actual), row("an error", "error", reason=reason), row("a sound one")])

    FILE.unlink(missing_ok=True)
    message *= repeats
    for answer, reason in ((value, message), ([value], message), ([value], message + "!")):
        record = run(answer, reason)
        assert not FILE.exists() or status_of(record, FILE) == 1
        accept(record, FILE)
        assert status_of(record, FILE, fail_on_stale=True) == 0
        assert FILE.read_text().replace("\n", "").isprintable()


def test_comments_stay_where_each_test_has_a_table_of_its_own():
    tables = "".join(f'# About {label}.\n[issue.tests.{label}]\nactual = "x"\n' for label in ("a", "b", "c"))
    FILE.write_text(f'[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = "why"\n{tables}')
    record = record_of([row("a"), row("b", "fail", "y"), row("c", "fail", "x")])
    accept(record, FILE)
    comments = [line for line in FILE.read_text().splitlines() if line.startswith("#")]
    assert comments == ["# About a.", "# About b.", "# About c."]
    assert status_of(record, FILE, fail_on_stale=True) == 0


def test_an_entry_for_a_list_of_executors_is_left_for_those_that_did_not_run():
    text = 'format = 3\n[[issue]]\nexecutor = ["exe", "other"]\ntype = "demo"\n'
    text += 'reason = "why"\nlabels = "a"\nactual = "x"\n'
    FILE.write_text(text)
    assert len(accept(record_of([row("a")]), FILE).left) == 1
    assert FILE.read_text() == text


@pytest.mark.parametrize("wording", ["assert '{}s' == '9s'", 'Received: "1 min {} s"', "expected: <9s> but was: <{}s>"])
def test_a_duration_that_is_the_wrong_answer_is_pinned(wording):
    def failing(answer, took):
        return record_of([row("a", "fail", reason=f"didn't match in {took} ms: {wording.format(answer)} ({took} ms)")])

    accept(failing(1, took=30), FILE)
    assert status_of(failing(1, took=45), FILE) == 0
    assert status_of(failing(2, took=30), FILE) == 1


def test_a_long_message_is_excused_wherever_it_is_cut():
    rows = [row(f"t{n}", "error", reason="x" * n + " 5 seats" * 50) for n in range(1, 9)]
    accept(record_of(rows), FILE)
    assert status_of(record_of(rows), FILE) == 0


def test_a_pin_keeps_its_comments_and_can_hold_the_quotes_that_end_its_string():
    def failing(*answers):
        return record_of([row(label, "fail", answer) for label, answer in zip("abc", answers, strict=False)])

    accept(failing("x", "x", "x"), FILE, reason="[[issue]]\n" + "'" * 3, passed=False)
    lines = FILE.read_text().split("\n")
    first = next(number for number, line in enumerate(lines) if line.startswith("{"))
    lines[first : first + 2] = ["# About a.", lines[first] + "  # watch it", lines[first + 1] + " # {b}"]
    FILE.write_text("\n".join(lines))
    record = failing("'" * 5, "x")
    assert accept(record, FILE).removed == 1
    assert FILE.read_text().split("\n")[first : first + 3 : 2] == ["# About a.", lines[first + 2]]
    assert FILE.read_text().split("\n")[first + 1].endswith("}  # watch it")
    assert {label: pin["actual"] for label, pin in issues_in(FILE)[0]["pins"].items()} == {"a": "'" * 5, "b": "x"}
    assert status_of(record, FILE, fail_on_stale=True) == 0


def test_a_line_in_a_reason_that_looks_like_a_header_is_text():
    issue = '[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = """\n[[issue]]\n"""\n'
    issue += 'actual = "x"\nlabels = ["a", "b"]\n'
    FILE.write_text(issue)
    accept(record_of([row("a", "fail", "x"), row("b")]), FILE)
    assert FILE.read_text() == "format = 3\n\n" + issue.replace(', "b"', "")


def test_an_answer_that_json_lacks_survives_an_edit():
    FILE.write_text('[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = "r"\nlabels = ["a", "b"]\nactual = nan\n')
    accept(record_of([row("a")]), FILE)
    assert FILE.read_text().endswith('labels = ["b"]\nactual = nan\n')


def test_a_file_with_a_slip_is_refused_or_accepted_whole():
    accept(record_of(ROWS), FILE)
    originals = [REVIEWED, FILE.read_text().replace("}\n", "}  # why\n")]
    slips = ["'" * 3, '"', "[[", "}", "#", "\\ud800", "nan", "1979-05-27", "[" * 2000, 'labels = "a@1"', "tests = {}"]
    slips += [line for text in originals for line in text.split("\n")]
    record, random, readable = record_of([row("first"), *ROWS[1:]]), Random(1), 0
    for _ in range(400):
        lines = random.choice(originals).split("\n")
        at, slip = random.randrange(len(lines)), random.choice(slips)
        lines[at] = random.choice([slip, f"{lines[at]}\n{slip}", lines[at].replace('"x"', slip)])
        FILE.write_text("\n".join(lines))
        try:
            read_known(FILE)
        except DataError:
            continue
        readable += 1
        accept(record, FILE, reason="new")
        assert gated(record, FILE).unexpected == 0
        assert all(line in FILE.read_text() for line in lines if line.startswith("#") and "\n" not in line)
    assert 100 < readable < 350


def test_a_function_gives_each_failure_its_reason_or_leaves_it_out():
    record = record_of([row(label, "fail", "x") for label in "abc"])
    assert accept(record, FILE, reason=lambda _, test: {"a": "one", "b": "two"}.get(test.label)).added == 2
    assert [(issue["reason"], *issue["pins"]) for issue in issues_in(FILE)] == [("one", "a"), ("two", "b")]
    assert gated(record, FILE).unexpected == 1
