"""A run in one JSON object: what `--json` prints."""

from typing import Any

import msgspec

from testdriver.record.reader import Record, Section
from testdriver.record.result import RunResult

_VERSION_PARTS = (("platform", ""), ("platformVersion", ""), ("icuVersion", "ICU "), ("cldrVersion", "CLDR "))


def version_text(section: Section) -> str:
    """Such as `NodeJS v20.20.2, ICU 78.2, CLDR 48.0`. It is the executor's text: escape it."""
    parts = [f"{prefix}{section.version[key]}" if section.version.get(key) else "" for key, prefix in _VERSION_PARTS]
    return ", ".join(filter(None, [" ".join(filter(None, parts[:2])), *parts[2:]]))


def _section_summary(section: Section) -> dict[str, Any]:
    return {
        "executor": section.executor,
        "type": section.type,
        "version": section.version,
        "total": section.total,
        "counts": {outcome.value: number for outcome, number in section.counts.items()},
        "known": len(section.known),
        "flaky": len(section.flaky),
        "unexpected": section.unexpected,
        "seconds": section.info.seconds,
        "slowest": msgspec.to_builtins(section.info.slowest),
    }


def summary(record: Record) -> dict[str, Any]:
    sections = [_section_summary(section) for section in record.sections]
    return {
        "total": record.total,
        "counts": {outcome.value: number for outcome, number in record.counts.items()},
        **{key: sum(section[key] for section in sections) for key in ("known", "flaky", "unexpected")},
        "status": record.status,
        "record": str(record.folder),
        "seconds": round(record.seconds, 3),
        "sections": sections,
        "stale": record.known_report.get("stale", []),
        "baseline": record.known_report.get("baseline"),
        "doubts": [msgspec.structs.asdict(doubt) for doubt in record.doubts],
        "warnings": [note["message"] for note in record.notes("warning")],
        "errors": [note["message"] for note in RunResult(record).problem_notes],
    }
