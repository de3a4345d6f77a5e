"""The manual's example, and findings in real libraries, which are checked without testdriver."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, needs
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
    command, shown = blocks("docs/explore.md", "console")[0].removeprefix("$ ").split("\n", 1)
    assert words(shell(command).stdout) == words(shown)


@needs("node")
def test_two_markdown_parsers(shared_data, monkeypatch):
    libraries = Path(installed("published"))
    Path("node_modules").symlink_to(libraries / "node_modules")
    monkeypatch.setenv("PYTHONPATH", str(libraries / "python"))
    shutil.copy(ROOT / "examples/published/commonmark/testdriver.toml", ".")
    Path("spec.json").symlink_to(shared_data / "suites/commonmark/spec.json")
    findings = explore("--count", 1000, "--seed", 1, status=1)["findings"]
    # The two write an empty block quote differently, as the suite shows on larger inputs.
    assert any(finding["in_suite"] and finding["input"] == {"markdown": ">"} for finding in findings)
    texts = json.dumps([finding["input"]["markdown"] for finding in findings])
    for name, words in (("marked", ["node", "-e", MARKED]), ("markdown-it-py", [sys.executable, "-c", MARKDOWN_IT])):
        lines = subprocess.run([*words, texts], capture_output=True, check=True).stdout.splitlines()
        assert list(map(json.loads, lines)) == [finding["answers"][name]["result"] for finding in findings]
