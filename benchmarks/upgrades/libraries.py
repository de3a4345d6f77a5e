"""The libraries of the yardstick, each with its releases, its call and the inputs of a public suite.

Which of them `explore` may be tuned on was settled before any was run. Keep it so: a change that is made for the sake
of an untouched library moves that library to the tuned ones.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Input = dict[str, Any]


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _commonmark(suites: Path) -> Iterator[Input]:
    return ({"markdown": example["markdown"]} for example in _json(suites / "commonmark/spec.json"))


def _toml(suites: Path) -> Iterator[Input]:
    tests = suites / "toml-test/tests"
    for name in (tests / "files-toml-1.0.0").read_text(encoding="utf-8").split():
        text = (tests / name).read_bytes().decode(errors="replace")
        if name.endswith(".toml") and "\ufffd" not in text:
            yield {"text": text}


def _yaml(suites: Path) -> Iterator[Input]:
    files = sorted((suites / "yaml-test-suite").glob("[0-9A-Z]*/**/in.yaml"))
    return ({"text": file.read_bytes().decode()} for file in files)


def _jsonpath(suites: Path) -> Iterator[Input]:
    tests = _json(suites / "jsonpath/cts.json")["tests"]
    return ({"selector": test["selector"], "document": test.get("document", {})} for test in tests)


def _jsonlogic(suites: Path) -> Iterator[Input]:
    for name in _json(suites / "jsonlogic/suites/index.json"):
        tests = (test for test in _json(suites / "jsonlogic/suites" / name) if isinstance(test, dict))
        yield from ({"rule": test["rule"], "data": test.get("data")} for test in tests)


def _purl(suites: Path) -> Iterator[Input]:
    tests = (test for file in sorted((suites / "purl").rglob("*.json")) for test in _json(file).get("tests", ()))
    return ({"purl": purl} for purl in dict.fromkeys(test["input"] for test in tests if isinstance(test["input"], str)))


def _json_schema(suites: Path) -> Iterator[Input]:
    for file in sorted((suites.parent / "json-schema-test-suite").glob("*.json")):
        for group in _json(file):
            yield from ({"schema": group["schema"], "data": test["data"]} for test in group["tests"])


def _structured_fields(suites: Path) -> Iterator[Input]:
    for file in sorted((suites / "structured-fields").glob("*.json")):
        tests = (test for test in _json(file) if "raw" in test)
        yield from ({"text": ", ".join(test["raw"]), "kind": test["header_type"]} for test in tests)


@dataclass(frozen=True)
class Library:
    """`keys` are those of its executor's table, and `releases` are all from the old one to the new one."""

    name: str
    language: str
    suite: str
    inputs: Callable[[Path], Iterator[Input]]
    is_tuned: bool
    keys: dict[str, str]
    releases: Sequence[str]


def _patches(**last: int) -> list[str]:
    """With v1_2=1, the releases 1.2.0 and 1.2.1."""
    return [f"{minor[1:].replace('_', '.')}.{patch}" for minor, most in last.items() for patch in range(most + 1)]


