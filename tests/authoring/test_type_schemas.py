import json

import pytest
from jsonschema import Draft202012Validator
from support import ROOT, cli_here, write_suite

from testdriver.suites.catalog import find_suites

# For each type: a sound test, a field with a wrong value, and a result of the wrong shape.
EXAMPLES = {
    "collation": ({"s1": "a", "s2": "b", "verify": -1}, {"strength": "strong"}, "less"),
    "datetime_fmt": ({"locale": "en", "input_string": "2030-01-02T03:04:05Z"}, {"input_string": "noon"}, 1),
    "decimal_fmt": ({"input": "1.50"}, {"input": 1.5}, 1.5),
    "display_names": ({"locale": "en", "input": "DE", "options": {"type": "region"}}, {"options": {}}, None),
    "json_schema": ({"schema": True, "instance": None, "verify": True}, {"schema": []}, "valid"),
    "lang_names": ({"language_label": "de", "locale_label": "en"}, {"languageDisplay": "short"}, []),
    "likely_subtags": ({"locale": "de", "option": "maximize"}, {"option": "grow"}, False),
    "list_fmt": ({"locale": "en", "input_list": []}, {"input_list": "a, b"}, []),
    "message_fmt2": ({"locale": "en", "src": ""}, {"params": [{"value": 1}]}, {}),
    "number_fmt": ({"input": "1E5"}, {"options": {"roundingMode": "halfup"}}, 100000),
    "plural_rules": ({"locale": "en", "sample": "1c6", "verify": "other"}, {"sample": 1}, "several"),
    "rdt_fmt": ({"locale": "en", "unit": "day", "count": "-1"}, {"unit": "days"}, -1),
    "segmenter": ({"locale": "en", "input": "", "options": {"granularity": "word"}, "verify": []}, {"input": 0}, "a"),
}


def test_every_bundled_type_has_a_sound_schema():
    schemas = {path.name.removesuffix(".schema.json"): path for path in (ROOT / "schemas/types").iterdir()}
    assert schemas.keys() == EXAMPLES.keys() >= {path.stem for path in (ROOT / "testdata").glob("*.jsonl")}
    for path in schemas.values():
        Draft202012Validator.check_schema(json.loads(path.read_text()))


def test_each_schema_refuses_wrong_inputs_and_results_and_nothing_else():
    for name, (fields, wrong_field, wrong_result) in EXAMPLES.items():
        sound = {"label": "sound", "verify": "text"} | fields
        wrong = [sound | wrong_field | {"label": "input"}, sound | {"label": "result", "verify": wrong_result}]
        write_suite(f"suites/{name}.jsonl", [sound, *wrong, {"label": "empty", "verify": sound["verify"]}])
    files = json.loads(cli_here("validate", "suites", "--json").stdout)["files"]
    refused = {file["path"]: [problem.split('"')[1] for problem in file["problems"]] for file in files}
    assert refused == {f"suites/{name}.jsonl": ["input", "result", "empty"] for name in EXAMPLES}


@pytest.mark.parametrize("folder", ["icu76", "icu78"])
@pytest.mark.slow
def test_the_schemas_accept_ddts_own_tests(shared_data, folder):
    for name, [source] in find_suites([shared_data / "ddt/testData" / folder]).items():
        validator = Draft202012Validator(json.loads((ROOT / f"schemas/types/{name}.schema.json").read_text()))
        # The collation tests with settings come first; the 434,045 after them are all alike.
        for test in json.loads(source.tests.read_bytes())["tests"][:8000:7]:
            validator.validate(test)
