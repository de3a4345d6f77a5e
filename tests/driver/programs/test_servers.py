"""A data run starts the programs and links that its executors need, and blames a server's death on the right test."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, is_running, needs
from support.programs import assert_all_pass, outcomes, results_for, run_project, write_project

from testdriver.core.errors import DataError
from testdriver.transport.tcp import free_port

pytestmark = [pytest.mark.slow, needs("curl")]

SOUND = {"sound": {"text": "a", "verify": "A"}}
# It would spoil any run that started it.
UNNEEDED = '[programs.other]\ncommand = "exit 9"\nport = 0\n[links.other]\n'


@pytest.fixture(autouse=True)
def service():
    shutil.copy(ROOT / "tests/support/service.py", "service.py")


def program(port=0):
    return (
        f'\n[programs.api]\ncommand = ["{sys.executable}", "-S", "service.py", "{{port}}"]\nport = {port}\n{UNNEEDED}'
    )


def with_killer(text="die"):
    """The killer expects a rejection, which is what a client may make of a lost connection."""
    tests = {f"t{n}": {"text": "a", "verify": "A"} for n in range(12)}
    return tests | {"t5": {"text": text, "compare": "rejected"}}, dict.fromkeys(tests, "pass")


@pytest.mark.parametrize("way", ["name", "fixed port", "link", "curl"])
def test_the_test_that_kills_a_server_crashes_and_the_others_pass(way):
    port = free_port()
    table = {
        "name": 'http = "POST http://api/"' + program(),
        "fixed port": f'http = "POST http://127.0.0.1:{port}/"' + program(port),
        "link": 'http = "POST http://front/"' + program() + '[links.front]\nto = "http://api"',
        "curl": f'each = "curl -sf --data-binary @- 127.0.0.1:{port}"\nreject = [7, 22, 52, 56]' + program(port),
    }[way]
    tests, expected = with_killer()
    results = results_for(table, tests, jobs=2)
    assert outcomes(results) == expected | {"t5": "crash"}
    assert "api: out of memory\n" in results["t5"]["stderr"]
    assert results["t5"]["stderr"].endswith("the program api exited with status 0")


def test_a_server_that_hangs_is_replaced():
    tests, expected = with_killer("hang")
    results = results_for('http = "POST http://api/"\ntimeout = 2' + program(), tests)
    assert outcomes(results) == expected | {"t5": "timeout"}


def test_a_server_is_stopped_after_the_run():
    results = results_for('http = "POST http://api/tell"\nresult = "process"' + program(), SOUND)
    assert not is_running(results["sound"]["actual"])


def test_a_script_that_reads_a_links_variable_gets_the_link_with_its_impairments():
    Path("client.py").write_text("""import os, time, urllib.request
def shout(text):
    began = time.monotonic()
    answer = urllib.request.urlopen(os.environ["TESTDRIVER_LINK_FRONT"], text.encode()).read().decode()
    return answer if time.monotonic() - began >= 0.3 else "too quick"
""")
    link = '[links.front]\nto = "http://api"\nlatency = "in:300"'
    assert_all_pass('call = "python:client.py:shout"' + program() + link, SOUND)


def test_needs_names_what_cannot_be_seen():
    Path("hidden").write_text('curl -s --data-binary @- "127.0.0.1:$TESTDRIVER_PORT_API"')
    assert outcomes(results_for('each = "sh hidden"' + program(), SOUND)) == {"sound": "crash"}
    assert_all_pass('each = "sh hidden"\nneeds = "api"' + program(), SOUND)
    with pytest.raises(DataError, match="needs 'apo'"):
        run_project('each = "sh hidden"\nneeds = "apo"' + program(), SOUND)


def test_a_server_that_cannot_start_is_named_with_its_last_line():
    Path("service.py").write_text("raise SystemExit('no licence')")
    write_project('http = "POST http://api/"' + program(), SOUND)
    done = cli("run")
    assert done.returncode == 2
    assert "api exited with status 1 without listening" in done.stderr + done.stdout
    assert "no licence" in done.stderr + done.stdout


def test_repro_doctor_and_explore_start_the_server_too():
    port = free_port()
    table = f'http = "POST http://127.0.0.1:{port}/"\n[executors.twin]\nhttp = "POST http://api/"' + program(port)
    write_project(table, SOUND | {"killer": {"text": "die", "verify": "DIE"}})
    assert cli("run", "--out", "run").returncode == 1
    [found] = json.loads(cli("repro", "run", "--exec", "it", "--json").stdout)["reproductions"]
    assert "--debug" in found["command"]
    assert "gave no whole response" in cli("repro", "run", "--exec", "it", "--debug").stdout
    assert cli("doctor", "--exec", "it", "--label", "sound").returncode == 0
    explored = cli("explore", "--count", "30")
    assert (explored.returncode, '"die"' in explored.stdout) == (1, True), explored.stdout + explored.stderr
