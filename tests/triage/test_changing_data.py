"""Known issues outlive a new release of the data, and what passed is not lost in silence."""

from pathlib import Path

import pytest
from support.triage import excused, gated, issues_in, part, record_of, row, stale, status_of

from testdriver.core.errors import DataError
from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter
from testdriver.triage.known.accept import accept
from testdriver.triage.known.file import parse_known

FILE = Path("known.toml")
WORDS = ["ant", "bee", "cat", "dog", "eel", "fox"]


def release(words, wrong=None, declined=(), hashed=False, **about):
    """Numbered tests. `wrong` has the wrong answers by word. With `hashed`, each has bookkeeping that changes."""

    def test(n, word):
        verdict = ("fail", wrong[word]) if word in (wrong or {}) else ("unsupported",) if word in declined else ()
        extra = {"line": 10 + n, "id": f"{7919 * n + len(words):040x}"} if hashed else {}
        return row(str(n), *verdict, word=word, **extra)

    return record_of(
        part([test(n, word) for n, word in enumerate(words)], **about), bookkeeping=["id", "line"] * hashed
    )


def pins():
    return {
        (issue["reason"], issue.get("link")): {label: pin.get("actual") for label, pin in issue["pins"].items()}
        for issue in issues_in(FILE)
    }


@pytest.mark.parametrize("hashed", [False, True])
def test_a_pin_follows_its_input_and_keeps_its_reason(hashed):
    accept(release(WORDS, {"ant": "x", "bee": "y"}, hashed=hashed), FILE, reason="ours", link="https://b.test")
    FILE.write_text(FILE.read_text().replace('\n{"label": "1"', '  # the ant\n{"label": "1"'))
    moved = release(["yak", *WORDS], {"ant": "x", "bee": "y"}, hashed=hashed)
    assert status_of(moved, FILE, fail_on_stale=True) == 0
    changed = release(["yak", *WORDS], {"ant": "x", "bee": "z", "yak": "x"}, hashed=hashed)
    assert excused(gated(changed, FILE)) == ["1"]
    done = accept(changed, FILE, reason="new")
    assert (done.added, done.changed, done.moved, done.removed) == (1, 1, 1, 0)
    assert pins() == {("ours", "https://b.test"): {"1": "x", "2": "z"}, ("new", None): {"0": "x"}}
    assert [line[:13] for line in FILE.read_text().splitlines() if "# the ant" in line] == ['{"label": "1"']
    assert status_of(changed, FILE, fail_on_stale=True) == 0


def test_pins_with_tables_of_their_own_follow_their_tests():
    accept(release(WORDS, {"ant": "x", "bee": "y"}), FILE, reason="ours")
    (issue,) = issues_in(FILE)
    tables = (
        f'[issue.tests.{n}]\nactual = "{p["actual"]}"\ninput = "{p["input"]}"\n' for n, p in issue["pins"].items()
    )
    FILE.write_text(f'[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = "ours"\n{"".join(tables)}')
    swapped = release(["bee", "ant"], {"ant": "x", "bee": None})
    assert accept(swapped, FILE).changed == 1
    assert issues_in(FILE)[0]["tests"]["1"]["actual_json"] == "null"
    assert status_of(swapped, FILE, fail_on_stale=True) == 0


def test_a_pin_excuses_one_test_and_is_stale_when_that_one_passes():
    accept(release(WORDS, {"ant": "x"}), FILE)
    assert len(excused(gated(release(["yak", "ant", *WORDS], {"ant": "x"}), FILE))) == 1
    assert stale(gated(release(["yak", *WORDS], {"yak": "x"}), FILE)) == [("passes", ["0"])]


def test_a_pin_whose_test_cannot_be_found_keeps_its_reason():
    accept(release(WORDS, {"ant": "x"}), FILE, reason="ours")
    done = accept(release(["yak", "Ant", *WORDS[1:]], {"Ant": "x"}), FILE, reason="new")
    assert list(done.left.values()) == ["matches_nothing"] and ("ours", None) in pins()


