"""The bundled suites never stand in for a project's own in silence."""

from pathlib import Path

import pytest
from support import cli_here, write_suite
from support.scripted import scripted, sound_tests


@pytest.mark.parametrize("text", ["", "# to do\nformat = 1\n", "data = []\n[executors.python]\n"])
def test_a_project_that_names_no_tests_needs_data(text):
    Path("testdriver.toml").write_text(text)
    for command in ("run", "validate"):
        done = cli_here(command)
        assert done.returncode == 2
        assert "testdriver.toml: " in done.stderr
    assert cli_here("--exec", scripted(), "--data", write_suite("demo.jsonl", sound_tests(1))).returncode == 0


def test_a_project_without_data_says_that_the_bundled_suites_run():
    Path("testdriver.toml").write_text("timeout = 60\n")
    done = cli_here("--exec", scripted(), "--type", "collation", "--limit", "1")
    assert "has no 'data', so the bundled suites are used" in done.stderr
