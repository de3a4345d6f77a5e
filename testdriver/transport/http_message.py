"""A whole HTTP request or response, as the message of a Channel."""

import zlib
from typing import Self

Headers = list[tuple[bytes, bytes]]


class HttpMessage(bytes):
    """A whole body with its head. A response has a `status`, and its request's `method` and `target`.

    `is_ours` marks the proxy's own answer, given when the server gave none.
    """

    method: str
    target: str
    headers: Headers
    status: int | None
    is_ours: bool = False

    @classmethod
    def of(cls, body: bytes, method: str, target: str, headers: Headers, status: int | None = None) -> Self:
        message = cls(body)
        message.method, message.target, message.headers, message.status = method, target, headers, status
        return message

    def values(self, name: str) -> list[str]:
        return [value.decode("latin-1") for key, value in self.headers if key.lower() == name.encode()]

    def content(self, limit: int) -> bytes:
        """Uncompressed, and cut just past `limit`. Raises ValueError."""
        coding = "".join(self.values("content-encoding")).lower()
        if coding in ("", "identity") or not self:
            return bytes(self)
        if coding not in ("gzip", "deflate"):
            raise ValueError(f"its Content-Encoding is {coding[:40]}, and only gzip and deflate are read")
        try:
            return zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(self, limit + 1)
        except zlib.error as error:
            raise ValueError(f"it is not valid {coding}: {error}") from None
