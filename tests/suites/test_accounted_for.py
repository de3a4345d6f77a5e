"""Everything in a file of records is a test, a comment, an error or a doubt, and a doubt's remedy settles it."""

import pytest
from support.declared import cases_of, doubts, load, read, refusal, settled, skipped

TABLE = 'files = "a.json"\ninput = "input"\nexpect = "out"\n'
SOUND = {"input": "a", "out": "A"}
OTHER = {"input": "b", "out": "B"}


@pytest.mark.parametrize(
    ("name", "content", "records", "said"),
    [
        ("a.json", '{"tests": [{"input": 1, "out": 2}],\n"tests": []}', "tests", 'a.json:2: the key "tests"'),
        ("a.json", '{"tests": [{"input": 1, "out": 2}],\n"tests": []}', "", 'a.json:2: the key "tests"'),
        ("a.json", '[\n{"input": 1, "out": 2,\n"input": 1, "out": 1}]', "", 'a.json:3: the key "input"'),
        ("a.json", '{"a": {"input": 1, "out": 2},\n\n"a": {"input": 1, "out": 1}}', "*", 'a.json:3: the key "a"'),
        ("a.json", '[{"t": [{"input": 1, "out": 2}], "t": []}]', "t", 'a.json:1: the key "t"'),
        ("a.jsonl", '\n{"input": 1, "out": 2, "out": 1}', "", 'a.jsonl:2: the key "out"'),
    ],
)
def test_a_repeated_key_that_would_lose_a_test_is_an_error(name, content, records, said):
    assert f"{said} is given twice" in refusal(name, content, f'records = "{records}"\nexpect = "out"')


def test_a_repeated_key_in_the_data_of_a_test_is_a_doubt_unless_the_test_is_skipped():
    content = '[{"input": [{"op": "add", "op": "move"}], "out": 1, "disabled": true}]'
    [doubt] = doubts(TABLE, {"a.json": content})
    assert 'a.json: [0]: the key "op" is given twice' in doubt
    assert doubts(TABLE + 'skip_if = "disabled"') == []


def test_fields_in_another_letter_case_are_the_same_fields():
    content = {"Tests": [SOUND, {"Input": "b", "OUT": "B"}]}
    suite = load(TABLE + 'records = "tests"', {"a.json": content})
    assert [(case.input, case.expected) for case in cases_of(suite).values()] == [
        ({"input": "a"}, "A"),
        ({"input": "b"}, "B"),
    ]
    assert suite.info.doubts == []


def test_fields_that_differ_only_in_case_stay_apart():
    cases = read("a.json", [{"N": 1, "out": 1}, {"n": 2, "N": 3, "out": 1}], 'input = ["n", "N"]\nexpect = "out"')
    assert [case.input for case in cases.values()] == [{"N": 1}, {"n": 2, "N": 3}]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ({"tests": [SOUND], "more": [OTHER]}, "more: it seems to hold tests"),
        ({"tests": [SOUND], "invalid": [{"input": "c"}]}, "invalid: it seems to hold tests"),
        ({"tests": [SOUND], "more": {"b": OTHER}}, "more: it seems to hold tests"),
        ({"tests": [SOUND], "more": {"deep": [{"Input": "b", "Out": "B"}]}}, "more: it seems to hold tests"),
        ({"tests": [SOUND | {"more": [{"out": "B"}]}]}, "tests[0].more: it seems to hold tests"),
        ({"tests": [SOUND | {"more": OTHER}]}, "tests[0].more: it seems to hold tests"),
        ({"tests": [SOUND, {"given": "b", "gives": "B"}]}, "tests[1]: it is not read"),
        ({"tests": [SOUND, {"inptu": "b"}]}, "tests[1]: it is not read"),
        ({"tests": [SOUND, {"group": [{"given": "b"}]}]}, "tests[1]: it is not read"),
        ({"tests": [SOUND, ["b", "B"]]}, "tests[1]: it is not read"),
    ],
)
def test_what_looks_like_a_test_and_is_not_read_is_a_doubt(content, said):
    assert said in settled(TABLE + 'records = "tests"', {"a.json": content})