def test_fingerprints_follow_the_declaration_once_a_whole_run_is_accepted():
    def amounts(first, *declared):
        rows = [row(w, *(("fail", 0) if w > "d" else ()), amount=n, name=w) for n, w in enumerate(WORDS, first)]
        return record_of(rows, bookkeeping=declared)

    accept(amounts(10), FILE, reason="ours")
    assert "ignore" not in FILE.read_text()
    assert (status_of(amounts(10), FILE), excused(gated(amounts(6), FILE))) == (0, [])
    accept(amounts(10, "amount"), FILE)
    assert status_of(amounts(6, "amount"), FILE, fail_on_stale=True) == 0
    # The entry leaves out what the suite no longer declares.
    assert (status_of(amounts(10), FILE), status_of(amounts(6), FILE)) == (0, 2)
    accept(amounts(6), FILE)
    assert "ignore" not in FILE.read_text() and list(pins()) == [("ours", None)]
    assert (status_of(amounts(6), FILE), status_of(amounts(10), FILE)) == (0, 1)


@pytest.mark.parametrize("selection", ['labels = ["0"]', "where = 'word is \"ant\"'"])
def test_a_rule_whose_failure_has_changed_hands_on_its_reason(selection):
    FILE.write_text(
        f'[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = "r"\nlink = "l"\n{selection}\nactual = "x"\n'
    )
    accept(release(WORDS, {"ant": "y", "bee": "y"}), FILE, reason="new")
    assert pins() == {("r", "l"): {"0": "y"}, ("new", None): {"1": "y"}}


def test_a_pattern_pins_answers_across_executors_and_versions():
    rule = "[[issue]]\nreason = 'r'\nlabels = '*'\n"
    rows = [row("a", "fail", "1:00 PM"), row("b", "fail", "1:00 PM!"), row("c", "fail", [1, 2]), row("d", "fail")]
    rows += [row("e", "error", reason="no zone Apia"), row("f", "error", reason="no locale")]
    record = record_of(*(part(rows, name, version={"platformVersion": name}) for name in "12"))
    assert excused(gated(record, rule + r"actual_pattern = '\d:\d\d [AP]M|\[\d,\d\]|'")) == ["a", "c"] * 2
    assert excused(gated(record, rule + "outcome = ['fail', 'error']\nmessage_pattern = 'no zone \\w+'")) == ["e"] * 2
    assert excused(gated(record, rule + "message_pattern = '.*'")) == ["d"] * 2
    with pytest.raises(DataError, match=r"known.toml:4: actual_pattern: cannot read the pattern"):
        gated(record, rule + "actual_pattern = '('")


@pytest.mark.parametrize(
    ("words", "declined", "partial", "problem"),
    [
        (WORDS, WORDS[1:], False, 'lost 5 tests of demo that passed: 5 now unsupported (such as "1", "2", "3")'),
        (WORDS[:2], ["bee"], True, "lost 1 test of demo that passed: 1 now unsupported"),
        (WORDS[:2], [], False, "lost 4 tests of demo that passed: 4 no longer in the suite"),
        ([*WORDS[1:], "yak"], [], False, "lost 1 test of demo that passed: 1 no longer in the suite"),
    ],
)
def test_losing_what_passed_fails_the_run_until_it_is_accepted(words, declined, partial, problem):
    assert accept(release(WORDS), FILE).passed == 6
    record = release(words, declined=declined, partial=partial)
    result = RunResult(gated(record, FILE))
    assert result.exit_status() == 1 and f"known.toml:3: exe has {problem}" in result.problems[0]
    assert accept(record, FILE).lost == int(problem.split()[1])
    assert status_of(record, FILE, fail_on_stale=True) == 0


def test_what_is_no_loss():
    accept(release(WORDS), FILE)
    assert status_of(release(["yak", *reversed(WORDS)], declined=["yak"]), FILE) == 0
    assert status_of(release(WORDS[:2], partial=True), FILE) == 0
    assert status_of(release(WORDS, executor="another"), FILE) == 0
    listed = FILE.read_text() + '[[issue]]\nreason = "r"\nlabels = "0"\noutcome = "unsupported"\n'
    assert status_of(release(WORDS, declined=["ant"]), listed) == 0


def test_accepting_a_selection_keeps_what_else_passed():
    accept(release(WORDS), FILE)
    accept(release(WORDS, executor="another"), FILE)
    written = FILE.read_text()
    accept(release(WORDS), FILE)
    assert FILE.read_text() == written
    assert accept(release(["ant", "yak"], partial=True), FILE).passed == 7
    assert status_of(release(WORDS), FILE) == 1
    assert status_of(release([*WORDS, "yak"]), FILE) == status_of(release(WORDS, executor="another"), FILE) == 0


