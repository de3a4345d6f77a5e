"""The projects of the slip test. A new reader or kind of executor joins it with a row in `PROJECTS`.

Each project passes as it is. A plant makes one of its tests fail, by replacing one text in a file with another.
"""

import json
import re
from dataclasses import dataclass, field

from support import ROOT
from support.slip_programs import (
    COMMAND,
    EACH,
    EACH_FILE,
    GO_CODE,
    JAVA_CODE,
    NODE,
    NODE_CODE,
    PROGRAMS,
    PYTHON,
    PYTHON_CODE,
    ROWS,
    RUST_CODE,
    SERVICE,
)
from support.slips import CONFIG

MAPPING = 'label = "{name}"\ninput = "text"\nexpect = "loud"\nreject_if = "invalid"\nskip_if = "skip"\n'
RECORDS = [
    {"name": "sound", "text": "ab", "loud": "AB", "skip": False},
    {"name": "planted", "text": "cd", "loud": "CD"},
    {"name": "refused", "text": "e5", "invalid": True},
]
# A wrong expectation, and sound input where the suite asks for a rejection.
WRONG_RESULT, WRONGLY_ACCEPTED = ("CD", "XX"), ("e5", "ee")


@dataclass
class Project:
    """`plants` are pairs of a file's name and a replacement in it. `options` are for `api.run`.

    The files get those of the PROGRAMS that the config names.
    """

    files: dict
    plants: list
    options: dict = field(default_factory=dict)

    def __post_init__(self):
        self.options = {"config": CONFIG, "max_fail": 1} | self.options
        config = self.files[self.options["config"]]
        self.files |= {name: swaps["sound"] for name, swaps in PROGRAMS.items() if name in config}


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def of_records(name, text, table=MAPPING, executor=EACH, files=None):
    config = f'[suites.words]\nfiles = "{files or name}"\n{table}\n{executor}'
    return Project({CONFIG: config, name: text}, [(name, WRONG_RESULT), (name, WRONGLY_ACCEPTED)])


def files_of(folder, *names):
    return {name: (ROOT / "examples" / folder / name).read_text("utf-8") for name in names}


def example(folder, *names):
    """The config comes without comments, in which a slip does nothing."""
    return files_of(folder, *names) | {CONFIG: re.sub(r"(?m)^#.*\n", "", files_of(folder, CONFIG)[CONFIG])}


def published(folder, files, plants, executor):
    """An example's recipe on a few tests in the shape of its suite, and a program in place of its library."""
    table = example(folder)[CONFIG].partition("[executors")[0] + 'root = "copy"\ncount = ""\n'
    return Project({CONFIG: table + executor, **files}, plants)


def triage_example():
    """Its known issue excuses a space, and must not excuse a wrong minute."""
    files = files_of("triage", "clock.py", "known.toml", "time.jsonl")
    files["time.jsonl"] = "".join(files["time.jsonl"].splitlines(keepends=True)[:3])
    config = 'data = "time.jsonl"\nknown = "known.toml"\n\n[executors.clock]\ncommand = "python3 clock.py v2"\n'
    files["known.toml"] = files["known.toml"].replace("python3 examples/triage/clock.py *", "clock")
    # Known failures would use up `max_fail`.
    return Project({CONFIG: config, **files}, [("time.jsonl", ("12:07", "12:08"))], {"max_fail": None})


def first_executor_of(folder, *names):
    """An example without its other executors, which would multiply the time."""
    files = example(folder, *names)
    return files | {CONFIG: "[executors".join(files[CONFIG].split("[executors")[:2])}


def native(*tests):
    return lines({"label": text, "text": text, "verify": text.upper()} for text in tests)


