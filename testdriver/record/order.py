"""The order in which reports show executors."""

from collections.abc import Sequence

from testdriver.core.identity import Identity, VersionOrder
from testdriver.record.reader import Section


def by_implementation(sections: Sequence[Section]) -> list[Section]:
    """In the order of the run, but with an implementation's versions together, oldest first."""
    identities = {section.executor: section.info.identity or Identity(section.executor) for section in sections}
    implementations = [identity.implementation for identity in identities.values()]

    def place(section: Section) -> tuple[int, tuple[str, VersionOrder, int]]:
        identity = identities[section.executor]
        return implementations.index(identity.implementation), identity.order

    return sorted(sections, key=place)
