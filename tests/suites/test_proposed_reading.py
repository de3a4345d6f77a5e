"""The table that is proposed for a file whose suffix does not say how to read it."""

import re
from pathlib import Path

import pytest
from support import cli_here
from support.declared import cases_of, load, write

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import UserError
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.test", '{"tests": [{"input": "x", "output": "X"}]}'),
        ("a.jsonld", '[{"input": "x.txt", "expect": "X.json"}]'),
        ("a.json", '{"input": "x",\n"output": "X"}\n{"input": "y",\n"output": "Y"}'),
        ("a.xml", "<s><test><in>x</in><out>X</out></test><test><in>y</in><out>Y</out></test></s>"),
        ("a.hrx", "<=> a/input.txt\nx\n<=> a/output.txt\nX"),
        ("a.txt", "<=> a.in\nx\n<=> a.out\nX"),
        ("a.txt", "# About\nx; XX; X # why\ny; YY; Y\n"),
        ("a.txt", "x;X;\ny;Y;\n"),
        ("a.json", '[{"word": "x", "first": "X", "upper": "X"}, {"word": "y", "first": "Y", "upper": "Y"}]'),
        ("a.json", '[["x", "XX", "X"], ["y", "YY", "Y"]]'),
        ("a.json", '["x", "X", "y", null, "z", [1, 2]]'),
        ("a.txt", "in|out\nx|X\n"),
        ("a.txt", "// About\nx X\ny Y\n"),
        ("a.csv", "# About, and more\nx,X\ny,Y\n"),
    ],
)
def test_the_proposed_table_reads_the_file(name, text, tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    write({name: text, "x.txt": "x", "X.json": '"X"'})
    with pytest.raises(UserError) as raised:
        load_suite(*find_suites([Path(name)]).values())
    table = raised.value.hint.partition("[suites.a]\n")[2].partition("\n\n")[0]
    suite = load(table)
    first = next(iter(cases_of(suite).values()))
    assert (list(first.input.values()), first.expected, suite.info.doubts) == (["x"], "X", [])


def test_lines_that_only_end_in_a_separator_are_no_table():
    write({"a.txt": "check('x','X');\ncheck('y,z','Y');\n"})
    with pytest.raises(UserError, match="pattern = "):
        load_suite(*find_suites([Path("a.txt")]).values())


def test_flags_read_json_under_another_suffix():
    write({"a.test": [{"a": "x", "b": "X"}]})
    run = cli_here("--data", "a.test", "--input", "a", "--expect", "b", "--call", "python:builtins:str.upper")
    assert "1 pass" in run.stdout


def proposed(path):
    """The first table that is proposed for a file or a folder, and the whole proposal."""
    with pytest.raises(UserError) as raised:
        load_suite(*find_suites([Path(path)]).values())
    return re.search(r"(?s)\[suites\..*?\]\n(.*?)\n\n", raised.value.hint)[1], raised.value.hint


def read_as_proposed(path):
    """For the input of each test, what it expects."""
    suite = load(proposed(path)[0])
    assert suite.info.doubts == []
    found = {}
    for case in cases_of(suite).values():
        (given,) = case.input.values()
        comparison = comparison_of(case.compare)
        if comparison.expects_refusal or comparison.takes_any_result:
            found[given] = "refused" if comparison.expects_refusal else "accepted"
        else:
            found[given] = set(case.expected) if comparison.choices(case.expected) else case.expected
    return found


VALID = [{"text": "a", "expected": "A"}, {"text": "b", "expected": "B"}]
RESULTS = {"a": "A", "b": "B"}


@pytest.mark.parametrize(
    "fields",
    [
        {"shouldError": True, "expected": None},
        {"must-fail": True},
        {"expErrors": [{"type": "syntax"}]},
        {"error": "no letter"},
        {"expected_error": "no letter"},
        {"valid": False},
        {"status": "error"},
        {"expected": {"error": "no letter"}},
        {"expected": None},
        {"expected": False},
        {"expected": "ERROR"},
        {"expected": "SyntaxError"},
        {"expected": "error: no letter"},
    ],
    ids=str,
)
def test_a_guess_finds_the_inputs_to_refuse(fields):
    write({"a.json": [*VALID, {"text": "?", **fields}]})
    assert read_as_proposed("a.json") == RESULTS | {"?": "refused"}


def test_a_guess_finds_an_invalid_input_after_thousands_of_valid_ones():
    write({"a.json": [*({"text": str(n), "expected": "n"} for n in range(3000)), {"text": "?", "invalid": True}]})
    table, proposal = proposed("a.json")
    assert 'reject_if = "invalid"' in table
    assert '3,000 with one right answer, such as {"text": "0"} → "n"\n  1 to refuse, such as {"text": "?"}' in proposal


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,expected,fails\na,A,no\nb,B,no\n?,,yes\n"),
        ("a.json", {"valid": VALID, "invalid": [{"text": "?"}]}),
        ("a.json", [["a", "A"], ["b", "B"], ["?", False]]),
    ],
)
def test_a_guess_finds_them_in_other_layouts(name, content):
    write({name: content})
    assert read_as_proposed(name) == RESULTS | {"?": "refused"}