PROJECTS = {
    "python": of_records("words.jsonl", lines(RECORDS), executor=PYTHON_CODE),
    "node": of_records("words.jsonl", lines(RECORDS), executor=NODE_CODE),
    "go": of_records("words.jsonl", lines(RECORDS), executor=GO_CODE),
    "rust": of_records("words.jsonl", lines(RECORDS), executor=RUST_CODE),
    "java": of_records("words.jsonl", lines(RECORDS), executor=JAVA_CODE),
    "service": of_records("words.jsonl", lines(RECORDS), executor=SERVICE),
    "json": of_records("a.json", json.dumps({"version": 1, "tests": RECORDS}), f'records = "tests"\n{MAPPING}'),
    "json groups": of_records(
        "data/a.json",
        json.dumps([{"times": 1, "cases": RECORDS[:1]}, {"times": 1, "cases": RECORDS[1:]}]),
        MAPPING.replace('"text"', '["text", "times"]'),
        PYTHON,
        files="data/*.json",
    ),
    "json rows": of_records(
        "a.json",
        '{"one": [["ab", "AB"]], "two": [["cd", "CD"], ["e5", false]]}',
        'records = "*"\ninput = { text = "0" }\nexpect = "1"\nreject_if = "1 is false"\n',
    ),
    "jsonl": of_records("a.jsonl", lines(RECORDS), executor=NODE),
    "csv": of_records("a.csv", "name;text;loud;invalid;skip\nsound;ab;AB;;N\nplanted;cd;CD;no;off\nrefused;e5;;yes;\n"),
    "tsv": of_records(
        "a.tsv",
        "text\tloud\tvalid\nab\tAB\ttrue\ncd\tCD\ttrue\ne5\t\tfalse\n",
        'expect = "loud"\nreject_if = "valid is false"\n',
    ),
    "toml": of_records(
        "a.toml",
        '[[test]]\nname = "sound"\ntext = "ab"\nloud = "AB"\nskip = false\n[[test]]\ntext = "cd"\nloud = "CD"\n'
        '[[test]]\nname = "refused"\ntext = "e5"\ninvalid = true\n',
    ),
    "pattern": of_records(
        "a.txt",
        "# Words\n> ab\n< AB\n\n> cd\n< CD\n\n> e5\nrefused\n",
        "pattern = '(?m)^> (?P<text>.*)\\n(?:< (?P<loud>.*)|(?P<invalid>refused))$'\nbetween = '(?m)^# [A-Z].*'\n"
        'input = "text"\nexpect = "loud"\nreject_if = "invalid"\n',
    ),
    "sequence": of_records(
        "a.json",
        json.dumps([record | {"story": "one"} for record in RECORDS]),
        f'sequence = "{{story}}"\n{MAPPING}',
    ),
    "steps": of_records(
        "a.json",
        json.dumps(
            [{"first": [{"text": "xy", "keep": "word"}], "then": [*RECORDS, {"text": "${word}", "loud": "XY"}]}]
        ),
        f'steps = "then"\nsetup = "first"\nsave = "keep"\n{MAPPING}',
    ),
    "xml": of_records(
        "a.xml",
        '<tests><test name="sound" skip="no"><text>ab</text><loud>AB</loud></test>\n'
        '<test name="planted"><text>cd</text><loud>CD</loud></test>\n'
        '<test name="refused" invalid="yes"><text>e5</text></test></tests>\n',
    ),
    "table without a header": of_records(
        "a.txt",
        "# Words\nab; AB; no\ncd; CD; no # why\ne5; ; yes\n",
        'header = ["text", "loud", "invalid"]\nseparator = ";"\ncomment = "#"\n'
        'input = "text"\nexpect = "loud"\nreject_if = "invalid"\n',
    ),
    "part of the records": of_records(
        "a.json",
        json.dumps([{"kind": "loud", **record} for record in RECORDS] + [{"kind": "soft", "text": "gh", "loud": "gh"}]),
        f"{MAPPING}where = 'kind is \"loud\"'\ncount = 3\n",
    ),
    "own reader": Project(
        {
            CONFIG: f'[suites.words]\nfiles = "a.txt"\nreader = "read.py:records"\nexpect = "loud"\n\n{EACH}',
            "read.py": "def records(path):\n    for line in path.read_text().splitlines():\n"
            '        yield dict(zip(["text", "loud"], line.split(), strict=True))\n',
            "a.txt": "ab AB\ncd CD\n",
        },
        [("a.txt", WRONG_RESULT)],
    ),
    "archive": Project(
        {
            CONFIG: '[suites.files]\nfiles = "*.txtar"\n'
            f'cases = [{{ input = "**/given", expect = "loud", reject = "error" }}]\n\n{EACH_FILE}',
            "a.txtar": "-- a/given --\ne5\n-- a/error --\n-- b/given --\ncd\n-- b/loud --\nCD",
        },
        [("a.txtar", WRONG_RESULT), ("a.txtar", WRONGLY_ACCEPTED)],
    ),
    "sqllogictest": Project(
        {
            CONFIG: f'[suites.sql]\nfiles = "*.test"\nformat = "sqllogictest"\n\n{ROWS}',
            "a.test": "statement ok\nab\n\nquery T\ncd\n----\nCD\n\nstatement error\ne5\n",
        },
        [("a.test", WRONG_RESULT), ("a.test", WRONGLY_ACCEPTED)],
    ),
    "examples/key_value": Project(
        first_executor_of("key_value", "stories.json", "store.py"),
        [("stories.json", ('"expect": true', '"expect": false')), ("stories.json", ("no such version", "${first}"))],
    ),
    "examples/sql": Project(
        first_executor_of("sql", "tests/transactions.test"), [("tests/transactions.test", ("ROLLBACK", "COMMIT"))]
    ),
    "any result": Project(
        {
            CONFIG: f'[suites.words]\nfiles = "a.json"\n{MAPPING}compare = "accepted"\n\n{EACH}',
            "a.json": json.dumps([*RECORDS, {"name": "any", "text": "fg"}]),
        },
        [("a.json", ("fg", "f7"))],
    ),
    "tree": Project(
        {
            CONFIG: '[suites.files]\nroot = "tests"\n'
            'cases = [{ input = "good/**/*.text", expect = "{stem}.loud" }, { input = "bad/*.text", reject = true }]\n'
            f"\n{EACH_FILE}",
            **{"tests/good/first.text": "ab", "tests/good/first.loud": "AB"},
            **{"tests/good/more/second.text": "cd", "tests/good/more/second.loud": "CD"},
            **{"tests/bad/third.text": "e5", "tests/bad/fourth.text": "f6"},
        },
        [("tests/good/more/second.loud", WRONG_RESULT), ("tests/bad/third.text", WRONGLY_ACCEPTED)],
    ),
    "tree with marks": Project(
        {
            CONFIG: '[suites.files]\ncases = [{ input = "*/given.txt", expect = "loud.txt", reject = "error" }]\n'
            f"\n{EACH_FILE}",
            **{"a/given.txt": "ab", "a/loud.txt": "AB", "b/given.txt": "cd", "b/loud.txt": "CD"},
            **{"c/given.txt": "e5", "c/error": "", "d/given.txt": "f6", "d/error": ""},
        },
        [("b/loud.txt", WRONG_RESULT), ("c/given.txt", WRONGLY_ACCEPTED)],
    ),
    "golden": Project(
        {
            CONFIG: '[suites.files]\ncases = [{ input = "t/*.text", stdout = "{stem}.out", stderr = "{stem}.err", '
            'status = "{stem}.status" }]\n\n[executors.each]\neach = "sh loud.sh"\n',
            **{"t/a.text": "ab", "t/a.out": "AB", "t/b.text": "cd", "t/b.out": "CD"},
            **{"t/c.text": "e5", "t/c.out": "", "t/c.status": "1"},
        },
        [("t/b.out", WRONG_RESULT), ("t/c.text", WRONGLY_ACCEPTED)],
    ),
    "native folder": Project(
        {
            CONFIG: f'data = "suites"\n\n{COMMAND}types = ["first", "second"]\nwithout = {{ rare = "not needed" }}\n',
            "suites/first.jsonl": '{"label": "r", "text": "r", "tags": ["rare"], "verify": "?"}\n' + native("ab"),
            "suites/second.jsonl": '{"suite": {"compare": "exact"}}\n' + native("ef", "cd"),
        },
        [("suites/second.jsonl", WRONG_RESULT)],
    ),
    "only rejections": Project(
        {
            CONFIG: f'data = "words.jsonl"\n\n{EACH}valid_input = {{ text = "ab" }}\n',
            "words.jsonl": '{"suite": {"compare": "rejected"}}\n{"label": "a", "text": "e5"}\n'
            '{"label": "b", "text": "f6"}\n',
        },
        [("words.jsonl", WRONGLY_ACCEPTED)],
    ),
    "ddt": Project(
        {
            CONFIG: f'data = "suites"\n\n{COMMAND}',
            "suites/other.jsonl": native("ab"),
            "suites/words_test.json": '{"tests": [{"label": "0", "text": "cd"}, {"label": "1", "text": "ab"}]}',
            "suites/words_verify.json": '{"verifications": [{"label": "0", "verify": "CD"}, '
            '{"label": "1", "verify": "AB"}]}',
        },
        [("suites/words_verify.json", WRONG_RESULT)],
    ),
    "chain": Project(
        {
            CONFIG: f'data = "words.jsonl"\n\n{EACH}types = []\n\n[executors.same]\neach = "cat"\nstdin = "text"\n'
            'types = []\n\n[executors.both]\nchain = ["each", "same"]\n',
            "words.jsonl": native("ab", "cd"),
        },
        [("words.jsonl", WRONG_RESULT)],
    ),
    "known issues": Project(
        {
            CONFIG: f'data = "words.jsonl"\nknown = "known.toml"\n\n{COMMAND}',
            "known.toml": 'format = 1\n\n[[issue]]\ntype = "words"\nlabels = ["odd"]\nactual = "ODD"\nreason = "Why"\n',
            "words.jsonl": native("ab", "cd") + '{"label": "odd", "text": "odd", "verify": "?"}\n',
        },
        [("words.jsonl", WRONG_RESULT)],
    ),
    "examples/explore": Project(example("explore", "slug.jsonl", "slugs.py"), [("slug.jsonl", ("top-10", "top-11"))]),
    "examples/everything": Project(
        example("everything", "fee.jsonl", "executor.py", "fees.py"),
        [("fee.jsonl", ("420", "421"))],
        {"executors": "fees"},
    ),
    "examples/json_schema": published(
        "json_schema",
        {
            "copy/type.json": '[{"description": "a", "schema": "ab", "tests": [{"description": "b", "data": "ab", '
            '"valid": "AB"},\n{"description": "c", "data": "cd", "valid": "CD"}]}]'
        },
        [("copy/type.json", WRONG_RESULT)],
        EACH.replace('"text"', '"instance"'),
    ),
    "examples/plugin": Project(example("plugin", "words.ini"), [("words.ini", ("HELLO", "HULLO"))]),
    "examples/triage": triage_example(),
    "examples/ddt": Project(
        files_of("ddt", "run_config.json", *(f"testData/icu78/collation_{part}.json" for part in ("test", "verify"))),
        [("testData/icu78/collation_verify.json", ('"01", "verify": true', '"01", "verify": false'))],
        {"config": "run_config.json"},
    ),
    "examples/published/commonmark": published(
        "published/commonmark",
        {
            "copy/spec.txt": "# A\n"
            + "".join(f"{'`' * 32} example\n{t}\n.\n{t.upper()}\n{'`' * 32}\n" for t in ("<p>ab</p>", "<p>cd</p>"))
        },
        [("copy/spec.txt", WRONG_RESULT)],
        EACH.replace('"text"', '"markdown"'),
    ),
    "examples/published/jsonpath": published(
        "published/jsonpath",
        {
            "copy/cts.json": '{"tests": [{"name": "a", "selector": "ab", "document": 1, "result": "AB", '
            '"tags": ["t"]},\n{"name": "b", "selector": "cd", "document": 1, "results": ["CD"]},\n'
            '{"name": "c", "selector": "e5", "invalid_selector": true}]}'
        },
        [("copy/cts.json", WRONG_RESULT), ("copy/cts.json", WRONGLY_ACCEPTED)],
        EACH.replace('"text"', '"selector"'),
    ),
    "examples/published/mustache": published(
        "published/mustache",
        {
            f"copy/specs/{text}.yml": f"tests:\n  - name: one\n    desc: a\n    data: 1\n    template: {text}\n"
            f"    expected: {text.upper()}\n  - name: two\n    partials: 1\n    template: x\n    expected: X\n"
            for text in ("ab", "cd")
        },
        [("copy/specs/cd.yml", WRONG_RESULT)],
        EACH.replace('"text"', '"template"'),
    ),
    "examples/published/toml-test": published(
        "published/toml-test",
        {
            "copy/tests/files-toml-1.0.0": "valid/a.toml\nvalid/a.json\nvalid/b.toml\ninvalid/c.toml\n",
            **{"copy/tests/valid/a.toml": "ab", "copy/tests/valid/a.json": '"AB"'},
            **{"copy/tests/valid/b.toml": "cd", "copy/tests/valid/b.json": '"CD"'},
            "copy/tests/invalid/c.toml": "e5",
        },
        [("copy/tests/valid/b.json", WRONG_RESULT), ("copy/tests/invalid/c.toml", WRONGLY_ACCEPTED)],
        EACH_FILE,
    ),
}
