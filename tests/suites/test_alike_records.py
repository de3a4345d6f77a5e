"""A run of alike records gives the tests, doubts and errors that its records give one at a time."""

import csv
import json
import random

import msgspec
import pytest

from testdriver.core.errors import UserError
from testdriver.suites.declared import alike, records, source
from testdriver.suites.table import SuiteTable

CHOICES = {
    "input": [None, "text", ["size", "text"], {"sent": "text", "mode": "mode"}],
    "expect": ["loud", "loud", ["loud", "size"], ["loud", "mode"]],
    "label": [None, None, "{text}", "{size}", "{number}", "{mode}", "{file}-{label}"],
    "columns": [None, None, {"size": "integer"}, {"size": "number"}, {"size": "json"}, {"text": "words"}],
    "tags": [None, None, ["size"], ["mode"]],
    "note": [None, None, "text"],
    "shared": [None, None, {"locale": "de"}],
    "compare": [None, None, None, "subset", "regex"],
    "skip_if": [None, None, None, None, 'text is "word 7"'],
}
ODDITIES = [
    *({"label": label} for label in ("test 3", "", " padded ", "folder/", None, 7)),
    *({"size": size} for size in ("", "many", "1.5", "1,5", '{"a": 1, "a": 2}', None, [1, 2])),
    *({"loud": loud} for loud in (None, "", {"deep": [1.5]})),
    {"other": [{"text": "hidden", "loud": "HIDDEN"}]},
    {"text": "twice"},
    {"Loud": "X"},
    {"extra": 1},
]


def some_records(chance, count):
    found = [
        {"label": f"test {n}", "text": f"word {n}", "loud": f"WORD {n}", "size": str(n % 9), "other": 0}
        for n in range(count)
    ]
    for oddity in chance.sample(ODDITIES, chance.randint(0, 2)):
        chance.choice(found).update(oddity)
    for name in chance.sample(["label", "loud", "size", "other"], chance.randint(0, 2)):
        start = chance.choice([0, chance.randrange(count)])
        for record in found[start : start + (chance.choice([1, 8]) if name == "loud" else count)]:
            del record[name]
    return found


def write_file(chance, path, found):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list({name: None for record in found for name in record}))
            writer.writeheader()
            writer.writerows(found)
        return
    if path.suffix == ".jsonl":
        text = "\n".join(map(json.dumps, found))
    else:
        groups = [{"mode": mode, "tests": part} for mode, part in (("a", found[:10]), ("b", found[10:]))]
        text = json.dumps(chance.choice([found, groups, groups[1]]))
    path.write_text(text.replace('"text": "twice"', '"text": {"a": 1, "a": 2}'), encoding="utf-8")


def reading(table, folder):
    (words,) = source.declare({"words": table}, folder)
    try:
        *_, suite = words.read()
    except UserError as error:
        return str(error)
    return [(b.requests(), b.expected(), b.annotations()) for b in suite.blocks], suite.info, suite.unverifiable


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv"])
@pytest.mark.parametrize("tables", [75, pytest.param(250, marks=pytest.mark.slow)])
def test_runs_change_nothing(suffix, tables, tmp_path, monkeypatch):
    chance, taken, build = random.Random(suffix), [], alike.Followers
    monkeypatch.setattr(alike, "Followers", lambda *columns: taken.append(1) or build(*columns))
    # With lower limits, a file of 130 records has as many seams as a real one of 2,100.
    monkeypatch.setattr(alike, "_LONGEST_RUN", 64)
    monkeypatch.setattr(source, "_TESTS_AT_ONCE", 64)
    for number in range(tables):
        names = [f"{number}{letter}.{suffix}" for letter in chance.choice(["a", "a", "ab"])]
        for name in names:
            write_file(chance, tmp_path / name, some_records(chance, 130 if number % 50 == 0 else 30))
        keys = {key: value for key, values in CHOICES.items() if (value := chance.choice(values))}
        table = msgspec.convert({"files": names, **keys}, SuiteTable)
        with monkeypatch.context() as patch:
            patch.setattr(records, "allows_runs", lambda _: False)
            one_at_a_time = reading(table, tmp_path)
        assert reading(table, tmp_path) == one_at_a_time, table
    assert len(taken) > 0.4 * tables
