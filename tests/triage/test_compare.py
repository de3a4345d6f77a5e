import json

import pytest
from support import cli, cli_here
from support.triage import part, record_of, row

from testdriver.core.results import MISSING
from testdriver.triage.compare import compare
from testdriver.triage.disputes import Agreement


@pytest.mark.parametrize(
    ("answers", "agreement", "outliers"),
    [
        ([("pass",), ("pass",), ("pass",)], "agree", {}),
        ([("pass",), ("fail", "x"), ("pass",)], "outlier", {"e1": 1}),
        ([("pass",), ("fail", "x"), ("fail", "x")], "one_right", {}),
        ([("pass",), ("pass",), ("crash",)], "outlier", {"e2": 1}),
        ([("fail", "x"), ("fail", "x"), ("unsupported",)], "against_expectation", {}),
        ([("fail", "x"), ("inconclusive", "x")], "against_expectation", {}),
        ([("fail", "x"), ("fail", "y"), ("fail", "z")], "split", {}),
        ([("fail", 1), ("fail", True)], "split", {}),
        ([("fail", {"a": 1, "b": 2}), ("fail", {"b": 2.0, "a": 1})], "against_expectation", {}),
        ([("pass", "near"), ("pass", "nearer"), ("fail", "far")], "outlier", {"e2": 1}),
        ([("fail", "x"), ("unsupported",), ("not_run",)], "too_few_answers", {}),
    ],
)
def test_executors_are_set_apart_by_value(answers, agreement, outliers):
    (found,) = compare([record_of(*(part([row("a", *answer)], f"e{n}") for n, answer in enumerate(answers)))])
    assert (found.counts, found.standing_alone(Agreement.OUTLIER)) == ({agreement: 1}, outliers)


def test_runs_without_expectations_are_compared_by_input():
    def run(name, answers):
        rows = [
            row(str(n), "inconclusive", said, expected=MISSING, word=word) for n, (word, said) in enumerate(answers)
        ]
        record_of(part(rows, name), folder=name)

    run("one", [("ant", "A"), ("bee", "B")])
    run("two", [("bee", "B"), ("ant", "A")])
    run("odd", [("bee", "b"), ("ant", "A"), ("cat", "C")])
    (found,) = json.loads(cli_here("compare", "one", "two", "odd", "./odd", "--json").stdout)["types"]
    assert found["counts"] == dict.fromkeys(Agreement, 0) | {"agree": 1, "outlier": 1, "too_few_answers": 1}
    assert [dispute["camps"] for dispute in found["disputes"]] == [[["one", "two"], ["odd"]]]
    assert '  one, two: "B"\n  odd: "b"\n' in cli_here("compare", "one", "two", "odd").stdout
    alone = cli_here("compare", "one")
    assert alone.returncode == 2 and "two executors" in alone.stderr


@pytest.mark.parametrize(
    ("answer", "expected", "platforms", "agreement"),
    [
        (("fail", "x"), "right", ["ICU4C", "ICU4X"], "against_expectation"),
        (("fail", "x"), "right", ["ICU4C", "ICU4C"], "fail_alike"),
        (("error",), MISSING, ["ICU4C", "ICU4X"], "fail_alike"),
        (("crash",), "right", ["ICU4C", "ICU4X"], "fail_alike"),
    ],
)
def test_only_answers_of_different_implementations_cast_doubt_on_a_test(answer, expected, platforms, agreement):
    rows = [row("a", *answer, expected=expected)]
    record = record_of(*(part(rows, f"e{n}", version={"platform": name}) for n, name in enumerate(platforms)))
    assert compare([record])[0].counts == {agreement: 1}
    assert ("probably wrong" in cli_here("compare", "run").stdout) == (agreement == "against_expectation")


def test_each_version_of_the_data_shows_its_expectation():
    record_of(part([row("a", "pass", expected="x")], "one"), folder="one")
    record_of(part([row("a", "pass", expected="y")], "two"), folder="two")
    assert '  expected "x" of one\n  expected "y" of two\n' in cli_here("compare", "one", "two").stdout


def test_disputes_are_grouped_selected_and_can_fail_the_command():
    def rows(is_odd):
        said = [f"{n} {'pm' if is_odd and n % 3 == 0 else 'PM'}" for n in range(30)]
        return [row(f"t{n}", "inconclusive", said[n], expected=MISSING, kind=n % 3, id=f"{n}x") for n in range(30)]

    names = ("one", "two", "odd")
    record_of(*(part(rows(name == "odd" and kind == "x"), name, kind) for name in names for kind in "xy"))
    done = cli_here("compare", "run")
    assert done.returncode == 0 and '       10  odd: "PM" became "pm", only where kind is 0\n' in done.stdout
    statuses = [
        cli_here("compare", "--fail-on-disagreement", *words, "run").returncode
        for words in ([], ["--type", "y"], ["--exec", "one", "two"], ["--type", "z"])
    ]
    assert statuses == [1, 0, 0, 2]


SHOP = """
[suites.shop]
files = "steps.json"
sequence = "{story}"
input = ["op", "id"]
expect = "out"
save = "save"
"""
SHOP_EXECUTOR = """
[executors.{name}]
once = "own = {own}"
python = '''
answers = {{
    "make": {{"id": own}},
    "link": {{"url": f"/v1/orders/{{id}}", "by_id": {{str(id): [id]}}, "state": "wrong"}},
    "list": [own],
    "near": f"/orders/{{own}}5",
    "version": {{"version": own + 1}},
    "echo": {echo},
}}
return answers[op]
'''
"""


@pytest.mark.slow
def test_values_that_each_executor_saved_for_itself_are_no_disagreement(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = [
        {"op": "make", "save": {"id": "id"}},
        {"op": "link", "id": "${id}", "out": {"url": "/v1/orders/${id}", "state": "right"}},
        {"op": "list", "out": []},
        {"op": "near", "out": ""},
        {"op": "version", "out": {"version": 0}, "save": {"version": "version"}},
        {"op": "echo", "id": ["${id}", "${version}"], "out": "${id}"},
    ]
    (tmp_path / "steps.json").write_text(json.dumps([{"story": "s", "id": "", "save": {}, **step} for step in steps]))
    executors = (("a", 1, "own"), ("b", 9, "own"), ("c", 40, 1), ("d", 70, 1))
    tables = (SHOP_EXECUTOR.format(name=name, own=own, echo=echo) for name, own, echo in executors)
    (tmp_path / "testdriver.toml").write_text(SHOP + "".join(tables))

    def camps(*options):
        done = cli("run", "--out", "run", "--exit-zero", *options)
        assert done.returncode == 0, done.stdout + done.stderr
        (found,) = json.loads(cli("compare", "run", "--json").stdout)["types"]
        return {dispute["label"]: ["".join(camp) for camp in dispute["camps"]] for dispute in found["disputes"]}

    apart = ["a", "b", "c", "d"]
    assert camps() == {"s/2": ["abcd"], "s/3": ["abcd"], "s/4": apart, "s/5": apart, "s/6": ["ab", "cd"]}
    assert camps("--no-verify").keys() == {"s/4", "s/6"}
