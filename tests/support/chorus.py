"""The scenario interpreter in a thread, and clients that a test steers message by message."""

import io
import json
import re
import threading
from contextlib import ExitStack
from pathlib import Path

from websockets.sync.client import connect

from support import wait_until
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.run import producer as producers
from testdriver.run.attachment import attached
from testdriver.scenarios.producer import ScenarioRequest, ScenarioRun
from testdriver.transport.signals import Stop


def write_feature(body, clients="", uses=("Web Sockets", "Chorus Context", "Timers")):
    """With `clients`, the feature begins by starting the server and waiting for them."""
    start = f"Feature-Start:\nGiven I start a web socket server\nAnd I wait for the web socket clients {clients}\n"
    path = Path("test.feature")
    path.write_text("".join(f"Uses: {name}\n" for name in uses) + f"Feature: F\n{start if clients else ''}{body}")
    return path


def statuses(result):
    return [step["status"] for step in result.details["steps"]]


class Run:
    def __init__(self, path, attachments=(), **options):
        self.transcript = io.StringIO()
        self.stop = Stop()
        self._options = ScenarioRequest([path], transcript=self.transcript, **{"port": 0, **options})
        self._error = None
        self._clients = []
        self._thread = threading.Thread(target=self._run, args=[attachments], daemon=True)
        self._thread.start()

    def _run(self, attachments):
        try:
            with RecordWriter.create(Path("run"), "scenarios") as record, attached(attachments, record):
                producer = ScenarioRun(self._options)
                producer.prepare(ExitStack())
                producer.run(producers.Run(record, self.stop, attachments))
        except Exception as error:
            self._error = error

    @property
    def url(self):
        return wait_until(lambda: re.findall(r"-> (ws://\S+)", self.transcript.getvalue()))[-1]

    def connect(self, name, query="", **options):
        self._clients.append(RawClient(name, connect(self.url + query, proxy=None, **options).__enter__()))
        return self._clients[-1]

    def client(self, name, *steps, **options):
        """Each step is a pattern, or the fields of a PUBLISH_STEP. Step ids count from 0 in every client."""
        client = self.connect(name, **options)
        client.send("CONNECT")
        for number, step in enumerate(steps):
            client.send("PUBLISH_STEP", stepId=str(number), **({"pattern": step} if isinstance(step, str) else step))
        client.send("STEPS_ALIGNED")
        return client

    def finish(self):
        """The results by label."""
        self._thread.join(120)
        assert not self._thread.is_alive(), self.transcript.getvalue()
        for client in self._clients:
            client.socket.close()
        if self._error:
            raise self._error
        self.record = Record(Path("run"))
        self.warnings = "\n".join(note["message"] for note in self.record.notes("warning"))
        self.doubts = "\n".join(map(str, self.record.doubts))
        return {result.label: result for result in self.record.results()}


class RawClient:
    def __init__(self, name, socket):
        self.name = name
        self.socket = socket

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, "chorusClientId": self.name, **fields}))

    def take(self):
        return json.loads(self.socket.recv(60))

    def succeed(self, request, **fields):
        copied = {name: request[name] for name in ("stepId", "executionId", "contextVariables")}
        self.send("STEP_SUCCEEDED", **copied | fields)

    def fail(self, request, description, **fields):
        ids = {name: request[name] for name in ("stepId", "executionId")}
        self.send("STEP_FAILED", **ids, description=description, **fields)
