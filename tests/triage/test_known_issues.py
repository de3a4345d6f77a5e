import codecs
from pathlib import Path

import pytest
from support.triage import excused, gated, part, record_of, row, stale, status_of

from testdriver.core.errors import DataError
from testdriver.record.result import RunResult


def issue(*lines):
    return "\n".join(["[[issue]]", 'reason = "a bug"', *lines, ""])


def pins(*lines):
    return issue("pins = '''", *lines, "'''")


@pytest.mark.parametrize(
    ("pin", "listed", "others"),
    [
        ('actual = "x"', ("fail", "x"), [("fail", "y"), ("fail", "X"), ("error", "x"), ("crash",), ("timeout",)]),
        ("actual = true", ("fail", True), [("fail", 1), ("fail", "true")]),
        ("actual = {a = [1, 2]}", ("fail", {"a": [1.0, 2]}), [("fail", {"a": [2, 1]})]),
        ("actual_json = 'null'", ("fail", None), [("fail", "null"), ("fail",)]),
        ('replace = {i = "g", g = "i"}', ("fail", "rgiht"), [("fail", "rgght"), ("fail", "rgiht!"), ("fail",)]),
        ('outcome = "crash"', ("crash",), [("timeout",), ("fail", "x"), ("not_run",)]),
        ('outcome = ["crash", "timeout"]', ("timeout",), [("error",)]),
        ('message = ""', ("fail",), [("fail", "x"), ("fail", None)]),
        ("flaky = true", ("fail", "anything"), [("crash",)]),
        ('flaky = true\nactual = "x"', ("fail", "x"), [("fail", "y")]),
    ],
)
def test_an_entry_excuses_only_what_it_pins(pin, listed, others):
    text = issue('labels = ["a"]', pin)
    assert status_of(record_of([row("a", *listed)]), text) == 0
    assert status_of(record_of([row("a", *listed), row("b", *listed)]), text) == 1
    for other in others:
        assert status_of(record_of([row("a", *other), row("b")]), text) == 1, other


def test_a_message_is_pinned_whole_but_for_what_changes_by_itself():
    text = issue('labels = "a"', 'outcome = "error"', 'message = "<Foo at 0x7f0011223344> took 3 ms\\nReceived: 2"')

    def status(reason):
        return status_of(record_of([row("a", "error", reason=reason)]), text)

    assert status("<Foo at 0x7fffeeddccbb> took 12.5 ms\n\nReceived: 2\n    at run (/src/a.js:3:1)") == 0
    assert status("<Foo at 0x7f0011223344> took 3 ms\nReceived: 3") == 1


def test_long_messages_that_differ_at_their_end_are_different():
    text = issue('labels = "a"', f'message = "{"word " * 200}one"')
    assert status_of(record_of([row("a", "fail", reason="word " * 200 + "one")]), text) == 0
    assert status_of(record_of([row("a", "fail", reason="word " * 200 + "two")]), text) == 1


@pytest.mark.parametrize(
    ("selection", "labels"),
    [
        ('labels = ["t*"]', ["t1", "t[1]"]),
        ('labels = ["t[1]"]', ["t[1]"]),
        ('labels = "*1*"', ["t1", "t[1]", "u1"]),
        ("where = 'options.style is set'", ["t1", "t[1]"]),
        ("where = 'options.style is not set'", ["u1"]),
        ("where = 'n is true'", ["t[1]"]),
        ("where = 'n is at least 1 and n is at most 1.5'", ["t1"]),
        ("""where = 'options.style is one of ["a and b", "c"]'""", ["t[1]"]),
        ("""where = 'options.style is other than "long"'""", ["t[1]"]),
        ("""where = 'locale starts with "en-"'""", ["t1"]),
        ("""where = 'locale has the part "US"'""", ["t1"]),
        ("where = 'locale has a character outside ASCII'", ["u1"]),
        ("""where = 'locale is "d<U+202F>e"'""", ["u1"]),
        ("where = 'the length of locale is at least 5'", ["t1"]),
        ("where = 'only where n is 2'", ["u1"]),
        ("""where = 'locale == "USA" and n is set'""", ["t[1]"]),
        ("""where = 'locale is not "USA" and n != 2'""", ["t1"]),
        ("where = 'n >= 1 and n <= 1.5'", ["t1"]),
        ("labels = 't*'\nwhere = 'n is at least 1'", ["t1"]),
    ],
)
def test_labels_and_conditions_choose_the_tests(selection, labels):
    rows = [
        row("t1", "fail", "x", locale="en-US", options={"style": "long"}, n=1),
        row("t[1]", "fail", "x", locale="USA", options={"style": "a and b"}, n=True),
        row("u1", "fail", "x", locale="d\u202fe", n=2),
    ]
    assert excused(gated(record_of(rows), issue(selection, 'actual = "x"'))) == labels


