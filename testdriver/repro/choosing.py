"""Which results of a run `repro` is asked about."""

from collections.abc import Sequence
from itertools import islice

from testdriver.core.errors import UserError
from testdriver.core.results import FAILURES, Result
from testdriver.core.text import did_you_mean
from testdriver.record.reader import Record, Section
from testdriver.repro.reproducer import incident_of

_MOST_SUGGESTED_FROM = 5000


def first_failure(record: Record, sections: Sequence[Section]) -> list[tuple[Section, Result]]:
    places = [(s, i) for s in sections for i in islice((i for i in s.indices(FAILURES) if i not in s.known), 1)]
    for note in (note for note in record.notes("warning") if "incident" in note):
        own = (s for s in sections if (s.executor, s.type) == (note["executor"], note["type"]))
        places += [(section, note["incident"]["index"]) for section in own]
    if not places:
        raise UserError(f"{record.folder} has no unexpected failure", "Name a test by its label.")
    return [(section, next(section.results_at([index]))) for section, index in places[:1]]


def labelled(record: Record, sections: Sequence[Section], label: str) -> list[tuple[Section, Result]]:
    """The results with that label; if it went wrong for some executors or types, only those."""

    suites = {section.suite.id: section.suite for section in sections}
    labels = {key: [name for block in suite.blocks() for name in block.labels()] for key, suite in suites.items()}
    having = [section for section in sections if label in labels[section.suite.id]]
    found = [(s, next(s.results_at([labels[s.suite.id].index(label)]))) for s in having]
    if not found:
        some = [name for names in labels.values() for name in names[:_MOST_SUGGESTED_FROM]]
        raise UserError(f"{record.folder} has no test labelled '{label}'", did_you_mean(label, some))
    return [(s, r) for s, r in found if r.outcome in FAILURES or incident_of(record, s, r.index)] or found