@pytest.mark.parametrize("content", [{"tests": [SOUND], "more": [OTHER]}, {"tests": [SOUND | {"more": [OTHER]}]}])
def test_tests_are_not_sent_as_input_in_silence(content):
    table = 'files = "a.json"\nrecords = "tests"\nexpect = "out"\n'
    assert "more: it seems to hold tests" in settled(table, {"a.json": content})
    assert [case.input for case in cases_of(load(table + 'unused = "more"')).values()] == [{"input": "a"}]


def test_comments_and_data_raise_no_doubt():
    tests = ["# one", {"comment": "two"}, {"_": ["three"]}, None, {"input": [OTHER], "out": OTHER, "why": {"out": 1}}]
    assert doubts(TABLE + 'records = "tests"', {"a.json": {"authors": [{"name": "a"}], "tests": tests}}) == []


@pytest.mark.parametrize(
    ("table", "slipped", "written"),
    [
        ('input = "input"\nexpect = "out"\nreject_if = "invalid"', OTHER | {"invlaid": True}, "invlaid"),
        ('input = ["input", "options"]\nexpect = "out"', OTHER | {"option": 1}, "option"),
        ('input = "input"\nexpect = ["out", "options"]', OTHER | {"optoins": 1}, "optoins"),
        ('input = "input"\nexpect = ["out", "meta.line"]', OTHER | {"meta": {"lien": 1}}, "meta.lien"),
        ('input = "input"\nexpect = "out"\ncompare = "accepted"', {"input": "b", "otu": "B"}, "otu"),
    ],
)
def test_a_field_that_one_record_misspells_is_a_doubt(table, slipped, written):
    records = [SOUND | {"invalid": False, "options": 0, "meta": {"line": 0}}, slipped]
    assert f"[1]: it has the field '{written}'" in settled(f'files = "a.json"\n{table}', {"a.json": records})


def test_a_file_without_tests_among_several_is_a_doubt_unless_it_holds_comments():
    table = TABLE.replace("a.json", "*.json")
    assert doubts(table, {"a.json": [SOUND], "index.json": ["a.json"]}) == []
    assert "b.json: the file is empty" in settled(table, {"b.json": []})


def marks(condition, cells, key="skip_if"):
    rows = "".join(f"{number};a;A;{cell}\n" for number, cell in enumerate(cells))
    table = f"files = 'a.csv'\ninput = 'input'\nexpect = 'out'\n{key} = '{condition}'"
    suite = load(table, {"a.csv": f"label;input;out;mark\n{rows}"})
    rejected = [label for label, case in cases_of(suite).items() if case.compare == "rejected"]
    return [cells[int(label)] for label in (skipped(suite) if key == "skip_if" else rejected)], suite.info.doubts


@pytest.mark.parametrize("key", ["skip_if", "reject_if"])
@pytest.mark.parametrize(
    ("condition", "marked", "unmarked"),
    [
        ("mark", ["Y", "x", "WAHR", "on", "1", "not agreed yet"], ["N", "off", "FALSCH", "Nein", " no ", "0", "-", ""]),
        ("mark is false", ["false", "FALSE", "N", "FAUX", "0"], ["true", "yes", "1", ""]),
        ("mark is not true", ["false", "no"], ["TRUE", "1", ""]),
        ("mark is 1", ["1", "1.0"], ["2", "one", ""]),
        ("mark is at least 10", ["10", "1e2"], ["9", ""]),
        ("mark is set", ["why"], [""]),
        ("mark is null", ["", "null"], ["0"]),
        ('mark is "0"', ["0"], ["0.0", "no"]),
    ],
)
def test_a_cell_is_read_as_what_the_condition_asks_about(key, condition, marked, unmarked):
    assert marks(condition, marked + unmarked, key) == (marked, [])


