"""One end of a WebSocket that a proxy relays, as a Channel.

A proxy should change nothing but what its faults change. A whole WebSocket endpoint would answer pings and closing
handshakes by itself, so this one only reads and writes frames. Text and binary messages pass through the Channel, where
faults and observers can get at them. Pings and pongs go straight to the other end, so a burst trips no keep-alive.
"""

import asyncio
from collections.abc import Generator
from contextlib import suppress

from websockets.exceptions import PayloadTooBig, ProtocolError
from websockets.frames import Close, CloseCode, Frame, Opcode

from testdriver.transport.channel import ABNORMAL_CLOSURE, ChannelClosed
from testdriver.transport.tcp import TcpChannel

# How long a peer has to answer a closing frame.
_CLOSE_SECONDS = 1.0


class FrameChannel:
    """A connection whose opening handshake is done. Make the two ends of a relay with `frame_channels`."""

    other: "FrameChannel"

    def __init__(self, connection: TcpChannel, is_to_server: bool, max_message_bytes: int) -> None:
        self._connection = connection
        self._is_to_server = is_to_server
        self._max_message_bytes = max_message_bytes
        self._unparsed = bytearray()
        self._taken = 0
        self._sent_close: ChannelClosed | None = None
        self._has_ended = False

    async def send(self, message: str | bytes) -> None:
        if isinstance(message, str):
            await self._write(Frame(Opcode.TEXT, message.encode(errors="surrogateescape")))
        else:
            await self._write(Frame(Opcode.BINARY, message))

    async def receive(self) -> str | bytes:
        try:
            return await self._read_message()
        except PayloadTooBig:
            await self.close(CloseCode.MESSAGE_TOO_BIG, "larger than --max-message")
        except (ProtocolError, UnicodeDecodeError):
            await self._pass_on_the_rest()
        except ChannelClosed as closed:
            self._has_ended = True
            if not self._sent_close:
                raise
            await self._connection.close()
            # The peer's own code goes on, unless it has left without one.
            if closed.code != ABNORMAL_CLOSURE:
                raise
        raise self._sent_close or ChannelClosed()

    async def close(self, code: int = 1000, reason: str = "") -> None:
        """Takes any code that a peer can end with: 1006 ends the connection without a word, and 1005 sends no code."""
        if code == ABNORMAL_CLOSURE:
            await self._connection.close()
            return
        if self._sent_close:
            return
        data = b"" if code == CloseCode.NO_STATUS_RCVD else Close(code, reason).serialize()
        self._connection.write(Frame(Opcode.CLOSE, data).serialize(mask=self._is_to_server))
        self._sent_close = ChannelClosed(code, reason)
        if self._has_ended:
            await self._connection.close()
        else:
            asyncio.get_running_loop().call_later(_CLOSE_SECONDS, self._connection.writer.close)

    async def _write(self, frame: Frame) -> None:
        if self._sent_close:
            raise self._sent_close
        await self._connection.send(frame.serialize(mask=self._is_to_server))

    async def _pass_on_the_rest(self) -> None:
        """From a malformed frame on, the bytes go on as they are, so that their receiver is the one to refuse them."""
        data = bytes(self._unparsed)
        while data:
            await self.other._connection.send(data)
            data = await self._connection.read()

    async def _read_message(self) -> str | bytes:
        """Text that is not UTF-8 keeps its bytes too."""
        kind, content = Opcode.CONT, bytearray()
        while True:
            frame = await self._read_frame()
            if frame.opcode is Opcode.CLOSE:
                closing = Close.parse(frame.data)
                raise ChannelClosed(int(closing.code), closing.reason)
            if frame.opcode in (Opcode.PING, Opcode.PONG):
                with suppress(ChannelClosed):
                    await self.other._write(frame)
                continue
            is_first = kind is Opcode.CONT
            if is_first == (frame.opcode is Opcode.CONT):
                raise ProtocolError("a fragment is out of place")
            kind = frame.opcode if is_first else kind
            content += frame.data
            if len(content) > self._max_message_bytes:
                raise PayloadTooBig(len(content), self._max_message_bytes)
            if frame.fin:
                return content.decode(errors="surrogateescape") if kind is Opcode.TEXT else bytes(content)

    async def _read_frame(self) -> Frame:
        # A frame's bytes are kept until the next one is wanted, in case it turns out to be malformed.
        del self._unparsed[: self._taken]
        self._taken = 0
        parser = Frame.parse(self._take, mask=not self._is_to_server, max_size=self._max_message_bytes)
        try:
            while True:
                next(parser)
                if not (data := await self._connection.read()):
                    raise ChannelClosed
                self._unparsed += data
        except StopIteration as parsed:
            frame: Frame = parsed.value
            return frame
        except ChannelClosed:
            # However the TCP connection ended, the WebSocket had no closing frame.
            raise ChannelClosed(ABNORMAL_CLOSURE) from None

    def _take(self, size: int) -> Generator[None, None, bytearray]:
        """Gives the parser its next bytes, and yields for as long as they have not come."""
        start, self._taken = self._taken, self._taken + size
        while len(self._unparsed) < self._taken:
            yield
        return self._unparsed[start : self._taken]


def frame_channels(client: TcpChannel, server: TcpChannel, max_message_bytes: int) -> tuple[FrameChannel, FrameChannel]:
    """The client's end and the server's."""
    ends = FrameChannel(client, False, max_message_bytes), FrameChannel(server, True, max_message_bytes)
    ends[0].other, ends[1].other = ends[1], ends[0]
    return ends
