"""How well `explain` finds causes: bugs are planted in made-up suites, and its groups are held against them.

A group's purity is the share of its members that have its commonest cause. The targets are a purity of at least 95%
in every group, and at most 1.5 groups for a cause. A condition is also tried on a fresh suite with the same bugs:
its reach is the share of that cause's failures there which meet it.

    python benchmarks/causes.py [SEED]
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from testdriver.core.block import pack_cases
from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import facts_of, meets
from testdriver.core.metadata import SectionInfo, SuiteInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.triage.groups.explain import explain

LEAST_PURITY, MOST_GROUPS_FOR_A_CAUSE = 0.95, 1.5
WORDS = "ash birch cedar elm fir hazel larch maple oak pine rowan spruce willow yew alder beech".split()  # noqa: SIM905
LOCALES = [first + second for first in "abcdefghijkl" for second in "aeioukmn"]


class Bug(NamedTuple):
    """`answer` gives the wrong value, or a whole verdict. Where the value happens to be right, the test passes."""

    name: str
    strikes: Callable[[Case], object]
    answer: Callable[[Case], Any]


class Suite(NamedTuple):
    name: str
    size: int
    make: Callable[[Random, int], Case]
    bugs: list[Bug]


class Score(NamedTuple):
    suite: str
    causes: int
    groups: int
    conditions: int
    least_purity: float
    least_reach: float


def timestamp(random: Random, number: int) -> Case:
    zone, year = random.choice(["UTC", "Oslo", "Lima", "Pune", "Apia"]), random.randrange(1900, 2100)
    style, hour = random.choice(["short", "long", "full"]), random.randrange(24)
    text = f"{year}-03-14T{hour:02}:30" + ("Z" if zone == "UTC" else f" [{zone}]")
    return Case(str(number), {"zone": zone, "year": year, "hour": hour, "options": {"style": style}}, text)


def plural(random: Random, number: int) -> Case:
    locale, sample = random.choice(LOCALES), random.choice(["0", "1", "1.0", "1.00", "2", "2.0", "3", "7", "11", "40"])
    category = {"0": "zero", "1": "one", "2": "two", "3": "few"}.get(sample.partition(".")[0], "other")
    return Case(str(number), {"locale": locale, "sample": sample}, category)


def validation(random: Random, number: int) -> Case:
    keywords = random.sample(["type", "enum", "items", "ref", "not", "anyOf", "format", "const", "if", "max"], 2)
    fields = {"keywords": keywords, "draft": random.randrange(8), "depth": random.randrange(30)}
    return Case(str(number), fields | {"name": random.choice(WORDS)}, random.random() < 0.5)


def price(random: Random, number: int) -> Case:
    whole = random.randrange(1, 900)
    amount = random.choice([f"{whole}"] * 5 + [f"{whole}.{random.randrange(99)}"] * 4 + [f"{whole}e{whole % 7}"])
    receipt = f"{random.choice(WORDS)}{random.randrange(99)}.{random.choice(['pdf'] * 4 + ['txt'] * 4 + ['xml'])}"
    fields = {"amount": amount, "receipt": receipt, "currency": random.choice(["EUR", "USD", "JPY", "INR", "CHF"])}
    return Case(str(number), fields | {"weight": random.randrange(100)}, 7 * whole)


def page(random: Random, number: int) -> Case:
    section = random.choice(["lists", "quotes", "links", "code", "rules", "tables", "headings", "images"])
    lines = [" ".join(random.choices(WORDS, k=9)) for _ in range(random.randrange(3, 12))]
    for mark, chance in ((" & co", 0.08), (" ~~old~~", 0.06), (" café", 0.06)):
        lines[random.randrange(len(lines))] += mark * (random.random() < chance)
    html = "".join(f"<p>{line.replace('&', '&amp;')}</p>\n" for line in lines) + "<hr />\n" * (section == "rules")
    return Case(f"{section}/{number}", {"markdown": "\n".join(lines)}, html)


def config(random: Random, number: int) -> Case:
    tags = tuple(random.sample(["array", "table", "float", "date", "string", "key", "inline", "comment", *WORDS], 2))
    value = {"name": random.choice(WORDS), "ports": random.sample(range(9000), 3), "size": random.randrange(1, 999)}
    text = "\ufeff" * (random.random() < 0.04) + "".join(f"{key} = {item}\n" for key, item in value.items())
    return Case(f"case-{number}", {"text": text}, value, tags=tags)


def replacing(old: str, new: str) -> Callable[[Case], str]:
    return lambda case: str(case.expected).replace(old, new)


def failing(outcome: Outcome, message: str) -> Callable[[Case], Verdict]:
    return lambda case: Verdict(outcome, reason=message.format(label=case.label, **case.input))


FALLING_BACK = set(Random(0).sample(LOCALES, 30))
SUITES = [
    Suite("timestamps", 1500, timestamp, [
        Bug("offset for Z", lambda c: c.input["zone"] == "UTC", replacing("Z", "+00:00")),
        Bug("year overflows", lambda c: c.input["year"] > 2085, failing(Outcome.ERROR, "year {year} is too large")),
        Bug("midnight", lambda c: c.input["hour"] == 0, replacing("T00", "T24")),
        Bug("brackets", lambda c: c.input["options"]["style"] == "full", replacing("[", "(")),
    ]),
    Suite("plurals", 2500, plural, [
        Bug("missing locales", lambda c: c.input["locale"] in FALLING_BACK, lambda c: "other"),
        Bug("two decimals", lambda c: c.input["sample"] == "1.00", failing(Outcome.CRASH, "segmentation fault")),
    ]),
    Suite("validation", 2000, validation, [
        Bug("ref accepts all", lambda c: "ref" in c.input["keywords"], lambda c: True),
        Bug("draft 3", lambda c: c.input["draft"] == 3 and "ref" not in c.input["keywords"], lambda c: True),
        Bug("deep nesting", lambda c: c.input["depth"] >= 28, failing(Outcome.TIMEOUT, "no reply")),
        Bug("one name refused", lambda c: c.input["name"] == "yew", lambda c: False),
    ]),
    Suite("prices", 1500, price, [
        Bug("exponents", lambda c: "e" in c.input["amount"], lambda c: 0),
        Bug("XML", lambda c: c.input["receipt"].endswith(".xml"), failing(Outcome.ERROR, "bad file '{receipt}'")),
        Bug("heavy yen", lambda c: c.input["currency"] == "JPY" and c.input["weight"] > 60, lambda c: c.expected + 1),
        Bug("francs negated", lambda c: c.input["currency"] == "CHF", lambda c: -c.expected),
        Bug("a race", lambda c: Random(c.label).random() < 0.03, failing(Outcome.CRASH, "double free")),
    ]),
    Suite("pages", 700, page, [
        Bug("strike-through", lambda c: "~~" in c.input["markdown"], failing(Outcome.ERROR, "unknown token")),
        Bug("ampersands", lambda c: "&" in c.input["markdown"], replacing("&amp;", "&")),
        Bug("accents", lambda c: "é" in c.input["markdown"], replacing("é", "e\u0301")),
        Bug("void elements", lambda c: c.label.startswith("rules/"), replacing(" />", ">")),
        Bug("tables", lambda c: c.label.startswith("tables/"), replacing("p>", "td>")),
    ]),
    Suite("configuration", 900, config, [
        Bug("BOM", lambda c: c.input["text"].startswith("\ufeff"), failing(Outcome.ERROR, "invalid statement")),
        Bug("sorted", lambda c: "array" in c.tags, lambda c: c.expected | {"ports": sorted(c.expected["ports"])}),
        Bug("numbers as text", lambda c: "float" in c.tags, lambda c: c.expected | {"size": str(c.expected["size"])}),
        Bug("dates refused", lambda c: "date" in c.tags, failing(Outcome.ERROR, "invalid statement")),
    ]),
]  # fmt: skip


def planted(suite: Suite, seed: int) -> list[tuple[Case, Verdict, str]]:
    """Each test, its verdict, and the name of the first bug that spoils it."""
    random, tests = Random(seed), []
    for number in range(suite.size):
        case = suite.make(random, number)
        answers = ((bug.name, bug.answer(case)) for bug in suite.bugs if bug.strikes(case))
        cause, answer = next((found for found in answers if found[1] != case.expected), ("", case.expected))
        verdict = answer if isinstance(answer, Verdict) else Verdict(Outcome.FAIL if cause else Outcome.PASS, answer)
        tests.append((case, verdict, cause))
    return tests


def score(suite: Suite, seed: int, folder: Path) -> Score:
    tests, fresh = planted(suite, seed), planted(suite, seed + 1000)
    with RecordWriter.create(folder, "run") as writer:
        stored = writer.add_suite(suite.name, [pack_cases([case for case, _, _ in tests], suite.name)], SuiteInfo())
        writer.add_section("buggy", stored, SectionInfo()).verdicts(enumerate(verdict for _, verdict, _ in tests))
        writer.end("complete")
    groups = explain(Record(folder).sections[0])
    purities, conditions = [], []
    for group in groups:
        ((cause, count),) = Counter(tests[index][2] for index in group.indices).most_common(1)
        purities.append(count / group.count)
        conditions.append((cause, parse_condition(group.condition) if group.condition else ()))
    reaches = []
    for cause in dict(conditions):
        own = [condition for name, condition in conditions if name == cause]
        met = [any(meets(facts_of(case), condition) for condition in own) for case, _, name in fresh if name == cause]
        reaches.append(sum(met) / len(met))
    causes = {cause for _, _, cause in tests if cause}
    return Score(suite.name, len(causes), len(groups), sum(bool(c) for _, c in conditions), min(purities), min(reaches))


def scores(seed: int) -> list[Score]:
    with tempfile.TemporaryDirectory() as scratch:
        return [score(suite, seed, Path(scratch, suite.name)) for suite in SUITES]


def main() -> int:
    found = scores(int(sys.argv[1]) if sys.argv[1:] else 0)
    print("| Suite | Causes | Groups | With a condition | Least purity | Least reach |\n|---|--:|--:|--:|--:|--:|")
    for row in found:
        print("| {} | {} | {} | {} | {:.0%} | {:.0%} |".format(*row))
    ratio = sum(row.groups for row in found) / sum(row.causes for row in found)
    print(f"\n{ratio:.2f} groups for a cause")
    return int(ratio > MOST_GROUPS_FOR_A_CAUSE or min(row.least_purity for row in found) < LEAST_PURITY)


if __name__ == "__main__":
    sys.exit(main())
