"""What is learnt from a suite, and which inputs are made of it."""

import json
from itertools import product
from pathlib import Path

import jsonschema
from support import ROOT

from testdriver.core.results import Outcome, Verdict
from testdriver.explore.fields import Kind, fields_of, tie_together
from testdriver.explore.generation import Generator
from testdriver.explore.lexicon import Lexicon
from testdriver.explore.schema import InputSchema

INPUTS = [
    {
        "n": str(number),
        "text": f"line number {number}",
        "items": [number, 1],
        "options": {"style": style, "also": style.upper(), **({"fast": True} if number % 2 else {})},
        "unit": unit,
    }
    for number, (style, unit) in enumerate(4 * [("long", "day"), ("long", "week"), ("short", "day")])
]


def generator(inputs=INPUTS, test_type="none", files=(), seed="1"):
    fields, schema = fields_of(inputs), InputSchema.of(test_type, files, inputs)
    for field in fields:
        schema.teach(field)
    tie_together(fields, inputs)
    return Generator(inputs, fields, schema, seed)


def test_the_kind_of_each_field():
    assert {field.name: (field.kind, field.is_optional) for field in fields_of(INPUTS)} == {
        "n": (Kind.NUMBER, False),
        "text": (Kind.TEXT, False),
        "items": (Kind.STRUCTURE, False),
        "options.style": (Kind.OPTION, False),
        "options.also": (Kind.OPTION, False),
        "options.fast": (Kind.OPTION, True),
        "unit": (Kind.OPTION, False),
    }


def test_lacking_pairs_come_early_and_tied_fields_stay_together():
    made = generator().take(3000)
    assert {(each["options"]["style"], each["unit"]) for each in made[:40]} == set(
        product(["long", "short"], ["day", "week"])
    )
    assert all(each["options"]["also"] == each["options"]["style"].upper() for each in made)


def test_edges_are_tried_and_types_are_kept():
    made = generator().take(5000)
    assert {"0", "-0", "0.5", "1000", "256"} <= {each["n"] for each in made}
    assert all(float(each["n"]) == float(each["n"]) for each in made)
    texts, lists = [each["text"] for each in made], [each["items"] for each in made]
    assert "" in texts and max(map(len, texts)) > 255 and any(text.endswith(" ") for text in texts)
    assert all(character in "".join(texts) for character in "\u0301😀א")
    assert [] in lists and max(map(len, lists)) > 100
    assert {type(item) for items in lists for item in items} == {int}


def test_a_seed_gives_the_same_inputs_and_the_suites_own_stay_unchanged():
    before = json.dumps(INPUTS)
    assert generator().take(500) == generator().take(500) != generator(seed="2").take(500)
    assert json.dumps(INPUTS) == before


def test_inputs_keep_to_a_bundled_schema_and_use_all_its_values():
    inputs = [{"locale": "en", "unit": unit, "count": "1"} for unit in ("day", "week")]
    made = generator(inputs, "rdt_fmt").take(500)
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "schemas/types/rdt_fmt.schema.json").read_text()))
    assert len(made) == 500 and all(map(validator.is_valid, made))
    assert "quarter" in {each["unit"] for each in made}


def test_a_schema_beside_the_suite_may_relate_its_fields():
    test = {"if": {"properties": {"unit": {"const": "week"}}}, "then": {"properties": {"text": {"maxLength": 14}}}}
    Path("mine.schema.json").write_text(json.dumps({"$defs": {"test": test, "result": {}}}))
    lengths = {"day": 0, "week": 0}
    for each in generator(test_type="mine", files=["mine.jsonl"]).take(500):
        lengths[each["unit"]] = max(lengths[each["unit"]], len(each["text"]))
    assert lengths["week"] == 14 < lengths["day"]


def test_less_is_spent_on_what_everyone_rejects():
    making, shares = generator([{"n": str(number)} for number in range(30)]), []
    for _ in range(4):
        made = making.take(1000)
        shares.append(sum("." in each["n"] for each in made))
        for each in made:
            making.learn(each, Verdict(Outcome.ERROR) if "." in each["n"] else Verdict(Outcome.INCONCLUSIVE, "fine"))
    assert shares[-1] < 0.6 * shares[0]


def test_constructs_are_emptied_doubled_and_nested():
    made = {each["text"] for each in generator([{"text": text} for text in ("f(x y)", "see [a b]", "g 1")]).take(6000)}
    assert {"f()", "f(x y)(x y)", "f((x y))", "f([a b])"} <= made


def test_numbers_in_a_text_change_and_keep_their_width():
    made = {each["text"] for each in generator([{"text": f"at 1{n}:30 sharp"} for n in range(9)]).take(6000)}
    assert {"at 01:30 sharp", "at 00:30 sharp", "at 99:30 sharp"} <= made


def test_a_word_that_only_the_new_release_has_takes_the_place_of_the_keyword_beside_it():
    inputs = [{"text": text} for text in ("<pre> one </pre>", "two, three", "four <b>")]
    old = [*(f"word{n}" for n in range(500)), "pre", *(f"other{n}" for n in range(500))]
    (field,) = fields_of(inputs, Lexicon([old, [*old[:501], "textarea", *old[501:]]]))
    field.keywords = {"pre"}
    made = Generator(inputs, [field], InputSchema.of("none", (), inputs), "1").take(30)
    assert {"text": "<textarea> one </textarea>"} in made
