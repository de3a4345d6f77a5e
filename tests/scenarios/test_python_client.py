import asyncio
import socket
import threading

import pytest
from support.chorus import Run, write_feature

from testdriver.steps import StepClient
from testdriver.transport.server_policy import ServerPolicy

pytestmark = pytest.mark.slow


def make_client():
    client, calls = StepClient("py"), []

    @client.step(r"add (\d+) and (\d+)")
    def add(a, b):
        return int(a) + int(b)

    @client.step(r"remember (\w+)")
    async def remember(word, context):
        await asyncio.sleep(0)
        context["word"] = [word, context["lastResult"]]

    @client.step("compare")
    def compare():
        raise AssertionError("one is not two")

    @client.step("time out inside")
    async def time_out_inside():
        raise TimeoutError("the database")

    @client.step("return a set")
    def return_a_set():
        return {1}

    @client.step("second try", retry_duration=60, retry_interval=0.01)
    def second_try():
        calls.append(1)
        return 1 / (len(calls) - 1)

    client.step("later", pending="not written")(add)
    client.step("hang")(asyncio.Event().wait)
    return client


def test_plain_and_async_steps():
    body = 'Scenario: context\n* add 2 and 3\n* remember it\n* context variable word has value ["it","5"]\n'
    for step in ("compare", "time out inside", "return a set", "later", "hang", "second try"):
        body += f"Scenario: {step}\n* {step}\n"
    run = Run(write_feature(body, "py"), timeout=2)
    make_client().run(run.url)
    results = run.finish()
    assert {name: (r.outcome, r.reason.partition(": ")[2]) for name, r in results.items()} == {
        "context": ("pass", ""),
        "compare": ("fail", "one is not two"),
        "time out inside": ("fail", "TimeoutError: the database"),
        "return a set": ("fail", "TypeError: Object of type set is not JSON serializable"),
        "later": ("skipped", "* later: not written"),
        "hang": ("timeout", "no reply from py within 2 s (--timeout sets the limit)"),
        "second try": ("pass", ""),
    }
    assert "test_python_client.py" in results["compare"].details["steps"][0]["detail"]


def test_the_context_parameter_can_stand_anywhere():
    client = StepClient("py")
    client.step(r"first (\w) (\w)")(lambda context, a, b: context.update(first=a + b))
    client.step(r"last (\w)")(lambda a, b="-", context=None: context.update(last=a + b))
    client.step(r"named (\w) (\w)")(lambda *groups, context: context["first"] + context["last"] + "".join(groups))
    steps = "* first a b\n* last c\n* named d e\n* context variable lastResult has value abc-de"
    run = Run(write_feature(f"Scenario: s\n{steps}", "py"))
    client.run(run.url)
    assert run.finish()["s"].outcome == "pass"


def test_a_failure_that_is_no_exception_costs_only_its_step():
    client = make_client()
    client.step("use pytest")(lambda: pytest.fail("too few"))

    @client.step("await the cancelled")
    async def await_the_cancelled():
        future = asyncio.Future()
        future.cancel()
        await future

    steps = ("use pytest", "await the cancelled", "add 1 and 1")
    run = Run(write_feature("".join(f"Scenario: {step}\n* {step}\n" for step in steps), "py"))
    client.run(run.url)
    assert [(result.outcome, result.reason.partition(": ")[2]) for result in run.finish().values()] == [
        ("fail", "Failed: too few"),
        ("fail", "CancelledError"),
        ("pass", ""),
    ]


def test_cancelling_the_client_during_a_step_ends_it():
    client = StepClient("py")
    client.step("cancel")(lambda: asyncio.current_task().cancel() and asyncio.sleep(60))
    run = Run(write_feature("Scenario: s\n* cancel", "py"))
    with pytest.raises(asyncio.CancelledError):
        client.run(run.url)
    assert run.finish()["s"].outcome == "crash"


def test_with_reconnect_it_waits_for_the_server_and_outlives_it():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    scenario = "* start a web socket server\n* wait for the web socket client py\n* add 1 and 1\n"

    async def serve_during_a_run():
        serving = asyncio.create_task(make_client().serve(f"ws://127.0.0.1:{port}", reconnect=True))
        await asyncio.sleep(0.05)
        run = Run(write_feature(f"Scenario: a\n{scenario}Scenario: b\n{scenario}"), port=port)
        results = await asyncio.to_thread(run.finish)
        assert serving.cancel()
        return [result.outcome for result in results.values()]

    assert asyncio.run(serve_during_a_run()) == ["pass", "pass"]


def test_a_refusal_ends_the_program_with_its_reason():
    run = Run(write_feature("Scenario: s\n* add 1 and 1", "py"), policy=ServerPolicy(token="secret"))
    with pytest.raises(SystemExit, match="HTTP 401 the token is missing"):
        make_client().run(run.url, reconnect=True)
    make_client().run(f"{run.url}/?token=secret")
    assert run.finish()["s"].outcome == "pass"


def test_the_failure_model_variable_drops_its_messages(monkeypatch, capsys):
    # Bursts last for days, with a millisecond between them.
    monkeypatch.setenv("WS_FAILURE_MODEL", "(1, 1, 1000000000)")
    run = Run(write_feature("Scenario: s\n* wait 1 second\n* add 1 and 1", "py"), timeout=0.5, scenario_timeout=3)
    client = threading.Thread(target=make_client().run, args=[run.url], daemon=True)
    client.start()
    assert run.finish()["s"].outcome != "pass"
    assert "WS_FAILURE_MODEL" in capsys.readouterr().err
