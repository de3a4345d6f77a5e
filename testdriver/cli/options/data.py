"""The options of a data-driven run."""

from pathlib import Path
from typing import Any

import click
import msgspec

from testdriver.cli.options.basics import PATH, option_group, timeout_option
from testdriver.cli.options.last_run import run_option, take_last_runs
from testdriver.core.errors import UserError
from testdriver.datarun.request import THREE_REJECTS, DataOptions, parse_variables
from testdriver.datarun.resume import is_finished
from testdriver.driver.jobs.auto_jobs import MOST_JOBS
from testdriver.driver.settings import DEFAULT_TIMEOUT
from testdriver.files.stderr import say
from testdriver.project.project import Project
from testdriver.record.reader import Record

_COUNT, _POSITIVE = click.IntRange(0), click.IntRange(1)


def _statuses(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[int, ...]:
    for value in values:
        if not (str(value).isdecimal() and int(value)):
            raise click.BadParameter(f"{value!r} is no exit status above 0. {THREE_REJECTS}")
    return tuple(map(int, values))


def _marking_field(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    """A field may have any name, so this one is not refused. If no record has it, the run has a doubt."""
    if name and (name.isdecimal() or name.endswith(("Error", "Exception"))):
        say(f"note: --reject-if takes {name!r} for the name of a field. {THREE_REJECTS}")
    return name


def _exceptions(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    if number := next((value for value in given if value.isdecimal()), None):
        raise click.BadParameter(f"{number!r} is no exception. {THREE_REJECTS}")
    # Python has classes such as `re.error`, so a name in small letters is not refused.
    if field := next((value for value in given if value.islower() and value != "error" and "." not in value), None):
        say(f"note: --rejects takes {field!r} for the name of an exception. {THREE_REJECTS}")
    return given


def _shard(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    number, _, shards = value.partition("/")
    if not (number.isdecimal() and shards.isdecimal() and 1 <= int(number) <= int(shards)):
        raise click.BadParameter("give I/N with I from 1 to N, such as 2/4")
    return int(number), int(shards)


def _last_unfinished_run() -> Path:
    (last,) = take_last_runs(1, to_resume=True)
    if is_finished(Record(last)):
        raise UserError(f"the last run, {last}, has finished, so there is nothing to resume")
    return last


type_option = click.option(
    "--type",
    "-t",
    "--test_type",
    "--test",
    "types",
    multiple=True,
    metavar="TYPE...",
    help="Test types, or ALL. [default: every type in the data]",
)
field_options = option_group(
    click.option("--suite", multiple=True, metavar="NAME...", help="Well-known suites, which `list` shows."),
    click.option("--input", multiple=True, metavar="FIELD...", help="Read --data as records, with these inputs."),
    click.option("--expect", multiple=True, metavar="FIELD...", help="The field of a record that is expected."),
    click.option("--expect-one-of", metavar="FIELD", help="The field that lists the results that pass."),
    click.option(
        "--reject-if", callback=_marking_field, metavar="FIELD", help="The field that marks input to be rejected."
    ),
    click.option("--records", metavar="PATH", help="The dotted path of the records. [default: the top level]"),
)
data_option = click.option(
    "--data",
    multiple=True,
    type=PATH,
    metavar="PATH...",
    help="Suite files, or folders of them. [default: the config's, or else the bundled suites]",
)
test_timeout_option = timeout_option("one test", f"{DEFAULT_TIMEOUT:g}")


class _Jobs(click.ParamType):  # type: ignore[type-arg]  # Not generic in click 8.2.
    name = "jobs"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "auto":
            return value
        if not str(value).strip().lstrip("+-").isdecimal():
            self.fail(f"{value!r} is neither a number nor 'auto'", param, ctx)
        return click.IntRange(1, MOST_JOBS).convert(value, param, ctx)


jobs_option = click.option(
    "--jobs",
    "-j",
    type=_Jobs(),
    metavar="N|auto",
    help="Executor processes at once. auto takes more if cores are idle. [default: 1]",
)

env_option = click.option(
    "--env",
    multiple=True,
    metavar="NAME=VALUE...",
    callback=lambda context, parameter, settings: parse_variables(settings),
    help="Set variables for the executors.",
)

raw_utf8_option = click.option("--raw-utf8", is_flag=True, help="Send non-ASCII text as UTF-8 instead of \\u escapes.")

verifier_option = click.option(
    "--custom-verifier",
    "--custom_verifier",
    metavar="MODULE:FUNCTION",
    help="Judge results with function(input, expected, actual).",
)

rerun_options = option_group(
    run_option("--rerun-failed", "Only the tests that failed in that run."),
    click.option(
        "--select-file", type=PATH, metavar="FILE", help='Only the tests in this JSON list of {"type", "label"}.'
    ),
    run_option("--resume", "Finish a run that was interrupted.", _last_unfinished_run),
    click.option(
        "--watch",
        "watched",
        multiple=True,
        type=click.Path(path_type=Path, exists=True),
        metavar="PATH...",
        help="Run again whenever something there changes, failures first.",
    ),
)

selection_options = option_group(
    click.option("--label", "labels", multiple=True, metavar="LABEL...", help="Only these labels or globs."),
    click.option("--tag", "tags", multiple=True, metavar="TAG...", help="Only tests with one of these tags."),
    click.option("--where", metavar="CONDITION", help="Only tests whose input meets it, such as 'size is at most 9'."),
    click.option("--skip", multiple=True, metavar="GLOB...", help="Leave out these labels or globs."),
    click.option(
        "--start",
        "--start_test",
        type=_COUNT,
        default=0,
        metavar="N",
        help="Skip each suite's first N tests.",
    ),
    click.option("--limit", "--run_limit", type=_POSITIVE, metavar="N", help="At most N tests of each suite."),
    click.option("--sample", type=_POSITIVE, metavar="N", help="A random N tests of each suite."),
    click.option("--shuffle", is_flag=True, help="Run in a random order."),
    click.option("--seed", type=int, default=0, metavar="N", help="Seed for --sample and --shuffle. [default: 0]"),
    click.option("--shard", metavar="I/N", callback=_shard, help="Only the I-th of N parts; `merge` joins them."),
)

driver_options = option_group(
    test_timeout_option,
    jobs_option,
    click.option("--max-fail", type=_POSITIVE, metavar="N", help="Stop after N failures."),
    click.option(
        "--retries",
        type=_COUNT,
        metavar="N",
        help="Run a failed test up to N more times. If it then passes, it is marked flaky.",
    ),
    click.option(
        "--per-process", "--per_execution", type=_POSITIVE, metavar="N", help="Restart the executor every N tests."
    ),
    env_option,
    raw_utf8_option,
    click.option("--no-verify", is_flag=True, help="Collect results as `inconclusive`; no expectations are needed."),
    verifier_option,
    click.option("--coverage", type=PATH, metavar="DIR", help="Write the coverage of each executor's checkout there."),
    click.option("--cluster", metavar="ADDRESS", help="Run on a Dask scheduler; `local` starts one."),
)


def with_one_executor(options: DataOptions, executor: str | None, project: Project) -> DataOptions:
    """For commands that take a single executor, by --exec, --each or --call."""
    named = () if executor is None else (executor,)
    if len(named + options.programs.each + options.programs.call) != 1:
        raise click.UsageError("Give one executor, with '--exec', '--each' or '--call'.")
    if executor is not None:
        # This refuses a table that stands for several chains.
        project.declared_executor(executor)
    return msgspec.structs.replace(options, executors=named)


program_options = option_group(
    click.option("--each", multiple=True, metavar="CMD...", help="Commands that take one test and exit."),
    click.option("--stdin", metavar="FIELD", help="The field that --each reads. [default: input, or the only one]"),
    click.option("--stdout", type=click.Choice(["text", "json", "bytes"]), help="What --each prints. [default: text]"),
    click.option(
        "--reject",
        multiple=True,
        callback=_statuses,
        metavar="STATUS...",
        help="Exit statuses by which --each refuses the input.",
    ),
    click.option("--call", multiple=True, metavar="SPEC...", help="Functions: python:MODULE:NAME, node:MODULE:NAME."),
    click.option("--args", multiple=True, metavar="FIELD...", help="The arguments of --call. [default: input, or all]"),
    click.option(
        "--rejects",
        multiple=True,
        callback=_exceptions,
        metavar="CLASS...",
        help="Exceptions by which --call refuses the input.",
    ),
)
