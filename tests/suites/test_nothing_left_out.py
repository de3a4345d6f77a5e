"""Test data that would be passed over, or read otherwise than it was meant, is named."""

import json
from pathlib import Path

import pytest
from support import cli_here, write_suite
from support.scripted import scripted, sound_tests

from testdriver.authoring.validate import check_suite
from testdriver.core.errors import UserError
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite

VERIFICATIONS = '{"verifications": [{"label": "a", "verify": 1}]}'


def only_source(path):
    [[source]] = find_suites([Path(path)]).values()
    return source


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("gone.jsonl", None, "leads nowhere"),
        ("gone_test.json", None, "leads nowhere"),
        ("Bad.JSONL", '{"label": "a", "verify": 1}', "rename it to bad.jsonl"),
        (".hidden.jsonl", '{"label": "a", "verify": 1}', "rename it to hidden.jsonl"),
        ("bad.jsnol", '{"label": "a", "verify": 1}', "rename it to bad.jsonl"),
        ("bad.json", '{"label": "a", "verify": 1}', "rename it to bad.jsonl"),
        ("bad.old", '{"label": "a", "verify": 1}', "rename it to bad.jsonl"),
        ("bad.jsonl.txt", '{"suite": {}}', "rename it to bad.jsonl"),
        ("bad_Test.json", '{"tests": []}', "rename it to bad_test.json"),
        ("lone_verify.json", VERIFICATIONS, "go with lone_test.json"),
        ("lone_verify_file.json", VERIFICATIONS, "go with lone_test_file.json"),
    ],
)
def test_a_file_that_no_suite_reads_is_refused_or_with_other_types_named(name, content, said, capsys):
    write_suite("data/good.jsonl", sound_tests(1))
    if content is None:
        Path("data", name).symlink_to("elsewhere")
    else:
        Path("data", name).write_text(content)
    with pytest.raises(UserError, match=f"{name}: .*{said}"):
        find_suites([Path("data")])
    assert list(find_suites([Path("data").absolute()], ["good"])) == ["good"]
    assert said in capsys.readouterr().err


def write_pair(name, tests):
    Path("data").mkdir(exist_ok=True)
    Path(f"data/{name}_test.json").write_text(tests)
    Path(f"data/{name}_verify.json").write_text(VERIFICATIONS)


def test_a_malformed_ddt_file_stops_the_type_that_it_declares():
    write_pair("good", '{"tests": [{"label": "a"}]}')
    write_pair("more", '{"test_type": "good", "tests": [{"label": "a"},]}')
    with pytest.raises(UserError, match=r"more_test.json:1: invalid JSON"):
        load_suite(find_suites([Path("data")], ["good"])["good"])


def test_a_ddt_file_that_may_have_been_of_any_type_is_named(capsys):
    write_pair("good", '{"tests": [{"label": "a"}]}')
    write_pair("emptied", "")
    assert load_suite(find_suites([Path("data")], ["good"])["good"]).total == 1
    assert "emptied_test.json is malformed" in capsys.readouterr().err


def test_other_files_may_lie_among_the_suites():
    write_suite("data/good.jsonl", sound_tests(1))
    for name in ("README.md", "good.schema.json", "verify_settings.json"):
        Path("data", name).write_text("{}")
    write_suite("data/good.jsonl.bak", sound_tests(1))
    Path("data/._good.jsonl").write_bytes(b"\0")
    Path("data/notes").symlink_to("elsewhere")
    assert list(find_suites([Path("data")])) == ["good"]


@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ({"comapre": "normalized"}, "compare"),
        ({"Compare": {"kind": "tolerance", "abs": 1}}, "compare"),
        ({"comparison": "normalized"}, "compare"),
        ({"tpye": "other"}, "type"),
        ({"fromat": 2}, "format"),
        ({"company": "Example", "time": "now", "dtype": "f32", "formats": ["a"], "compared": "by eye"}, None),
        ({"type": "demo", "types": "many"}, None),
    ],
)
def test_a_near_miss_in_the_header_is_a_doubt_and_the_suite_still_loads(header, meant):
    source = only_source(write_suite("demo.jsonl", [{"suite": header}, *sound_tests(1)]))
    problems, doubts = check_suite(source, ()).problems, load_suite([source]).info.doubts
    causes = [f"the key \"{next(iter(header))}\" has no effect. Did you mean '{meant}'?"] if meant else []
    assert [doubt.cause for doubt in doubts] == causes
    assert problems == list(map(str, doubts))


