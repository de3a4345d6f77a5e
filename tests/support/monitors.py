"""Properties and streams written briefly, and a local tester run on them."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from support import ROOT, TESTDRIVER, wait_until
from support.servers import Running
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.options import MAX_OPEN
from testdriver.monitor.session import LocalSession
from testdriver.monitor.traffic.streams import StreamReader
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter

EXAMPLES = ROOT / "examples" / "monitors"


def attributes(values):
    return "".join(f" {name}={quoteattr(str(value))}" for name, value in values.items() if value is not None)


def event(name, predicate="true", header=None, **paths):
    data = "".join(f"<{variable}>{escape(path)}</{variable}>" for variable, path in paths.items())
    return (
        f"<candidateEvent><event{attributes({'name': name} | (header or {}))}><data>{data}</data></event>\n"
        f"<predicate>{escape(predicate)}</predicate></candidateEvent>"
    )


def prop(context, consequence, **settings):
    settings = {"name": "p", "type": "positive", "distance": 1} | settings
    return (
        f"<property{attributes(settings)}>\n<context>{context}</context>\n"
        f"<consequence>{consequence}</consequence></property>"
    )


def fee(**settings):
    wanted = event("info", "y == x*50 or y == x*70", y="fee")
    return prop(event("book", "x > 0", x="nights"), wanted, **{"distance": 2} | settings)


def write_properties(*properties, path="properties.xml"):
    Path(path).write_text("<properties>" + "\n".join(properties) + "</properties>", encoding="utf-8")
    return Path(path)


def message(name, header=None, **fields):
    payload = "".join(f"<{field}>{value}</{field}>" for field, value in fields.items())
    return f"<message{attributes({'name': name} | (header or {}))}>{payload}</message>\n"


def book(nights, **header):
    return message("book", header, nights=nights)


def info(amount, **header):
    return message("info", header, fee=amount)


PING = message("ping")


def verdicts_in(text):
    """Such as `pass@1`, or just `inconclusive` for one about no message."""
    messages = etree.fromstring(f"<all>{text}</all>").iter("message")
    return [each.text + (f"@{each.get('msg')}" if each.get("msg") else "") for each in messages]


class Checked:
    """A local tester that has read `stream` in pieces of `piece` bytes."""

    def __init__(self, properties, stream, piece=None, max_open=MAX_OPEN):
        path = properties if isinstance(properties, Path) else write_properties(properties)
        data, lines = stream.encode() if isinstance(stream, str) else stream, []
        with RecordWriter.create(Path("checked"), "monitor") as record:
            session = LocalSession(read_properties(path), "in", record, max_open, lines.append)
            reader = StreamReader("in", session.tell)
            piece = piece or len(data) or 1
            for chunk in [*(data[at : at + piece] for at in range(0, len(data), piece)), b""]:
                session.feed(reader.feed(chunk), None)
            session.finish()
        self.text = "".join(lines)
        self.verdicts = verdicts_in(self.text)
        self.record = Record(record.folder)
        self.doubts = [f"{doubt.place}: {doubt.cause}" for doubt in self.record.doubts]
        self.errors, self.warnings = ([n["message"] for n in self.record.notes(t)] for t in ("error", "warning"))


@contextmanager
def started(*arguments):
    """A command of ours with its stdin open, and both outputs in a file."""
    with NamedTemporaryFile() as log:
        command = [*TESTDRIVER, *map(str, arguments)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=os.environ) as process:
            running = Running(process, Path(log.name))
            try:
                yield running
            finally:
                process.kill()
        assert "Traceback" not in running.output, running.output


def served_at(running):
    return wait_until(lambda: re.search(r"served at (\S+)\n", running.output))[1]