@pytest.mark.parametrize("key", ["skip_if", "reject_if"])
@pytest.mark.parametrize(
    ("condition", "clear", "unclear"),
    [("mark", "yes", "vielleicht"), ("mark is false", "no", "flase"), ('mark is "bad"', "bad", "Bad")],
)
def test_an_unclear_mark_is_a_doubt_and_its_test_runs(key, condition, clear, unclear):
    marked, [doubt] = marks(condition, [clear, unclear], key)
    assert (marked, doubt.place) == ([clear], "a.csv:3")
    remedy = doubt.remedy.partition(f"{key} = ")[2].removesuffix(".")
    assert marks(remedy[1:-1].replace('\\"', '"'), [clear, unclear], key) == ([clear, unclear], [])


def test_the_name_of_an_error_marks_a_row_that_expects_no_result():
    table = 'input = "input"\nexpect = "out"\nreject_if = "error"'
    cases = read("a.csv", "label,input,out,error\na,1,1,\nb,x,,ValueError\n", table)
    assert [case.compare for case in cases.values()] == [None, "rejected"]


def test_an_expected_text_is_not_taken_for_a_mark():
    table = 'input = "input"\nexpect = "out"\nreject_if = "out is false"'
    cases = read("a.csv", "label,input,out\na,1,no\nb,2,0\nc,3,FALSE\n", table)
    assert [case.compare for case in cases.values()] == [None, None, "rejected"]


def test_a_word_for_no_is_false_in_a_format_that_has_booleans_too():
    content = "- {label: a, input: a, out: A, valid: yes}\n- {label: b, input: b, out: B, valid: no}"
    suite = load('files = "a.yaml"\ninput = "input"\nexpect = "out"\nreject_if = "valid is false"', {"a.yaml": content})
    assert ([case.compare for case in cases_of(suite).values()], suite.info.doubts) == ([None, "rejected"], [])


def test_a_text_that_denies_its_field_does_not_mark_a_test():
    words = ["not skipped", "Do not skip", "no skip", "No.", "no support for dates", "not ready", "No, fixed in 2.0"]
    suite = load(TABLE + 'skip_if = "skip"', {"a.json": [SOUND | {"label": word, "skip": word} for word in words]})
    assert list(skipped(suite)) == ["no support for dates", "not ready"]
    assert ["No, fixed in 2.0" in doubt.cause for doubt in suite.info.doubts] == [True]


def test_any_word_skips_a_record_that_could_not_be_judged():
    records = [SOUND, {"label": "speed", "input": "b", "bench": "full"}]
    suite = load(TABLE + 'skip_if = "bench"', {"a.json": records})
    assert (skipped(suite), suite.info.doubts, suite.unverifiable) == ({"speed": "full"}, [], "")
    assert "cannot tell" in settled(TABLE + 'skip_if = "bench"\ncompare = "accepted"')


@pytest.mark.parametrize("line", ['skip_if = "todo"', 'tags = "features"'])
def test_a_field_whose_absence_leaves_no_test_out_is_only_a_warning(line):
    info = load(TABLE + line, {"a.json": [SOUND]}).info
    assert (info.doubts, "no record has the field" in info.warning) == ([], True)


def test_a_field_whose_absence_skips_tests_is_a_doubt():
    [doubt] = doubts(TABLE + 'skip_if = "enabled is not set"', {"a.json": [SOUND]})
    assert "no record has the field 'enabled'" in doubt


def test_a_suite_may_have_only_valid_tests_for_now():
    table = 'files = "a.csv"\ninput = "input"\nexpect = "out"\nreject_if = "valid is false"'
    assert doubts(table, {"a.csv": "input,out,valid\na,A,TRUE\n"}) == []
    assert "marks no record" in doubts(TABLE + 'reject_if = "valid is false"', {"a.json": [SOUND | {"valid": 0}]})[0]


def test_an_expectation_under_another_name_does_not_pass_for_any_result():
    records = [SOUND, {"input": "b", "comment": "any"}, {"input": "c", "expected": "C"}]
    assert "[2]: it expects nothing, but has the field 'expected'" in settled(
        TABLE + 'compare = "accepted"', {"a.json": records}
    )


