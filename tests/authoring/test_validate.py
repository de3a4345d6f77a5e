import json
from pathlib import Path

import jsonschema
import pytest
from support import ROOT, cli, results_of, write_suite
from support.scripted import logged, run_scripted, scripted, sound_tests

pytestmark = pytest.mark.slow


def validator(name, part=None):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{part}"} if part else schema)


def test_the_bundled_suites_are_valid():
    assert cli("validate").returncode == 0
    lines = [line for file in (ROOT / "testdata").glob("*.jsonl") for line in file.read_bytes().splitlines()]
    assert all(validator("suite").is_valid(json.loads(line)) for line in lines)
    assert not validator("suite").is_valid({"label": "a", "compare": "rough"})


def test_what_we_write_fits_the_schemas():
    tests = sound_tests(5)
    tests[1]["do"], tests[2]["say"], tests[3]["do"] = "exit", "wrong", "diagnostic"
    write_suite("demo.jsonl", tests)
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--json", "--out", "run", env={"WIRE_LOG": "wire"})
    validator("record", "summary").validate(json.loads(done.stdout))
    for result in results_of("run"):
        validator("record", "result").validate(result)
    for line in logged("wire"):
        validator("wire", "test").validate(json.loads(bytes.fromhex(line)))
    assert cli("validate", "run").stdout == "ok  run: a run record of 5 tests\n"


def test_every_bad_suite_is_named_with_its_lines():
    shapes = {"test": {"properties": {"n": {"type": "integer"}}}, "result": {"type": "string"}}
    Path("mine.schema.json").write_text(json.dumps({"$defs": shapes}))
    write_suite("mine.jsonl", [{"suite": {}}, {"label": "a", "n": "1", "verify": "x"}, {"label": "b", "verify": 2}])
    Path("other.jsonl").write_text('{"label": "a", "verify": 1}\n{broken\n')
    done = cli("validate", ".")
    assert done.returncode == 2
    assert [line.split()[1] for line in done.stderr.splitlines()] == [
        "mine.jsonl:2:",
        "mine.jsonl:3:",
        "other.jsonl:2:",
    ]


def test_protocol_lines():
    Path("out").write_text('{"platform":"X","platformVersion":"1"}\n# note\n{"label":"1","result":2}\n')
    assert cli("validate", "--wire", "out").returncode == 0
    Path("out").write_text('{"label":"1"}\nnoise\n')
    (file,) = json.loads(cli("validate", "--wire", "out", "--json").stdout)["files"]
    assert [problem.split()[0] for problem in file["problems"]] == ["out:1:", "out:2:"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("tests.bin", lambda data: data[:20] + b"?" + data[21:], "damaged"),
        ("run.jsonl", lambda data: data.replace(b'"section","id":0', b'"section","id":"0"'), "id: '0' is not"),
        ("run.jsonl", lambda data: data[:-5], "cut off"),
        ("run.jsonl", lambda data: data.replace(b'"format":2', b'"format":99'), "Upgrade"),
    ],
)
def test_a_damaged_record(name, damage, message):
    run_scripted(sound_tests(5))
    Path("run", name).write_bytes(damage(Path("run", name).read_bytes()))
    done = cli("validate", "run")
    assert done.returncode == 2
    assert message in done.stderr
