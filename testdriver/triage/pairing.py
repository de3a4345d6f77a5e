"""Finds the same executor and suite in two runs, although the executor was renamed."""

from collections.abc import Callable, Hashable

from testdriver.record.reader import Record, Section

# What marks the same executor, from the surest sign to the weakest. The last leaves only the type to go by.
_SIGNS: tuple[Callable[[Section], Hashable], ...] = (
    lambda section: section.info.bundled or section.info.command,
    lambda section: str(section.version.get("platform", "")),
    lambda section: True,
)


def pair_sections(old: Record, new: Record) -> list[tuple[Section | None, Section | None]]:
    """Pairs by executor and type; then by another sign, where that leaves no choice. The rest has no partner."""
    left = list(old.sections)
    partners: dict[int, Section] = {}
    for section in new.sections:
        if same := [s for s in left if (s.executor, s.type) == (section.executor, section.type)]:
            partners[section.id] = same[0]
            left = [s for s in left if s is not same[0]]
    for sign in _SIGNS:
        single = [section for section in new.sections if section.id not in partners]
        for section in filter(sign, single):
            key = (section.type, sign(section))
            same = [s for s in left if (s.type, sign(s)) == key]
            if len(same) == 1 == sum((s.type, sign(s)) == key for s in single):
                partners[section.id] = same[0]
                left = [s for s in left if s is not same[0]]
    return [*((partners.get(section.id), section) for section in new.sections), *((s, None) for s in left)]
