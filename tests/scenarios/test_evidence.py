"""A scenario passes only on evidence: what its author wrote was run, and was waited for."""

import sys
from pathlib import Path

import pytest
from support import cli
from support.chorus import Run, statuses, write_feature

CLIENT = """\
import os, threading
from testdriver.steps import StepClient
client = StepClient("c")
client.step("it has nothing")(lambda: {})
client.step("it fails later")(lambda: threading.Timer(0.1, os._exit, [3]).start())
client.run()
"""


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"result": {}}, "unawaited"),
        ({"result": [{}, {}]}, "unawaited"),
        ({"result": {"isFulfilled": False, "isRejected": False}}, "unawaited"),
        ({"result": {"__zone_symbol__state": None, "__zone_symbol__value": []}}, "unawaited"),
        ({"result": {}, "awaited": True}, "passed"),
        ({"result": {"total": 1}}, "passed"),
        ({"result": "{}"}, "passed"),
        ({"result": []}, "passed"),
    ],
)
def test_a_promise_is_no_success_and_is_not_tried_again(reply, status):
    run = Run(write_feature("Scenario: S\nGiven x", "c"))
    client = run.client("c", {"pattern": "x", "retryDuration": 60_000})
    client.succeed(client.take(), **reply)
    assert statuses(run.finish()["S"]) == [status]


@pytest.mark.slow
@pytest.mark.parametrize(("steps", "status"), [("it has nothing", 0), ("it fails later\nAnd I wait 2 seconds", 1)])
def test_the_python_client_may_return_an_empty_object_but_not_die(steps, status):
    Path("client.py").write_text(CLIENT)
    feature = write_feature(f"Scenario: S\nGiven {steps}")
    done = cli("scenarios", feature, "--port=0", "--client", f"{sys.executable} client.py")
    assert done.returncode == status, done.stderr
    assert ("client.py` exited with status 3" in done.stdout) == bool(status)


@pytest.mark.parametrize(
    ("given", "checked", "outcome"),
    [
        ('"#111"', '"#222"', "fail"),
        ("order #111", "order #222", "fail"),
        ("order #111", "order #111", "pass"),
        ("#fff", "#fee", "fail"),
        ("#fff", "#fff", "pass"),
        ("room #blue", "room #green", "error"),
        ("order # 111", "order # 222", "error"),
        ("5 # first", "5 # second", "pass"),
    ],
)
def test_values_with_a_hash(given, checked, outcome):
    steps = f"Given I create a context variable x with value {given}\nThen context variable x has value {checked}"
    result = Run(write_feature(f"Scenario: S\n{steps}", uses=["Chorus Context"])).finish()["S"]
    assert result.outcome == outcome
    assert ("test.feature:4: the step matches both with and without" in result.reason) == (outcome == "error")


def test_a_remark_that_no_pattern_takes_is_a_comment():
    feature = write_feature("Scenario: S\nGiven the context is empty #as Chorus writes it", uses=["Chorus Context"])
    [step] = Run(feature).finish()["S"].details["steps"]
    assert (step["text"], step["status"]) == ("Given the context is empty", "passed")


@pytest.mark.parametrize(
    ("line", "is_step"),
    [
        ("Check the context variable x exists", True),
        ("When I pay 5", True),
        ("and I pay 5", True),
        ("Now I pay 5", True),
        ("Check that the shop can take a payment", False),
        ("Users say the context is empty", False),
    ],
)
def test_description_that_a_pattern_matches_is_a_doubt(line, is_step):
    scenario = "Scenario: S\nGiven I start a web socket server\nAnd I wait for the web socket client c\nNow I pay 1"
    run = Run(write_feature(f"{line}\n{scenario}"))
    client = run.client("c", r"I pay \d")
    client.succeed(client.take())
    assert run.finish()["S"].outcome == "pass"
    assert run.doubts.startswith("test.feature:5: this step has no heading") if is_step else not run.doubts


@pytest.mark.parametrize(
    ("name", "remedy"), [("early", "no value lasts from"), ("totla", "Did you mean ${total}?"), ("HOME", "")]
)
def test_a_variable_that_was_meant_but_has_no_value_is_a_doubt(name, remedy):
    create = "Given I create a context variable {} with value {}\n".format
    body = f"Feature-Start:\n{create('early', 1)}Scenario: S\n{create('total', 1)}{create('copy', '${' + name + '}')}"
    run = Run(write_feature(body, uses=["Chorus Context"]))
    run.finish()
    assert remedy in run.doubts if remedy else not run.doubts
