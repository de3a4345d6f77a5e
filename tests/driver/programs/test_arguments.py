"""Which fields of a test a program gets, and in which place, where its table does not say."""

import json
import os
from pathlib import Path

import pytest
from support import cli, needs
from support.programs import assert_all_pass, outcomes, results_for, run_config, write_project

LANGUAGES = ["python", pytest.param("node", marks=needs("node"))]


def function(language, parameters):
    """The table of a function that gives back the values of its parameters."""
    names = ", ".join(part.partition("=")[0] for part in parameters.split(", "))
    Path("lib.py").write_text(f"def f({parameters}): return [{names}]")
    Path("lib.mjs").write_text(f"export function f({parameters}) {{ return [{names}]; }}")
    return f'call = "{language}:lib:f"'


def declare(table, records, keys=""):
    Path("records.json").write_text(json.dumps(records))
    suite = f'[suites.s]\nfiles = "records.json"\nexpect = "want"\n{keys}'
    Path("testdriver.toml").write_text(f"{suite}\n[executors.it]\n{table}")


@pytest.mark.parametrize("language", LANGUAGES)
def test_fields_go_to_the_parameters_of_their_names(language):
    tests = {
        "other order": {"c": 1, "b": 5, "a": 3, "verify": [3, 5, 1]},
        "one missing": {"c": 1, "a": 3, "verify": [3, 7, 1]},
        "first missing": {"b": 5, "verify": [None, 5, 8]},
        "only field": {"text": 1, "verify": [1, 7, 8]},
        "input": {"about": "x", "input": 1, "verify": [1, 7, 8]},
    }
    assert_all_pass(function(language, "a, b=7, c=8"), tests)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_field_that_is_named_like_a_parameter_is_not_dropped_beside_input(language):
    results = results_for(function(language, "a, b=7"), {"a": {"input": 1, "b": 2, "verify": [1, 7]}})
    assert 'args = ["input", "b"]' in results["a"]["reason"]


def test_a_call_that_python_refuses_is_no_rejection():
    tests = {"sound": {"a": 1, "b": 2, "verify": [1, 2]}, "one short": {"x": 1, "compare": "rejected"}}
    results = results_for(function("python", "a, b") + '\nrejects = ["TypeError"]', tests)
    assert outcomes(results) == {"sound": "pass", "one short": "error"}


@pytest.mark.parametrize("file", ["lib.py", "helper.py"])
def test_an_edit_within_the_second_of_the_cached_bytecode_is_seen(file, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    Path("lib.py").write_text("import helper\ndef f(x): return helper.N + 1")
    Path("helper.py").write_text("N = 1")
    os.utime(file, (1000.1, 1000.1))
    assert_all_pass('call = "python:lib.py:f"', {"a": {"x": 0, "verify": 2}})
    [cached] = Path("__pycache__").glob(file.replace(".py", ".*.pyc"))
    os.utime(cached, (1000.2, 1000.2))
    Path(file).write_text(Path(file).read_text().replace("1", "2"))
    os.utime(file, (1000.3, 1000.3))
    assert_all_pass('call = "python:lib.py:f"', {"a": {"x": 0, "verify": 3}})


def test_a_keyword_only_parameter_gets_its_field():
    tests = {"a": {"reverse": True, "iterable": [1, 2], "verify": [2, 1]}}
    assert_all_pass('call = "python:builtins:sorted"', tests)


@needs("node")
@pytest.mark.parametrize(
    "source",
    [
        "async (/* c, */ a = g(1, [2]), b = ')') => [a, b]",
        "({ f(a, // x,\n b, { c } = {}) { return [a, b]; } }).f",
        "class { x = g(1); static y(b, a) {} constructor(a, b) { return [a, b]; } }",
    ],
)
def test_the_parameters_of_a_node_function_are_read_in_any_of_its_forms(source):
    Path("lib.mjs").write_text(f"const g = () => 0; export const f = {source};")
    assert_all_pass('call = "node:lib:f"', {"a": {"b": 5, "a": 3, "verify": [3, 5]}})


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_order_that_nobody_declared_is_refused(language):
    tests = {"two": {"x": 1, "y": 2, "verify": [1, 2]}, "none": {"compare": "error"}}
    results = results_for(function(language, "a, b"), tests)
    assert outcomes(results) == {"two": "error", "none": "error"}
    assert 'args = ["x", "y"]' in results["two"]["reason"]


DECLARED = [{"z": 3, "y": 2, "x": 1, "want": [1, 2, 3]}, {"z": 3, "x": 1, "want": [1, None, 3]}]
DECLARED += [{"y": 2, "want": [None, 2, None]}]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_suites_order_of_inputs_holds_where_a_record_lacks_one(language):
    declare(function(language, "a, b, c"), DECLARED, 'input = ["x", "y", "z"]')
    run = run_config()
    assert (run.counts["pass"], run.exit_status) == (3, 0)


@pytest.mark.slow
def test_the_order_lasts_through_the_commands_around_a_run():
    declare(function("python", "a, b, c"), [*DECLARED, {"x": 1, "z": 9, "want": 0}], 'input = ["x", "y", "z"]')
    assert json.loads(cli("run", "--cluster", "local", "--out", "run", "--json").stdout)["counts"]["pass"] == 3
    assert json.loads(cli("repro", "run", "--json").stdout)["reproductions"][0]["confirmed"]
    assert cli("doctor", "--exec", "it").returncode == 0
    assert cli("record", "--exec", "it", "--out", "made").returncode == 0
    assert json.loads(cli("run", "--data", "made", "--json").stdout)["counts"]["pass"] == 4


@pytest.mark.parametrize("kind", [*LANGUAGES, "each"])
def test_tags_and_a_note_never_change_the_call(kind):
    table = (
        'each = ["sed", "s/.*/[&,0,0]/"]\nstdout = "json"' if kind == "each" else function(kind, "n, note=0, tags=0")
    )
    annotations = [{"tags": ["a"]}, {"tags": "a", "note": "b"}, {"tags": [], "note": None}]
    assert_all_pass(table, {str(at): {**extra, "n": 1, "verify": [1, 0, 0]} for at, extra in enumerate(annotations)})


@pytest.mark.parametrize("kind", [*LANGUAGES, "each"])
def test_a_note_is_input_where_the_suite_sends_it_or_it_is_no_text(kind):
    table = 'each = "cat"\nstdout = "json"' if kind == "each" else function(kind, "note, octave")

    def wanted(note):
        return {"note": note, "octave": 4} if kind == "each" else [note, 4]

    assert_all_pass(table, {"a": {"note": 60, "octave": 4, "verify": wanted(60)}})
    declare(table, [{"note": "C#", "octave": 4, "want": wanted("C#")}])
    assert run_config().exit_status == 0


@pytest.mark.slow
def test_a_kept_finding_is_called_as_it_was_found():
    others = '[executors.other]\neach = "tr a-y A-Y"'
    write_project(f'each = "tr a-z A-Z"\n{others}', {"a": {"text": "lazy", "note": "z", "verify": "LAZY"}})
    cli("explore", "--exec", "it", "other", "--count", 5, "--keep", "kept.jsonl", "--reference", "it")
    Path("demo.jsonl").write_text('{"label": "a", "text": "a b", "verify": "A B"}')
    cli("explore", "--exec", "it", "other", "--count", 400, "--keep", "kept.jsonl", "--reference", "it")
    assert '"recorded"' in Path("kept.jsonl").read_text()
    assert [cli("run", "--data", "kept.jsonl", "--exec", name).returncode for name in ("it", "other")] == [0, 1]
