"""The options of every command that listens for connections."""

import click

from testdriver.cli.options.basics import option_group
from testdriver.transport.server_policy import MAX_MESSAGE_BYTES

server_options = option_group(
    click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. [default: 127.0.0.1]"),
    click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="The port to listen on; 0 for a free one."),
    click.option(
        "--token",
        metavar="SECRET",
        envvar="TESTDRIVER_TOKEN",
        help="Clients must add ?token=SECRET to the address. [variable: TESTDRIVER_TOKEN]",
    ),
    click.option("--no-token", is_flag=True, help="Let anyone connect, even if --host is not loopback."),
    click.option(
        "--allow-origin",
        multiple=True,
        metavar="ORIGIN",
        help="Also accept pages from ORIGIN, such as https://example.org; null for files, * for all.",
    ),
    click.option(
        "--allow-host",
        multiple=True,
        metavar="NAME",
        help="Also accept requests that call this server NAME, such as app.test; * for all.",
    ),
    click.option(
        "--max-message",
        type=click.IntRange(1),
        default=MAX_MESSAGE_BYTES,
        metavar="BYTES",
        help=f"Close a connection that sends a larger message. [default: {MAX_MESSAGE_BYTES >> 20} MiB]",
    ),
)


def without_token(arguments: list[str]) -> list[str]:
    """A command's arguments as a run record may keep them: records get shared."""
    return [
        argument
        for previous, argument in zip(["", *arguments], arguments, strict=False)
        if previous != "--token" and argument.partition("=")[0] != "--token"
    ]
