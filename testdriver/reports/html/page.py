"""Puts the page together. Every string that a template prints is escaped, with invisible characters named."""

import base64
import hashlib
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape

from testdriver import __version__
from testdriver.core.text import percent, plural, shorten, visible, visible_lines
from testdriver.record.result import count_kinds
from testdriver.reports import timing
from testdriver.reports.analysis import (
    AGREEMENT_WORDS,
    CHANGE_WORDS,
    Analysis,
    what_changed,
)
from testdriver.reports.html.directory import directory
from testdriver.reports.html.findings import FindingListing, explored_suites
from testdriver.reports.html.listing import Listing
from testdriver.reports.html.overview import matrices
from testdriver.reports.html.payload import payload
from testdriver.reports.html.rows import label_in_page
from testdriver.reports.names import short_name
from testdriver.reports.summary import version_text

_FOLDER = Path(__file__).parent


def bundle(modules: Iterable[Path]) -> Markup:
    """The viewer and the modules as one. That needs each name to be used once, and each import to stand on one line."""
    ordered = sorted(_FOLDER.glob("viewer/*.js")) + sorted(modules, key=lambda p: (p.name == "main.js", p.name))
    return Markup(re.sub(r"(?m)^(import .*\n|export )", "", "".join(path.read_text("utf-8") for path in ordered)))


def _script_hash(script: str) -> Markup:
    """What a page's Content-Security-Policy knows the script by."""
    return Markup(f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'")


def style() -> Markup:
    return Markup("".join(path.read_text("utf-8") for path in sorted((_FOLDER / "styles").glob("*.css"))))


def _printable(value: Any) -> Any:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _link(**filters: object) -> str:
    """A URL cannot hold a lone surrogate: a browser puts U+FFFD for it."""
    return "#" + urlencode({name: re.sub("[\ud800-\udfff]", "\ufffd", str(value)) for name, value in filters.items()})


def _isolate_quoted(text: str) -> Markup:
    """Two right-to-left quotations in a row would otherwise swap places."""
    pieces = re.split(r'"((?:[^"\\]|\\.)*)"', visible(text))
    return Markup().join(Markup('"<bdi>{}</bdi>"').format(p) if at % 2 else p for at, p in enumerate(pieces))


def template_environment(*folders: Path) -> jinja2.Environment:
    """The report's templates and filters. Templates in `folders` come first."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, _FOLDER / "templates"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number="{:,}".format,
        percent=percent,
        plural=plural,
        script_hash=_script_hash,
        shorten=shorten,
        short_name=short_name,
        label_in_page=label_in_page,
        isolate_quoted=_isolate_quoted,
        duration=timing.duration_text,
        lines=lambda text: escape(visible_lines(text)),
        words=lambda kind: kind.replace("_", " "),
    )
    environment.globals.update(
        link=_link,
        theme=Markup((_FOLDER / "theme.js").read_text("utf-8")),
        release=__version__,
        count_kinds=count_kinds,
        section_seconds=timing.section_seconds,
        version_text=version_text,
        what_changed=what_changed,
        CHANGE_WORDS=CHANGE_WORDS,
        AGREEMENT_WORDS=AGREEMENT_WORDS,
    )
    return environment


def page(analysis: Analysis) -> str:
    record = analysis.record
    explored = explored_suites(record) if record.producer == "explore" else []
    labels = directory(record)
    data, leaves_out = payload(analysis, FindingListing(analysis) if explored else Listing(analysis), len(labels))
    context = {
        "analysis": analysis,
        "record": record,
        "explored": explored,
        "matrices": matrices(record),
        "stale": record.known_report.get("stale", []),
        "doubts": analysis.result.doubts,
        "problems": analysis.result.other_problems,
        "warnings": analysis.result.warnings,
        "flaky": sum(len(section.flaky) for section in record.sections),
        "slowest": timing.slowest(record),
        "started": datetime.fromtimestamp(record.started, UTC),
        "style": style(),
        "script": bundle((_FOLDER / "scripts").glob("*.js")),
        "data": Markup(data),
        "directory": Markup(base64.b64encode(labels).decode() if leaves_out else ""),
    }
    return template_environment().get_template("page.html").render(context)
