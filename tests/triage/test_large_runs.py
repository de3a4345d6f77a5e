"""Runs with so many failures that they are read in parts, by several processes. Every count must still be exact."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import cli
from support.triage import issues_in

pytestmark = pytest.mark.slow

TESTS = 20_000
PROGRAM = """
def sound(word, size): return word.upper()
def wrong(word, size):
    if size == 9:
        raise ValueError(f"cannot take {word!r}")
    return word.upper() + "!" if word == "rare" else word if size < 5 else word.upper()
"""


def run(function, out, order):
    tests = [
        {"label": f"t{at}", "word": "rare" if n == 19_997 else "w" + "".join(chr(97 + int(d)) for d in str(n))}
        | {"size": n % 10}
        for at, n in enumerate(order)
    ]
    Path("s.jsonl").write_text("".join(json.dumps(t | {"verify": t["word"].upper()}) + "\n" for t in tests))
    Path("one.toml").write_text(f'[executors.e]\ncall = "python:p.py:{function}"\n')
    cli("--config", "one.toml", "--data", "s.jsonl", "--out", out, "--show", "0")


def test_every_command_counts_every_failure():
    Path("p.py").write_text(PROGRAM)
    run("sound", "old", reversed(range(TESTS)))
    run("wrong", "new", range(TESTS))
    groups = json.loads(cli("explain", "new", "--json").stdout)["sections"][0]["groups"]
    assert [(group["count"], group["condition"], group["passing"]) for group in groups] == [
        (10_000, "size is at most 4", 0),
        (2_000, "size is 9", 0),
        (1, "", 7_999),
    ]
    assert "12,001 regressions: 12,001 newly failing" in cli("diff", "old", "new").stdout
    compared = cli("compare", "old", "new").stdout
    assert "7,999  all agree" in compared and "12,001  split" in compared and "10,000  e (new): letter case" in compared
    cli("accept", "new", "--known", "known.toml")
    assert [len(issue["pins"]) for issue in issues_in(Path("known.toml"))] == [10_000, 2_000, 1]
    assert cli("--config", "one.toml", "--data", "s.jsonl", "--known", "known.toml").returncode == 0
    printed = [json.loads(line) for line in cli("results", "new").stdout.splitlines()]
    assert [line["label"] for line in printed] == [f"t{n}" for n in range(TESTS)]
    assert cli("results", "new", "--outcome", "error").stdout.count('"size":9}') == 2_000
    run("wrong", "renumbered", reversed(range(TESTS)))
    assert cli("--config", "one.toml", "--data", "s.jsonl", "--known", "known.toml").returncode == 0
    cli("report", "new", "--junit", "r.xml")
    cases = {case.get("name"): [child.tag for child in case] for case in ElementTree.parse("r.xml").iter("testcase")}
    wanted = [["failure"]] * 5 + [[]] * 4 + [["error"]]
    assert cases == {f"t{n}": wanted[n % 10] for n in range(TESTS)} | {"t19997": ["failure"]}
