"""A test whose expectation says nothing about the answer does not pass without a doubt."""

import pytest
from support.declared import doubts, write
from support.golden import TREE, project, run

from testdriver.core.comparisons import comparison_of

DOUBT = "would pass with a wrong answer too"
OTHER = {"t/b.sh": "echo 2", "t/b.out": "2\n"}


@pytest.mark.parametrize(
    ("files", "is_doubted"),
    [
        ({"out": "[...]\n"}, True),
        ({"out": "[...]\r\n"}, True),
        ({"out": "[..]\n[...]"}, True),
        ({"out": "[..]\n"}, True),
        ({"out": "[...]\n", "err": "[...]\n", "status": "0\n"}, True),
        ({"out": "1\n", "err": "[...]\n"}, False),
        ({"out": "", "err": "[...]\n"}, False),
        ({"out": "[...]\n", "err": "warning\n"}, False),
        ({"out": "[...]\n", "err": "[...]\n", "status": "3\n"}, False),
        ({"out": "[...]\ndone\n"}, False),
        ({"out": "[\\...]\n"}, False),
    ],
    ids=str,
)
def test_a_golden_test_must_check_more_than_wildcards(files, is_doubted):
    found = doubts(TREE, {"t/a.sh": "echo 1", **{f"t/a.{suffix}": text for suffix, text in files.items()}})
    assert [DOUBT in doubt and doubt.startswith("t/a.sh") for doubt in found] == [True] * is_doubted


def test_the_run_is_green_once_the_case_says_that_only_the_status_counts(tmp_path):
    project({"t/a.sh": "echo 1", "t/a.out": "[...]\n", **OTHER})
    done = run()
    assert (done.status, DOUBT in done.text) == (2, True)
    (tmp_path / "t/a.out").unlink()
    project({}, TREE.replace("[{", '[{ input = "t/a.sh", status = 0 }, {'))
    assert run().status == 0


@pytest.mark.parametrize(
    ("compare", "vacuous", "telling"),
    [
        ("golden", ["[...]", "[..] [..]\n"], ["", "[..] ms", "[...] x", ["[..]"]]),
        ({"kind": "golden", "masks": {"ALL": ".+"}}, ["[ALL]\n", "from before the mask\n"], [""]),
        ({"kind": "golden", "masks": {"TIME": r"[\d.]+ ms"}}, [], ["[TIME]\n"]),
        ("subset", [{}], [[], {"a": {}}, ""]),
        ({"kind": "subset", "ignore": "id"}, [{"id": 1}], [{"id": 1, "a": 2}]),
        ({"kind": "one_of", "compare": "golden"}, [["a", "[..]"]], [["a", "b"]]),
        ("exact", [], ["[...]", ".*", {}]),
    ],
    ids=str,
)
def test_each_comparison_knows_what_says_nothing(compare, vacuous, telling):
    assert list(filter(comparison_of(compare).is_vacuous, vacuous + telling)) == vacuous


@pytest.mark.parametrize(
    ("header", "own"), [('{"suite": {"compare": "subset"}}\n', ""), ("", ', "compare": "subset"')], ids=["all", "own"]
)
def test_a_native_suite_names_the_line(header, own):
    lines = (
        f'{{"label": "{n}", "n": {n}, "verify": {verify}{own}}}\n' for n, verify in enumerate(['{"n": 0}', "{}", "{}"])
    )
    write({"n.jsonl": header + "".join(lines), "lib.py": "def f(n): return {'n': n}"})
    done = run("--data", "n.jsonl", "--call", "python:lib.py:f")
    assert done.status == 2
    assert f"n.jsonl:{2 + bool(header)}: the test {DOUBT}" in done.text
    assert "1 more test" in done.text


def test_a_test_that_is_skipped_or_sets_up_is_in_no_doubt():
    steps = [{"n": 1, "out": {}, "skip": True}, {"n": 2, "out": {}, "first": True}, {"n": 3, "out": {"n": 3}}]
    table = 'files = "c.json"\ninput = "n"\nexpect = "out"\ncompare = "subset"\nsequence = "{file}"\n'
    assert doubts(table + 'skip_if = "skip"\nsetup = "first"', {"c.json": steps}) == []
