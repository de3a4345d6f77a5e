"""Impairments: what a link does to all its traffic, such as latency. A burst, in contrast, comes and goes."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from testdriver.core.errors import UserError
from testdriver.core.text import show_value

Way = Literal["in", "out"]
# `100` is for both directions, and `out:100` for one.
Values = tuple[int | str, ...]

_VALUE = re.compile(r"(?:(in|out):)?(\d{1,12})", re.ASCII)
_WORDING = {
    "latency": "latency {} ms",
    "jitter": "jitter {} ms",
    "bandwidth": "bandwidth {} kB/s",
    "slice": "slices of up to {} bytes",
    "cut_after": "a cut after {} bytes",
}


class ImpairmentOptions(Struct, frozen=True):
    """Impairments as they were given: as options, in a `[links.NAME]` table, or to a running link."""

    latency: Values = ()
    jitter: Values = ()
    bandwidth: Values = ()
    slice: Values = ()
    cut_after: Values = ()


class OneWay(Struct, frozen=True):
    """The impairments of one direction. None is off."""

    latency: int | None = None
    jitter: int | None = None
    bandwidth: int | None = None
    slice: int | None = None
    cut_after: int | None = None


class Impairments(Struct, frozen=True):
    """Those of what comes in from a client, and of what goes out to it."""

    inward: OneWay = OneWay()
    outward: OneWay = OneWay()

    def __bool__(self) -> bool:
        return self != Impairments()

    def __str__(self) -> str:
        parts = []
        for name, wording in _WORDING.items():
            inward, outward = getattr(self.inward, name), getattr(self.outward, name)
            ways = {"each way": inward} if inward == outward else {"in": inward, "out": outward}
            parts += [f"{wording.format(value)} {way}" for way, value in ways.items() if value is not None]
        return ", ".join(parts) or "no impairment"

    @property
    def slices(self) -> bool:
        return bool(self.inward.slice or self.outward.slice)

    @property
    def has_limit(self) -> bool:
        return self.inward.cut_after is not None or self.outward.cut_after is not None

    def of(self, way: Way) -> OneWay:
        return self.inward if way == "in" else self.outward

    def changed(self, options: ImpairmentOptions) -> "Impairments":
        """These, with `options` on top. 0 turns one off, except that a cut may come after 0 bytes."""
        inward, outward = self.inward, self.outward
        for name in OneWay.__struct_fields__:
            for given in getattr(options, name):
                if not (match := _VALUE.fullmatch(str(given))):
                    raise UserError(
                        f"{name.replace('_', '-')}: {show_value(given, 80)} is not a whole number",
                        "Write 100 for both directions, in:100 for what clients send, or out:100 for what they get.",
                    )
                change = {name: int(match[2]) or (0 if name == "cut_after" else None)}
                inward = inward if match[1] == "out" else replace(inward, **change)
                outward = outward if match[1] == "in" else replace(outward, **change)
        return Impairments(inward, outward)
