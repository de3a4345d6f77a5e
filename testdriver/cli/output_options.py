"""The options that every producer shares: where the record goes, what is expected, and the reports."""

import click

from testdriver.cli.options import PATH, RUN_FOLDER, config_option, option_group

out_option = click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Folder for the run record. [default: a new one in .testdriver/runs]",
)

expectation_options = option_group(
    click.option("--known", type=PATH, multiple=True, metavar="FILE", help="Known issues, which do not fail the run."),
    click.option("--fail-on-stale", is_flag=True, help="Fail if a known issue now passes, or matches nothing."),
    click.option("--baseline", type=RUN_FOLDER, metavar="RUN", help="Fail only on what is worse than in that run."),
)

report_options = option_group(
    click.option("--html", type=PATH, metavar="FILE", help="Write a report as one page that opens offline."),
    click.option("--junit", type=PATH, metavar="FILE", help="Write JUnit XML."),
    click.option("--markdown", type=PATH, metavar="FILE", help="Write a summary in Markdown."),
    click.option("--badges", type=PATH, metavar="DIR", help="Write an SVG badge for each executor."),
)

output_options = option_group(
    config_option,
    out_option,
    click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object."),
    click.option(
        "--show",
        type=click.IntRange(0),
        default=5,
        metavar="N",
        help="Print the first N failures. [default: 5]",
    ),
    click.option("--exit-zero", is_flag=True, help="Exit with 0 whatever the outcomes are."),
    expectation_options,
    report_options,
)
