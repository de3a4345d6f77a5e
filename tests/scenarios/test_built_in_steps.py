"""The three handlers, and the life of a feature."""

from pathlib import Path

import pytest
from support.chorus import Run, statuses, write_feature
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


def outcome_of(*steps):
    result = Run(write_feature("Scenario: s\n" + "".join(f"* {step}\n" for step in steps), uses=["Chorus Context"]))
    return result.finish()["s"]


@pytest.mark.parametrize(
    ("value", "change", "expected", "kind"),
    [
        ("5", "add 2 to the context variable v", "7", "Long"),
        ("0.1", "add the value 0.2 to context variable v", "0.3", "Double"),
        ("5", "subtract 7 from the context variable v", "-2", "java.lang.Integer"),
        ("5", "multiply the context variable v by 1.5", "7.5", "BigDecimal"),
        ("6", "divide the context variable v by 3", "2.0", "Long"),
        ("-7", "divide the context variable v by 4 and take the remainder", "-3", "Long"),
        ("9007199254740992", "increment the context variable v", "9007199254740993", "Long"),
        ("1", "decrement context variable v", "0", "Long"),
        ("TRUE", "show the context variable v", "true", "Boolean"),
        ("two words", "see that context variable v exists", "two words", "String"),
    ],
)
def test_context_steps(value, change, expected, kind):
    result = outcome_of(
        "the context is empty",
        f"I create a context variable v with the value {value}",
        f"I {change}",
        f"the context variable v has the value {expected}",
        f"the context variable v is a {kind}",
        f"the type of the context variable v is {kind}",
    )
    assert result.outcome == "pass", result.reason


@pytest.mark.parametrize(
    ("value", "check", "problem"),
    [
        ("1", "context variable v has value 2", "v is 1, not 2"),
        ("1", "context variable v has value true", "v is 1, not true"),
        ("1", "context variable w exists", "there is no context variable w"),
        ("1", "the context is empty", 'the context holds {"v": 1}'),
        ("1", "context variable v is a String", "the type of v is Long, not String"),
        ("1", "divide context variable v by 0", "no finite result"),
        ("1", "add 1.2.3 to context variable v", "no finite result"),
        ("one", "increment context variable v", "not a number"),
    ],
)
def test_context_checks_can_fail(value, check, problem):
    result = outcome_of(f"create a context variable v with value {value}", check)
    assert result.outcome == "fail" and problem in result.reason


def test_properties_fill_each_scenarios_context_and_feature_start_does_not():
    Path("chorus.properties").write_text("context.size=10")
    body = "Feature-Start:\n* create a context variable early with value 1\n"
    body += "Scenario: preset\n* context variable size is a String\n* context variable size has value 10\n"
    results = Run(write_feature(body + "Scenario: early\n* context variable early exists")).finish()
    assert (results["preset"].outcome, results["early"].outcome) == ("pass", "fail")


def test_a_handlers_step_without_its_uses_line():
    assert "needs the line `Uses: Timers`" in outcome_of("I wait 1 second").reason


def test_a_misspelt_built_in_step_is_pointed_out():
    assert "a similar built-in step is /.*the context is empty/" in outcome_of("the contxt is empty").reason
    assert "similar" not in outcome_of("I press the button").reason


def test_timers_wait():
    body = "Scenario: s\n* I wait for 50 milliseconds\n* wait 0.1 seconds for it\n* I wait half a second"
    steps = Run(write_feature(body)).finish()["s"].details["steps"]
    assert all(step["end"] - step["start"] > least for step, least in zip(steps, (0.049, 0.099, 0.499), strict=True))


def test_the_scenario_timeout_ends_a_step_and_its_macro():
    body = "Scenario: s\n* nap\n* the context is empty\nStep-Macro: nap\n* wait 9999 seconds\n* wait 1 second"
    result = Run(write_feature(body, uses=["Timers"]), scenario_timeout=0.1).finish()["s"]
    assert (result.outcome, statuses(result)) == ("timeout", ["timeout", "timeout", "skipped", "skipped"])
    assert result.reason.startswith("* wait 9999 seconds: ") and "--scenario-timeout" in result.reason


def test_a_failed_start_fails_the_scenarios_and_the_end_still_runs():
    body = "Feature-Start:\n* context variable a exists\nScenario: s\n* the context is empty\n"
    run = Run(write_feature(body + "Feature-End:\n* context variable z exists", uses=["Chorus Context"]))
    result = run.finish()["s"]
    assert (result.outcome, statuses(result)) == ("error", ["failed", "skipped"])
    assert "no context variable a" in result.reason
    assert "no context variable z" in run.record.notes("failure")[0]["message"]


def test_a_scenario_without_steps_does_not_pass():
    assert outcome_of().outcome == "skipped"


@pytest.mark.slow
def test_waiting_for_a_client_says_who_is_there():
    Path("chorus.properties").write_text("websockets.default.clientConnectTimeoutSeconds=2")
    run = Run(write_feature("Scenario: s\n* x", "half"))
    run.connect("half").send("CONNECT")
    assert "waited 2 s for half: half has not sent STEPS_ALIGNED" in run.finish()["s"].reason


def test_connected_means_aligned_and_steps_can_be_shown():
    body = "Scenario: s\n* show all the steps published by connected web socket clients\n"
    run = Run(write_feature(body + "* web socket client a is connected\n* web socket clients a,b are connected", "a"))
    run.connect("b").send("CONNECT")
    run.client("a", "first", "second")
    result = run.finish()["s"]
    assert statuses(result) == ["passed", "passed", "failed"]
    assert result.details["steps"][0]["message"] == "/first/ of a\n/second/ of a"


@pytest.mark.parametrize(
    ("properties", "stop", "stays"),
    [
        ("", "", False),
        ("websockets.default.scope=FEATURE", "", True),
        ("websockets.default.scope=FEATURE", "* I stop the web socket server\n", False),
        ("websockets.default.scope=FEATURE", "* the context is empty #! Web Sockets stop\n", False),
    ],
)
def test_when_the_server_stops(properties, stop, stays):
    Path("chorus.properties").write_text(properties)
    body = f"#! Web Sockets start\nScenario: first\n* wait for the web socket client c\n{stop}"
    run = Run(write_feature(body + "Scenario: second\n* web socket client c is connected"))
    run.client("c")
    results = run.finish()
    assert (results["first"].outcome, results["second"].outcome) == ("pass", "pass" if stays else "fail")


def test_a_stop_request_keeps_what_finished_and_closes_the_server():
    body = "Scenario: done\n* the context is empty\nScenario: cut\n* x\nScenario: never\n* x"
    run = Run(write_feature(body, "c"), timeout=0)
    client = run.client("c", "x")
    client.take()
    run.stop.request("interrupted", "a test asked")
    with pytest.raises(ConnectionClosed):
        client.take()
    assert [result.outcome for result in run.finish().values()] == ["pass", "not_run", "not_run"]
    with pytest.raises(ConnectionRefusedError), connect(run.url, proxy=None):
        pass
