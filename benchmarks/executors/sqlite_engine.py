"""SQLite in memory, for testdriver and for sqllogictest-rs. With `--external` it speaks the latter's protocol."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from typing import Any

_encode = json.JSONEncoder(separators=(",", ":")).encode


def rows_of(database: sqlite3.Connection, sql: str) -> list[list[str]]:
    """sqllogictest-rs takes only texts."""
    return [["NULL" if value is None else str(value) for value in row] for row in database.execute(sql)]


def _unseparated_requests() -> Iterator[dict[str, Any]]:
    """sqllogictest-rs ends a request with no newline, and sends the next only after the reply."""
    received = b""
    while more := os.read(0, 1 << 16):
        received += more
        if received.endswith(b'"}'):
            yield json.loads(received)
            received = b""


def _lines() -> Iterator[dict[str, Any]]:
    for line in sys.stdin:
        if line.startswith("#VERSION"):
            print(_encode({"platform": "SQLite", "platformVersion": sqlite3.sqlite_version}), flush=True)
        elif line.startswith("{"):
            yield json.loads(line)


def main() -> None:
    database = sqlite3.connect(":memory:", isolation_level=None)
    for request in _unseparated_requests() if "--external" in sys.argv else _lines():
        reply = {"label": request.get("label"), "result": rows_of(database, request["sql"])}
        os.write(1, f"{_encode(reply)}\n".encode())


if __name__ == "__main__":
    main()
