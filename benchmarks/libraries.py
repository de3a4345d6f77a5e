"""Code executors beside hand-written ones on the same library, each in a whole `testdriver run`.

    python benchmarks/libraries.py [LANGUAGE...]

A hand-written executor uses its language's executor library, as the starters do. `markdown` renders generated
documents. `json` parses short texts into small objects, so that nearly all of its time is the executor's own. `one
test` is a second run that only starts and ends. Expected values come from the hand-written executor.
"""

import argparse
import json
import random
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measuring import ROOT, in_turns, scratch_folder, testdriver

_TESTS = {"one test": 1, "markdown": 10_000, "json": 200_000}
_WORDS = [
    "plain",
    "*stress*",
    "**strong**",
    "`code`",
    "[link](/url)",
    "größer",
    "&amp;",
    "\n\n",
    "\n- item",
    "\n# title",
]
_LIBRARY = str(ROOT / "executors" / "{}" / "library")
_JAVA_SET_UP = (
    "var parser = org.commonmark.parser.Parser.builder().build(); var mapper = new ObjectMapper();"
    "var renderer = org.commonmark.renderer.html.HtmlRenderer.builder().build();"
)


@dataclass(frozen=True)
class Language:
    """`table` and `files` take the function of the workload as FUNCTION.

    `install` and `build` ready the hand-written one.
    """

    table: str
    functions: dict[str, str]
    install: str
    files: dict[str, str]
    command: str
    build: str = ""


LANGUAGES = {
    "python": Language(
        table="""packages = "markdown-it-py==4.4.0"
once = "import json; from markdown_it import MarkdownIt; md = MarkdownIt('commonmark')"
python = "FUNCTION(text)"
""",
        functions={"markdown": "md.render", "json": "json.loads"},
        install="python3 -m venv venv && venv/bin/pip install -q markdown-it-py==4.4.0",
        files={
            "executor.py": (ROOT / "testdriver" / "executor.py").read_text(),
            "main.py": "import json; from markdown_it import MarkdownIt; from executor import serve\n"
            "md = MarkdownIt('commonmark')\nserve(lambda test: FUNCTION(test['text']))\n",
        },
        command="venv/bin/python main.py",
    ),
    "node": Language(
        table="""packages = "marked@15.0.12"
once = "import { marked } from 'marked'"
node = "FUNCTION(text)"
""",
        functions={"markdown": "marked.parse", "json": "JSON.parse"},
        install="npm install --silent --prefix . marked@15.0.12",
        files={
            "main.mjs": f"import {{ serve }} from '{(ROOT / 'executors/node/library/index.js').as_uri()}';\n"
            "import { marked } from 'marked';\nserve((test) => FUNCTION(test.text));\n"
        },
        command="node main.mjs",
    ),
    "go": Language(
        table="""packages = "github.com/yuin/goldmark@v1.7.8"
once = '''import ("bytes"; "encoding/json"; "github.com/yuin/goldmark")
var _, _, _ = bytes.Cut, json.Valid, goldmark.New'''
go = 'FUNCTION'
""",
        functions={
            "markdown": "var out bytes.Buffer; err := goldmark.Convert([]byte(text), &out); return out.String(), err",
            "json": "var value any; err := json.Unmarshal([]byte(text), &value); return value, err",
        },
        install=f"go mod init hand && go get github.com/yuin/goldmark@v1.7.8 && go work init . {_LIBRARY.format('go')}",
        files={
            "main.go": """package main
import ("bytes"; "encoding/json"; "github.com/yuin/goldmark"; "testdriver/executor")
var _, _, _ = bytes.Cut, json.Valid, goldmark.New
func main() { executor.Serve(func(test executor.Test) (any, error) { text := test["text"].(string); FUNCTION }, nil) }
"""
        },
        build="go build -o hand .",
        command="./hand",
    ),
    "rust": Language(
        table="""packages = "pulldown-cmark@0.13.0"
once = "use pulldown_cmark::{html, Parser};"
rust = "FUNCTION"
""",
        functions={
            "markdown": "let mut out = String::new(); html::push_html(&mut out, Parser::new(&text)); out",
            "json": "serde_json::from_str::<serde_json::Value>(&text)?",
        },
        install=f"cargo init -q --vcs none --name hand && cargo add -q pulldown-cmark@=0.13.0 serde_json"
        f" && cargo add -q --path {_LIBRARY.format('rust')}",
        files={
            "src/main.rs": """#![allow(unused)]
use pulldown_cmark::{html, Parser};
fn main() -> std::io::Result<()> {
    testdriver_executor::serve(&[("platform", "hand")], |test| {
        let text: String = test.field("text")?;
        Ok({ FUNCTION })
    })
}
"""
        },
        build="cargo install -q --force --path . --root .",
        command="bin/hand",
    ),
    "java": Language(
        table="""packages = "org.commonmark:commonmark:0.24.0"
once = "SET_UP"
java = "FUNCTION"
""".replace("SET_UP", _JAVA_SET_UP),
        functions={"markdown": "renderer.render(parser.parse(text))", "json": "mapper.readTree(text)"},
        install=f"cp {ROOT / 'executors/starters/java/pom.xml'} . && mvn -q dependency:copy-dependencies"
        " dependency:copy -Dartifact=org.commonmark:commonmark:0.24.0",
        files={
            "Main.java": """import com.fasterxml.jackson.databind.ObjectMapper;
public class Main { public static void main(String[] arguments) throws Exception { SET_UP
  testdriver.executor.Protocol.serve(
    test -> { String text = test.get("text").asText(); return FUNCTION; }, java.util.Map.of());
} }
""".replace("SET_UP", _JAVA_SET_UP)
        },
        build=f"javac -d . -cp 'target/dependency/*' -sourcepath {_LIBRARY.format('java')}/src/main/java Main.java",
        command='java -cp ".:target/dependency/*" Main',
    ),
}


