"""The cache of installs and builds. tests/executors/test_building.py has two runs at once, and a killed one."""

import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest
from msgspec.structs import replace
from support import is_running, wait_until

from testdriver.core.errors import UserError
from testdriver.driver.executors.build import Build, ToolFailed
from testdriver.driver.executors.build_tools import side_by_side


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))


def copying(source, made, meanwhile=lambda: None):
    """A build whose one fact is the text of the files in a folder."""

    def make(shop):
        shop.depends_on(source, "*.txt")
        text = "".join(file.read_text() for file in sorted(source.glob("*.txt")))
        made.append(text)
        meanwhile()
        return {"text": text}

    return Build("copy", "the copy", [str(source)], make)


def running(title, script):
    return Build("tool", title, script, lambda shop: {"said": shop.ask([sys.executable, "-c", script])})


def test_a_change_of_content_makes_a_build_stale_whatever_the_times_say(tmp_path):
    made, file = [], Path("a.txt")
    file.write_text("1")
    build = copying(Path.cwd(), made)
    first = build.run()
    times = file.stat()
    file.touch()
    assert build.found() == first

    file.write_text("2")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert build.found() is None
    assert build.run().facts == {"text": "2"} and first.folder.is_dir()
    Path("b.txt").write_text("3")
    assert build.run().facts == {"text": "23"}
    file.unlink()
    assert build.run().facts == {"text": "3"} and made == ["1", "2", "23", "3"]


def test_a_source_that_is_saved_during_the_build_is_built_again():
    made, file = [], Path("a.txt")
    file.write_text("before")

    def save():
        if len(made) == 1:
            threading.Event().wait(0.02)
            file.write_text("after")

    assert copying(Path.cwd(), made, save).run().facts == {"text": "after"}


def test_old_builds_of_a_checkout_are_removed():
    build = copying(Path.cwd(), [])
    for number in range(9):
        Path("a.txt").write_text(str(number))
        build.run()
    assert sorted(path.name for path in build.home.glob("[0-9]")) == list("56789")


def test_a_failed_tool_leaves_no_build_and_shows_its_words():
    build = running("the tool", "import sys; print('out'); sys.exit('no luck')")
    with pytest.raises(ToolFailed, match="the build of the tool exited with status 1\n  no luck") as failure:
        build.run()
    assert failure.value.output.split() == ["out", "no", "luck"]
    assert build.found() is None and not (build.home / "1").exists()


def test_a_missing_tool_is_named():
    with pytest.raises(UserError, match="there is no program 'no-such-tool' on PATH"):
        Build("tool", "it", 1, lambda shop: shop.run(["no-such-tool"])).run()


def test_builds_run_side_by_side(tmp_path):
    # Each waits for the other to start.
    meet = "import os, time; open({0!r}, 'w')\nwhile not os.path.exists({1!r}): time.sleep(0.01)\nprint(1)"
    one, other = str(tmp_path / "one"), str(tmp_path / "other")
    builds = [running("one", meet.format(one, other)), running("other", meet.format(other, one))]
    assert [built.facts["said"].strip() for built in side_by_side([each.run for each in builds], 2)] == ["1", "1"]


def test_ctrl_c_ends_the_tools_of_all_builds_and_starts_no_more(tmp_path):
    hang = "import os, time; open({0!r} + str(os.getpid()), 'w'); time.sleep(99)"
    builds = [running(name, hang.format(str(tmp_path / f"tool-{name}-"))) for name in "abc"]

    def interrupt():
        wait_until(lambda: len(list(tmp_path.glob("tool-*"))) == 2)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        side_by_side([each.run for each in builds], 2)
    tools = [file.name.rpartition("-")[2] for file in tmp_path.glob("tool-*")]
    assert len(tools) == 2 and not any(map(is_running, tools))
    assert not any(each.found() for each in builds)


def test_a_build_that_writes_one_of_its_own_sources_settles():
    def write_again():
        threading.Event().wait(0.02)
        Path("a.txt").write_text("generated")

    assert copying(Path.cwd(), [], write_again).run().facts == {"text": "generated"}


def test_a_build_is_stale_without_one_that_it_uses_and_at_another_revision():
    base = Build("base", "", 1, lambda shop: {})
    top = Build("top", "", 1, lambda shop: {"base": str(shop.use(base).folder)}, revision="a")
    top.run()
    assert top.found() and not replace(top, revision="b").found()
    shutil.rmtree(base.home)
    assert not top.found() and Path(top.run().facts["base"]).is_dir()


@pytest.mark.parametrize(
    "address",
    [
        "https://SECRET@host:1",
        "https://me:SECRET@x@host:1/",
        "http://host:1/SECRET/npm/@a/b",
        "https://host:1?k=SECRET",
    ],
)
def test_a_tools_words_keep_only_the_host_of_an_address(address):
    build = running("the tool", f"raise SystemExit('GET ({address}) failed')")
    with pytest.raises(ToolFailed) as failure:
        build.run()
    for text in (str(failure.value), (build.home / "build.log").read_text()):
        assert "SECRET" not in text and "://host:1" in text and ") failed" in text
