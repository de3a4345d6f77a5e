"""The order in which reports show executors."""

from collections.abc import Iterable

from testdriver.core.identity import version_order
from testdriver.record.reader import Section


def by_implementation(sections: Iterable[Section]) -> list[Section]:
    """In the order of the run, but with an implementation's versions together, oldest first."""
    listed = [(section.info.identity, section) for section in sections]
    names = [identity.implementation if identity else section.executor for identity, section in listed]
    keys = [
        (names.index(name), version_order(identity.version if identity else ""))
        for name, (identity, _) in zip(names, listed, strict=True)
    ]
    return [section for _, (_, section) in sorted(zip(keys, listed, strict=True), key=lambda pair: pair[0])]
