"""Options that inject faults into the links of a run."""

import re

import click

from testdriver.cli.options.basics import option_group
from testdriver.cli.options.last_run import run_option


def _seeds(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d{1,20})\.\.(\d{1,20})", value, re.ASCII)
    if not match or not int(match[1]) <= int(match[2]) < 2**64:
        raise click.BadParameter("give A..B with A at most B, such as 1..20")
    return int(match[1]), int(match[2])


fault_options = option_group(
    click.option(
        "--failure-model",
        metavar='"(SEED, MTBF, MFD)"',
        help="Inject bursts of faults; the times are in ms. [variable, for WebSockets: WS_FAILURE_MODEL]",
    ),
    click.option(
        "--failure-mode",
        metavar="MODE",
        help="What a burst does: drop, delay, disconnect; kill (executors); stall, reset (TCP). [default: drop]",
    ),
    click.option("--same-schedule", is_flag=True, help="Give every connection the same bursts."),
    click.option("--seeds", metavar="A..B", callback=_seeds, help="Run once for each seed, and list those that fail."),
    run_option("--replay-faults", "Inject the faults of that run again, on the same messages."),
)

# Not for executors, whose schedule starts with their replies.
shared_clock_option = click.option(
    "--shared-clock", is_flag=True, help="Run one schedule for all connections, also for new ones."
)

impairment_options = option_group(
    *(
        click.option(flag, multiple=True, metavar=f"[in:|out:]{unit}", help=text)
        for flag, unit, text in (
            ("--latency", "MS", "Delay all traffic, each way; in: only what clients send, out: only what they get."),
            ("--jitter", "MS", "Vary each delay by up to this much, up or down."),
            ("--bandwidth", "KB", "Pass at most this many kilobytes a second on each connection."),
            ("--slice", "BYTES", "Split TCP data into writes of 1 to this many bytes."),
            ("--cut-after", "BYTES", "Close each connection once this many bytes have passed."),
        )
    )
)
