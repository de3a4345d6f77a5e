"""examples/published/ and the README's first screen, on the public suites with real libraries.

The counts are those that each library gets when it is called directly, or by the suite's own runner.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, cli, needs, results_of
from support.executors import installed
from support.manual import blocks, shell
from support.transcripts import assert_prints_what_it_shows

pytestmark = [pytest.mark.slow, needs("node", "npm")]

COUNTS = {
    "commonmark": {"markdown-it-py": {"pass": 655}, "marked": {"pass": 649, "fail": 6}},
    "idna": {"tr46": {"pass": 6391}},
    "jsonpath": {"json-p3": {"pass": 703}},
    "msgpack": {"decode": {"pass": 233}, "encode": {"pass": 85}},
    # The three optional modules have 58 of the 194 tests.
    "mustache": {"mustache-js": {"pass": 135, "fail": 1, "unsupported": 58}},
    "purl": {"packageurl-python": {"pass": 503, "fail": 83}},
    "structured-fields": {"http-sf": {"pass": 1591}},
}


@pytest.fixture
def suites(shared_data):
    return shared_data / "suites"


def with_local_copy(config, root, keys=""):
    return re.sub(r"(?m)^use = .*", lambda use: f"{use[0]}\nroot = '{root}'\n{keys}", config)


def run_example(folder, root, keys=""):
    """Runs an example on a local copy of its suite, with more `keys` in the table. Counts each executor's outcomes."""
    config = (ROOT / "examples" / folder / "testdriver.toml").read_text()
    Path("testdriver.toml").write_text(with_local_copy(config, root, keys))
    done = cli("run", "--out", "run", "--timeout", 60, timeout=280)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    counts = {}
    for result in results_of("run"):
        counts.setdefault(result["executor"], Counter())[result["outcome"]] += 1
    return counts


@pytest.mark.parametrize("name", COUNTS)
def test_a_library_gets_its_known_counts(name, suites):
    assert run_example(f"published/{name}", suites / name) == COUNTS[name]


def test_toml(suites, monkeypatch):
    monkeypatch.setenv("PATH", installed("published/bin"), prepend=os.pathsep)
    counts = run_example("published/toml-test", suites / "toml-test")
    assert counts["burntsushi"] == {"pass": 683, "fail": 26}
    assert counts["tomllib"].total() == 709
    assert counts["tomllib"]["pass"] == 707 or sys.version_info >= (3, 12)


@needs("jq")
def test_jq(suites):
    """A later jq fails some tests of 1.6, so the count is that of this jq's own runner."""
    Path("jq").symlink_to(suites / "jq")
    own_runner = shell("jq -L jq/tests/modules --run-tests jq/tests/jq.test").stdout
    passed = int(re.search(r"(\d+) of 321 tests passed", own_runner)[1])
    assert run_example("published/jq", "jq") == {"jq": Counter({"pass": passed, "fail": 321 - passed})}


def test_json_ld(suites):
    Path("json-ld-api").symlink_to(suites / "json-ld")
    example, root = "published/json-ld", "json-ld-api"
    assert run_example(example, root, 'compare = "exact"') == {"pyld": {"pass": 374, "fail": 2, "skipped": 9}}
    # Those two differ only in the order of a list, which the suite's own rule overlooks.
    assert run_example(example, root) == {"pyld": {"pass": 376, "skipped": 9}}


def test_json_logic_with_and_without_the_types_of_its_errors(suites):
    example, root = "published/jsonlogic", suites / "jsonlogic"
    for keys in ("", 'reject_code = ""'):
        assert run_example(example, root, keys)["json-logic-engine"] == {"pass": 1119, "fail": 19}


def test_an_unknown_operation_is_not_the_error_that_a_test_asks_for(suites):
    library = """packages = "json-logic-js@2.0.5"\ncall = "node:json-logic-js:apply"\nrejects = "Error"\n"""
    Path("testdriver.toml").write_text(f'[executors.js]\n{library}reject_code = "message"')
    assert cli("--suite", f"jsonlogic={suites / 'jsonlogic'}", "--out", "run").returncode == 1
    unknown = [result for result in results_of("run") if "Unrecognized operation" in result.get("reason", "")]
    assert sum("another rejection" in result["reason"] for result in unknown) == 34
    assert {result["outcome"] for result in unknown} == {"fail"}


def test_sass_with_its_warnings_and_errors(suites):
    assert run_example("published/sass-spec", suites / "sass-spec") == {"sass": {"pass": 37}}
    # The archives have eight files called `warning`, and two called `error`.
    assert sum(bool(result["expected"]["stderr"]) for result in results_of("run")) == 10


def test_sass(suites):
    assert run_example("published/sass-spec-css", suites / "sass-spec")["sass"].total() == 37
    in_scss = (result for result in results_of("run") if result["input"]["syntax"] == "scss")
    assert Counter(result["outcome"] for result in in_scss) == {"pass": 16, "fail": 14}


def test_yaml(suites):
    root = suites / "yaml-test-suite"
    assert run_example("published/yaml-test-suite", root)["yaml"].total() == 402

    def has_one_answer(result):
        is_one_document = isinstance(result.get("expected"), list) and len(result["expected"]) == 1
        return is_one_document or (root / result["label"]).with_name("error").exists()

    assert Counter(result["outcome"] for result in filter(has_one_answer, results_of("run"))) == {
        "pass": 346,
        "fail": 4,
    }


def test_json_schema(shared_data):
    counts = run_example("json_schema", shared_data / "json-schema-test-suite")
    assert [own.total() for own in counts.values()] == [1268, 1268]
    assert all(own["pass"] > 0.9 * 1268 for own in counts.values())
    assert {result["outcome"] for result in results_of("run") if result["label"].startswith("type/")} == {"pass"}


def test_the_readme(suites):
    local = f"commonmark={suites / 'commonmark'}"
    Path("page.md").write_text("".join(f"```console\n{block}```\n" for block in blocks("README.md", "console")[:1]))
    assert_prints_what_it_shows(Path("page.md"), lambda command: command.replace("commonmark", local))
    Path("testdriver.toml").write_text(with_local_copy(blocks("README.md", "toml")[0], suites / "commonmark"))
    cli("run", "--out", "run", "--timeout", 60, timeout=280)
    passes = Counter(result["executor"] for result in results_of("run") if result["outcome"] == "pass")
    assert passes == {"markdown-it-py": 655, "marked": 649, "goldmark": 581}
