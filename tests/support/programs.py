"""Projects whose executors are programs as they are, run in this process."""

from pathlib import Path

from support import write_suite
from testdriver.api import Run
from testdriver.datarun.producer import DataRun
from testdriver.datarun.request import DataOptions
from testdriver.project.data import data_request
from testdriver.project.project import Project
from testdriver.project.request import settings_here
from testdriver.record.reader import Record
from testdriver.run.execute import execute_as_library
from testdriver.run.expectations import Expectations
from testdriver.run.request import Output, RunRequest


def write_project(tables, tests):
    """`tables` starts with the keys of the executor `it`. `tests` are by label."""
    write_suite("demo.jsonl", [{"label": label, **test} for label, test in tests.items()])
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.it]\n{tables}\n')


def run_project(tables, tests, **options):
    write_project(tables, tests)
    return run_config(**options)


def run_config(**options):
    """Runs the executor `it` of the config that is there."""
    request = data_request(DataOptions(executors=("it",), **options), Project.open())
    output = Output(Path("run"), Expectations([]))
    return Run(
        execute_as_library(RunRequest("run", [DataRun(request)], output, request.in_effect(settings_here()))).record
    )


def results_for(tables, tests, **options):
    return {result["label"]: result for result in run_project(tables, tests, **options).results()}


def outcomes(results):
    return {label: result["outcome"] for label, result in results.items()}


def assert_all_pass(tables, tests, **options):
    run = run_project(tables, tests, **options)
    assert list(run.failures()) == []
    assert (run.counts["pass"], run.exit_status) == (len(tests), 0)
    return run


def doubts_in(run):
    return list(map(str, Record(run.folder).doubts))


def version_in(run):
    return Record(run.folder).sections[0].version
