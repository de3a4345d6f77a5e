from pathlib import Path
from typing import TYPE_CHECKING

import click

from testdriver.authoring.import_options import ImportOptions
from testdriver.cli.options.basics import PATH, SeveralValues, typed
from testdriver.core.exactjson import dumps
from testdriver.core.text import plural, visible

if TYPE_CHECKING:
    from testdriver.authoring.importers.bundle import Bundle

_MOST_FILES_NAMED = 5


def _print_text(bundles: list["Bundle"], passed_over: list[Path]) -> None:
    for bundle in bundles:
        click.echo(visible(f"{bundle.path}: {plural(bundle.total, 'test')} from {bundle.source}"))
        for reason, count in bundle.left_out.items():
            click.echo(f"  left out {count:,}: {reason}")
    if passed_over:
        names = list(map(str, passed_over[:_MOST_FILES_NAMED]))
        if len(passed_over) > _MOST_FILES_NAMED:
            names.append("...")
        click.echo(visible(f"Passed over {plural(len(passed_over), 'file')} of no known kind: {', '.join(names)}"))


def _print_json(bundles: list["Bundle"], passed_over: list[Path]) -> None:
    suites = [
        {"type": b.type, "file": str(b.path), "tests": b.total, "version": b.version, "left_out": dict(b.left_out)}
        for b in bundles
    ]
    total = sum(bundle.total for bundle in bundles)
    click.echo(dumps({"total": total, "suites": suites, "passed_over": list(map(str, passed_over))}))


@click.command("import", cls=SeveralValues)
@click.argument("sources", nargs=-1, type=PATH, metavar="[SOURCE]...")
@click.option("--out", type=PATH, default="suites", show_default=True, metavar="DIR", help="Where the suites go.")
@click.option("--cldr", metavar="RELEASE", help="Download Unicode's test files of this CLDR release, such as 48.")
@click.option("--mirror", metavar="URL", help="With --cldr: fetch URL/HOST/PATH instead of https://HOST/PATH.")
@click.option("--type", "types", multiple=True, metavar="TYPE...", help="Only these types.")
@click.option(
    "--locale",
    "locales",
    multiple=True,
    metavar="LOCALE...",
    help="Locales to take from CLDR's JSON packages, or ALL. [default: those with modern coverage]",
)
@click.option("--source-version", "version", default="", metavar="TEXT", help="For sources that state no version.")
@click.option("--licence", "--license", "licence", default="", metavar="TEXT", help="For sources of unknown licence.")
@click.option("--force", is_flag=True, help="Replace suites even if they hold tests from elsewhere.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@typed
def command(options: ImportOptions, as_json: bool) -> None:
    """Turn publishers' test files into native suites.

    A SOURCE is a file, or a folder to search: Unicode's and ICU's test files, CLDR's JSON packages,
    DDT file pairs, or the JSON Schema Test Suite.
    """
    from testdriver.authoring.importing import import_suites

    if not options.sources and not options.cldr:
        raise click.UsageError("Name a SOURCE, or a release with --cldr.")
    if options.mirror and not options.cldr:
        raise click.UsageError("--mirror needs --cldr.")
    done = import_suites(options, lambda address: click.echo(f"Downloading {address}", err=True))
    (_print_json if as_json else _print_text)(*done)
