"""Test data that would be passed over, or read otherwise than it was meant, is named."""

import json
from pathlib import Path

import pytest
from support import cli, write_suite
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
def test_a_near_miss_in_the_header_is_a_problem_and_the_suite_still_loads(header, meant):
    source = only_source(write_suite("demo.jsonl", [{"suite": header}, *sound_tests(1)]))
    problems, warning = check_suite(source, ()).problems, load_suite([source]).info.warning
    if meant:
        assert problems == [f"demo.jsonl:1: the key \"{next(iter(header))}\" has no effect. Did you mean '{meant}'?"]
        assert f"Did you mean '{meant}'?" in warning
    else:
        assert (problems, warning) == ([], "")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"label": "a", "verify": 1, "comapre": "normalized"}', "Did you mean 'compare'?"),
        ('{"label": "a", "say": 1, "say": 2, "verify": 1}', '"say" is given twice in test "a"'),
        ('{"label": "a", "verify": {"x": 1, "x": 2}}', '"x" is given twice'),
    ],
)
def test_validate_finds_a_mistaken_key_in_a_test(line, said):
    Path("demo.jsonl").write_text(f"\n{line}\n")
    [problem] = check_suite(only_source("demo.jsonl"), ()).problems
    assert problem.startswith("demo.jsonl:2: ")
    assert said in problem


def test_two_expectations_stop_a_run_and_fail_validate():
    write_suite("demo.jsonl", [{"label": "nested", "say": {"verify": 1}, "verify": {"verify": 1}}])
    with Path("demo.jsonl").open("a") as file:
        file.write('{"label": "a", "say": 2, "verify": 1, "verify": 2}\n')
    for done in (cli("validate", "demo.jsonl"), cli("--exec", scripted(), "--data", "demo.jsonl")):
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
