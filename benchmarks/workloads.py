"""The executors, suites and records that driver.py and growth.py measure. Each is made when first asked for."""

import json
import shlex
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from measuring import ROOT, Sample, testdriver

NODE = shlex.join(["node", str(ROOT / "executors/node/executor.js")])


@cache
def null(style: str = "compact") -> str:
    """The command of the null executor."""
    if not Path("null").exists():
        subprocess.run(["cc", "-O2", "-o", "null", ROOT / "benchmarks/executors/null.c"], check=True)
    return f"./null {style}"


def _write(name: str, lines: Iterable[str]) -> str:
    with Path(name).open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return name


def run(executor: str, data: object, *options: object, first_read: bool = False, status: int = 0) -> Sample:
    out = () if "--out" in options else ("--out", "run")
    return testdriver("--exec", executor, "--data", data, *out, *options, first_read=first_read, status=status)


@cache
def words(tests: int, failing_every: int = 0, first_label: int = 0) -> str:
    """A generated suite, of which the null executor fails every so many tests, or none."""

    def line(number: int) -> str:
        fails = failing_every and number % failing_every == 1
        fields = f'"text":"word {number * 7919 % 1_000_003}","kind":"{"odd" if fails else "plain"}"'
        return f'{{"label":"{first_label + number:07}",{fields},"verify":{"false" if fails else "true"}}}\n'

    Path(folder := f"words-{tests}-{failing_every}-{first_label}").mkdir()
    return _write(f"{folder}/words.jsonl", map(line, range(tests)))


@cache
def cached(executor: str, data: object) -> object:
    """The same data, once it is in the cache."""
    testdriver("--exec", executor, "--data", data, "--out", "run", "--limit", 10_000)
    return data


@cache
def record(data: str, *options: str, style: str = "compact") -> str:
    """The folder of a run of the null executor."""
    folder = "-".join(["record", Path(data).parent.name, style, *options]).replace("/", "of")
    run(null(style), data, *options, "--exit-zero", "--out", folder)
    return folder


def shards(data: str) -> list[str]:
    return [record(data, "--shard", f"{number}/4") for number in (1, 2, 3, 4)]


@cache
def known_issues(executor: str, data: str) -> str:
    """The file that `accept` writes for the failures of a suite."""
    run(executor, data, status=1)
    testdriver("accept", "run", "--known", "known.toml")
    return "known.toml"


@cache
def _collation_tests(folder: Path) -> list[dict[str, Any]]:
    tests: list[dict[str, Any]] = json.loads((folder / "collation_test.json").read_bytes())["tests"]
    return tests


@cache
def collation(folder: Path, form: str) -> str:
    """DDT's collation tests: as `requests`, or as a suite that is `native`, in raw `utf8`, or `half` wrong."""
    encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=form != "utf8").encode

    def line(number: int, test: dict[str, Any]) -> str:
        added = {"test_type": "collation"} if form == "requests" else {"verify": form != "half" or number % 2 == 0}
        return encode(test | added) + "\n"

    Path(form).mkdir()
    return _write(f"{form}/collation.jsonl", (line(*numbered) for numbered in enumerate(_collation_tests(folder))))


@cache
def csv_project(rows: int) -> str:
    _write(f"{rows}.csv", ["label,text,valid\n", *(f"test-{n},word {n},true\n" for n in range(rows))])
    table = f'files = "{rows}.csv"\ninput = "text"\nexpect = "valid"\n'
    return _write(f"csv-{rows}.toml", ["[suites.words]\n", table])


@cache
def tree_project(files: int) -> str:
    for number in range(files // 2):
        path = Path(f"tree-{files}", str(number // 500), f"test-{number}.in")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"word {number}\n" * 50, encoding="utf-8")
        path.with_suffix(".out").write_text("true", encoding="utf-8")
    table = f'cases = [{{ input = "tree-{files}/**/*.in", expect = "{{stem}}.out" }}]\n'
    return _write(f"tree-{files}.toml", ["[suites.words]\n", table])
