"""CLDR's plurals.xml and ordinals.xml: every sample of every rule, for every locale."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.core.errors import DataError
from testdriver.files.xml import read_xml

_SAMPLE = re.compile(r"(?P<first>\d+(?:\.(?P<fraction>\d+))?)(?:[ce]\d+|~(?P<last>\d+(?:\.\d+)?))?", re.ASCII)
_MAX_RANGE = 10_000


def samples_of(rule: str) -> Iterator[str]:
    """A range steps by its last digit: `0.8~1.0` is 0.8, 0.9 and 1.0. Raises ValueError."""
    condition, *sample_lists = re.split(r"@(?:integer|decimal)", rule)
    if "@" in condition:
        raise ValueError("samples must follow @integer or @decimal")
    for sample_list in sample_lists:
        for text in (part.strip() for part in sample_list.split(",")):
            if text in ("…", "..."):
                continue
            if not (sample := _SAMPLE.fullmatch(text)):
                raise ValueError(f"'{text}' is not a plural sample")
            if not sample["last"]:
                yield text
                continue
            first, step = Decimal(sample["first"]), Decimal(1).scaleb(-len(sample["fraction"] or ""))
            steps = int((Decimal(sample["last"]) - first) / step)
            if not 0 <= steps < _MAX_RANGE:
                raise ValueError(f"the range {text} must rise, and hold at most {_MAX_RANGE:,} samples")
            yield from (f"{first + step * n:f}" for n in range(steps + 1))


def read_plurals(path: Path) -> ImportedTests:
    root = read_xml(path)
    imported = ImportedTests("plural_rules", path)
    for plurals in root.iter("plurals"):
        kind = plurals.get("type", "cardinal")
        for rules in plurals.iter("pluralRules"):
            locales = rules.get("locales", "").replace("_", "-").split()
            for rule in rules.iter("pluralRule"):
                if not (locales and (category := rule.get("count"))):
                    raise DataError(path, "a rule needs 'count', and 'locales' on its parent", rule.sourceline)
                try:
                    samples = list(samples_of("".join(rule.itertext())))
                except ValueError as error:
                    raise DataError(path, str(error), rule.sourceline) from None
                imported.leave_out("a rule without samples", 0 if samples else 1)
                for locale in locales:
                    for sample in samples:
                        imported.add(
                            f"{kind}/{locale}/{sample}",
                            {"locale": locale, "type": kind, "plural_type": kind, "sample": sample, "verify": category},
                        )
    return imported