# With over a megabyte of tests before it, a test meets the shortcut for similar tests.
MANY = [{"label": f"t{number}", "say": "a:b" * 200, "verify": {"x": 1}} for number in range(2_000)]


@pytest.mark.parametrize("before", [[], MANY], ids=len)
@pytest.mark.parametrize(
    "test",
    [
        {"label": "a", "verify": 1, "comapre": "normalized"},
        {"label": "a", "compare": "rejected", "verfy": "E1"},
        {"label": "a", "compare": "accepted", "Verify": 1},
    ],
)
def test_a_near_miss_in_a_test_is_a_doubt(before, test):
    [doubt] = load_suite([only_source(write_suite("demo.jsonl", [*before, test]))]).info.doubts
    assert doubt.place == f"demo.jsonl:{len(before) + 1}"
    assert "has no effect" in doubt.cause


@pytest.mark.parametrize("before", [[], MANY], ids=len)
@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('{"label": "a", "say": "1", "say": "2", "verify": 1}', "say"),
        ('{"label": "a", "say": "1", "say": "\\u003a", "verify": 1}', "say"),
        ('{"label": "a", "say": "1", "label": "b", "verify": 1}', "label"),
        ('{"label": "a", "verify": {"x": 1, "\\u0078": 2}}', "x"),
    ],
)
def test_a_key_that_is_given_twice_is_refused(before, line, key):
    lines = [*map(json.dumps, before), line]
    Path("demo.jsonl").write_text("\n".join(lines))
    with pytest.raises(UserError, match=f'demo.jsonl:{len(lines)}: the key "{key}" is given twice'):
        load_suite([only_source("demo.jsonl")])
    verifications = [{"label": test["label"], "verify": 1} for test in [*before, {"label": "a"}, {"label": "b"}]]
    inputs = [json.dumps({"label": test["label"], "say": test["say"]}) for test in before]
    Path("demo_test.json").write_text('{"tests": [' + ",\n".join([*inputs, line]) + "]}")
    Path("demo_verify.json").write_text(json.dumps({"verifications": verifications}))
    with pytest.raises(UserError, match=f'demo_test.json:{len(lines)}: the key "{key}" is given twice'):
        load_suite([only_source("demo_test.json")])


def test_a_second_list_of_ddt_tests_is_refused():
    write_pair("demo", '{"tests": [{"label": "b"}],\n"tests": [{"label": "a"}]}')
    with pytest.raises(UserError, match=r'demo_test.json:2: the key "tests" is given twice'):
        load_suite([only_source("data")])


def test_a_ddt_expectation_without_a_test_is_a_doubt():
    write_pair("demo", '{"tests": [{"label": "a"}]}')
    Path("data/demo_verify.json").write_text(VERIFICATIONS.replace("]", ', {"label": "b", "verify": 1}]'))
    [doubt] = load_suite([only_source("data")]).info.doubts
    assert doubt.cause == 'it has 1 expectation without a test, such as "b"'


def test_two_expectations_stop_a_run_and_fail_validate():
    write_suite("demo.jsonl", [{"label": "nested", "say": {"verify": 1}, "verify": {"verify": 1}}])
    with Path("demo.jsonl").open("a") as file:
        file.write('{"label": "a", "say": 2, "verify": 1, "verify": 2}\n')
    for done in (cli_here("validate", "demo.jsonl"), cli_here("--exec", scripted(), "--data", "demo.jsonl")):
        assert done.returncode == 2
        assert 'demo.jsonl:2: the key "verify" is given twice' in done.stderr


def test_ddt_files_get_the_same_checks():
    Path("demo_test.json").write_text(json.dumps({"comapre": "normalized", "tests": [{"label": "a"}]}))
    Path("demo_verify.json").write_text(VERIFICATIONS)
    [problem] = check_suite(only_source("demo_test.json"), ()).problems
    assert "Did you mean 'compare'?" in problem
    Path("demo_verify.json").write_text(VERIFICATIONS.replace('"verify": 1', '"verify": 1, "verify": 2'))
    with pytest.raises(UserError, match="given twice"):
        load_suite([only_source("demo_test.json")])
