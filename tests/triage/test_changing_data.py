"""Known issues outlive a new release of the data, and what passed is not lost in silence."""

import tomllib
from pathlib import Path

import pytest
from support.triage import excused, gated, part, record_of, row, stale, status_of

from testdriver.core.errors import DataError
from testdriver.record.result import RunResult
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

    return record_of(part([test(n, word) for n, word in enumerate(words)], **about))


def pins():
    return {
        (issue["reason"], issue.get("link")): {label: pin.get("actual") for label, pin in issue["tests"].items()}
        for issue in tomllib.loads(FILE.read_text())["issue"]
    }


@pytest.mark.parametrize("hashed", [False, True])
def test_a_pin_follows_its_input_and_keeps_its_reason(hashed):
    accept(release(WORDS, {"ant": "x", "bee": "y"}, hashed=hashed), FILE, reason="ours", link="https://b.test")
    FILE.write_text(FILE.read_text().replace('\n"1" =', '  # the ant\n"1" ='))
    moved = release(["yak", *WORDS], {"ant": "x", "bee": "y"}, hashed=hashed)
    assert status_of(moved, FILE, fail_on_stale=True) == 0
    changed = release(["yak", *WORDS], {"ant": "x", "bee": "z", "yak": "x"}, hashed=hashed)
    assert excused(gated(changed, FILE)) == ["1"]
    done = accept(changed, FILE, reason="new")
    assert (done.added, done.changed, done.moved, done.removed) == (1, 1, 1, 0)
    assert pins() == {("ours", "https://b.test"): {"1": "x", "2": "z"}, ("new", None): {"0": "x"}}
    assert [line[:3] for line in FILE.read_text().splitlines() if "# the ant" in line] == ['"1"']
    assert status_of(changed, FILE, fail_on_stale=True) == 0


def test_pins_with_tables_of_their_own_swap_labels():
    accept(release(WORDS, {"ant": "x", "bee": "y"}), FILE, reason="ours")
    (issue,) = tomllib.loads(FILE.read_text())["issue"]
    tables = (
        f'[issue.tests.{n}]\nactual = "{p["actual"]}"\ninput = "{p["input"]}"\n' for n, p in issue["tests"].items()
    )
    FILE.write_text(f'[[issue]]\nexecutor = "exe"\ntype = "demo"\nreason = "ours"\n{"".join(tables)}')
    accept(release(["bee", "ant"], {"ant": "x", "bee": "y"}), FILE)
    assert pins() == {("ours", None): {"0": "y", "1": "x"}}


def test_a_pin_excuses_one_test_and_is_stale_when_that_one_passes():
    accept(release(WORDS, {"ant": "x"}), FILE)
    assert len(excused(gated(release(["yak", "ant", *WORDS], {"ant": "x"}), FILE))) == 1
    assert stale(gated(release(["yak", *WORDS], {"yak": "x"}), FILE)) == [("passes", ["0"])]


def test_a_pin_whose_test_cannot_be_found_keeps_its_reason():
    accept(release(WORDS, {"ant": "x"}), FILE, reason="ours")
    done = accept(release(["yak", "Ant", *WORDS[1:]], {"Ant": "x"}), FILE, reason="new")
    assert list(done.left.values()) == ["matches_nothing"] and ("ours", None) in pins()


def test_a_field_that_only_looks_like_a_counter_excuses_no_other_question():
    def squares(start):
        return record_of([row(w, "fail", 0, expected=n * n, n=n, name=w) for n, w in enumerate(WORDS, start)])

    accept(squares(1), FILE)
    assert 'ignore = ["n"]' in FILE.read_text()
    assert (status_of(squares(1), FILE), excused(gated(squares(2), FILE))) == (0, [])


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
    assert status_of(release(WORDS[:2], executor="another"), FILE) == 0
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


def test_an_earlier_file_gains_what_passed_only_on_request():
    FILE.write_text("# Ours.\nformat = 1\n")
    accept(release(WORDS, {"ant": "x"}), FILE)
    assert FILE.read_text().startswith("# Ours.\nformat = 1\n") and "passed" not in FILE.read_text()
    accept(release(WORDS, {"ant": "x"}), FILE, passed=True)
    assert FILE.read_text().startswith("# Ours.\nformat = 2\n") and "count = 5\n" in FILE.read_text()
    with pytest.raises(DataError, match="'count' is 4, but 'tests' holds 5"):
        parse_known(FILE.read_text().replace("count = 5", "count = 4"), FILE)
    accept(release(WORDS, {"ant": "x"}), FILE, passed=False)
    assert "passed" not in FILE.read_text()


def test_a_large_file_reads_as_toml_says():
    answers = ["x", 'a "b" \\', "\u202f\U000e0001é", "} # ", True, -3, 0, 1.5, None]
    words = [f"w{n}" for n in range(1500)]
    accept(release(words, {word: answers[n % 9] for n, word in enumerate(words)}), FILE)
    text = FILE.read_text()
    assert len(text) > 50_000
    for issue, table in zip(parse_known(text, FILE).issues, tomllib.loads(text)["issue"], strict=True):
        assert text.split("\n")[issue.line - 1] == "[[issue]]"
        read = {claim.label: (repr(claim.pin.actual), claim.pin.input) for claim in issue.claims}
        assert read == {label: (repr(pin.get("actual")), pin["input"]) for label, pin in table["tests"].items()}
    line = next(line for line in text.splitlines(keepends=True) if line.startswith('"0" ='))
    with pytest.raises(DataError, match="invalid TOML"):
        parse_known(text.replace(line, line * 2), FILE)
