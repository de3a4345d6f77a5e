"""The flags of Unicode's DDT driver that are not just another spelling of one of ours."""

from collections.abc import Callable
from typing import Any

import click

from testdriver.cli.options.basics import PATH, option_group
from testdriver.files.stderr import say

_WITHOUT_EFFECT = (
    "cldr", "debug_level", "icu", "icu4c_version", "icu4j_version", "icu4x_version", "log", "node_version",
    "parallel_mode", "platform_order", "progress_interval", "summary_only", "test_verifier", "verify_all",
)  # fmt: skip


def _switch(name: str) -> Callable[[Any], Any]:
    """DDT's switches take a value, which may be left out here."""
    return click.option(f"--{name}", is_flag=False, flag_value="true", hidden=True)


def _say_no_effect(context: click.Context, parameter: click.Parameter, value: tuple[str, ...]) -> None:
    if value:
        say(f"note: {parameter.opts[0]} is accepted for DDT's sake, and has no effect")


def _without_effect(name: str) -> Callable[[Any], Any]:
    return click.option(
        f"--{name}",
        multiple=True,
        is_flag=False,
        flag_value="",
        hidden=True,
        expose_value=False,
        callback=_say_no_effect,
    )


layout_options = option_group(
    click.option(
        "--file_base", "--file-base", type=PATH, metavar="DIR", help="A DDT folder; see docs/coming-from/ddt.md."
    ),
    click.option("--input_path", default="testData", hidden=True),
    click.option("--output_path", hidden=True),
    click.option("--report_path", hidden=True),
    click.option("--icu_version", hidden=True),
    *map(_without_effect, _WITHOUT_EFFECT),
    *map(_switch, ("run_serial", "ignore")),
)

ddt_options = option_group(
    layout_options,
    click.option("--exec_mode", hidden=True),
    click.option("--environment", multiple=True, hidden=True),
    click.option("--custom_testfile", multiple=True, type=PATH, hidden=True),
    *map(_switch, ("noverify", "verifyonly")),
)
