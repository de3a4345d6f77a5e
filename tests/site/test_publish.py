"""What a site remembers, and what can never be lost or leak."""

import base64
import gzip
import json
import re
import shutil
import subprocess
from pathlib import Path

import cmarkgfm
import jsonschema
import pytest
from support import TESTDRIVER, cli
from support.sites import TESTS, publish_runs, published, run_on, site_files, texts

from testdriver.core.errors import UserError
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.reader import Record
from testdriver.site import folder

pytestmark = pytest.mark.slow

RANKED = "//table[contains(@class, 'ranking')]/tbody/tr/th"
CHANGES = "//*[@id='changes']//li"


def test_unsupported_tests_stay_in_the_denominator_and_the_status_is_0():
    assert cli("publish", run_on(1, {"shy": "..UU", "bold": "...F"}), "--into", "site").returncode == 0
    assert {name: each["share"] for name, each in published().items()} == {"shy": 0.5, "bold": 0.75}
    assert published()["shy"]["features"] == {"root": {"unsupported": 2}, "sum": {"pass": 2}}
    assert texts("index.html", RANKED) == ["bold", "shy"]
    assert texts("implementations/shy.html", "//*[@id='unsupported']//li") == ["2 no roots maths · such as root/c"]
    assert "<title>maths: 75%</title>" in Path("site/badges/bold/suites/maths.svg").read_text()
    assert '<td align="right">50%</td>' in cmarkgfm.github_flavored_markdown_to_html(
        Path("site/summary.md").read_text()
    )
    jsonschema.validate(*(json.loads(Path("site", name).read_bytes()) for name in ("data.json", "data.schema.json")))


def test_a_known_issue_is_no_pass_and_has_its_link():
    record = Record(run_on(1, {"lib": "..FF"}))
    record.sections[0].known = {2: {"reason": "rounds", "link": "https://example.org/1"}, 3: {"link": "javascript:1"}}
    record.save_known({})
    publish_runs(record.folder)
    assert published()["lib"]["counts"] == {"pass": 2, "known": 2}
    assert texts("implementations/lib.html", "//*[@id='known']//a[@rel]") == ["https://example.org/1"]


def test_publishing_a_run_again_changes_nothing():
    first, second = run_on(1, {"lib": "...."}), run_on(2, {"lib": "..F."})
    assert [publish_runs(first), publish_runs(second)] == [1, 1]
    before = site_files()
    assert publish_runs(first, second) == 0
    assert site_files() == before


def test_the_history_outlives_the_records_and_takes_runs_in_any_order():
    for day, outcomes in [(1, "...."), (5, "...."), (3, "F..."), (6, "....")]:
        publish_runs(run := run_on(day, {"lib": outcomes}))
        shutil.rmtree(run)
    result = published()["lib"]
    figures = [(f["first_run"][8:10], f["last_run"][8:10], f["share"]) for f in [*result["earlier"], result]]
    assert figures == [("01", "01", 1), ("03", "03", 0.75), ("05", "06", 1)]
    assert texts("implementations/lib.html", "//figcaption") == ["Over time"]


def test_a_run_without_a_change_adds_no_file():
    publish_runs(run_on(1, {"lib": "..F."}))
    before = site_files()
    publish_runs(run_on(2, {"lib": "..F."}))
    assert site_files().keys() == before.keys()
    assert texts("index.html", "//*[@id='changes']/p") == ["No outcome changed."]


def test_what_changed_and_why():
    publish_runs(run_on(1, {"lib@1.9": "FF.."}))
    publish_runs(run_on(2, {"lib@1.10": ".UF."}))
    assert texts("index.html", CHANGES) == [
        "lib 1.10 · maths against 1.9 ; the implementation changed 50% → 50% 1 began to fail 1 now pass root/c"
    ]
    assert texts("index.html", RANKED) == ["lib 1.10", "lib 1.9"]
    publish_runs(run_on(3, {"lib@1.10": ".U.."}, data="d2"))
    assert texts("index.html", CHANGES) == ["lib 1.10 · maths the data changed 50% → 75% 1 now pass"]


def test_the_mean_has_the_suites_that_a_newest_version_ran():
    maths = run_on(1, {"lib@1": "..FF", "lib@2": "...F", "other": "...."})
    publish_runs(maths, run_on(1, {"lib@1": "...."}, suite="gone"), run_on(1, {"other": "..FF"}, suite="more"))
    assert texts("index.html", RANKED) == ["other", "lib 2", "lib 1"]
    assert texts("index.html", "//td[@class='overall']//b") == ["75%", "37.5%", "25%"]


def test_partial_and_stale_runs_are_marked_and_a_partial_one_does_not_win():
    old, cut = run_on(1, {"old": "..FF"}), run_on(30, {"cut": "...-", "whole": ".FFF"})
    publish_runs(old, cut, run_on(30, {"picky": "."}, TESTS[:1], partial=True))
    assert texts("index.html", RANKED) == ["old stale", "whole", "picky partial", "cut partial"]
    assert texts("index.html", "//*[@id='hardest']//li//a") == ["root/c", "root/d"]