def test_a_file_without_entries_gains_what_passed():
    FILE.write_text("# Ours.\nformat = 1\n")
    assert accept(release(WORDS, {"ant": "x"}), FILE).passed == 5


def test_an_earlier_file_gains_what_passed_only_on_request():
    FILE.write_text('# Ours.\nformat = 1\n[[issue]]\nlabels = "gone"\nreason = "r"\nactual = "x"\n')
    accept(release(WORDS, {"ant": "x"}), FILE)
    assert FILE.read_text().startswith("# Ours.\nformat = 3\n") and "passed" not in FILE.read_text()
    accept(release(WORDS, {"ant": "x"}), FILE, passed=True)
    assert "count = 5\n" in FILE.read_text()
    with pytest.raises(DataError, match="does not hold the 4 tests"):
        parse_known(FILE.read_text().replace("count = 5", "count = 4"), FILE)
    accept(release(WORDS, {"ant": "x"}), FILE, passed=False)
    assert "passed" not in FILE.read_text()


def twins(*outcomes, labels="abc", extra=(), **about):
    """Tests that all have one input."""
    rows = [row(label, outcome, word="same") for label, outcome in zip(labels, outcomes, strict=False)]
    return record_of(part([*rows, row("other"), *extra], **about))


@pytest.mark.parametrize("labels", ["abc", "123"])
def test_tests_that_share_an_input_each_keep_their_pass(labels):
    assert accept(twins("pass", "skipped", "pass", labels=labels), FILE).passed == 3
    for extra in ((), [row("new")]):
        assert status_of(twins("pass", "skipped", "pass", labels=labels, extra=extra), FILE) == 0
        assert status_of(twins("pass", "skipped", "unsupported", labels=labels, extra=extra), FILE) == 1
    assert status_of(twins("skipped", "pass", "pass", labels=labels), FILE) == 1
    assert status_of(twins("pass", "skipped", labels=labels), FILE) == 1
    # A shard may hold only the one that never passed.
    assert status_of(twins("skipped", labels=labels[1], partial=True), FILE) == 0
    assert status_of(twins("skipped", labels=labels[2], partial=True), FILE) == 1


def test_tests_that_share_an_input_may_be_renumbered():
    accept(twins("pass", "skipped", "pass", labels="123"), FILE)
    assert status_of(twins("pass", "skipped", "pass", labels="234"), FILE) == 0


def test_a_renamed_executor_or_suite_is_held_to_the_tables_that_the_run_has_no_use_for():
    accept(release(WORDS), FILE)
    assert (
        status_of(release(WORDS, executor="renamed"), FILE) == status_of(release(WORDS[:1], test_type="t"), FILE) == 0
    )
    assert status_of(release(WORDS[1:], executor="renamed"), FILE) == 2
    for about in ({"executor": "renamed"}, {"test_type": "renamed"}):
        record = gated(release(WORDS, declined=WORDS[1:], **about), FILE)
        assert RunResult(record).exit_status() == 2 and "5 now unsupported" in record.doubts[0].cause
        accept(record, FILE)
        assert status_of(record, FILE) == 0


def test_a_run_that_may_lack_tests_takes_no_pass_out_of_the_file():
    accept(release(WORDS), FILE)
    with RecordWriter.reopen(release(WORDS[:2])) as writer:
        writer.note("doubt", place="more.csv", cause="it was not read")
        writer.end("complete")
    assert accept(Record(Path("run")), FILE).passed == 6


def test_one_more_pass_changes_few_lines_of_a_large_table():
    words = [f"w{n}" for n in range(3000)]
    accept(release(words), FILE)
    before = set(FILE.read_text().splitlines())
    accept(release(["yak", *words]), FILE)
    # `data`, `count`, and one line that may have been split in two.
    assert len(before) > 200 and len(set(FILE.read_text().splitlines()) - before) in (3, 4)


def test_accepting_a_shard_does_not_hand_a_pin_to_another_test_with_the_same_input():
    accept(record_of([row("a", "fail", "x", word="same"), row("b", expected="x", word="same")]), FILE)
    written = FILE.read_text()
    accept(record_of(part([row("b", expected="x", word="same")], partial=True)), FILE)
    assert issues_in(FILE)[0]["pins"].keys() == {"a"} and written.splitlines()[-2] in FILE.read_text()