def _text(workload: str, chance: random.Random) -> str:
    if workload == "json":
        return json.dumps({"id": chance.randrange(10**6), "tags": chance.sample(_WORDS, 2), "is": {"new": True}})
    return " ".join(chance.choices(_WORDS, k=chance.randrange(1, 20)))


def _write_project(language: Language, workload: str) -> None:
    function = language.functions.get(workload, language.functions["markdown"])
    for name, text in language.files.items():
        Path(name).write_text(text.replace("FUNCTION", function))
    subprocess.run(language.build, shell=True, check=True, stdout=sys.stderr)
    tables = f"[executors.code]\n{language.table}[executors.hand]\ncommand = '{language.command}'\n"
    Path("testdriver.toml").write_text('data = "suite.jsonl"\n' + tables.replace("FUNCTION", function))
    chance = random.Random(1)
    tests = [{"label": str(number), "text": _text(workload, chance)} for number in range(_TESTS[workload])]
    requests = "".join(json.dumps(test) + "\n" for test in tests)
    lines = subprocess.run(language.command, shell=True, input=requests.encode(), stdout=subprocess.PIPE).stdout.split(
        b"\n"
    )
    replies = [json.loads(line) for line in lines if line]
    suite = (json.dumps({**test, "verify": reply["result"]}) + "\n" for test, reply in zip(tests, replies, strict=True))
    Path("suite.jsonl").write_text("".join(suite))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("languages", nargs="*", default=list(LANGUAGES), metavar="LANGUAGE")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print(
        "| Language | Workload | Seconds, code | Seconds, hand-written | Ratio | CPU ratio |\n|---|---|--:|--:|--:|--:|"
    )
    for name in arguments.languages:
        with scratch_folder():
            subprocess.run(LANGUAGES[name].install, shell=True, check=True, stdout=sys.stderr)
            for workload in _TESTS:
                _write_project(LANGUAGES[name], workload)
                # This installs the packages, and fills the cache of suites.
                testdriver("run", "--exec", "code", "--limit", 1)
                cases = {executor: partial(testdriver, "run", "--exec", executor) for executor in ("code", "hand")}
                code, hand = in_turns(cases, arguments.rounds).values()
                ratios = f"{code.seconds / hand.seconds:.2f} | {code.cpu_seconds / hand.cpu_seconds:.2f}"
                print(f"| {name} | {workload} | {code.seconds:.2f} | {hand.seconds:.2f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
