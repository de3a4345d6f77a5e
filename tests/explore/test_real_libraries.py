"""The manual's example, and findings in real libraries, which are checked without testdriver."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, needs
from support.executors import installed
from support.exploring import explore
from support.manual import blocks, shell

pytestmark = pytest.mark.slow

MARKED = "for (const t of JSON.parse(process.argv[1])) console.log(JSON.stringify(require('marked').parse(t)))"
MARKDOWN_IT = """
import json, sys, markdown_it
for t in json.loads(sys.argv[1]): print(json.dumps(markdown_it.MarkdownIt().render(t)))
"""


def test_the_manuals_example_prints_what_it_shows():
    def words(text):
        return re.sub(r"\d+ hits|Python [\d.]+|[\d.]+ s\n|Record: .*", "", text).split()

    shutil.copytree(ROOT / "examples/explore", "examples/explore")
    command, shown = blocks("docs/reference/explore.md", "console")[0].removeprefix("$ ").split("\n", 1)
    assert words(shell(command).stdout) == words(shown)


MARKDOWN_PARSERS = """
suites.commonmark = { use = "commonmark", root = "copy", compare = "exact" }
executors.markdown-it-py.call = "python:markdown_it:MarkdownIt().render"
executors.marked.call = "node:marked:parse"
"""


def test_the_example_stays_known_with_other_seeds(monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/explore", "example"))
    explore("--count", 3000, "--out", "run", status=1)
    cli("accept", "run", "--known", "known.toml")
    for seed in (1, 2, 3):
        explore("--count", 3000, "--seed", seed, "--known", "known.toml", status=0)


@needs("node")
def test_two_markdown_parsers(shared_data, monkeypatch):
    libraries = Path(installed("published"))
    Path("node_modules").symlink_to(libraries / "node_modules")
    monkeypatch.setenv("PYTHONPATH", str(libraries / "python"))
    Path("testdriver.toml").write_text(MARKDOWN_PARSERS)
    Path("copy").symlink_to(shared_data / "suites/commonmark")
    findings = explore("--count", 1000, "--seed", 1, status=1)["findings"]
    # The two write an empty block quote differently, as the suite shows on larger inputs.
    assert any(finding["in_suite"] and finding["input"] == {"markdown": ">"} for finding in findings)
    texts = json.dumps([finding["input"]["markdown"] for finding in findings])
    for name, words in (("marked", ["node", "-e", MARKED]), ("markdown-it-py", [sys.executable, "-c", MARKDOWN_IT])):
        lines = subprocess.run([*words, texts], capture_output=True, check=True).stdout.splitlines()
        assert list(map(json.loads, lines)) == [finding["answers"][name]["result"] for finding in findings]


JSONPATH_LIBRARIES = """
suites.jsonpath = { use = "jsonpath", root = "copy" }
executors.json-p3 = { call = "node:query.cjs:values", rejects = "JSONPathError" }
executors.faulty = { call = "node:faulty.cjs:values", rejects = "JSONPathError" }
"""
QUERIES = 'exports.values = (selector, document) => require("json-p3").query(selector, document).values();'
FAULTY_QUERIES = """
const { values } = require("./query.cjs");
const rounded = (value) => (Number.isInteger(value) && value > 2 ** 24 ? value + 2 : value);
const untabbed = (value) => (typeof value === "string" ? value.replaceAll("\\t", " ") : value);
exports.values = (selector, document) => values(selector, document).slice(0, 16).map(rounded).map(untabbed);
"""


@needs("node")
def test_a_bug_that_many_queries_bring_out_is_told_once(shared_data):
    Path("node_modules").symlink_to(Path(installed("published")) / "node_modules")
    Path("copy").symlink_to(shared_data / "suites/jsonpath")
    Path("query.cjs").write_text(QUERIES)
    Path("faulty.cjs").write_text(FAULTY_QUERIES)
    Path("testdriver.toml").write_text(JSONPATH_LIBRARIES)
    findings = explore("--count", 8000, "--seed", 1, status=1)["findings"]
    results = sorted((finding["answers"]["json-p3"]["result"][:17] for finding in findings), key=repr)
    assert results == [["\t"], [0] * 17, [2**24 + 1]]
