"""Bundled executors' real failures."""

import json
from pathlib import Path

import pytest
from support import cli, needs
from support.executors import each

pytestmark = pytest.mark.slow


@needs("node")
def test_explain_then_accept_then_another_wrong_answer(shared_data):
    folders = [shared_data / "ddt/testData" / version for version in ("icu78", "icu76")]
    run = ["--exec", "node", "--type", "lang_names", "datetime_fmt", "--data", *folders, "--json"]
    first = cli(*run, "--out", "run")
    failures = {section["type"]: section["unexpected"] for section in json.loads(first.stdout)["sections"]}
    assert first.returncode == 1 and len(failures) == 2 and min(failures.values()) > 100

    sections = json.loads(cli("explain", "run", "--json").stdout)["sections"]
    assert {section["type"] for section in sections} == failures.keys()
    for section in sections:
        explained = sum(group["count"] for group in section["groups"] if group["condition"])
        assert len(section["groups"]) <= 12 and explained >= 0.9 * failures[section["type"]]
    spaces = [
        g for s in sections for g in s["groups"] if g["difference"].startswith("U+202F NARROW NO-BREAK SPACE became")
    ]
    assert "options.timeStyle is set" in spaces[0]["condition"]

    assert cli("accept", "run", "--known", "known.toml").returncode == 0
    assert cli(*run, "--known", "known.toml", "--fail-on-stale").returncode == 0

    known = Path("known.toml")
    known.write_text(known.read_text().replace('"actual": "', '"actual": "?', 1))
    changed = cli(*run, "--known", "known.toml")
    assert (changed.returncode, json.loads(changed.stdout)["unexpected"]) == (1, 1)


@each("rust")
def test_the_plural_failures_of_icu4x_are_one_group(executor, shared_data):
    cli("--exec", executor, "--type", "plural_rules", "--data", shared_data / "ddt/testData/icu78", "--out", "run")
    (group,) = json.loads(cli("explain", "run", "--json").stdout)["sections"][0]["groups"]
    assert (group["count"], group["rate"], group["difference"]) == (690, 1, 'the answer is always "other"')
    assert "locale is one of 74 values" in group["description"]
