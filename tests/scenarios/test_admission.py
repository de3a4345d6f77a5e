"""Whom the step server lets in."""

import pytest
from support.chorus import Run, write_feature
from websockets.exceptions import ConnectionClosed, InvalidStatus

from testdriver.core.errors import UserError
from testdriver.transport.server_policy import ServerPolicy


def start(**policy):
    return Run(write_feature("Scenario: s\nWhen x", "c"), policy=ServerPolicy(**policy))


def refusal(run, **options):
    with pytest.raises(InvalidStatus) as refused:
        run.connect("c", **options)
    return refused.value.response.status_code


def passes(run, **options):
    client = run.client("c", "x", **options)
    client.succeed(client.take())
    return run.finish()["s"].outcome == "pass"


def test_only_local_origins_by_default():
    run = start()
    assert run.url.startswith("ws://127.0.0.1:")
    for origin in ("https://example.org", "http://localhost.example.org", "http://127.0.0.1.example.org", "null"):
        assert refusal(run, origin=origin) == 403
    assert passes(run, origin="http://localhost:3000")
    assert "the origin https://example.org is not allowed: see --allow-origin" in run.warnings


def test_a_client_that_is_missed_may_have_been_refused():
    run = Run(write_feature("Scenario: s\nThen the web socket client page is connected", "c"))
    refusal(run, origin="null")
    run.client("c")
    assert "a connection was refused: the origin null is not allowed" in run.finish()["s"].reason


def test_an_allowed_origin():
    run = start(origins=("https://example.org",))
    assert refusal(run, origin="https://example.org:444") == 403
    assert passes(run, origin="https://example.org")


@pytest.mark.parametrize(
    "way", [{"query": "/?token=s%26cret"}, {"additional_headers": {"Authorization": "Bearer s&cret"}}]
)
def test_a_token(way):
    run = start(token="s&cret")
    assert refusal(run) == refusal(run, query="/?token=guess") == 401
    assert passes(run, **way)
    assert "cret" not in run.transcript.getvalue() + (run.record.folder / "run.jsonl").read_text()


def test_another_address_needs_a_token_or_an_opt_out():
    with pytest.raises(UserError, match="--token"):
        ServerPolicy("0.0.0.0")
    assert ServerPolicy("0.0.0.0", token="t").url(1) == "ws://127.0.0.1:1/?token=t"
    assert ServerPolicy("0.0.0.0", no_token=True).url(1) == "ws://127.0.0.1:1"


def test_a_message_past_the_limit_closes_only_its_own_connection():
    run = start(max_message_bytes=1000)
    loud = run.client("loud")
    loud.socket.send("x" * 1001)
    with pytest.raises(ConnectionClosed) as closed:
        loud.take()
    assert closed.value.rcvd.code == 1009
    assert passes(run)
    assert "loud sent a message larger than --max-message" in run.warnings
