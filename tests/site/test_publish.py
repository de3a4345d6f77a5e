"""What a site remembers, and what can never be lost or leak."""

import base64
import gzip
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cmarkgfm
import jsonschema
import pytest
from support import TESTDRIVER, cli, write_suite
from support.sites import DAY, NEW_YEAR_2026, TESTS, publish_runs, published, run_on, site_files, texts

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
    assert texts("index.html", "//*[@id='changes']/p") == ["No outcome has changed."]


def test_what_changed_and_why():
    publish_runs(run_on(1, {"lib@1.9": "FF.."}))
    publish_runs(run_on(2, {"lib@1.10": ".UF."}))
    assert texts("index.html", CHANGES) == [
        "lib 1.10 · maths against 1.9 ; the implementation changed 50% → 50% "
        "1 newly failing 1 newly unsupported 1 fixed"
    ]
    assert texts("index.html", RANKED) == ["lib 1.10", "lib 1.9"]
    publish_runs(run_on(3, {"lib@1.10": ".F.."}, data="d2"))
    latest = "lib 1.10 · maths on 2026-01-03; the data changed 50% → 75% 1 newly failing (1 was unsupported) 1 fixed"
    assert latest in texts("index.html", CHANGES)


def test_a_share_depends_only_on_the_executors_own_results_and_says_what_it_covers():
    publish_runs(run_on(1, {"lib": "...F"}))
    badge = Path("site/badges/lib/all.svg").read_text()
    publish_runs(run_on(1, {"other": "...."}), run_on(2, {"other": "FFF."}, suite="more"))
    assert Path("site/badges/lib/all.svg").read_text() == badge
    assert "<title>lib: 75% of maths</title>" in badge
    assert texts("index.html", "//td[@class='overall']") == ["62.5% of 2 suites", "75% of maths"]
    # The chart ends at the headline.
    assert texts("implementations/other.html", "//circle/title") == [
        "other, 2026-01-01, 1 suite: 100%",
        "other, 2026-01-02, 2 suites: 62.5%",
    ]


def test_what_was_not_measured_is_no_data_point(capsys):
    publish_runs(run_on(1, {"lib": "."}, TESTS[:1], partial=True), run_on(2, {"lib": ".FFF"}))
    publish_runs(run_on(3, {"lib": "."}, TESTS[1:2], partial=True), run_on(4, {"lib": "---U", "lib@2": "----"}))
    assert "lib@2 on maths is left out" in capsys.readouterr().err
    assert {name: each["counts"] for name, each in published().items()} == {"lib": {"pass": 2, "fail": 2}}
    assert texts("implementations/lib.html", "//circle/title") == ["lib, 2026-01-02: 25%", "lib, 2026-01-03: 50%"]


TELLS_ITS_VERSION = """
import json, sys
for line in sys.stdin:
    if line.startswith(("#VERSION", "{")):
        reply = {"platformVersion": sys.argv[1]} if line[0] == "#" else {"label": "a", "result": 1}
        print(json.dumps(reply), flush=True)
"""


def test_versions_with_names_keep_the_order_of_the_config():
    write_suite("demo.jsonl", [{"label": "a", "verify": 1}])
    Path("lib.py").write_text(TELLS_ITS_VERSION)
    command = json.dumps(f"{shlex.quote(sys.executable)} lib.py {{version}}")
    # Each runs in a job of its own, and the config drops the oldest ones as time goes by.
    configs = {
        "bookworm": ["8u392", "jessie", "bookworm"],
        "8u392": ["8u392", "jessie"],
        "adelie": ["bookworm", "adelie"],
        "jessie": ["8u392", "jessie"],
    }
    for version, listed in configs.items():
        table = f"[executors.lib]\nversions = {json.dumps(listed)}\ncommand = {command}\n"
        Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n{table}')
        done = cli("--exec", f"lib@{version}", "--out", version)
        assert done.returncode == 0, done.stderr
        publish_runs(Path(version))
    assert texts("index.html", f"{RANKED}/bdi") == ["adelie", "bookworm", "jessie", "8u392"]


def timed(day, **verdicts):
    """A bench file of format 1."""
    figures = {"seconds_per_test": 0.001, "start_seconds": 0.1, "ratio": 1.5, "low": 0.9, "high": 2}
    paces = [{"identity": {"implementation": name}, "verdict": own, **figures} for name, own in verdicts.items()]
    speed = {"suite": "maths", "time": int(NEW_YEAR_2026 + (day - 1) * DAY + 60), "tests": 4, "paces": paces}
    (path := Path(f"bench{day}.json")).write_text(json.dumps({"testdriver_bench": 1, "speeds": [speed]}))
    return path


def test_the_speed_table_says_only_what_is_known():
    def rows():
        return [row.partition(" 1 ms")[0] for row in texts("index.html", "//*[@id='speed']//tbody/tr")]

    first = run_on(1, dict.fromkeys("abc", "...."), version={"platform": "x", "platformVersion": "1"})
    publish_runs(first, timed(2, a="fastest", b="unclear"), timed(1, a="fastest", b="slower", c="slower"))
    noisy, slower = "1.50× 0.90–2.00, too noisy to tell", "1.50× 0.90–2.00"
    assert rows() == ["a 1.00× too noisy to tell", f"b {noisy}", "a fastest", f"b {slower}", f"c {slower}"]
    publish_runs(run_on(3, dict.fromkeys("bc", "...."), version={"platform": "x", "platformVersion": "2"}))
    assert rows() == ["a 1.00× too noisy to tell", "b Its version has changed since it was timed."]
    assert [len(speed["paces"]) for speed in json.loads(Path("site/data.json").read_bytes())["speeds"]] == [1]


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
    Path("site/history.json").write_text('{"testdriver_site": 3}')
    with pytest.raises(UserError, match="site format 3"):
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


def test_publishing_a_run_again_takes_back_what_verbatim_showed():
    run = run_on(1, {"lib": [Verdict(Outcome.ERROR, reason="/home/user/b.py is missing")]}, TESTS[:1])
    publish_runs(run, verbatim=True)
    publish_runs(run)
    assert "home/user" not in all_text()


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