@pytest.mark.parametrize(
    "fields", [{"results": ["CD", "DC"]}, {"expected": ["CD", "DC"]}, {"expectedOneOf": ["CD", "DC"]}], ids=str
)
def test_a_guess_finds_lists_of_right_answers(fields):
    write({"a.json": [*VALID, {"text": "c", **fields}]})
    assert read_as_proposed("a.json") == RESULTS | {"c": {"CD", "DC"}}


@pytest.mark.parametrize(
    ("field", "results"),
    [
        ("results", {"a b": ["a", "b"], "c": ["c"]}),
        ("expected", {"1": 1, "null": None, "'a'": "a", "['a']": ["a"], "false": False}),
        ("expected", {"a": "A", "b": "B", "error": "ERROR"}),
        ("expected", {"1": "valid", "?": "invalid"}),
        ("expected", {"a": "a", "b": "b", "a,b": ["a", "b"]}),
        ("valid", {"1": True, "?": False}),
    ],
)
def test_a_guess_takes_no_ordinary_result_for_a_refusal_or_a_choice(field, results):
    write({"a.json": [{"text": text, field: result} for text, result in results.items()]})
    assert read_as_proposed("a.json") == results


def test_a_file_whose_name_says_so_has_only_inputs_to_refuse():
    write({"invalid.json": [{"name": "sign", "text": "?", "description": "no letter"}]})
    assert 'compare = "rejected"' in proposed("invalid.json")[0]
    assert '1 to refuse, such as {"text": "?"}' in proposed("invalid.json")[1]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"letters.json": VALID, "signs.json": [{"text": "?", "shouldError": True}]}, RESULTS),
        ({"valid/a.x": "a", "valid/a.json": '"A"', "invalid/q.x": "?"}, {"a": "A"}),
        ({"ok/a.x": "a", "ok/a.y": "A", "bad/q.x": "?", "errors/r.x": "!"}, {"a": "A", "!": "refused"}),
        ({"input/a.x": "a", "expected/a.y": "A", "input/q_fail.x": "?"}, {"a": "A"}),
    ],
)
def test_a_folder_gets_one_table_for_all_its_files(files, expected):
    write({f"suite/{name}": content for name, content in files.items()})
    assert read_as_proposed("suite") == expected | {"?": "refused"}


def test_a_folder_that_gives_no_clue_is_shown_how_to_name_its_files():
    write({"suite/positive-1.x": "1", "suite/negative-1.x": "-1", "suite/negative-2.x": "-2"})
    assert '"**/*.bad", reject = true' in proposed("suite")[0]


@pytest.mark.parametrize(
    "files",
    [
        {"deep/pass/a.x": "a", "deep/fail/q.x": "?"},
        {"y_a.x": "a", "n_q.x": "?", "n_r.x": "?"},
        {"a.json": [{"text": "a", "title": "A"}, {"text": "?", "invalid": True}]},
    ],
)
@pytest.mark.slow
def test_only_the_user_can_say_that_any_answer_passes(files):
    write({f"suite/{name}": content for name, content in files.items()})
    table, proposal = proposed("suite")
    assert 'add if_missing = "accept"' in proposal
    write({"lib.py": "def parse(text):\n    return {'a': 'wrong'}[text]\n"})
    for added, status in (("", 2), ('if_missing = "accept"', 0)):
        write({"testdriver.toml": f"[suites.s]\n{table}\n{added}\n"})
        assert cli_here("--call", "python:lib:parse", "--rejects", "KeyError").returncode == status


def test_a_guess_expects_every_part_of_a_result():
    write({"a.json": [{"url": "a:1", "expected_host": "a", "expected_port": 1}]})
    assert read_as_proposed("a.json") == {"a:1": {"expected_host": "a", "expected_port": 1}}


def test_a_guess_skips_no_test_for_an_input_called_skip():
    write({"a.json": [{"text": "ab", "skip": 1, "expected": "b"}, {"text": "ab", "skip": 0, "expected": "ab"}]})
    assert 'input = ["text", "skip"]' in proposed("a.json")[0]


def test_a_guess_does_not_leave_out_a_broken_file():
    write({"suite/a.json": VALID, "suite/b.json": VALID[:1], "suite/c.json": '[{"text": '})
    assert "It does not work as it is: suite/c.json" in proposed("suite")[1]


@pytest.mark.parametrize(("count", "is_copy"), [(703, True), (702, False)])
@pytest.mark.slow
def test_a_copy_of_a_well_known_suite_gets_its_recipe(count, is_copy):
    valid = {"document": 1, "result": [1], "tags": []}
    tests = [{"name": str(n), "selector": "$", **valid} for n in range(count)]
    write({"tests/cts/cts.json": {"tests": tests}})
    cli_here("new", "config")
    for proposal in (proposed("tests/cts")[1], proposed("tests/cts/cts.json")[1], Path("testdriver.toml").read_text()):
        assert ('use = "jsonpath"\nroot = "tests/cts"' in proposal) == is_copy


