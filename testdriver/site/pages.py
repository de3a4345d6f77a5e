"""Makes a site's pages from its history, with the report's templates, style and scripts."""

import operator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from testdriver.core.results import FAILURES
from testdriver.reports.analysis import CHANGE_WORDS
from testdriver.reports.console import changes_text
from testdriver.reports.html.page import bundle, style, template_environment
from testdriver.reports.html.payload import character_names
from testdriver.site import chart
from testdriver.site.changes import TABLE, WITH_OWN_ANSWER, Change
from testdriver.site.exports import MARK, exports
from testdriver.site.listing import matches_id
from testdriver.site.sheets import KIND_OF_LETTER, LETTERS
from testdriver.site.speed import fine_duration
from testdriver.site.standings import Site, share_of, slug
from testdriver.site.timeline import Series

_FOLDER = Path(__file__).parent
# With about 150 bytes for each, this keeps the first page under 1 MB.
_MOST_FEATURE_CELLS = 3000
_GRADES = ((1, "all"), (0.95, "most"), (0.7, "many"), (0, "few"))
# Punctuation, spaces, joiners and direction marks: what the eye easily mistakes.
_NAMED_CHARACTERS = (range(0x20, 0xC0), range(0x600, 0x620), range(0x2000, 0x2070), (0x3000, 0xFE0F, 0xFEFF))


def _tests_page(suite: str, **filters: object) -> str:
    return "tests.html#" + urlencode({"suite": suite, **filters})


def _changes_page(change: Change, /, **filters: object) -> str:
    """Two versions are compared as they now stand, and two runs of one executor as they stood at their times."""
    times = {"then": change.before.first, "at": change.after.first} if change.against == change.identity else {}
    return _tests_page(change.suite, **{"from": change.against, "of": change.identity}, **times, **filters)


def _page_of(implementation: str) -> str:
    return f"implementations/{slug(implementation)}.html"


def _grade(share: float) -> str:
    return next(word for least, word in _GRADES if share >= least)


def _executors(site: Site, of_suite: list[Series]) -> list[dict[str, Any]]:
    """By implementation, with the newest version first."""
    identities = [identity for own in site.versions.values() for identity in reversed(own)]
    newest = {series.identity.implementation: series for series in of_suite}
    return [
        {
            "name": str(series.identity),
            "implementation": series.identity.implementation,
            "version": series.identity.version,
            "page": _page_of(series.identity.implementation),
            "isNewest": series is newest[series.identity.implementation],
            "figures": [(figure.first, figure.id) for figure in series.figures],
        }
        for series in sorted(of_suite, key=lambda series: identities.index(series.identity))
    ]


def _catalog(site: Site) -> dict[str, Any]:
    """What the script of tests.html needs to find the packs, and to read them."""
    figures = (figure for series in site.series for figure in series.figures)
    return {
        "title": site.history.title,
        "suites": [(suite, _executors(site, own)) for suite, own in site.of_suite.items()],
        "results": {
            own.id: {"tests": own.tests, "told": own.told, "partial": own.partial, "isSelection": own.is_selection}
            for own in figures
        },
        "matchings": {" ".join(pair): matches_id(*pair) for pair in site.history.matchings},
        "kinds": KIND_OF_LETTER,
        "failures": sorted(LETTERS[outcome] for outcome in FAILURES),
        "withOwnAnswer": WITH_OWN_ANSWER,
        "changes": {key: entry.kind for key, entry in TABLE.items()},
        "changeWords": CHANGE_WORDS,
        "names": character_names(chr(code) for codes in _NAMED_CHARACTERS for code in codes),
    }


def render_site(site: Site) -> dict[str, bytes]:
    """Every file but the history and its packs, by name."""
    environment = template_environment(_FOLDER / "templates")
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(day=chart.day, grade=_grade, share_of=share_of, slug=slug, fine_duration=fine_duration)
    environment.filters["details"] = site.details
    environment.tests["contains"] = operator.contains
    environment.globals.update(
        site=site,
        history=site.history,
        tests_page=_tests_page,
        changes_page=_changes_page,
        changes_text=changes_text,
        page_of=_page_of,
        chart=chart,
        style=style() + Markup((_FOLDER / "site.css").read_text("utf-8")),
        embedding=Markup((_FOLDER / "embedding.js").read_text("utf-8")),
        MARK=MARK,
    )

    def render(template: str, root: str = "", **context: Any) -> bytes:
        return environment.get_template(template).render(root=root, **context).encode()

    pages = {
        "index.html": render("site_index.html", cells_for_a_suite=_MOST_FEATURE_CELLS // max(1, len(site.data))),
        "tests.html": render("site_tests.html", script=bundle(_FOLDER.glob("scripts/*.js")), catalog=_catalog(site)),
    }
    for league in site.leagues:
        for name in dict.fromkeys(standing.identity.implementation for standing in league.standings):
            own = [standing for standing in league.standings if standing.identity.implementation == name]
            suites = [suite for suite in league.suites if any(suite in standing.series for standing in own)]
            pages[_page_of(name)] = render("site_implementation.html", "../", name=name, suites=suites, standings=own)
    return pages | exports(site)
