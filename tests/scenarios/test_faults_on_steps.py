import json

import pytest
from support.chorus import Run, statuses, write_feature

from testdriver.faults.channel import faulty_channel
from testdriver.faults.hits import Hit, content_key
from testdriver.faults.injector import Injector, Replay
from testdriver.faults.modes import Mode
from testdriver.run.attachment import Attachment


class Dropping(Attachment):
    """Drops the client's messages that equal these, but for their ids."""

    def __init__(self, *messages):
        keys = [content_key(json.dumps(message)) for message in messages]
        self._plan = Replay([Hit("", 0, "in", Mode.DROP, "", key, 1, 0) for key in keys], Mode.DROP)

    def start(self, record):
        self._injector = Injector(self._plan, record.note)

    def wrap_channel(self, channel, info):
        return faulty_channel(channel, self._injector.link(info))


@pytest.mark.slow
def test_a_failed_step_shows_the_faults_that_touched_it():
    publish = {"type": "PUBLISH_STEP", "chorusClientId": "c", "stepId": "1", "pattern": "lost"}
    ids = {"stepId": "0", "executionId": "12345678-1234-1234-1234-123456789012"}
    reply = {"type": "STEP_SUCCEEDED", "chorusClientId": "c", **ids, "contextVariables": {}}
    body = "Scenario: unpublished\n* lost\nScenario: unanswered\n* x\nScenario: untouched\n* x"
    run = Run(write_feature(body, "c"), [Dropping(publish, reply)], timeout=2)
    client = run.client("c", "x", "lost")
    client.succeed(client.take())
    client.fail(client.take(), "its own fault")
    results = run.finish()
    assert [statuses(result) for result in results.values()] == [["undefined"], ["timeout"], ["failed"]]
    unpublished, unanswered, untouched = (result.details["steps"][0].get("faults") for result in results.values())
    assert len(unpublished) == len(unanswered) == 1 and untouched is None
    assert "PUBLISH_STEP" in unpublished[0] and "STEP_SUCCEEDED" in unanswered[0]
    assert "fault: dropped a message from step-client 0" in run.transcript.getvalue()
