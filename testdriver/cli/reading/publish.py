from pathlib import Path

import click

from testdriver.cli.options.last_run import last_run
from testdriver.core.text import plural
from testdriver.files.stderr import say


@click.command("publish")
@click.argument("runs", nargs=-1, metavar="[RUN]...", type=click.Path(path_type=Path, exists=True))
@click.option(
    "--into", "site", required=True, metavar="SITE", type=click.Path(path_type=Path), help="The site's folder."
)
@click.option("--title", metavar="TEXT", help="The site's title, from now on.")
@click.option("--verbatim", is_flag=True, help="Keep paths and command lines in the site. Secrets stay out.")
def command(runs: tuple[Path, ...], site: Path, title: str | None, verbatim: bool) -> None:
    """Add runs to a static site of implementations and their history.

    A RUN may also be a file from `bench --out`. The exit status is 0 once the site is written,
    whatever the runs' outcomes are.
    """
    from testdriver.site.publish import PublishRequest, publish

    added = publish(PublishRequest(runs or [last_run()], site, title, verbatim))
    say(f"Added {plural(added, 'new run')}. The site is {site / 'index.html'}")
