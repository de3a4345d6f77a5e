"""Runs made to order for a site, at chosen times."""

import json
from pathlib import Path
from unittest import mock

import lxml.html

from support.triage import section_info
from testdriver.core.block import pack_cases
from testdriver.core.identity import Identity
from testdriver.core.metadata import RunSettings, SuiteInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.writer import RecordWriter
from testdriver.site.publish import PublishRequest, publish

NEW_YEAR_2026, DAY = 1_767_225_600.0, 86_400
TESTS = [Case(label, {"n": n}, n) for n, label in enumerate(["sum/a", "sum/b", "root/c", "root/d"])]
VERDICTS = {
    ".": Verdict(Outcome.PASS),
    "F": Verdict(Outcome.FAIL, "wrong"),
    "U": Verdict(Outcome.UNSUPPORTED, reason="no roots"),
    "-": None,
}


def run_on(day, executors, tests=TESTS, data="d1", suite="maths", partial=False, **info):
    """`executors` maps a name to its verdicts, or to a letter of VERDICTS for each test. Day 1 is 2026-01-01."""
    folder = Path(f"run{len(list(Path().glob('run*')))}")
    with mock.patch("time.time", return_value=NEW_YEAR_2026 + (day - 1) * DAY):
        writer = RecordWriter.create(folder, "run", RunSettings(folder="/srv/secret-project"))
    with writer:
        listed = writer.add_suite(suite, [pack_cases(tests, suite)], SuiteInfo(digest=data, partial=partial))
        for name, given in executors.items():
            identity = Identity(*name.split("@", 1)) if name.split("@")[-1][0].isdigit() else None
            section = writer.add_section(name, listed, section_info(identity=identity, **info))
            verdicts = [VERDICTS[letter] for letter in given] if isinstance(given, str) else given
            section.passed([index for index, verdict in enumerate(verdicts) if verdict is VERDICTS["."]])
            section.verdicts((index, own) for index, own in enumerate(verdicts) if own and own is not VERDICTS["."])
    return folder


def publish_runs(*runs, **options):
    return publish(PublishRequest(runs, Path("site"), **options))


def site_files():
    return {path: path.read_bytes() for path in Path("site").rglob("*") if path.is_file()}


def published(suite=None):
    """data.json's results, by executor."""
    results = json.loads(Path("site/data.json").read_bytes())["results"]
    results = [each for each in results if suite in (None, each["suite"])]
    return {str(Identity(each["implementation"], each["version"])): each for each in results}


def texts(page, xpath):
    tree = lxml.html.fromstring(Path("site", page).read_text("utf-8"))
    return [" ".join(" ".join(element.itertext()).split()) for element in tree.xpath(xpath)]


def counted_links():
    """The fragment of each link whose text is a count, with that count."""
    found = {}
    for page in [Path("site/index.html"), *Path("site/implementations").iterdir()]:
        for link in lxml.html.fromstring(page.read_text("utf-8")).xpath("//a[contains(@href, 'tests.html#')]"):
            if (number := link.text_content().strip("(").split()[0]).isdecimal():
                found[link.get("href").partition("#")[2]] = int(number)
    return found