@pytest.mark.parametrize(
    ("scope", "applies"),
    [
        ('executor = "exe"\ntype = "demo"', True),
        ('executor = "e*"', True),
        ('executor = "ex"', False),
        ('type = "other"', False),
        ('version = ">=20.9, <21"', True),
        ('version = "20"', True),
        ('version = "20.x"', True),
        ('version = "19.*"', False),
        ('version = ">= 20.9 <21"', True),
        ('version = ">=19 <20"', False),
        ('executor = ["other", "exe"]\ntype = ["d*"]', True),
        ('type = ["other", "third"]', False),
        ('version = "<=20"', True),
        ('version = ">20"', False),
        ('version = "<20.9"', False),
        ('version = "!=20.10"', False),
        ('version = {icuVersion = "78.0"}', True),
        ('version = {icuVersion = "78", platformVersion = "19"}', False),
        ('version = {cldrVersion = "<99"}', False),
    ],
)
def test_executor_type_and_version_limit_an_entry(scope, applies):
    record = record_of(part([row("a", "fail", "x")], version={"platformVersion": "v20.10.2", "icuVersion": "78"}))
    text = issue(scope, 'labels = "a"', 'actual = "x"')
    assert bool(gated(record, text).known_report["idle"]) == (not applies and "version" in scope)
    record = gated(record, text, fail_on_stale=True)
    assert RunResult(record).exit_status() == (0 if applies else 1)
    assert record.known_report["idle"] == ([] if applies else ["known.toml:1"])
    assert stale(record) == []


def test_stale_entries_are_reported_and_fail_on_request():
    text = issue('labels = ["bad", "fixed", "gone", "declined"]', 'actual = "x"') + issue(
        "where = 'x is set'", "actual = 1"
    )
    record = record_of([row("bad", "fail", "x"), row("fixed"), row("declined", "unsupported")])
    assert stale(gated(record, text)) == [
        ("passes", ["fixed"]),
        ("matches_nothing", ["gone"]),
        ("differs", ["declined"]),
        ("matches_nothing", []),
    ]
    assert status_of(record, text) == 0
    assert status_of(record, text, fail_on_stale=True) == 1


def test_nothing_is_stale_without_evidence():
    text = issue('labels = ["left out", "skipped", "retried", "fixed", "f*"]', 'actual = "x"')
    text += issue('labels = "lucky"', "flaky = true")
    rows = [row("skipped", "skipped"), row("retried", flaky=True), row("fixed"), row("lucky")]
    assert stale(gated(record_of(part(rows, partial=True)), text)) == [("passes", ["fixed"])]
    assert stale(gated(record_of(rows, status="stopped"), text)) == [("passes", ["fixed"])]


def test_an_entry_that_one_executor_needs_is_not_stale():
    record = record_of(part([row("a")], "good"), part([row("a", "fail", "x")], "bad"))
    assert status_of(record, issue('labels = "a"', 'actual = "x"'), fail_on_stale=True) == 0


def test_a_listed_unsupported_test_is_known_until_it_passes_and_verifies_nothing():
    text = issue('labels = "a"', 'outcome = "unsupported"')
    record = gated(record_of([row("a", "unsupported")]), text)
    assert (excused(record), RunResult(record).exit_status()) == (["a"], 2)
    assert stale(gated(record_of([row("a")]), text)) == [("passes", ["a"])]


def test_a_later_gate_replaces_the_earlier_marks():
    record = gated(record_of([row("a", "fail", "x")]), issue('labels = "a"', 'actual = "x"', 'link = "https://b.test"'))
    assert next(record.results()).known == {"reason": "a bug", "link": "https://b.test", "entry": "known.toml:1"}
    assert status_of(record, "format = 1\n") == 1


