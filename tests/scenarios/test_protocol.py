"""The interpreter against clients that the test steers over real sockets."""

import json
from pathlib import Path

import pytest
from support import wait_until
from support.chorus import Run, statuses, write_feature
from websockets.exceptions import ConnectionClosed

pytestmark = pytest.mark.slow


def test_a_request_has_the_protocols_fields_and_the_server_leaves_with_1001():
    run = Run(write_feature("Scenario: s\nWhen I add 2 and 3", "web"), timeout=99.5)
    client = run.client("web", {"pattern": r".*add (\d+) and (\d+)( twice)?", "futureField": [1]})
    request = client.take()
    client.succeed(request, result=5, futureField={})
    with pytest.raises(ConnectionClosed) as closed:
        client.take()
    assert closed.value.rcvd.code == 1001
    assert request.pop("executionId") != request.pop("stepTokenId")
    assert request == {
        "type": "EXECUTE_STEP",
        "chorusClientId": "web",
        "stepId": "0",
        "pattern": r".*add (\d+) and (\d+)( twice)?",
        "arguments": ["2", "3", None],
        "timeoutPeriodSeconds": 100,
        "contextVariables": {},
    }
    result = run.finish()["s"]
    [step] = result.details["steps"]
    assert (result.outcome, step["message"], step["client"], step["line"]) == ("pass", "5", "web", 9)
    assert run.record.started < step["start"] < step["end"] < run.record.end["finished"]


def test_results_become_last_result():
    replies = [{"result": value} for value in (5, 2.0, True, "\ud800", {"a": [1]}, "STEP_INVOKER_VOID_RESULT")]
    replies += [{}, {}]
    run = Run(write_feature("Scenario: s\n" + "When x\n" * len(replies), "c"))
    client, seen = run.client("c", "x"), []
    for reply in replies:
        request = client.take()
        seen.append(request["contextVariables"].get("lastResult", "unset"))
        client.succeed(request, **reply)
    assert seen == ["unset", "5", "2", "true", "\ud800", {"a": [1]}, {"a": [1]}, None]
    assert run.finish()["s"].outcome == "pass"


def test_variables_expand_once_and_the_context_is_replaced_and_then_reset():
    body = "Scenario: s\nGiven I create a context variable old with value 1\nWhen say it\n"
    body += "And say ${unknown} ${price} ${nothing} ${n} ${inner} ${old}\nScenario: next\nWhen say ${n}"
    run = Run(write_feature(body, "c"))
    client = run.client("c", "say (.*)")
    client.succeed(client.take(), contextVariables={"price": r"$5 \1", "nothing": None, "n": 2.0, "inner": "${n}"})
    for expected in (r"${unknown} $5 \1 null 2 ${n} ${old}", "${n}"):
        client.succeed(request := client.take())
        assert request["arguments"] == [expected]
    assert request["contextVariables"] == {}
    run.finish()


def test_a_late_reply_decides_nothing():
    run = Run(write_feature("Scenario: slow\nWhen x\nThen x\nScenario: next\nWhen x", "c"), timeout=2)
    client = run.client("c", "x")
    late, current = client.take(), client.take()
    client.succeed(late)
    client.fail(current, "the true answer", errorText="at line 3")
    results = run.finish()
    assert (results["slow"].outcome, statuses(results["slow"])) == ("timeout", ["timeout", "skipped"])
    assert "--timeout" in results["slow"].reason
    assert (results["next"].outcome, results["next"].reason) == ("fail", "When x: the true answer")
    assert results["next"].details["steps"][0]["detail"] == "at line 3"


def test_retries_keep_their_token_and_report_the_last_failure():
    run = Run(write_feature("Scenario: s\nWhen x", "c"))
    client, requests = run.client("c", {"pattern": "x", "retryDuration": 2000, "retryInterval": 800}), []
    with pytest.raises(ConnectionClosed):
        while True:
            requests.append(client.take())
            client.fail(requests[-1], f"attempt {len(requests)}")
    result = run.finish()["s"]
    [step] = result.details["steps"]
    # At 0, 800, 1600 and 2000 ms. A busy machine can miss those in the middle.
    assert 2 <= len(requests) <= 4 and step["attempts"] == len(requests)
    assert step["end"] - step["start"] >= 2
    assert result.reason == f"When x: attempt {len(requests)}"
    assert len({r["stepTokenId"] for r in requests}) == 1 and len({r["executionId"] for r in requests}) == len(requests)


@pytest.mark.parametrize("retry", [{"retryDuration": 100}, {"retryDuration": 9000, "retryInterval": None}])
def test_no_retry_unless_the_interval_lies_within_the_duration(retry):
    run = Run(write_feature("Scenario: s\nWhen x", "c"))
    client = run.client("c", {"pattern": "x", **retry})
    client.fail(client.take(), "once")
    with pytest.raises(ConnectionClosed):
        client.take()
    assert run.finish()["s"].outcome == "fail"


def test_an_attempt_that_times_out_is_retried():
    run = Run(write_feature("Scenario: s\nWhen x", "c"), timeout=1)
    client = run.client("c", {"pattern": "x", "retryDuration": 100_000})
    client.take()
    with pytest.raises(ConnectionClosed):
        while True:
            client.succeed(client.take())
    assert run.finish()["s"].outcome == "pass"


