"""Listens to the links of a run: checks properties on their traffic, saves it, or serves it live."""

from contextlib import ExitStack
from io import TextIOWrapper
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.files.guard import Target
from testdriver.files.stderr import say
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.options import MAX_OPEN, PARTIES, TRACE_KIND
from testdriver.monitor.session import LocalSession, Publish
from testdriver.monitor.taps import ChannelTap, LinkTap
from testdriver.monitor.watcher import Watcher
from testdriver.record.writer import RecordWriter
from testdriver.run.attachment import Attachment
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.http_broadcast import Broadcast
from testdriver.transport.link import Link, LinkInfo
from testdriver.transport.server_policy import ServerPolicy


class Watch(Attachment):
    """A run's listener. `parties` names the client and the server of each channel; `observe` is where to serve."""

    def __init__(
        self,
        properties: Path | None = None,
        trace: Path | None = None,
        max_open: int = MAX_OPEN,
        observe: ServerPolicy | None = None,
        parties: tuple[str, str] = PARTIES,
        resumes: bool = False,
    ) -> None:
        self._file = read_properties(properties) if properties else None
        if properties and trace and trace.exists() and trace.samefile(properties):
            raise UserError(f"--trace {trace} would overwrite the properties")
        self._trace, self._max_open, self._observe, self._parties = trace, max_open, observe, parties
        self._resumes = resumes
        self._open = ExitStack()

    def start(self, record: RecordWriter) -> None:
        outputs: list[Publish] = []
        with ExitStack() as stack:
            if self._observe:
                broadcast = stack.enter_context(Broadcast(self._observe))
                stack.callback(broadcast.end)
                outputs.append(broadcast.publish)
                say(f"Observed messages are served at {broadcast.url}")
            if self._trace:
                outputs.append(_trace_writer(self._trace, self._resumes, record.mask, stack))
            session = LocalSession(self._file, "the traffic", record, self._max_open) if self._file else None
            if session and not self._resumes:
                stack.callback(self._doubt_silence, session)
            self._watcher = Watcher(session, outputs)
            stack.callback(self._watcher.finish)
            self._open = stack.pop_all()

    def _doubt_silence(self, session: LocalSession) -> None:
        """The run's other tests may all pass, and would hide that no property was checked."""
        if self._file and not session.tester.position:
            remedy = "Only executors, WebSockets and HTTP are observed. Leave the properties out of a run without them."
            session.results.doubt(Doubt(str(self._file.path), "no message was observed", remedy))

    def wrap_link(self, link: Link, info: LinkInfo) -> Link:
        return LinkTap(link, info, self._watcher.see)

    def wrap_channel(self, channel: Channel, info: ChannelInfo) -> Channel:
        return ChannelTap(channel, info, self._parties, self._watcher.see)

    def finish(self) -> None:
        self._open.close()


def _trace_writer(path: Path, appends: bool, mask: Mask, stack: ExitStack) -> Publish:
    # Line by line, so that a killed run leaves what it saw.
    file = stack.enter_context(TextIOWrapper(Target(path, TRACE_KIND).open(appends), "utf-8", line_buffering=True))

    def write(text: str) -> None:
        file.write(mask.hide_text(text))

    return write
