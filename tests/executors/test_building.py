"""First use. A tiny C++ project stands in for the executor's sources, so that each real build takes a second."""

import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, cli, is_running, needs, wait_until

pytestmark = pytest.mark.slow

CMAKE = """cmake_minimum_required(VERSION 3.16)
project(tiny CXX)
# Notes each build, and holds it for as long as the test wants.
execute_process(COMMAND sh -c "echo $$ >>$NOTES/builds; while [ -e $NOTES/hold ]; do sleep 0.05; done")
add_executable(executor main.cpp)
"""
MAIN = r"""#include <cstdio>
int main() {
  for (char line[999]; std::fgets(line, sizeof line, stdin) && line[1] != 'E'; std::fflush(stdout))
    std::puts(line[0] == '#' ? "{\"platform\":\"tiny\"}" : "{\"label\":\"only\",\"result\":1}");
}
"""
needs_cpp = needs("cmake", "pkg-config")


class Installation:
    """A copy of testdriver with its own cache, in a folder whose name needs quoting."""

    def __init__(self, folder):
        self.folder = folder
        self.sources = folder / "it's here" / "executors" / "cpp"
        self.sources.mkdir(parents=True)
        shutil.copytree(ROOT / "testdriver", folder / "it's here" / "testdriver")
        shutil.copytree(ROOT / "schemas", folder / "it's here" / "schemas")
        (self.sources / "CMakeLists.txt").write_text(CMAKE)
        (self.sources / "main.cpp").write_text(MAIN)
        (folder / "one.jsonl").write_text('{"label": "only", "verify": 1}\n')
        self.cache = folder / "a $cache"
        self.env = {"PYTHONPATH": str(folder / "it's here"), "TESTDRIVER_CACHE": str(self.cache), "NOTES": str(folder)}

    def run(self):
        return cli("--exec", "cpp", "--data", "one.jsonl", "--json", env=self.env)

    def start(self, log):
        command = [sys.executable, "-m", "testdriver", "--exec", "cpp", "--data", "one.jsonl"]
        with Path(log).open("w") as stderr:
            return subprocess.Popen(command, env=os.environ | self.env, stdout=subprocess.DEVNULL, stderr=stderr)

    def builds(self):
        notes = self.folder / "builds"
        return notes.read_text().split() if notes.exists() else []

    def state(self):
        listed = json.loads(cli("list", "--json", "--data", "one.jsonl", env=self.env).stdout)
        return next(entry["state"] for entry in listed["executors"] if entry["name"] == "cpp")


@pytest.fixture
def here(tmp_path):
    (tmp_path / "it's here/executors/rust").mkdir(parents=True)
    return Installation(tmp_path)


@needs_cpp
def test_a_build_is_reused_until_the_sources_change(here):
    assert here.state() == "unbuilt" and not here.builds()
    first = here.run()
    assert json.loads(first.stdout)["counts"]["pass"] == 1
    assert "Building the executor 'cpp'" in first.stderr and str(here.cache) in first.stderr
    assert sorted(path.name for path in here.sources.iterdir()) == ["CMakeLists.txt", "main.cpp"]
    assert "Building" not in here.run().stderr and here.state() == "ready"

    (here.sources / "main.cpp").write_text(MAIN.replace(":1}", ":2}"))
    assert json.loads(here.run().stdout)["counts"]["fail"] == 1
    assert len(here.builds()) == 2


@needs_cpp
def test_two_runs_at_once_build_once_and_show_progress(here):
    Path("hold").touch()
    first = here.start("first.log")
    wait_until(here.builds)
    second = here.start("second.log")
    wait_until(lambda: "another executor or run is building" in Path("second.log").read_text())
    wait_until(lambda: " s  -- " in Path("first.log").read_text())
    Path("hold").unlink()
    assert (first.wait(), second.wait(), len(here.builds())) == (0, 0, 1)


@needs_cpp
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_build_ends_its_tools_and_harms_no_later_run(here, number):
    Path("hold").touch()
    run = here.start("run.log")
    [tool] = wait_until(here.builds)
    run.send_signal(number)
    assert run.wait() in (128 + number, -signal.SIGKILL)
    wait_until(lambda: not is_running(tool))
    Path("hold").unlink()
    assert here.run().returncode == 0


@needs_cpp
def test_a_failed_build_shows_the_compilers_words(here):
    (here.sources / "main.cpp").write_text("#error no such luck\n")
    done = here.run()
    assert done.returncode == 2 and "no such luck" in done.stderr
    assert "no such luck" in Path(done.stderr.split("The whole log is ")[1].strip()).read_text()
    assert here.state() == "unbuilt"


@needs_cpp
def test_a_cache_that_cannot_be_written(here):
    here.cache.write_text("a file")
    done = here.run()
    assert done.returncode == 2 and "TESTDRIVER_CACHE" in done.stderr


@pytest.mark.parametrize(
    ("name", "advice"),
    [("node", "Node.js 20"), ("rust", "rustup.rs"), ("java", "default-jdk maven"), ("cpp", "libicu-dev")],
)
def test_a_missing_toolchain_says_what_to_install(name, advice, tmp_path):
    done = cli("--exec", name, env={"PATH": str(tmp_path), "TESTDRIVER_CACHE": str(tmp_path)})
    assert done.returncode == 2
    assert f"the executor '{name}' needs" in done.stderr and advice in done.stderr


@needs_cpp
def test_missing_icu_headers_are_named(tmp_path):
    done = cli("--exec", "cpp", env={"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""})
    assert done.returncode == 2 and "headers of ICU" in done.stderr and "PKG_CONFIG_PATH" in done.stderr


@needs("mvn", "cargo", "cmake")
def test_a_wheel_builds_an_executor_and_carries_the_sources_of_all(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    fresh = {"PYTHONPATH": str(tmp_path / "site"), "TESTDRIVER_CACHE": str(tmp_path / "cache")}
    done = cli("--exec", "java", "python", "--type", "list_fmt", env=fresh)
    assert done.returncode == 0 and "Building the executor 'java'" in done.stderr

    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    for name in ("rust", "cpp"):
        assert files(tmp_path / "site/testdriver/bundled/executors" / name) == files(ROOT / "executors" / name)