def test_a_file_from_windows_reads_the_same():
    text = "\n\n" + issue('labels = "a"', 'actual = """x\ny"""').replace("labels", "\t labels")
    Path("saved.toml").write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    assert status_of(record_of([row("a", "fail", "x\ny")]), Path("saved.toml")) == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (issue('labels = "a"'), ["known.toml:1:", "not pinned"]),
        (issue('labels = "a"', 'outcome = ["crash", "error"]'), ["not pinned"]),
        (issue('actual = "x"'), ["known.toml:1:", "names no tests"]),
        (issue('where = ""', 'actual = "x"'), ["known.toml:3:", "cannot read"]),
        (issue('labels = "a"', "actual = 1") + issue('lables = "a"'), ["known.toml:7:", "Did you mean 'labels'?"]),
        (issue('labels = "a"', 'outcome = "not_run"'), ["known.toml:4:", "cannot be a known issue"]),
        (issue("labels = [8]", "actual = 1"), ["known.toml:3:", "Expected `str`", "Put it in quotes."]),
        (issue('labels = "a"', "actual = 1", 'version = "~2"'), ["known.toml:5:", "not a version range"]),
        (issue("where = 'locale is en'", "actual = 1"), ["known.toml:3:", "double quotes"]),
        (issue("where = 'a is 1 or b is 2'", "actual = 1"), ["expected 'and'"]),
        (issue("""where = 'a is at least "b"'""", "actual = 1"), ["cannot take"]),
        (issue('labels = "a"', "actual_json = '{'"), ["known.toml:4:", "actual_json"]),
        (issue("[issue.tests]", "a = {actual = 1}", "b = {actul = 1}"), ["known.toml:5:", "test 'b'", "'actual'?"]),
        (issue("actual = 1", "[issue.tests]", "a = {actual = 1}"), ["known.toml:3:", "beside 'tests'"]),
        (pins('{"label": "a", "actual": 1}', "", '{"label": "b", "actul": 1}'), ["known.toml:6:", "'actual'?"]),
        (pins("# fine", '{"label": "a", "actual": 1'), ["known.toml:5:", "invalid JSON"]),
        (pins('{"label": "a", "actual": 1} {"label": "b", "actual": 1}'), ["known.toml:4:", "one JSON object"]),
        (pins('{"label": 1, "actual": 1}'), ["known.toml:4:", '"label"']),
        (pins('{"label": "a"}'), ["known.toml:4:", "not pinned"]),
        (pins("# nothing"), ["known.toml:1:", "names no tests"]),
        (issue('labels = "a"', "actual = 1", 'os = "Windoze"'), ["known.toml:5:", "Windoze"]),
        (issue('labels = "a"', "actual = 1", 'ignore = ["line"]'), ["known.toml:5:", "fingerprints"]),
        ('[[passed]]\nexecutor = "e"\ntype = "t"\ncount = 1\ntests = "AAAA"\n', ["known.toml:4:", "damaged"]),
        ('[[issue]]\nlabels = "a"\nactual = 1\n', ["known.toml:1:", "`reason`"]),
        ('[[issues]]\nreason = "x"\n', ["known.toml:1:", "Did you mean 'issue'?"]),
        ('[issue]\nreason = "x"\n', ["[[issue]]"]),
        ("issue = [1]\n", ["[[issue]]"]),
        ("\nformat = 4\n", ["known.toml:2:", "Upgrade"]),
        ("format = 1\nreason = \n", ["invalid TOML", "line 2"]),
    ],
)
def test_mistakes_are_named_with_their_line(text, words):
    with pytest.raises(DataError) as raised:
        gated(record_of([row("a")]), text)
    assert all(word in str(raised.value) for word in words), raised.value


def test_a_missing_file_says_how_to_start_one():
    with pytest.raises(DataError, match=r"(?s)new\.toml: no such file.*make an empty one"):
        gated(record_of([row("a")]), Path("new.toml"))


@pytest.mark.parametrize(
    ("key", "system", "status"),
    [('"windows"', "windows", 0), ('"windows"', "linux", 1), ('["linux", "macos"]', "macos", 0), ('"linux"', None, 1)],
)
def test_an_entry_holds_only_on_its_systems(key, system, status):
    record = record_of([row("a", "fail", "x")], os=system)
    assert status_of(record, issue('labels = "a"', 'actual = "x"', f"os = {key}")) == status


def test_a_pattern_sees_the_whole_of_a_long_message():
    text = issue('labels = "a"', "message_pattern = '[^!]*'")
    assert status_of(record_of([row("a", "fail", reason="word " * 200)]), text) == 0
    assert status_of(record_of([row("a", "fail", reason="word " * 200 + "!")]), text) == 1


@pytest.mark.parametrize(("field", "status"), [("style", 0), ("stile", 2)])
def test_a_field_that_is_not_set_must_be_one_that_some_test_has(field, status):
    record = record_of([row("plain", "crash", n=1), row("styled", n=2, style="long")])
    entry = f'[[issue]]\nreason = "the default"\noutcome = "crash"\nwhere = "{field} is not set"\n'
    assert status_of(record, entry) == status


@pytest.mark.parametrize(("sought", "labels"), [("xn--", ["first", "inner"]), ("right", [])])
def test_any_text_is_that_of_any_field_of_the_input(sought, labels):
    rows = [
        row("first", "crash", url="xn--a", base="b"),
        row("inner", "crash", url="a", options={"bases": [1, "xn--b"]}),
        row("none", "crash", url="a"),
    ]
    entry = f"""[[issue]]\nreason = "x"\noutcome = "crash"\nwhere = 'any text contains "{sought}"'\n"""
    assert excused(gated(record_of(rows), entry)) == labels
