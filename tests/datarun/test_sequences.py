"""Sequences through real processes, from the table to the record."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import cli_here, outcomes_of, write_suite

from testdriver.record.reader import Record
from testdriver.triage.identity import identities

CART = """
import json, os, sys
cart, ids = [], {}
for line in sys.stdin:
    if line.startswith("#VERSION"):
        print('{"platform": "cart", "platformVersion": "1"}', flush=True)
    if not line.startswith("{"):
        continue
    test = json.loads(line)
    op, item = test["op"], test.get("item")
    if op == "die" or (op == "die once" and not os.path.exists("died") and not open("died", "w").close()):
        os._exit(3)
    if op == "add":
        cart.append(item)
    result = len(cart)
    if op == "by turns":
        open(f"{item}.turns", "a").write("x")
        result = os.path.getsize(f"{item}.turns") % 2
    if op == "new":
        result = {"id": int.from_bytes(os.urandom(4))}
        ids[result["id"]] = item
    if op == "get":
        result = {"id": item, "is": ids.get(item)}
    print(json.dumps({"label": test["label"], "result": result}), flush=True)
"""
TABLE = 'sequence = "{story}"\ninput = ["op", "item"]\nexpect = "out"\n'


def project(records, table=TABLE):
    Path("cart.py").write_text(CART)
    Path("cart.json").write_text(json.dumps(records))
    config = f'[suites.cart]\nfiles = "cart.json"\n{table}\n[executors.cart]\ncommand = "python3 -S cart.py"\n'
    Path("testdriver.toml").write_text(config)


def step(story, op, out, item=None):
    return {"story": story, "op": op, "item": item, "out": out}


def stories(names="abcdef"):
    """Their steps alternate in the file."""
    return [step(name, "add", size, f"{name}{size}") for size in (1, 2, 3) for name in names]


def run(*arguments, status=0, out="run"):
    done = cli_here("run", "--out", out, *arguments)
    assert done.returncode == status, done.stdout + done.stderr
    return outcomes_of(out)


def whole(names):
    return {f"{name}/{number}": "pass" for name in names for number in (1, 2, 3)}


@pytest.mark.parametrize("options", [[], ["--jobs", "3"], ["--shuffle"], ["--per-process", "1"]])
def test_the_steps_of_a_story_run_together(options):
    project(stories())
    assert run(*options) == whole("abcdef")


@pytest.mark.slow
def test_a_cluster_gets_whole_sequences():
    project([*stories(), step("z", "die", 0), step("z", "add", 1)])
    assert run("--cluster", "local", "--jobs", "2", status=1) == whole("abcdef") | {"z/1": "crash", "z/2": "not_run"}


def test_a_sample_counts_sequences():
    project(stories())
    outcomes = run("--sample", "2")
    assert len(outcomes) == 6
    assert outcomes == whole({label[0] for label in outcomes})


@pytest.mark.parametrize("options", [["--label", "b/2"], ["--where", 'item is "b2"']])
def test_a_selected_step_brings_those_before_it(options):
    project(stories())
    assert run(*options) == {"b/1": "pass", "b/2": "pass"}


def test_shards_hold_whole_sequences_and_merge_with_their_reasons():
    project([*stories(), step("z", "die", 0), step("z", "add", 1)])
    statuses = [cli_here("run", "--shard", f"{number}/2", "--out", f"s{number}").returncode for number in (1, 2)]
    assert sorted(statuses) == [0, 1]
    assert cli_here("merge", "s1", "s2", "--out", "run").returncode == 1
    assert outcomes_of("run") == whole("abcdef") | {"z/1": "crash", "z/2": "not_run"}
    assert list(Record(Path("run")).results())[-1].reason == 'the earlier step "z/1" crashed'


def test_a_failure_runs_again_after_its_earlier_steps():
    project([*stories("ab"), step("a", "size", 4), step("a", "size", 3)])
    run(status=1)
    assert run("--rerun-failed", "run", status=1, out="again") == whole("a") | {"a/4": "fail"}
    assert list(Record(Path("again")).results())[-1].actual == 3


def test_a_resumed_sequence_starts_at_its_first_step():
    project([step("a", "add", 1), step("a", "size", 9), step("a", "add", 2), *stories("b")])
    assert run("--max-fail", "1", status=1)["a/3"] == "not_run"
    cli_here("run", "--resume", "run", "--max-fail", "5")
    assert outcomes_of("run") == whole("ab") | {"a/2": "fail"}


def test_a_retry_runs_the_whole_sequence():
    project([step("a", "add", 1), step("a", "by turns", 0, "x"), step("a", "add", 2)])
    assert run("--retries", "1") == whole("a")
    assert Record(Path("run")).sections[0].flaky == [1]


def test_two_attempts_that_fail_different_steps_are_no_pass():
    project([step("a", "by turns", 0, "x"), step("a", "by turns", 1, "y")])
    assert run("--retries", "1", status=1) == {"a/1": "fail", "a/2": "pass"}


def test_equal_steps_have_different_identities_that_survive_an_insertion():
    records = [step("a", "size", 0), step("a", "add", 1), step("a", "size", 1), step("b", "size", 0)]
    found = []
    for inserted in ([], [step("a", "other", 0)]):
        project(inserted + records)
        run()
        found.append(list(identities(Record(Path("run")).suites[0], ())))
    assert len(set(found[0])) == 4
    assert found[1][1:] == found[0]
    assert list(identities(Record(Path("run")).suites[0], (), b"\0\0\0\1\0")) == [found[0][2]]


def test_a_known_issue_does_not_excuse_an_equal_step():
    project([step("a", "size", 7), step("a", "size", 0)])
    run(status=1)
    assert cli_here("accept", "run", "--known", "known.toml", "--reason", "counts wrongly").returncode == 0
    run("--known", "known.toml")
    project([step("a", "size", 7), step("a", "size", 7)])
    run("--known", "known.toml", status=1)


def test_a_known_crash_excuses_the_steps_that_it_stops_and_no_others():
    stopped = [step("a", "add", 1), step("a", "die", 0), step("a", "add", 2), step("a", "size", 2)]
    project(stopped)
    run(status=1, out="first")
    accepted = cli_here("accept", "first", "--known", "known.toml", "--reason", "dies")
    assert (accepted.returncode, accepted.stderr) == (0, "")
    reports = ["--html", "report.html", "--junit", "junit.xml", "--markdown", "report.md"]
    found = run("--known", "known.toml", "--fail-on-stale", *reports)
    assert list(found.values()) == ["pass", "crash", "not_run", "not_run"]
    assert len(ElementTree.parse("junit.xml").findall(".//skipped")) == 3
    run("--baseline", "first")
    # The step that had passed is lost.
    project([stopped[1], stopped[0], *stopped[2:]])
    run("--baseline", "first", status=1)
    project([*stopped, step("b", "die", 0), step("b", "add", 1)])
    run("--known", "known.toml", status=1)
    assert [bool(result.known) for result in Record(Path("run")).sections[0].results()] == [0, 1, 1, 1, 0, 0]


def test_a_known_wrong_answer_does_not_excuse_steps_that_another_step_stops():
    project(
        [step("a", "size", 7), step("a", "new", None) | {"keep": {"id": "name"}}, step("a", "get", 0, "${id}")],
        TABLE + 'save = "keep"',
    )
    Path("known.toml").write_text('[[issue]]\nreason = "r"\nlabels = "a/1"\nactual = 0\n')
    run("--known", "known.toml", status=1)
    assert [bool(result.known) for result in Record(Path("run")).sections[0].results()] == [1, 0, 0]


def test_reports_show_a_failure_after_its_earlier_steps():
    project([*(step("a", "add", size, f"<item{size}>") for size in range(1, 13)), step("a", "size", 0)])
    console = cli_here("run", "--junit", "junit.xml", "--markdown", "report.md").stdout
    junit = ElementTree.parse("junit.xml").find(".//failure").text
    markdown = Path("report.md").read_text("utf-8").partition("After ")[2]
    for text, first in ((console, 10), (junit, 3), (markdown, 3)):
        assert "12 earlier steps" in text
        assert f"<item{first - 1}>" not in text
        assert text.index(f"<item{first}>") < text.index("<item12>") < text.index("expected")
    assert markdown.index("<item12>") < markdown.index("</details>") < markdown.index("expected")


def test_explain_counts_no_aftermath_as_a_cause():
    project(
        [record for name in "ab" for record in (step(name, "add", 2), step(name, "size", "x"), step(name, "die", 0))]
    )
    run(status=1)
    explained = json.loads(cli_here("explain", "run", "--json").stdout)
    assert ([group["count"] for group in explained["sections"][0]["groups"]], explained["aftermath"]) == ([2], 4)
    assert cli_here("accept", "run", "--known", "known.toml").returncode == 0
    run("--known", "known.toml")


LISTS = 'records = "tests"\nsteps = "steps"\nsetup = "before"\nsave = "keep"\ninput = ["op", "item"]\nexpect = "out"\n'
NEW = {"op": "new", "item": "pear", "keep": {"pear": "id"}}
GET = {"op": "get", "item": "${pear}", "out": {"id": "${pear}", "is": "pear"}}


def test_records_with_lists_of_steps_share_the_setup_of_their_file():
    tests = [
        {"name": "one", "steps": [{"op": "size", "out": 1}, NEW, GET]},
        {"name": "one", "steps": [{"op": "size", "out": 1}]},
        {"name": "own", "steps": [{"op": "size", "out": 0}], "before": [{"op": "size", "out": 5}]},
    ]
    project({"before": [{"op": "add"}], "tests": tests}, LISTS)
    passing = dict.fromkeys(["one/setup 1", "one/1", "one/2", "one/3", "one (2)/setup 1", "one (2)/1"], "pass")
    assert run(status=1) == passing | {"own/setup 1": "fail", "own/1": "not_run"}
    made, got = list(Record(Path("run")).results())[2:4]
    assert got.input["item"] == got.expected["id"] == made.actual["id"]


@pytest.mark.parametrize(
    ("table", "steps"),
    [
        ('input = { op = "0" }\nexpect = "1"', [["add", 1], ["add", 2]]),
        ('input = "op"\nexpect = "out"\ncompare = "accepted"', ["add", {"op": "add", "out": 2}]),
    ],
)
def test_a_step_may_be_a_row_or_just_its_input(table, steps):
    project([{"name": name, "steps": steps} for name in ("a (2)", "a", "a")], f'steps = "steps"\n{table}\n')
    assert run() == {f"{name}/{number}": "pass" for name in ("a (2)", "a", "a (3)") for number in (1, 2)}


def test_update_writes_into_a_list_of_steps_and_leaves_saved_values_alone():
    def tests(size):
        return {"before": [], "tests": [{"steps": [{"op": "add", "out": 1}, NEW, GET, {"op": "add", "out": size}]}]}

    project(tests(7), LISTS)
    cli_here("run", "--update")
    assert json.loads(Path("cart.json").read_text()) == tests(2)


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("${paer}", "no earlier step of its sequence saves 'paer'"),
        ("${fruit}", "no earlier step of its sequence saves 'fruit'"),
        ("/{{ pear }}", "{ pear } is sent as it stands"),
        ("${pear.id}", "${pear.id} is sent as it stands"),
    ],
)
def test_a_name_that_gets_no_value_is_a_doubt(text, doubt):
    project({"before": [], "tests": [{"steps": [NEW, {"op": "size", "item": text, "out": 0}]}]}, LISTS)
    done = cli_here("run")
    assert done.returncode == 2
    assert f"tests[0].steps[1]: {doubt}" in done.stdout + done.stderr


def test_other_words_in_braces_are_text():
    project({"before": [], "tests": [{"steps": [NEW, GET, {"op": "size", "item": "${HOME} {a}", "out": 0}]}]}, LISTS)
    run()


@pytest.mark.parametrize("record", [{"name": "lost"}, {"name": "lost", "steps": []}, {"name": "lost", "stpes": [GET]}])
def test_a_record_without_steps_is_a_doubt(record):
    project({"before": [], "tests": [{"steps": [NEW]}, record]}, LISTS)
    done = cli_here("run")
    assert done.returncode == 2
    assert "doubt: cart.json: tests[1]" in done.stderr


def test_a_record_without_its_sequence_is_refused():
    project([step("a", "add", 1), {"stroy": "a", "op": "add", "out": 2}])
    done = cli_here("run")
    assert done.returncode == 2
    assert "cart.json: [1]: the record has no 'story'" in done.stderr


def test_record_writes_no_steps_as_independent_tests():
    project(stories("a"))
    done = cli_here("record", "--exec", "python3 cart.py", "--out", "recorded")
    assert done.returncode == 2
    assert "--update" in done.stderr
    assert not Path("recorded").exists()


def test_a_native_suite_has_sequences_if_its_header_says_so():
    Path("cart.py").write_text(CART)
    tests = [
        {"suite": {"sequences": True}},
        {"label": "fill", "sequence": "a", "setup": True, "op": "add"},
        {"label": "alone", "op": "size", "verify": 0},
        {"label": "new", "sequence": "a", "op": "new", "item": "pear", "save": NEW["keep"]},
        {"label": "get", "sequence": "a", "op": "get", "item": "${pear}", "verify": GET["out"]},
        {"label": "size", "sequence": "a", "op": "size", "verify": 1},
    ]
    write_suite("cart.jsonl", tests)
    outcomes = run("--data", "cart.jsonl", "--exec", "python3 cart.py")
    assert outcomes == dict.fromkeys(["fill", "new", "get", "size", "alone"], "pass")
