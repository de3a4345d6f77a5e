import json
from pathlib import Path

import pytest
from support import cli_here, needs, outcomes_of, results_of, write_suite
from support.scripted import scripted

GOOD = '{"label": "a", "say": 1, "verify": 1}\n'
OTHER = '{"label": "b", "say": "é", "verify": 2}\n'


def run(*options):
    return cli_here("--exec", scripted(), "--data", ".", "--out", "run", *options)


def write_pair(tests_name, verify_name, tests, verifications, **header):
    Path(tests_name).write_text(json.dumps({"tests": tests, **header}, indent=2))
    Path(verify_name).write_text(json.dumps({"verifications": verifications, **header}, indent=2))


def test_a_file_as_editors_save_it():
    text = f'\ufeff\n{{"suite": {{"format": 1}}}}\n\t{GOOD}  \n\n{OTHER.strip()}'
    Path("demo.jsonl").write_bytes(text.replace("\n", "\r\n").encode())
    run()
    assert outcomes_of("run") == {"a": "pass", "b": "fail"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"label": "b", "verify": }', "invalid JSON"),
        (b'{"verify": 1}', "no label"),
        (b'{"label": 7, "verify": 1}', "must be a string"),
        (b'{"label": "a", "verify": 1}', 'duplicate label "a", first used at demo.jsonl:1'),
        (b'{"label": "b"}', "no expectation"),
        (b"[1]", "must be a JSON object"),
        (b"{", "a single line"),
        (b'{"label": "\xe9", "verify": 1}', "not UTF-8"),
        (b'{"label": "b", "verify": NaN}', "NaN"),
        (b'{"label": "b", "verify": 1, "n": 1e999}', "out of range"),
        (b'{"label": "b", "verify": 1, "compare": "rough"}', "unknown comparison"),
        (b'{"label": "b", "verify": "(", "compare": "regex"}', "not a regular expression"),
        (b'{"label": "b", "verify": %b%b}' % (b"[" * 300, b"]" * 300), "nested"),
        (b"[" * 100_000, "nested"),
        (b'"%b"' % (b"x" * (17 << 20)), "16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_named_by_file_and_line_before_anything_runs(line, message):
    Path("demo.jsonl").write_bytes(GOOD.encode() + b"\n" + line + b"\n")
    done = run()
    assert done.returncode == 2
    assert "demo.jsonl:3: " in done.stderr
    assert message in done.stderr
    assert not Path("run").exists()


@pytest.mark.parametrize(("text", "message"), [("\n", "no tests"), ('{"suite":{"format":2}}\n' + GOOD, "Upgrade")])
def test_a_suite_that_cannot_be_used(text, message):
    Path("demo.jsonl").write_text(text)
    done = run()
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("tests_name", "verify_name", "test_type"),
    [
        ("my_type_test.json", "my_type_verify.json", "my_type"),
        ("num_fmt_test_file.json", "num_fmt_verify_file.json", "number_fmt"),
        ("dcml_fmt_test_file.json", "dcml_fmt_verify.json", "decimal_fmt"),
    ],
)
def test_a_ddt_pair_joins_on_labels_as_text(tests_name, verify_name, test_type):
    tests = [{"label": "01", "say": "x"}, {"label": "001", "say": "y"}]
    write_pair(tests_name, verify_name, tests, [{"label": "001", "verify": "y"}, {"label": "01", "verify": "z"}])
    run("--type", test_type)
    assert [(r["type"], r["label"], r["outcome"]) for r in results_of("run")] == [
        (test_type, "01", "fail"),
        (test_type, "001", "pass"),
    ]


@needs("node")
def test_the_older_spellings_of_collation():
    tests = [{"label": "1", "string1": "a-z", "string2": "ab"}, {"label": "2", "string1": "ab", "string2": "a-z"}]
    verifications = [{"label": "1", "verify": "False"}, {"label": "2", "verify": "True"}]
    write_pair(
        "coll_test_shift.json", "coll_verify_shift.json", tests, verifications, **{"Test scenario": "coll_shift_short"}
    )
    cli_here("--exec", "node", "--type", "coll_shift_short", "--data", ".", "--out", "run")
    assert outcomes_of("run") == {"1": "pass", "2": "pass"}


@pytest.mark.parametrize(
    ("verifications", "message"),
    [([], 'test "1" has no expectation'), (2 * [{"label": "1", "verify": 1}], "duplicate"), ([{}], "no label")],
)
def test_a_bad_ddt_pair(verifications, message):
    write_pair("demo_test.json", "demo_verify.json", [{"label": "1"}], verifications)
    done = run()
    assert done.returncode == 2
    assert message in done.stderr
    assert "demo_verify.json" in done.stderr


def test_broken_json_in_a_ddt_file_is_named_by_line():
    Path("demo_test.json").write_text('{"tests": [\n{"label": "1"},\n{"label" "2"}\n]}')
    assert "demo_test.json:3: invalid JSON" in run().stderr


def test_a_mistyped_type_gets_a_suggestion():
    write_suite("collation.jsonl", [json.loads(GOOD)])
    done = run("--type", "colation")
    assert done.returncode == 2
    assert "Did you mean 'collation'?" in done.stderr


def test_without_expectations_results_can_be_collected_but_the_run_is_not_green():
    Path("demo.jsonl").write_text('{"label": "a", "say": 5}')
    assert run("--no-verify").returncode == 2
    assert [(r["outcome"], r["actual"]) for r in results_of("run")] == [("inconclusive", 5)]
