"""What the page says about one test."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, write_suite
from support.reports import answered, field, make_record, words, write_report

pytestmark = pytest.mark.slow

EXECUTOR = """
import json, sys
for line in sys.stdin:
    if line.startswith("#"):
        continue
    test = json.loads(line)
    print("working on", test["label"], file=sys.stderr, flush=True)
    if test["label"] == "dies":
        sys.exit(3)
    print(json.dumps({"label": test["label"], "result": len(test["text"])}), flush=True)
"""


def test_stderr_says_whose_it_is_and_copied_commands_work_in_the_projects_folder(visit):
    Path("executor.py").write_text(EXECUTOR)
    texts = {"short": "abc", "-long": "x" * 9000, "dies": ""}
    write_suite("demo.jsonl", [{"label": label, "text": text, "verify": 0} for label, text in texts.items()])
    reports = ["--html", "r.html", "--junit", "r.xml"]
    done = cli("--exec", f"{sys.executable} executor.py", "--data", "demo.jsonl", "--jobs", 1, *reports)
    caveat = "perhaps for another"
    assert caveat in done.stdout
    assert caveat in Path("r.xml").read_text("utf-8")

    def opened(label):
        return visit(Path("r.html").resolve(), f"#test={label}")

    def run_line(line):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.check_output(line, shell=True, env=os.environ | {"PATH": path}, text=True)

    assert words(field(opened("dies"), "Stderr")) == "working on dies"
    short = opened("short")
    assert caveat in words(field(short, "Stderr"))
    assert json.loads(run_line(field(short, "Reproduce").locator("pre").text_content()))["result"] == 3
    long = opened("-long")
    assert "does not fit on one line" in words(field(long, "Reproduce"))
    printed = run_line(field(long, "Reproduce").locator("pre").text_content())
    assert json.loads(run_line(printed))["result"] == 9000


def test_each_executor_shows_its_own_change_of_a_long_value(visit):
    text = "x" * 20_000
    answers = {"early": f"{text[:9]}A{text[10:]}", "late": f"{text[:15_000]}B{text[15_001:]}", "right": text}
    record = make_record({(name, "t"): [answered("long", text, answer)] for name, answer in answers.items()})
    page = visit(write_report(record, "html"), "#executor=late")
    assert page.locator(".gist ins").all_text_contents() == ["B"]
    assert field(page, "Executors").locator("ins").all_text_contents() == ["A", "B"]
    assert field(page, "Expected").text_content() != field(page, "Actual").text_content()


def test_a_closed_row_is_short_whatever_it_holds(visit):
    results = [answered("document", "a\n" * 300, "b\n" * 300), answered("label " * 300, "\u200b" * 4000, "語" * 4000)]
    page = visit(write_report(make_record({("e", "t"): results}), "html"))
    document, wide = page.locator(".result").all()
    assert max(document.bounding_box()["height"], wide.bounding_box()["height"]) < 220
    document.locator("summary").click()
    assert document.locator(".gist").bounding_box()["height"] > 400


LEFT_EDGES = """(element, words) => words.map(word => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(word));
  const [range, at] = [new Range(), walker.currentNode.data.indexOf(word)];
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + word.length);
  return range.getBoundingClientRect().left;
})"""


def test_a_title_that_quotes_right_to_left_text_keeps_its_order(visit):
    order = ["مارس", "became", "يونيو"]
    results = [answered(f'"مارس" became "يونيو" {n}', "مارس", "يونيو") for n in range(5)]
    page = visit(write_report(make_record({("e", "t"): results}), "html"), "#q=4")
    titles = [page.locator(place) for place in (".cause > a", ".example small", ".title strong")]
    for title in (*titles, field(page, "Group")):
        edges = title.evaluate(LEFT_EDGES, order)
        assert edges == sorted(edges)
    assert page.locator("[name=group] option").last.text_content().startswith('"\u2068مارس\u2069" became')
