"""Makes a site's pages from its history, with the report's templates, style and scripts."""

import operator
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from testdriver import __version__
from testdriver.core.identity import Identity
from testdriver.reports.html.page import SCRIPTS, bundle, script_hash, style, template_environment
from testdriver.site import chart
from testdriver.site.exports import MARK, exports
from testdriver.site.history import Details, History
from testdriver.site.results import LETTERS
from testdriver.site.speed import fine_duration
from testdriver.site.standings import Site, share_of, slug

_FOLDER = Path(__file__).parent
_SHARED_SCRIPTS = ("data.js", "dom.js", "text.js", "diff.js")
# With about 150 bytes for each, this keeps the first page under 1 MB.
_MOST_FEATURE_CELLS = 3000
_GRADES = ((1, "all"), (0.95, "most"), (0.7, "many"), (0, "few"))
# Punctuation, spaces, joiners and direction marks: what the eye easily mistakes.
_NAMED_CHARACTERS = (range(0x20, 0xC0), range(0x600, 0x620), range(0x2000, 0x2070), (0x3000, 0xFE0F, 0xFEFF))


def _tests_page(suite: str, **filters: object) -> str:
    return "tests.html#" + urlencode({"suite": suite, **filters})


def _page_of(implementation: str) -> str:
    return f"implementations/{slug(implementation)}.html"


def _grade(share: float) -> str:
    return next(word for least, word in _GRADES if share >= least)


def _catalog(site: Site) -> dict[str, Any]:
    """What the script of tests.html needs to find the packs."""

    def column(identity: Identity, told: str, is_partial: bool, details: Details) -> dict[str, Any]:
        return {
            "name": str(identity),
            "implementation": identity.implementation,
            "version": identity.version,
            "page": _page_of(identity.implementation),
            "told": told,
            "partial": is_partial,
            "tests": details.tests,
            "answers": details.answers,
            "groups": [group.description for group in details.groups],
        }

    suites = [
        (suite, [column(s.identity, s.latest.told, s.latest.partial, site.details[s.details]) for s in series])
        for suite, series in ((suite, site.history.of_suite(suite)) for suite in site.data)
    ]
    names = {code: unicodedata.name(chr(code), "") for codes in _NAMED_CHARACTERS for code in codes}
    names |= {9: "TAB", 10: "LINE FEED", 13: "CARRIAGE RETURN"}
    return {"suites": suites, "kinds": {letter: kind for kind, letter in LETTERS.items()}, "names": names}


def render_site(history: History, details: Mapping[str, Details]) -> dict[str, bytes]:
    """Every file but the history and its packs, by name."""
    site = Site(history, details)
    environment = template_environment(_FOLDER / "templates")
    environment.filters.update(day=chart.day, grade=_grade, share_of=share_of, slug=slug, fine_duration=fine_duration)
    environment.filters["details"] = details.__getitem__
    environment.tests["contains"] = operator.contains
    environment.globals.update(
        site=site,
        history=history,
        tests_page=_tests_page,
        page_of=_page_of,
        chart=chart,
        release=__version__,
        style=style() + Markup((_FOLDER / "site.css").read_text("utf-8")),
        MARK=MARK,
    )

    def render(template: str, root: str = "", **context: Any) -> bytes:
        return environment.get_template(template).render(root=root, **context).encode()

    script = bundle([*(SCRIPTS / name for name in _SHARED_SCRIPTS), *(_FOLDER / "scripts").glob("*.js")])
    pages = {
        "index.html": render("site_index.html", cells_for_a_suite=_MOST_FEATURE_CELLS // max(1, len(site.data))),
        "tests.html": render(
            "site_tests.html", script=Markup(script), hash=script_hash(script), catalog=_catalog(site)
        ),
    }
    for league in site.leagues:
        for name in dict.fromkeys(standing.identity.implementation for standing in league.standings):
            own = [standing for standing in league.standings if standing.identity.implementation == name]
            pages[_page_of(name)] = render("site_implementation.html", "../", name=name, league=league, standings=own)
    return pages | exports(site)