LIBRARIES = [
    Library(
        "marked", "Node", "CommonMark", _commonmark, is_tuned=True,
        keys={
            "packages": "marked@{version}",
            "once": "import { marked } from 'marked'",
            "node": "marked.parse(markdown, { gfm: false })",
        },
        releases=[
            "15.0.12",
            *_patches(v16_0=0, v16_1=2, v16_2=1, v16_3=0, v16_4=2, v17_0=6),
            *_patches(v18_0=14, v18_1=3, v18_2=1, v18_3=0, v18_4=2),
            "18.4.4",
        ],
    ),
    Library(
        "tomlkit", "Python", "toml-test", _toml, is_tuned=True,
        keys={"packages": "tomlkit=={version}", "once": "import tomlkit", "python": "tomlkit.parse(text).unwrap()"},
        releases=_patches(v0_11=8, v0_12=5, v0_13=3, v0_14=0, v0_15=3),
    ),
    Library(
        "json-logic-engine", "Node", "JSON Logic", _jsonlogic, is_tuned=True,
        keys={
            "packages": "json-logic-engine@{version}",
            "once": "import { LogicEngine } from 'json-logic-engine'",
            "node": "new LogicEngine().run(rule, data) ?? null",
        },
        releases=["2.1.5", "3.0.2", "3.0.4", "3.0.5", "4.0.2", "4.0.6", "5.0.2", "5.0.7"],
    ),
    Library(
        "mistune", "Python", "CommonMark", _commonmark, is_tuned=True,
        keys={
            "packages": "mistune=={version}",
            "once": "import mistune; render = mistune.create_markdown(escape=False)",
            "python": "render(markdown)",
        },
        releases=_patches(v3_0=2, v3_1=4, v3_2=1, v3_3=4, v3_4=0),
    ),
    Library(
        "js-yaml", "Node", "YAML", _yaml, is_tuned=True,
        keys={"packages": "js-yaml@{version}", "once": "import * as yaml from 'js-yaml'", "node": "yaml.loadAll(text)"},
        releases=_patches(v4_0=0, v4_1=1, v4_2=0, v4_3=3, v4_4=1, v5_0=0, v5_1=0, v5_2=3, v5_3=0, v5_4=3),
    ),
    Library(
        "tomli", "Python", "toml-test", _toml, is_tuned=True,
        keys={"packages": "tomli=={version}", "once": "import tomli", "python": "tomli.loads(text)"},
        releases=[*_patches(v0_2=10, v1_0=4, v1_1=0, v1_2=2), "2.0.1", "2.2.1", "2.3.2", "2.4.0", "2.5.0"],
    ),
    Library(
        "js-toml", "Node", "toml-test", _toml, is_tuned=True,
        keys={"packages": "js-toml@{version}", "once": "import { load } from 'js-toml'", "node": "load(text)"},
        releases=_patches(v1_0=3, v1_1=3, v1_2=2, v2_0=1),
    ),
    Library(
        "packageurl-python", "Python", "purl", _purl, is_tuned=True,
        keys={
            "packages": "packageurl-python=={version}",
            "once": "from packageurl import PackageURL",
            "python": "PackageURL.from_string(purl).to_string()",
        },
        releases=["0.9.9", "0.10.4", "0.11.3", "0.12.0", "0.13.4", "0.14.0", *_patches(v0_15=6, v0_16=0, v0_17=6)],
    ),
    Library(
        "marko", "Python", "CommonMark", _commonmark, is_tuned=False,
        keys={"packages": "marko=={version}", "once": "import marko", "python": "marko.convert(markdown)"},
        releases=_patches(v1_0=3, v1_1=0, v1_2=2, v1_3=1, v2_0=3, v2_1=4, v2_2=6),
    ),
    Library(
        "smol-toml", "Node", "toml-test", _toml, is_tuned=True,
        keys={"packages": "smol-toml@{version}", "once": "import { parse } from 'smol-toml'", "node": "parse(text)"},
        releases=[
            *("1.0.0", "1.1.1", "1.1.2", "1.1.3", "1.1.4"),
            # 1.3.2 was published without its code.
            *("1.2.0", "1.2.1", "1.2.2", "1.3.0", "1.3.1", "1.3.3", "1.3.4"),
            *_patches(v1_4=2, v1_5=2, v1_6=1, v1_7=2, v1_8=0, v1_9=1),
        ],
    ),
    Library(
        "python-jsonpath", "Python", "JSONPath", _jsonpath, is_tuned=True,
        keys={
            "packages": "python-jsonpath=={version}",
            "once": "import jsonpath",
            "python": "jsonpath.findall(selector, document)",
        },
        releases=_patches(v1_0=0, v1_1=1, v1_2=2, v1_3=2, v2_0=2, v2_1=0, v2_2=2, v2_3=0),
    ),
    Library(
        "yaml", "Node", "YAML", _yaml, is_tuned=False,
        keys={
            "packages": "yaml@{version}",
            "once": "import YAML from 'yaml'",
            "node": "return YAML.parseAllDocuments(text, { logLevel: 'error' }).map((document) => {"
            " if (document.errors.length) throw document.errors[0]; return document.toJS(); })",
        },
        releases=_patches(v2_0=1, v2_1=3, v2_2=2, v2_3=4, v2_4=5, v2_5=1, v2_6=1, v2_7=1, v2_8=4, v2_9=1),
    ),
    Library(
        "burntsushi-toml", "Go", "toml-test", _toml, is_tuned=False,
        keys={
            "packages": "github.com/BurntSushi/toml@{version}",
            "once": 'import "github.com/BurntSushi/toml"',
            "go": "var value map[string]any; _, err := toml.Decode(text, &value); return value, err",
        },
        releases=["v1.0.0", "v1.1.0", "v1.2.0", "v1.2.1", "v1.3.0", "v1.3.2", "v1.4.0", "v1.5.0", "v1.6.0"],
    ),
    Library(
        "goldmark", "Go", "CommonMark", _commonmark, is_tuned=False,
        keys={
            "packages": "github.com/yuin/goldmark@{version}",
            "once": 'import ("bytes"; "github.com/yuin/goldmark"; "github.com/yuin/goldmark/renderer/html")\n'
            "var converter = goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe()))",
            "go": "var out bytes.Buffer; err := converter.Convert([]byte(markdown), &out); return out.String(), err",
        },
        releases=[
            *("v1.2.1", "v1.3.5", "v1.3.7", "v1.4.0", "v1.4.1", "v1.4.5", "v1.4.8", "v1.4.13", "v1.4.15"),
            *("v1.5.6", "v1.6.0", "v1.7.0", "v1.7.4", "v1.7.8", "v1.7.13"),
        ],
    ),
    Library(
        "toml", "Node", "toml-test", _toml, is_tuned=False,
        keys={"packages": "toml@{version}", "once": "import toml from 'toml'", "node": "toml.parse(text)"},
        releases=["3.0.0", *_patches(v4_0=1, v4_1=2, v4_2=0, v4_3=0, v5_0=1)],
    ),
    Library(
        "http-sf", "Python", "Structured Fields", _structured_fields, is_tuned=False,
        keys={
            "packages": "http-sf=={version}",
            "once": "import http_sf",
            "python": "repr(http_sf.parse(text.encode(), tltype=kind))",
        },
        releases=_patches(v1_0=7, v1_1=1, v1_2=1, v1_3=1, v1_4=0, v1_5=0),
    ),
    Library(
        "ajv", "Node", "JSON Schema", _json_schema, is_tuned=False,
        keys={
            "packages": "ajv@{version}",
            "once": "import Ajv from 'ajv/dist/2020.js'; const ajv = new Ajv({ strict: false, logger: false })",
            "node": "try { return ajv.validate(schema, data) } finally { if (schema === Object(schema)) "
            "ajv.removeSchema(schema) }",
        },
        releases=["8.0.0", *(f"8.{minor}.0" for minor in range(1, 17)), "8.17.1", "8.18.0", "8.20.0", "8.21.0"],
    ),
]  # fmt: skip
