"""Something that sits on the links of a run: injected faults, or a monitor that listens."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Protocol

from testdriver.record.writer import RecordWriter
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.link import Link, LinkInfo


class Attachment(Protocol):
    """A wrapper of every link and channel that a run opens. Links are wrapped from several threads."""

    def start(self, record: RecordWriter) -> None:
        """Called before the first link is opened."""

    def wrap_link(self, link: Link, info: LinkInfo) -> Link:
        return link

    def wrap_channel(self, channel: Channel, info: ChannelInfo) -> Channel:
        return channel

    def finish(self) -> None:
        """Called after the last link is closed, while the record is still open."""


@contextmanager
def attached(attachments: Sequence[Attachment], record: RecordWriter) -> Iterator[None]:
    with ExitStack() as stack:
        for attachment in attachments:
            attachment.start(record)
            stack.callback(attachment.finish)
        yield
