"""`reader`: the user's function that yields records."""

from pathlib import Path

import pytest
from support import cli, results_of
from support.declared import cases_of, load, refusal, write

TABLE = "reader = 'read.py:records'\ninput = 'a'\nexpect = 'b'\n"
MANY = """import os
import helper
def records(path):
    print("read")
    for number in range(500):
        yield {"label": str(number), "a": path.read_text(), "b": %s}
"""


def first(files=()):
    case = cases_of(load(f"files = 'a.txt'\n{TABLE}", files))["0"]
    return case.input["a"], case.expected


def test_it_is_called_once_in_a_run_and_follows_its_source_and_its_files(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    assert first({"a.txt": "x", "read.py": MANY % "helper.B", "helper.py": "B = 1"}) == first() == ("x", 1)
    assert capsys.readouterr().out.count("read") == 2
    assert first({"a.txt": "y"}) == ("y", 1)
    assert first({"helper.py": "B = 2"}) == ("y", 2)
    assert first({"read.py": MANY % "3"}) == ("y", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "looks_at",
    [
        "path.with_name('other').read_text()",
        "path.with_name('new').exists()",
        "os.environ['EDITION']",
        "helper.EDITION",
    ],
)
def test_it_is_never_stale_whatever_it_looks_at(looks_at, tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))
    write({"a.txt": "x", "read.py": MANY % looks_at, "helper.py": "import os\nEDITION = os.environ['EDITION']"})
    write({"testdriver.toml": f"[suites.s]\nfiles = 'a.txt'\n{TABLE}[executors.e]\npython = 'a'\n"})
    expected = []
    for edition, files in (("1", {"other": "1"}), ("2", {"other": "2", "new": ""})):
        write(files)
        monkeypatch.setenv("EDITION", edition)
        cli("run", "--limit", 1, "--out", f"run{edition}")
        expected.append(results_of(f"run{edition}")[0]["expected"])
    assert expected == ([False, True] if "exists" in looks_at else ["1", "2"])


def test_bytes_numbers_and_lines():
    code = "from decimal import Decimal\ndef records(path):\n"
    code += "    return [(7, {'a': (b'a', Decimal('1.5')), 'b': b'b'}), (9, {'a': 1})]"
    suite = load(f"files = 'a.txt'\n{TABLE}", {"a.txt": "", "read.py": code})
    case = next(iter(cases_of(suite).values()))
    assert (case.input, case.expected) == ({"a": [{"base64": "YQ=="}, 1.5]}, "b")
    assert [doubt.place for doubt in suite.info.doubts] == ["a.txt:9"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield {'a': 1, 'b': 1 / 0}", "a.txt: the `reader` raised ZeroDivisionError at READ:2"),
        ("raise SystemExit(0)", "the `reader` raised SystemExit"),
        ("pass", "returns NoneType"),
        ("yield 'line'", "record 1 of the `reader` read.py:records: 'line' is no dict"),
        ("yield {'a': {1}, 'b': 1}", "{1} has no JSON form"),
        ("yield {'a': float('nan'), 'b': 1}", "nan has no JSON form"),
    ],
)
def test_a_reader_that_goes_wrong(body, message):
    write({"read.py": f"def records(path):\n    {body}\n"})
    assert message.replace("READ", str(Path("read.py").absolute())) in refusal("a.txt", "", TABLE)
