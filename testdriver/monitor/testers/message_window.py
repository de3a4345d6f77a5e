"""The messages that have just arrived, after a few earlier ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from testdriver.files.xml import Element


class MessageWindow:
    """`messages[i]` is message number `base + i`; those from `fresh` on are new. Times are in microseconds."""

    def __init__(self, base: int, messages: list[Element], times: list[int], fresh: int) -> None:
        self.base, self.messages, self.times, self.fresh = base, messages, times, fresh
        self.last = base + len(messages) - 1
        # One pass for all properties, so that a property about other messages costs nothing.
        self.by_name: defaultdict[str | None, list[int]] = defaultdict(list)
        for index, message in enumerate(messages[fresh:], fresh):
            self.by_name[message.get("name")].append(index)

    def holds_any(self, names: frozenset[str | None]) -> bool:
        """None stands for any name."""
        return None in names or not self.by_name.keys().isdisjoint(names)

    def matching(self, header: Mapping[str, str]) -> Sequence[int]:
        """The new messages with that header."""
        messages = self.messages
        found: Sequence[int] = range(self.fresh, len(messages))
        for attribute, value in header.items():
            if attribute == "name":
                found = self.by_name.get(value, ())
            else:
                found = [index for index in found if messages[index].get(attribute) == value]
        return found


def has_header(message: Element, header: Mapping[str, str]) -> bool:
    return all(message.get(attribute) == value for attribute, value in header.items())
