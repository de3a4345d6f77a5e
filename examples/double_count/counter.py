"""Counts visits in Redis, and tries again when the connection breaks.

A visit whose reply was lost is counted twice. With --mended, Redis remembers which visits it has counted.
"""

import os
import socket
import sys
import time
from typing import BinaryIO
from urllib.parse import urlsplit

VISITS = 20
COUNT_ONCE = "if redis.call('SADD', 'counted', ARGV[1]) == 1 then redis.call('INCR', 'visits') end return 1"


class Redis:
    """Just enough of a client for commands that answer with a number."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._connection: BinaryIO | None = None

    def call(self, *words: str) -> int:
        """Raises OSError if the connection breaks. The next call makes a new one."""
        try:
            if self._connection is None:
                with socket.create_connection((self._url.hostname, self._url.port or 6379), timeout=10) as opened:
                    self._connection = opened.makefile("rwb", buffering=0)
            self._connection.write("".join([f"*{len(words)}\r\n", *(f"${len(w)}\r\n{w}\r\n" for w in words)]).encode())
            if not (reply := self._connection.readline()).endswith(b"\n"):
                raise ConnectionResetError("the connection was closed")
        except OSError:
            self._connection = None
            raise
        return int(reply.removeprefix(b":"))

    def call_until_answered(self, *words: str) -> int:
        while True:
            try:
                return self.call(*words)
            except OSError:
                time.sleep(0.01)


def main() -> None:
    redis = Redis(os.environ["TESTDRIVER_LINK_DB"])
    for visit in range(VISITS):
        if "--mended" in sys.argv:
            redis.call_until_answered("EVAL", COUNT_ONCE, "0", str(visit))
        else:
            redis.call_until_answered("INCR", "visits")
    counted = redis.call_until_answered("INCRBY", "visits", "0")
    if counted != VISITS:
        sys.exit(f"{VISITS} visits were counted as {counted}")


if __name__ == "__main__":
    main()