@pytest.mark.parametrize("line", ["input:b out:B", """'{"input": "b", "out": "B"}'"""])
def test_a_record_that_became_a_text_is_no_comment(line):
    table = TABLE.replace("json", "yaml")
    [doubt] = doubts(table, {"a.yaml": f"- 'The input: short'\n- {{input: a, out: A}}\n- {line}\n"})
    assert "a.yaml: [2]: a record is a text" in doubt


def test_one_line_settles_all_the_lists_that_are_not_read():
    lists = {name: [SOUND] for name in ("english", "czech", "french")}
    assert 'unused = ["czech", "french"]' in settled(TABLE + 'records = "english"', {"a.json": lists})


def test_nan_is_refused_with_its_line():
    assert "a.json:3: invalid JSON: NaN" in refusal("a.json", '[\n{"text": "\\" NaN",\n"upper": NaN}]')


def test_the_fence_of_a_table_from_markdown_is_no_test():
    assert list(read("a.csv", "```csv\nname,text,upper\na,b,B\n```\n")) == ["a"]


def test_a_position_with_thousands_of_digits_is_in_no_list():
    [doubt] = doubts(f'{TABLE}reject_if = "out.{"9" * 5000}"', {"a.json": [{"input": 1, "out": []}]})
    assert "no record has the field" in doubt


@pytest.mark.timeout(20)
def test_a_condition_with_a_long_run_of_spaces_is_read_in_no_time():
    assert doubts(f'{TABLE}reject_if = "a{" " * 100_000}b"', {"a.json": [SOUND]})


def test_a_condition_that_marks_no_record_is_a_doubt():
    [doubt] = doubts(TABLE + "reject_if = 'kind is \"eror\"'", {"a.json": [SOUND | {"kind": "error"}]})
    assert "`reject_if` marks no record" in doubt


@pytest.mark.parametrize(
    "table",
    [
        'files = "suites/commonmark/spec.json"\ninput = "markdown"\nexpect = "html"',
        'files = "suites/jsonpath/cts.json"\nrecords = "tests"\ninput = ["selector", "document"]\nexpect = "result"\n'
        'expect_one_of = "results"\nreject_if = "invalid_selector"\ntags = "tags"',
        'files = "suites/mustache/*.yml"\nrecords = "tests"\ninput = ["template", "data", "partials"]\n'
        'expect = "expected"',
        'files = "suites/jsonlogic/**/*.json"\ninput = ["rule", "data"]\nexpect = "result"\nreject_if = "error"',
        'files = "suites/jsonlogic/**/*.json"\nexpect = "result"\nreject_if = "error"',
        'files = "suites/purl/tests/**/*.json"\nrecords = "tests"\ninput = { input = "input", op = "test_type" }\n'
        'expect = "expected_output"\nreject_if = "expected_failure"',
        'files = "suites/structured-fields/*.json"\ninput = ["raw", "header_type"]\nexpect = "expected"\n'
        'reject_if = "must_fail"\nskip_if = "can_fail"',
        'files = "suites/msgpack/dist/*.json"\nrecords = "*"\nexpect_one_of = "msgpack"',
        'files = "suites/msgpack/src/*.yaml"\nexpect_one_of = "msgpack"',
        'files = "suites/json-ld/tests/expand-manifest.jsonld"\nformat = "json"\nrecords = "sequence"\n'
        'input = ["input", "option"]\nexpect = "expect"\nreject_if = "expectErrorCode"',
        'files = "json-schema-test-suite/**/*.json"\nrecords = "tests"\ninput = ["schema", "data"]\nexpect = "valid"',
        'files = "json-schema-test-suite/**/*.json"\nrecords = "tests"\nexpect = "valid"',
        'cases = [{ input = "suites/toml-test/tests/valid/**/*.toml", expect = "{stem}.json" },\n'
        '{ input = "suites/toml-test/tests/invalid/**/*.toml", reject = true }]',
    ],
    ids=lambda table: table.split('"')[1],
)
def test_published_suites_raise_no_doubt(shared_data, table):
    suite = load(f"root = '{shared_data}'\n{table}")
    assert (suite.info.doubts, suite.unverifiable) == ([], "")
    assert suite.total > 80
