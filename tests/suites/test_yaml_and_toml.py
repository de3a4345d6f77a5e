"""Values in YAML and TOML reach the program as they were written."""

import json
from pathlib import Path

import pytest
from support import cli_here
from support.declared import load, read, refusal, write

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_as_written
from testdriver.suites.readers.yaml_documents import Yaml
from testdriver.suites.table import SuiteTable

TABLE = 'input = "x"\nexpect = "out"\n'
LONG = "0.12345678901234567890123"


def sent(name, content, table=TABLE):
    [request] = load(f'files = "{name}"\n{table}', {name: content}).blocks[0].requests()
    return request.decode().partition('"x":')[2].partition(',"test_type"')[0]


def test_yaml_numbers_keep_their_spelling():
    numbers = f"12.50, -0, {LONG}, 1E3, +1.0, .50, 1., 007, 0x1F, 123456789012345678901234567890"
    as_json = f"[12.50,-0,{LONG},1E3,1.0,0.50,1.0,7,31,123456789012345678901234567890]"
    assert sent("a.yaml", f"- {{x: [{numbers}], out: 1}}") == as_json


def test_toml_numbers_dates_and_times_keep_their_spelling():
    values = f"12.50, -0, 0, {LONG}, 1_0.0_0, 1e-0, 07:32:00.5, 1979-05-27 07:32:00.123456789Z, '-0', \"'\", -0"
    content = f'# it\'s 07:32:00\n[[t]]\nout = """\n"1979-05-27"""\nx = [{values}, {{ -0 = 1979-05-27 }}]'
    as_json = f'[12.50,-0,0,{LONG},10.00,1e-0,"07:32:00.5","1979-05-27 07:32:00.123456789Z","-0","\'",-0,'
    assert sent("a.toml", content) == as_json + '{"-0":"1979-05-27"}]'


def test_shared_values_keep_their_spelling():
    table = 'input = "y"\nexpect = "out"\nshared = { x = [1.10, 07:32:00.5] }'
    assert sent("a.json", [{"y": 1, "out": 1}], table) == '[1.10,"07:32:00.5"],"y":1'


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("[?page=2]", ["?page=2"]),
        ("a\x85b", "a\x85b"),
        ('"\\ud83d\\ude00"', "\U0001f600"),
        ("|\n    \ta:\tb\n", "\ta:\tb\n"),
        ("{a:\t1, 'b-\tc': \"d:\t\"}", {"a": 1, "b-\tc": "d:\t"}),
        ("[1\t, {a\t: b\t}]", [1, {"a": "b"}]),
        ("a \t\n    b-\t \n    c\t", "a b- c"),
        (">\n    a\t\n    b\\\n\n    c\n", "a\t b\\\nc\n"),
        ("{a: b\n\n    }", {"a": "b"}),
        (r"""["\r\L\P", "\\L", '\L', \P]""", ["\r\u2028\u2029", r"\L", r"\L", r"\P"]),
        ("| # multi-line\n    a\n", "a\n"),
        ("[a: b # why\n    ]", [{"a": "b"}]),
        ('"a\\\n\n    b"', "a\nb"),
        ("\n    -\t1\n    - a:\t2", [1, {"a": 2}]),
        ("{<<: [{a: 1}, {a: 2, b: 2}], 010: 3, '<<': 4}", {"a": 1, "b": 2, "010": 3, "<<": 4}),
        ("[&m {a: 1}, {<<: *m, b: ''}, {b: }]", [{"a": 1}, {"a": 1, "b": ""}, {"b": None}]),
    ],
)
def test_yaml_texts(written, value):
    [case] = read("a.yaml", f"- out: 1\n  x: {written}", TABLE).values()
    assert case.input == {"x": value}


def test_binary_is_bytes_on_the_way_in_and_out():
    binary = ("aGk=", "/wA=")
    write({"a.yaml": "".join(f"- {{x: !!binary {data}, out: [!!binary {data}]}}\n" for data in binary)})
    write({"same.py": "def same(x):\n    assert type(x) is bytes\n    return [x]\n"})
    done = cli_here("--call", "python:same.py:same", "--data", "a.yaml", "--input", "x", "--expect", "out")
    assert done.returncode == 0, done.stdout


def test_a_mistake_far_down_has_its_line():
    assert "a.yaml:602: unusable YAML: the key 'x'" in refusal(
        "a.yaml", "- x: 'a'\n  out: 1\n" * 300 + "- x: 1\n  x: 2"
    )


def json_values(text):
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        yield value
        text = text[end:]


def test_the_valid_cases_of_the_yaml_test_suite(shared_data):
    folders = (path.parent for path in (shared_data / "suites/yaml-test-suite").glob("[0-9A-Z]*/**/in.json"))
    valid = [folder for folder in folders if not (folder / "error").exists()]
    misread = []
    for folder in valid:
        try:
            documents = [value for _, value in Yaml().read(folder / "in.yaml", SuiteTable(files=("a",)))]
        except UserError as error:
            documents = [str(error)]
        if json.loads(dumps_as_written(documents)) != list(json_values((folder / "in.json").read_text("utf-8"))):
            misread.append((Path(folder).name, documents))
    # That case has `!!binary`, which its JSON gives as the base64 text, and we as bytes.
    assert (len(valid), [name for name, _ in misread]) == (279, ["565N"]), misread
