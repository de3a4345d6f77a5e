"""`proxy --to PROGRAM` when the program does not do its part, and options that do not fit."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, wait_until

from testdriver.api import Error, open_network
from testdriver.record.reader import Record

pytestmark = pytest.mark.slow


DYING_SERVER = """
import socket, sys, time
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while not (connection := listener.accept()[0]).recv(1):
    pass
listener.close()
connection.close()
time.sleep(0.5)
sys.exit("out of memory")
"""
KILLING_CLIENT = """
import os, socket
client = socket.create_connection(("127.0.0.1", int(os.environ["TESTDRIVER_URL"].rpartition(":")[2])))
client.sendall(b"x")
client.recv(1)
"""


def declare(code, more=""):
    command = json.dumps([sys.executable, "-uc", code, "{port}"])
    Path("testdriver.toml").write_text(f"[programs.db]\ncommand = {command}\nport = 0\ntimeout = 0\n{more}")


def test_a_server_that_does_not_come_up_is_an_error_and_no_failed_test():
    declare("raise SystemExit('no disk')")
    done = cli("proxy", "--to", "db", "--client", "echo ran > ran.txt")
    assert done.returncode == 2
    assert "db exited with status 1 without listening on port" in done.stderr
    assert not Path("ran.txt").exists()


def test_a_server_that_dies_fails_a_run_whose_client_passes():
    declare(DYING_SERVER)
    Path("client.py").write_text(KILLING_CLIENT)
    done = cli("proxy", "--to", "db", "--client", f"{sys.executable} client.py", "--out", "run")
    [result] = Record(Path("run")).results()
    assert (done.returncode, result.outcome) == (1, "crash")
    assert result.reason == "the program db was not stopped, but exited with status 1: out of memory"


def starts(network, name):
    try:
        network.start(name)
    except Error:
        return False
    return True


def test_a_server_that_dies_is_an_error_of_open_network_even_if_it_is_started_again():
    declare(DYING_SERVER, "[links.db]")
    with pytest.raises(Error, match="db was not stopped, but exited"), open_network(out="run") as network:
        url = {"TESTDRIVER_URL": network.url("db")}
        subprocess.run([sys.executable, "-c", KILLING_CLIENT], env=os.environ | url, check=True)
        wait_until(lambda: starts(network, "db"))
    assert "out of memory" in Record(Path("run")).notes("failure")[0]["message"]


def test_a_signal_ends_the_wait_for_a_server():
    declare("import time; open('started', 'w'); time.sleep(600)")
    with subprocess.Popen([*TESTDRIVER, "proxy", "--to", "db", "--client", "echo ran > ran.txt"]) as proxy:
        wait_until(Path("started").exists)
        proxy.terminate()
        assert proxy.wait(60) == 128 + signal.SIGTERM
    assert not Path("ran.txt").exists()


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--shared-clock"], "--shared-clock needs a failure model"),
        (["--latency", "1.5"], 'latency: "1.5" is not a whole number'),
        (["--slice", "3"], "only bytes can be sliced"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, problem):
    declare("")
    done = cli("proxy", "--to", "ws://db", *options)
    assert (done.returncode, problem in done.stderr) == (2, True)
