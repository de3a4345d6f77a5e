from pathlib import Path

import click

from testdriver.authoring.starters import LANGUAGES, write_starter
from testdriver.authoring.system_starters import KINDS, write_system_starter
from testdriver.core.text import visible, visible_lines


@click.command("new", epilog=f"KIND is a language ({', '.join(LANGUAGES)}), or one of {', '.join(KINDS)}.")
@click.argument("language", type=click.Choice([*LANGUAGES, *KINDS]), metavar="KIND")
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), metavar="[DIR]", default=".")
@click.option("--protocol", is_flag=True, help="Write a program that speaks the protocol, in place of a table of code.")
def command(language: str, folder: Path, protocol: bool) -> None:
    """Write a config for this folder, or a small working example.

    `new config` looks for test data in DIR, which is the current folder by default, and for the project's language.
    """
    if language in KINDS:
        written = write_system_starter(language, folder)
        for path in written.files:
            click.echo(visible(f"Wrote {path}"))
        click.echo(f"\n{visible_lines(written.advice)}:\n  {visible(written.command)}")
        return
    starter = write_starter(language, folder, protocol)
    for path in starter.files:
        click.echo(visible(f"Wrote {path}"))
    if starter.library:
        click.echo(visible(f"Wrote the library in {starter.library}"))
    click.echo(f"\nRun the suite:\n  {visible(starter.run_command)}")
    if starter.doctor_command:
        click.echo(f"Then check the protocol:\n  {visible(starter.doctor_command)}")
    if starter.missing:
        click.echo(f"warning: install {' and '.join(starter.missing)} first; not found on PATH", err=True)