@pytest.mark.slow
def test_a_copy_that_a_glob_finds_from_above_gets_its_own_folder_as_root():
    tests = [{"description": str(n), "rule": n, "data": None, "result": n} for n in range(1138)]
    write({"tests/logic/a.json": tests[:1], "tests/logic/more/b.json": tests[1:]})
    cli_here("new", "config")
    assert 'use = "jsonlogic"\nroot = "tests/logic"' in Path("testdriver.toml").read_text()


def one_in_each(records, topics):
    return {
        f"suite/{topic}/case{n}.json": each | {"text": f"{topic}{n}"}
        for topic in topics
        for n, each in enumerate(records)
    }


@pytest.mark.parametrize("topics", [["after"], ["abs", "after"], ["abs", "output", "ok", "errors", "pad"]], ids=str)
def test_files_with_one_record_each_are_one_suite(topics):
    records = [{"result": [{"a": 1, "b": 2}]}, {"result": 1}, {"result": 2}, {"code": "E1"}, {"error": {"at": 1}}]
    write(one_in_each(records, topics) | {f"suite/{topics[0]}/more.json": [{"text": "listed", "code": "E2"}]})
    expected = {f"{topic}{n}": each.get("result", "refused") for topic in topics for n, each in enumerate(records)}
    assert read_as_proposed("suite") == expected | {"listed": "refused"}


def test_a_guess_says_which_expectations_it_cannot_read_and_does_not_send_them():
    write(one_in_each([{"undefinedResult": True}, {"result": 1}, {"result": 2}, {"result": 3}], ["a", "b", "c"]))
    table, proposal = proposed("suite")
    assert table == 'files = "suite/**/*.json"\ninput = ["text"]\nexpect = "result"'
    assert "Only they have these fields: undefinedResult (3)" in proposal
    assert '"accept"' not in proposal


def test_other_files_among_scattered_records_are_left_out_or_get_their_own_table():
    write(one_in_each([{"result": 1}, {"result": 2}, {"result": 3}], ["a", "b", "c"]))
    write({"suite/data/x.json": {"price": 1}, "suite/a/package.json": {"name": "a"}})
    write({f"suite/invalid/{n}.json": {"text": f"?{n}"} for n in range(2)})
    table, proposal = proposed("suite")
    assert 'exclude = ["suite/a/package.json", "suite/data", "suite/invalid"]' in table
    assert 'files = "suite/invalid/*.json"\ninput = ["text"]\ncompare = "rejected"' in proposal
    assert len(read_as_proposed("suite")) == 9


@pytest.mark.parametrize(("folders", "tables"), [(["encode", "decode"], 2), ([".", "tags", "filters"], 1)])
def test_lists_in_folders_for_topics_are_one_suite(folders, tables):
    write({f"suite/{folder}/a.json": {"defaults": {"locale": "en"}, "tests": VALID} for folder in folders})
    proposal = proposed("suite")[1]
    assert (proposal.count("[suites."), proposal.count("does not use: defaults")) == (tables, tables)


def test_a_tree_whose_files_look_like_records_stays_a_tree():
    write({f"suite/{n}.{side}.json": {"text": n, "output": side} for n in "abc" for side in ("in", "out")})
    assert 'input = "**/*.in.json"' in proposed("suite")[0]


def test_folders_that_number_their_files_alike_are_no_inputs_and_outputs():
    write({f"suite/{topic}/{n}.txt": topic for topic in ("a", "b", "c", "d", "output") for n in range(3)})
    assert "output/" not in proposed("suite")[0]


def test_a_file_with_one_record_is_not_taken_for_a_list_of_its_data():
    write({"a.json": {"rows": [{"x": 1, "y": 2}], "result": 3}})
    assert proposed("a.json")[0] == 'files = "a.json"\ninput = ["rows"]\nexpect = "result"'


def test_a_rare_field_is_not_taken_for_the_result():
    write({"a.json": [{"text": n, "result": n} for n in "ab"] + [{"text": "c", "result": "c", "expectedLog": "x"}]})
    assert read_as_proposed("a.json") == {n: n for n in "abc"}


def test_code_beside_a_result_is_an_input():
    write({"a.json": [{"code": "1", "result": 1}, {"code": "2", "result": 2}, {"code": "(", "error": True}]})
    assert read_as_proposed("a.json") == {"1": 1, "2": 2, "(": "refused"}


def test_a_field_that_names_files_is_json_only_if_they_are():
    write({"a.json": [{"program": "p.jsonata", "result": 1}], "p.jsonata": "$x"})
    assert read_as_proposed("a.json") == {"$x": 1}


@pytest.mark.parametrize(
    ("records", "said"),
    [
        ([{"kind": "n", "expected": n, "canonical": str(n)} for n in (1, 2)], "An input may be missing: in 1 test"),
        ([{"a": 1, "b": 2}, {"a": 2, "b": 3}], 'cannot tell whether "b" holds it'),
        (
            [*VALID, {"text": "c", "expected": "C", "expParts": VALID}],
            "A run would have this doubt: a.json: [2].expParts",
        ),
    ],
)
def test_a_guess_says_why_it_may_be_wrong(records, said):
    write({"a.json": records})
    assert said in proposed("a.json")[1]
