"""Each feature through each way in, on a small and a large suite: python benchmarks/features.py [--rows NAME...]

The suite is that of addresses.py, and `faulty` fails a third of it. Every figure is a whole process. A ratio is the
large suite's time over that of the first row of the table, so a costly feature stands out. Needs Linux.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import addresses
from measuring import PYTEST, Case, Sample, in_turns, scratch_folder, testdriver, timed, use_cache

SMALL = 100
# A tree has two files for each test, so it gets only this share of the tests.
TREE_SHARE = 0.1
RECORDS = 'label = "{name}"\ninput = "url"\ntags = "tags"\nexpect = "parts"\n'
JSON = f'files = "links.json"\n{RECORDS}'
SOUND, FAULTY = 'call = "python:links.py:parse"', 'call = "python:links.py:faulty"'


@dataclass(frozen=True)
class Run:
    """A way to run the suite. `options` have the names of the API's keywords."""

    title: str
    executor: str = SOUND
    options: Mapping[str, Any] = field(default_factory=dict)
    suite: str = JSON
    status: int = 0
    first_read: bool = False


RUNS = {
    "pass": Run("All pass"),
    "json": Run("First read of JSON", first_read=True),
    "yaml": Run("First read of YAML", suite=f'files = "links.yaml"\n{RECORDS}', first_read=True),
    "csv": Run(
        "First read of CSV",
        suite='files = "links.csv"\ninput = "url"\nexpect = "parts"\ncolumns = { parts = "json" }',
        first_read=True,
    ),
    "tree": Run(
        "A tree of files, with a tenth of the tests",
        suite='cases = [{ input = "tree/*.url", expect = "{stem}.json" }]',
    ),
    "where": Run("`--where`", options={"where": 'url contains "news"'}),
    "subset": Run('`compare = "subset"`', suite=f'{JSON}compare = "subset"'),
    "verifier": Run("A `verifier`", suite=f'{JSON}verifier = "links.py:judge"'),
    "sequences": Run("Sequences of up to 1,000 steps", suite=f'{JSON}sequence = "{{story}}"'),
    "chain": Run(
        "A `chain`", f'chain = ["same", "parse"]\n[executors.same]\npython = "url"\n[executors.parse]\n{SOUND}'
    ),
    "fail": Run("A third fail", FAULTY, status=1),
    "markup": Run(
        'The same with `compare = "html"`',
        'call = "python:links.py:page"',
        suite=JSON.replace("parts", "page") + 'compare = "html"',
        status=1,
    ),
    "known": Run("`--known`", FAULTY, {"known": "issues.toml"}),
    "baseline": Run("`--baseline`", FAULTY, {"baseline": "faulty"}),
    "rerun": Run("`--rerun-failed`", FAULTY, {"rerun_failed": "faulty"}, status=1),
    "retries": Run("`--retries 1`", FAULTY, {"retries": 1}, status=1),
    "html": Run("`--html`", FAULTY, {"html": "report.html"}, status=1),
    "junit": Run("`--junit`", FAULTY, {"junit": "report.xml"}, status=1),
    "markdown": Run("`--markdown`", FAULTY, {"markdown": "report.md"}, status=1),
}


@dataclass(frozen=True)
class Command:
    """Any other command, and the Python that does the same, if the API can."""

    line: str
    python: str = ""
    status: int = 0


COMMANDS = {
    "results": Command("results faulty", "for _ in open_run('faulty').results(): pass"),
    "explain": Command("explain faulty"),
    "diff": Command("diff sound faulty", status=1),
    "compare": Command("compare sound faulty"),
    "accept": Command("accept faulty --known made/known.toml"),
    "report-html": Command("report faulty --html made/r.html", "open_run('faulty').write_reports(html='made/r.html')"),
    "report-junit": Command("report faulty --junit made/r.xml", "open_run('faulty').write_reports(junit='made/r.xml')"),
    "publish": Command("publish faulty --into made/site"),
    "repro": Command("repro faulty"),
    "native": Command(
        "run --call python:links.py:parse --data native.jsonl --out made/run",
        "assert run(call='python:links.py:parse', tests=map(json.loads, open('native.jsonl', 'rb')), out='made/run')",
    ),
    "update": Command("run --config made/update.toml --update --out made/run", status=1),
    "record": Command("record --call python:links.py:parse --data native.jsonl --out made/suites"),
    "validate": Command("validate native.jsonl"),
    "validate-record": Command("validate faulty"),
    "list": Command("list --config fail.toml"),
    "doctor": Command("doctor --call python:links.py:parse --data native.jsonl"),
    "explore": Command("explore --config pass.toml --count 2000 --seed 1 --out made/run"),
}


