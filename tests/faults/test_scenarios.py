"""Ordinary scenarios and step clients, unchanged, on a failing link."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import cli, results_of
from support.servers import ALWAYS_FAILING, websocket_server

pytestmark = pytest.mark.slow

FEATURE = """Uses: Web Sockets
Feature: Waiting
  Scenario: Slowly
    Given I start a web socket server
    And I wait for the web socket client sleeper
    When I sleep
"""
CLIENT = """
import time
from testdriver.steps import StepClient
client = StepClient("sleeper")
client.step("I sleep")(lambda: time.sleep(1.5))
client.run()
"""
# The first burst starts after 1.2 s and does not end: the step gets through, and its reply does not.
LATE_OUTAGE = "(42, 1000, 1000000000)"


@pytest.fixture(autouse=True)
def files():
    Path("wait.feature").write_text(FEATURE)
    Path("sleeper.py").write_text(CLIENT)


def run(*options, env=None):
    client = shlex.join([sys.executable, "sleeper.py"])
    return cli("scenarios", "wait.feature", "--client", client, "--port", 0, "--timeout", 4, *options, env=env)


def failed_step(folder):
    [result] = results_of(folder)
    return result["details"]["steps"][-1]


def test_a_step_shows_its_fault_which_can_be_swept_for_and_shrunk():
    done = run("--seeds", "42..42", "--out", "sweep", env={"WS_FAILURE_MODEL": LATE_OUTAGE})
    assert done.returncode == 1
    assert "1 of 1 seed failed: 42" in done.stdout
    [fault] = failed_step("sweep/seed-42")["faults"]
    assert fault.startswith('dropped a message from step-client 0: {"type":"STEP_SUCCEEDED"')
    shrunk = cli("repro", "sweep/seed-42", "--out", "smallest")
    assert "with 1 of 1 fault" in shrunk.stdout
    assert "--replay-faults smallest" in shrunk.stdout
    assert "STEP_SUCCEEDED" in failed_step("smallest")["faults"][0]


def test_the_variable_is_applied_once_and_a_cut_fails_the_step_in_flight():
    done = run("--failure-mode", "disconnect", "--out", "run", env={"WS_FAILURE_MODEL": LATE_OUTAGE})
    assert done.returncode == 1
    assert "Faults are injected: mode disconnect" in done.stderr
    assert "drops messages" not in done.stderr
    assert failed_step("run")["faults"][0].startswith("disconnect after a message to step-client 0")


@pytest.mark.parametrize(("model", "is_answered"), [("", True), (ALWAYS_FAILING, False)])
def test_the_python_client_can_be_the_end_that_fails(model, is_answered):
    answers = []

    def ask_for_a_step(connection):
        request = {"type": "EXECUTE_STEP", "stepId": "sleeper-1", "executionId": "e", "arguments": []}
        connection.send(json.dumps(request | {"contextVariables": {}, "timeoutPeriodSeconds": 9}))
        with suppress(TimeoutError):
            while "STEP_SUCCEEDED" not in str(answers):
                answers.append(connection.recv(60 if is_answered else 3))

    with websocket_server(ask_for_a_step) as server:
        env = {"WS_FAILURE_MODEL": model, "TESTDRIVER_URL": server}
        done = subprocess.run([sys.executable, "sleeper.py"], env=os.environ | env, capture_output=True, text=True)
    assert ("STEP_SUCCEEDED" in str(answers)) == is_answered
    assert ("injects faults" in done.stderr) != is_answered
