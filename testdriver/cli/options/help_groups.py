"""The headings under which --help lists the options of a command that has many."""

from collections.abc import Iterator, Sequence

import click

_FEW_OPTIONS = 15
OTHERS = "Other options"
# In the order in which they are shown. A command's own options, which no heading has, come first.
HEADINGS = {
    "Most often needed": "--config --suite --call --each --exec --data --type --label --jobs --known --html --update",
    "How a command or a function is called": "--stdin --stdout --reject --args --rejects",
    "How --data is read as records": "--input --expect --expect-one-of --reject-if --records",
    "Which tests run": "--tag --where --skip --start --limit --sample --shuffle --seed --shard --select-file",
    "Running again": "--rerun-failed --resume --watch --review",
    "How they run": "--timeout --max-fail --retries --per-process --env --raw-utf8 --cluster --coverage",
    "How they are judged": "--custom-verifier --no-verify --baseline --fail-on-stale --exit-zero",
    "Output": "--out --show --by --json --junit --markdown --badges --report",
    "Injected faults": "--failure-model --failure-mode --same-schedule --shared-clock --seeds --replay-faults",
    "Properties of the traffic": "--properties --trace --max-open",
    "Coming from DDT": "--file_base",
}


def grouped(options: Sequence[click.Option]) -> Iterator[tuple[str, list[click.Option]]]:
    """Each heading with its options."""
    if len(options) <= _FEW_OPTIONS:
        yield "Options", list(options)
        return
    by_flag = {flag: option for option in options for flag in option.opts}
    groups = {title: [by_flag[flag] for flag in flags.split() if flag in by_flag] for title, flags in HEADINGS.items()}
    listed = {option for group in groups.values() for option in group}
    own = [option for option in options if option not in listed]
    has_own = any("--help" not in option.opts for option in own)
    ordered = {"Options": own, **groups} if has_own else {**groups, OTHERS: own}
    yield from ((title, group) for title, group in ordered.items() if group)


def shown_options(command: click.Command, context: click.Context) -> list[click.Option]:
    return [each for each in command.get_params(context) if isinstance(each, click.Option) and not each.hidden]