@pytest.mark.parametrize("between_attempts", [False, True])
def test_a_disconnect_ends_the_step_without_any_timeout(between_attempts):
    run = Run(write_feature("Scenario: cut\nWhen x\nScenario: after\nWhen x", "c"), timeout=0, scenario_timeout=0)
    client = run.client("c", {"pattern": "x", "retryDuration": 10**9, "retryInterval": 10**8})
    request = client.take()
    if between_attempts:
        client.fail(request, "not yet")
    client.socket.close()
    results = run.finish()
    assert (results["cut"].outcome, statuses(results["cut"])) == ("crash", ["disconnected"])
    assert statuses(results["after"]) == ["undefined"] and "c disconnected" in results["after"].reason


def test_undefined_ambiguous_and_pending_are_told_apart():
    steps = {"undefined": "I clik the button", "ambiguous": "I wait 1 second", "pending": "later", "java": "ready"}
    run = Run(write_feature("".join(f"Scenario: {n}\nWhen {text}\nThen ready\n" for n, text in steps.items()), "c"))
    client = run.client(
        "c",
        ".*click the (\\w+)",
        {"pattern": "I wait .*", "technicalDescription": "Waits.any"},
        {"pattern": "later", "pendingMessage": ""},
        {"pattern": "ready", "pendingMessage": "org.chorusbdd.chorus.annotations.Step.NO_PENDING_MESSAGE"},
    )
    for _ in range(2):
        client.succeed(client.take())
    results = run.finish()
    assert {name: (result.outcome, *statuses(result)) for name, result in results.items()} == {
        "undefined": ("error", "undefined", "skipped"),
        "ambiguous": ("error", "ambiguous", "skipped"),
        "pending": ("skipped", "pending", "skipped"),
        "java": ("pass", "passed", "passed"),
    }
    assert "the nearest is /.*click the (\\w+)/ of c" in results["undefined"].reason
    assert "Waits.any" in results["ambiguous"].reason and "of Timers" in results["ambiguous"].reason


def test_a_dry_run_lists_matches_and_sends_no_step():
    body = "Scenario: s\nWhen I add 2\nAnd nonsense\nAnd I add ${n}\nAnd I wait 9999 seconds"
    run = Run(write_feature(body, "c"), dry_run=True)
    with pytest.raises(ConnectionClosed):
        run.client("c", r"I add (\d+)").take()
    assert statuses(run.finish()["s"]) == ["matched", "undefined", "skipped", "matched"]
    assert r"When I add 2  -> /I add (\d+)/ of c" in run.transcript.getvalue()


def test_success_without_a_context_fails_at_once():
    run = Run(write_feature("Scenario: s\nWhen x", "c"), timeout=0)
    client = run.client("c", "x")
    client.send("STEP_SUCCEEDED", stepId="0", executionId=client.take()["executionId"])
    assert "without the object contextVariables" in run.finish()["s"].reason


def test_another_client_cannot_decide_a_step():
    run = Run(write_feature("Scenario: s\nWhen mine\nThen theirs", "owner, other"), timeout=0)
    owner, other = run.client("owner", "mine"), run.client("other", "theirs")
    request = owner.take()
    other.succeed(request)
    other.succeed(request, chorusClientId="owner")
    other.send("CONNECT", chorusClientId="owner")
    other.send("PUBLISH_STEP", stepId="1", pattern="(")
    for junk in ("{", "[]", b"\0", '{"type": "NEW"}', '{"type": "PUBLISH_STEP"}', "[" * 100_000):
        other.socket.send(junk)
    other.succeed(request, result=json.loads("[" * 300 + "]" * 300))
    # Without CONNECT, and with an id that is taken.
    run.connect("owner").succeed(request)
    with pytest.raises(ConnectionClosed) as refused:
        run.client("owner", "mine").take()
    assert refused.value.rcvd.code == 1008
    wait_until(lambda: all(text in Path("run/run.jsonl").read_text() for text in ("it is nested", "must be CONNECT")))
    owner.succeed(request, result="from the owner")
    other.succeed(other.take())
    result = run.finish()["s"]
    assert (result.outcome, result.details["steps"][0]["message"]) == ("pass", "from the owner")
    for problem in ("another id, owner", "/(/ is invalid", "not JSON", "binary", "second client with the id owner"):
        assert problem in run.warnings


def test_an_id_is_free_again_once_its_client_has_left():
    body = "Scenario: first\nWhen old\nScenario: second\nGiven I wait for the web socket client c\nWhen new"
    run = Run(write_feature(body, "c"))
    old = run.client("c", "old")
    old.take()
    old.socket.close()
    new = run.client("c", "new")
    new.succeed(new.take())
    assert run.finish()["second"].outcome == "pass"


def test_a_runaway_pattern_is_cut_off_and_blocks_no_other(monkeypatch):
    monkeypatch.setattr("testdriver.scenarios.patterns.MATCH_SECONDS", 0.2)
    text = "a" * 60
    run = Run(write_feature(f"Scenario: shared\nWhen {text}!\nScenario: alone\nWhen {text}?", "slow, good"))
    run.client("slow", "(a|aa)+")
    good = run.client("good", "a+!")
    good.succeed(good.take())
    results = run.finish()
    assert results["shared"].outcome == "pass"
    assert "/(a|aa)+/ of slow took more than" in results["alone"].reason


def test_text_from_a_client_cannot_steer_the_terminal():
    run = Run(write_feature("Scenario: s\nWhen x\nThen x", "c"))
    client = run.client("c", "x")
    client.succeed(client.take(), result="\x1b[2Jresult")
    client.fail(client.take(), "\x1b]0;title\x07")
    run.finish()
    assert "\x1b" not in run.transcript.getvalue() and "<U+001B>[2Jresult" in run.transcript.getvalue()