def config(run: Run) -> str:
    return f"[suites.links]\n{run.suite}\n\n[executors.links]\n{run.executor}\n"


@cache
def project(tests: int) -> Path:
    """A folder with the suite, a config and a pytest module for each row, two records, and known issues."""
    (folder := Path(f"project-{tests}").absolute()).mkdir()
    with chdir(folder):
        addresses.write_files(tests, int(tests * TREE_SHARE))
        for name, run in RUNS.items():
            Path(f"{name}.toml").write_text(config(run), encoding="utf-8")
            module = (
                f"from testdriver.pytest_plugin import suite\n\ntest_links = suite('links', **{keywords(name)!r})\n"
            )
            Path(f"test_{name}.py").write_text(module, encoding="utf-8")
        testdriver("--config", "pass.toml", "--out", "sound")
        testdriver("--config", "fail.toml", "--out", "faulty", status=1)
        testdriver("accept", "faulty", "--known", "issues.toml")
    return folder


def keywords(name: str) -> dict[str, Any]:
    return {"config": f"{name}.toml", **RUNS[name].options}


def python(code: str, status: int = 0) -> Sample:
    return timed([sys.executable, "-c", f"import json\nfrom testdriver.api import open_run, run\n{code}"], status)


def run_by_cli(name: str) -> Sample:
    flags = {f"--{key.replace('_', '-')}": value for key, value in RUNS[name].options.items()}
    options = [word for pair in flags.items() for word in pair]
    given = ["--config", f"{name}.toml", "--exec", "links", "--out", "made/run", *options]
    return testdriver(*given, first_read=RUNS[name].first_read, status=RUNS[name].status)


def run_by_api(name: str) -> Sample:
    use_cache(RUNS[name].first_read)
    return python(
        f"raise SystemExit(run('links', out='made/run', **{keywords(name)!r}).exit_status)", RUNS[name].status
    )


def run_by_pytest(name: str) -> Sample:
    use_cache(RUNS[name].first_read)
    shutil.rmtree(".pytest_cache", ignore_errors=True)
    return timed([*PYTEST, f"test_{name}.py"], RUNS[name].status)


def ways_in(name: str) -> dict[str, Case]:
    if name in RUNS:
        ways = {"CLI": run_by_cli, "API": run_by_api, "pytest": run_by_pytest}
        return {way: partial(case, name) for way, case in ways.items()}
    command = COMMANDS[name]
    by_cli: Case = partial(testdriver, *command.line.split(), status=command.status)
    return {"CLI": by_cli, "API": partial(python, command.python)} if command.python else {"CLI": by_cli}


def in_project(tests: int, case: Callable[[], Sample]) -> Sample:
    """A case writes only to the folder `made`, which starts with a copy of the suite for `--update` to edit."""
    with chdir(project(tests)):
        shutil.rmtree("made", ignore_errors=True)
        Path("made").mkdir()
        for name in ("links.json", "links.py"):
            shutil.copy(name, "made")
        shutil.copy("fail.toml", "made/update.toml")
        return case()


def report(names: list[str], ways: list[str], large: int, rounds: int) -> None:
    cases = {
        f"{name} by {way}, {tests}": partial(in_project, tests, case)
        for name in names
        for way, case in ways_in(name).items()
        for tests in (SMALL, large)
        if way in ways
    }
    of = in_turns(cases, rounds)
    print(f"| Seconds for {SMALL} and {large:,} tests | {' | '.join(f'{way} | Ratio' for way in ways)} |")
    print("|---|" + "--:|--:|" * len(ways))
    for name in names:
        cells = [RUNS[name].title if name in RUNS else f"`{name}`"]
        for way in ways:
            if few := of.get(f"{name} by {way}, {SMALL}"):
                many, base = of[f"{name} by {way}, {large}"], of[f"pass by {way}, {large}"]
                cells += [f"{few.seconds:.2f}; {many.seconds:.2f}", f"{many.seconds / base.seconds:.1f}"]
            else:
                cells += ["", ""]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", nargs="+", choices=[*RUNS, *COMMANDS], default=[*RUNS, *COMMANDS])
    parser.add_argument("--ways", nargs="+", choices=("CLI", "API", "pytest"), default=["CLI", "API", "pytest"])
    parser.add_argument("--tests", type=int, default=10_000, help="the size of the large suite")
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    with scratch_folder():
        report(list(dict.fromkeys(["pass", *given.rows])), given.ways, given.tests, given.rounds)