@pytest.mark.parametrize("name", ["notes.txt", "history.json", "index.html"])
def test_a_folder_that_is_no_site_is_refused(name):
    Path("site").mkdir()
    Path("site", name).write_text("mine")
    with pytest.raises(UserError, match="is not a site"):
        publish_runs(run_on(1, {"lib": "...."}))
    assert site_files() == {Path("site", name): b"mine"}


def test_a_page_that_the_user_wrote_is_not_replaced():
    publish_runs(run_on(1, {"lib": "...."}))
    Path("site/index.html").write_text("mine")
    with pytest.raises(UserError, match="overwrite"):
        publish_runs(run_on(2, {"lib": "F..."}))
    assert Path("site/index.html").read_text() == "mine"


def test_a_later_format_is_refused():
    Path("site").mkdir()
    Path("site/history.json").write_text('{"testdriver_site": 2}')
    with pytest.raises(UserError, match="site format 2"):
        publish_runs(run_on(1, {"lib": "...."}))


@pytest.mark.parametrize("cut_at", ["packs", "history.json", "index.html", "data.json"])
def test_a_publish_that_is_cut_off_loses_nothing(cut_at, monkeypatch):
    first, second = run_on(1, {"lib": "F..."}), run_on(2, {"lib": ".F.."})
    publish_runs(first)
    shutil.copytree("site", "before")
    publish_runs(second)
    uninterrupted = site_files()
    shutil.rmtree("site")
    shutil.move("before", "site")

    def replacing(path, real=folder.replacing):
        if cut_at in path.parts:
            raise KeyboardInterrupt
        return real(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "replacing", replacing)
        publish_runs(second)
    publish_runs(second)
    assert site_files() == uninterrupted


def test_publishes_at_once_lose_nothing():
    runs = [run_on(1, {name: "...F"}) for name in "abc"]
    processes = [subprocess.Popen([*TESTDRIVER, "publish", run, "--into", "site"]) for run in runs]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert sorted(published()) == ["a", "b", "c"]


def all_text():
    files = list(site_files().values())
    packed = (part for file in files if file.startswith(b"testdriverPack") for part in re.findall(b'H4sI[^"]+', file))
    return b"".join([*files, *(gzip.decompress(base64.b64decode(part)) for part in packed)]).decode()


@pytest.mark.parametrize("verbatim", [False, True])
def test_the_publishers_machine_shows_only_if_asked_for(verbatim):
    command = "python3 run.py --level=l3v"
    reason = f"/srv/secret-project/a.py and /home/user/b.py and /nfs/lab/c.py: {command} with hunter2x, at /items/0"
    verdicts = [Verdict(Outcome.ERROR, reason=reason), Verdict(Outcome.FAIL, "/srv/secret-project/out")]
    about = {"command": command, "environment": {"TOKEN": "hunter2x"}, "version": {"platform": "lib"}}
    publish_runs(run_on(1, {command: verdicts}, TESTS[:2], **about), verbatim=verbatim)
    assert list(published()) == ["lib"]
    assert [secret in all_text() for secret in ("home/user", "nfs/lab", "l3v")] == [verbatim] * 3
    assert not re.findall("hunter2x|secret-project", all_text())
    assert "at /items/0" in all_text()


@pytest.mark.parametrize(
    "verdict",
    [
        Verdict(Outcome.ERROR, reason="cannot reach db://me:hunter2x@localhost:5432/main"),
        Verdict(Outcome.UNSUPPORTED, reason="cannot reach db://me:hunter2x@localhost:5432/main"),
        Verdict(Outcome.ERROR, reason="refused: hunter2x begins\nand ends"),
        Verdict(Outcome.ERROR, reason=f"{'long ' * 57}/srv/secret-project/a.py"),
        Verdict(Outcome.FAIL, "1 /srv/secret-project/" + "long " * 40),
        Verdict(Outcome.FAIL, "/srv/secret-project/"),
    ],
)
def test_what_is_private_stays_out_of_a_summary_that_cuts_or_masks_a_part_of_it(verdict):
    environment = {"DATABASE": "db://me:hunter2x@localhost:5432/main", "KEY": "hunter2x begins\nand ends"}
    tests = [Case(label, {}, expected) for label, expected in [("text", "/"), ("object", {})]]
    publish_runs(run_on(1, {"lib": [verdict, verdict]}, tests, environment=environment))
    assert not re.findall("hunter2x|/secret", all_text())


def test_an_executor_without_a_name_is_refused():
    with pytest.raises(UserError, match="has no name"):
        publish_runs(run_on(1, {"./run it": "...."}, command="./run it"))
    assert not Path("site").exists()


def test_a_platform_is_no_name_if_it_holds_a_path():
    def run_as(platform):
        return run_on(1, {"./run": "...."}, command="./run", version={"platform": platform})

    for platform in ["/home/user/run.py", "lib (C:\\Users\\user)"]:
        with pytest.raises(UserError, match="holds a path"):
            publish_runs(run_as(platform))
    publish_runs(run_as("C++/WinRT / github.com/org/lib"))
    assert list(published()) == ["C++/WinRT / github.com/org/lib"]


def test_names_that_look_alike_get_pages_of_their_own_inside_the_site():
    publish_runs(run_on(1, dict.fromkeys(["lib", "Lib", "../lib"], "."), [Case("a", {}, 1)]))
    assert len({path.name.lower() for path in Path("site/implementations").iterdir()}) == 3
