"""Collects the replies to some requests, for callers that need no verdicts."""

import weakref
from collections.abc import Mapping, Sequence

from testdriver.core.exactjson import dumps
from testdriver.core.replies import Reply
from testdriver.driver.replies.batch import Batch, Test
from testdriver.driver.replies.pending import PendingTests
from testdriver.driver.replies.protocol import Unreadable, label_in, parse_line

_KEPT_STRAYS = 10


def requests_in(lines: bytes) -> dict[str, bytes]:
    """The lines that are tests, by their labels."""
    parsed = ((line, message) for line in lines.split(b"\n") for message in parse_line(line))
    return {label: line for line, message in parsed if isinstance(message, dict) and (label := label_in(message))}


class Replies:
    """The replies to `requests` that have come so far, in `by_label`.

    `strays` are the first few replies that cannot be read, that are second ones, or that have no awaited label.
    """

    exhausted = False

    def __init__(self, requests: Mapping[str, bytes]) -> None:
        self.labels = list(requests)
        self.by_label: dict[str, Reply] = {}
        self._strays: list[Reply | Unreadable] = []
        self._stray_count = 0
        # A cycle would keep the lines of many exchanges in memory until the next collection.
        self._pending = PendingTests(weakref.proxy(self), lambda diagnostic: None)
        expected = [b'{"label":%b}' % dumps(label) for label in self.labels]
        self._pending.add(Batch(list(range(len(requests))), list(requests.values()), expected))

    def read(self, lines: list[bytes]) -> None:
        self._pending.read(lines)

    def settle(self, test: Test, reply: Reply | Unreadable, diagnostics: list[str], may_be_log: bool = False) -> bool:
        if isinstance(reply, Unreadable):
            self._keep_stray(reply)
        else:
            self.by_label[self.labels[test[0]]] = reply
        return False

    def take_stray(self, label: str, reply: Reply | Unreadable, sent: Sequence[int]) -> bool:
        self._keep_stray(reply)
        self._stray_count += 1
        return True

    def _keep_stray(self, reply: Reply | Unreadable) -> None:
        if len(self._strays) < _KEPT_STRAYS:
            self._strays.append(reply)

    @property
    def strays(self) -> list[Reply | Unreadable]:
        return [*self._strays, *self._pending.latest_unlabelled]

    @property
    def count(self) -> int:
        """Replies of any kind."""
        return self._pending.replies + self._stray_count

    @property
    def echoes(self) -> int:
        return self._pending.echoes

    @property
    def unanswered(self) -> list[str]:
        return [label for label in self.labels if label not in self.by_label]

    @property
    def are_all_in(self) -> bool:
        return len(self.by_label) == len(self.labels)

    def to_last(self) -> Reply | None:
        """The reply to the last request. The latest reply without a label stands in for it."""
        unlabelled = (reply for reply in reversed(self._pending.latest_unlabelled) if isinstance(reply, dict))
        return self.by_label.get(self.labels[-1]) or next(unlabelled, None)
