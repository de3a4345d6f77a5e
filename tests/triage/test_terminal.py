import io
import json
import re
from pathlib import Path

import pytest
from rich.console import Console
from support import cli, write_suite
from support.scripted import run_scripted, scripted, sound_tests
from support.triage import gated, part, record_of, row

from testdriver.reports.console import print_table

pytestmark = pytest.mark.slow

HOSTILE = "[bold red]x[/] :smile: \x1b]0;title\x07\x1b[2J\x9b2J\0\r\u202e\ud800</script>"
SHOWN = "[bold red]x[/] :smile: "


@pytest.fixture
def hostile_runs():
    def rows(answer):
        failing = [row(f"{HOSTILE}{n}", "fail", answer, expected=HOSTILE, **{HOSTILE: HOSTILE}) for n in range(20)]
        errors = [row(f"e{n}", "error", reason=HOSTILE + answer) for n in range(20)]
        return [*failing, *errors, *(row(f"p{n}") for n in range(20))]

    for folder, answer in (("old", HOSTILE * 2), ("new", "\x1b" + HOSTILE)):
        version = {"platform": HOSTILE, "platformVersion": folder}
        record = record_of(
            part(rows(answer), HOSTILE, HOSTILE, version=version, command=f"cat '{HOSTILE}'"), folder=folder
        )
    gated(record, '[[issue]]\nreason = "\\u001b[2J"\nlabels = "[bold red]x[/] :smile: \\u001b"\nactual = 1\n')


def assert_plain(done):
    # Colour is on, so that the only escapes are those of rich's own styles.
    text = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
    assert text.replace("\n", "").isprintable(), repr(text)
    assert SHOWN in text


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain", "new"],
        ["explain", "new", "--exec", "none"],
        ["diff", "old", "new"],
        ["compare", "old", "new"],
        ["repro", "new", "--no-search"],
        ["accept", "new", "--known", "known.toml"],
    ],
)
def test_hostile_text_stays_text(hostile_runs, arguments):
    assert_plain(cli(*arguments, env={"FORCE_COLOR": "1"}))


def test_hostile_text_stays_text_in_the_summary():
    tests = [{"label": f"{HOSTILE}{n}", "say": HOSTILE, "verify": "x", HOSTILE: 1} for n in range(20)]
    write_suite("demo.jsonl", [{"label": "\x1b[2J", "do": "exit", "verify": ""}, *tests, *sound_tests(20)])
    done = cli("--exec", scripted(), "--data", "demo.jsonl", env={"FORCE_COLOR": "1"})
    assert "All groups" in done.stdout and "last words of <U+001B>[2J" in done.stdout
    assert_plain(done)


def test_the_summary_names_the_top_groups_of_what_is_not_known():
    def failing(kind, count):
        return [{"label": f"{kind}{n}", "kind": kind, "say": f"{n}{kind}", "verify": str(n)} for n in range(count)]

    Path("known.toml").write_text('[[issue]]\nreason = "r"\nlabels = "k*"\nflaky = true\n')
    done, _ = run_scripted([*sound_tests(50), *failing("a", 12), *failing("k", 30)], "--known", "known.toml")
    assert "demo: 12 failures\n" in done.stdout
    assert re.search(r'^ +12  "a" was added, only where kind is ', done.stdout, re.MULTILINE)
    assert '"k" was added' not in done.stdout and "42 fail (12 new, 30 known)" in done.stdout


def test_a_small_run_loads_no_analysis():
    write_suite("demo.jsonl", [*sound_tests(9), {"label": "bad", "say": "x", "verify": "y"}])
    done = cli("--exec", scripted(), "--data", "demo.jsonl", env={"PYTHONVERBOSE": "1"})
    loaded = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))
    assert done.returncode == 1 and "testdriver.reports.console" in loaded
    assert not loaded & {
        "testdriver.triage.groups.explain",
        "testdriver.triage.known.file",
        "testdriver.triage.changes.diff",
        "tomlkit",
    }


def test_the_gate_from_the_command_line():
    def run(say, *options):
        write_suite("demo.jsonl", [*sound_tests(2), {"label": "bad", "do": "env", "verify": "right"}])
        return cli("--exec", scripted(), "--data", "demo.jsonl", *options, env={"SETTING": say})

    missing = run("x", "--known", "known.toml", "--out", "first")
    assert missing.returncode == 2 and not Path("first").exists()
    assert run("x", "--out", "first").returncode == 1
    assert "overwrite the baseline" in run("x", "--out", "first", "--baseline", "first").stderr
    same = run("x", "--baseline", "first")
    assert same.returncode == 0 and "Since first: no changes; 0 regressions" in same.stdout
    changed = run("y", "--baseline", "first")
    assert changed.returncode == 1 and "Since first: 1 changed answer; 1 regression" in changed.stdout
    Path("testdriver.toml").write_text('known = "known.toml"\n')
    assert json.loads(cli("accept", "first", "--json").stdout)["added"] == 1
    assert run("x", "--fail-on-stale").returncode == 0
    assert run("y").returncode == 1
    assert run("x", "--fail-on-stale", "--label", "t0").returncode == 0
    fixed = run("right", "--fail-on-stale", "--json")
    assert fixed.returncode == 1 and 'known.toml:3: a known issue now passes for "bad"' in fixed.stderr
    assert json.loads(fixed.stdout)["stale"][0]["labels"] == ["bad"]
    assert "The run does not pass, because of 1 error above." in run("right", "--fail-on-stale").stdout


def test_a_table_too_wide_for_the_terminal_keeps_its_names_whole():
    rows = [row(name, name) for name in ("pass", "fail", "error", "unsupported", "crash")]
    record = record_of(part(rows, "python3 one.py", "lang_names"), part(rows, "python3 two.py", "lang_names"))
    console = Console(file=io.StringIO(), width=80)
    print_table(console, record)
    lines = [line.split() for line in console.file.getvalue().splitlines()]
    assert ["python3", "one.py"] in lines and ["python3", "two.py"] in lines
    assert lines.count(["lang_names", "5", "1", "1", "1", "1", "1"]) == 2
