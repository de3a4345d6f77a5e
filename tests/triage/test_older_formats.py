"""Files of known issues in formats 1 and 2 open as they are, and `accept` upgrades them."""

from base64 import b64encode
from pathlib import Path

import pytest
import xxhash
from support.triage import excused, gated, issues_in, record_of, row, status_of

from testdriver.core.results import Case
from testdriver.triage.known.accept import accept

FILE = Path("known.toml")
HEAD = '[[issue]]\nexecutor = "exe"  # ours\ntype = "demo"\nreason = "old"\n'


def fingerprint(word):
    return xxhash.xxh32_hexdigest(b'{"word":"%b"}' % word.encode())


def passed_table(*words):
    packed = b"".join(sorted(xxhash.xxh3_64_digest(b'{"word":"%b"}' % word.encode())[:6] for word in words))
    tests = f"tests = [\n# Inside.\n'{b64encode(packed).decode()}',\n]\n"
    return f'[[passed]]\nexecutor = "exe"  # mine\ntype = "demo"\ncount = {len(words)}\n{tests}'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_2_holds_before_and_after_its_upgrade_and_keeps_its_comments(newline):
    FILE.write_text(
        f"# Top.\nformat = 2  # two\n\n{HEAD}\n[issue.tests]\n# About ant.\n"
        f'"1" = {{ actual = "x }} # \'\'\'", input = "{fingerprint("ant")}" }}  # watch it\n'
        f'"2" = {{ actual_json = \'null\', input = "{fingerprint("bee")}" }}\n'
        f"\n# About the passes.\n{passed_table('cat', 'dog')}",
        newline=newline,
    )

    def run(*outcomes):
        failing = [row("1", "fail", "x } # '''", word="ant"), row("2", "fail", None, word="bee")]
        words = ["cat", "dog", "dog"]
        return record_of([*failing, *(row(f"t{n}", o, word=words[n]) for n, o in enumerate(outcomes))])

    for _ in ("as it is", "upgraded"):
        assert status_of(run("pass", "pass", "skipped"), FILE) == status_of(run("pass"), FILE) == 1
        assert status_of(run("pass", "pass", "pass"), FILE, fail_on_stale=True) == 0
        done = accept(run("pass", "pass", "pass"), FILE)
        assert (done.added, done.changed, done.removed, done.lost, done.passed) == (0, 0, 0, 0, 3)
    text = FILE.read_text()
    assert text.startswith(f"# Top.\nformat = 3  # two\n\n{HEAD}pins = '''\n# About ant.\n{{")
    assert all(kept in text for kept in ("}  # watch it\n", "# About the passes.\n[[passed]]", "# Inside.", "# mine"))
    assert list(issues_in(FILE)[0]["pins"]) == ["1", "2"] and "[issue.tests]" not in text


def test_a_table_of_another_executor_is_upgraded_with_all_its_passes():
    FILE.write_text(f"format = 2\n{passed_table('cat', 'dog')}")
    accept(record_of(("other", "else", [row("a")], {})), FILE)
    assert FILE.read_text().startswith("format = 3\n") and "tests = [" not in FILE.read_text()
    assert status_of(record_of([row("a", word="cat"), row("b", word="dog")]), FILE) == 0
    assert status_of(record_of([row("a", word="cat"), row("b", "skipped", word="dog")]), FILE) == 1


def test_a_pin_of_a_test_without_input_still_holds():
    FILE.write_text(f'{HEAD}[issue.tests]\n"a" = {{ actual = "x", input = "{xxhash.xxh32_hexdigest(b"{}")}" }}\n')
    rows = [(Case("a", {}, "right"), row("a", "fail", "x")[1])]
    assert status_of(record_of(rows), FILE, fail_on_stale=True) == 0


@pytest.mark.parametrize(
    ("selection", "labels"),
    [
        ('[issue.tests]\n"p@5" = { actual = 1 }', ["p (fail 2)"]),
        ('labels = "p@5"\nactual = 1', ["p (fail 2)"]),
        ('labels = ["p@5", "p (fail 1)"]\nactual = 1', ["p (fail 1)", "p (fail 2)"]),
        ('labels = "p@*"\nactual = 1', ["p (fail 1)", "p (fail 2)"]),
    ],
)
def test_a_monitors_verdict_is_found_by_what_was_its_label(selection, labels):
    FILE.write_text(f'[[issue]]\nexecutor = "monitor"\nreason = "old"\n{selection}\n')
    verdict = row("", "fail", 1)[1]
    rows = [(Case(f"p (fail {number})", note=f"p@{start}"), verdict) for number, start in ((1, 2), (2, 5))]
    record = record_of(("monitor", "p", rows, {}))
    assert excused(gated(record, FILE)) == labels
    accept(record_of([row("unrelated")], folder="other"), FILE)
    assert FILE.read_text().startswith("format = 3\n") and excused(gated(record, FILE)) == labels
