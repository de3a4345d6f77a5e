"""What a search is held to by the suite's own tests."""

from pathlib import Path

import pytest
from support import write_suite
from support.exploring import executor, explore

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("otherwise", ["{'unsupported': True}", "{'unusable': 'a slip in the glue'}"])
def test_repeats_of_the_suite_are_no_evidence(otherwise):
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(5)])
    narrow = [executor(name, f"return 2 * t['n'] if t['n'] in range(5) else {otherwise}") for name in ("one", "two")]
    repeats = """printf '{"n": 1}\\n{"n": 70}\\n'"""
    found = explore("--exec", *narrow, "--data", "twice.jsonl", "--generate", repeats, status=2)
    assert (found["compared"], found["doubts"][0]["cause"]) == (1, "no new input got two answers")


def test_a_suite_that_holds_every_input_is_no_doubt():
    write_suite("flags.jsonl", [{"label": str(on), "on": on, "verify": not on} for on in (True, False)])
    both = [executor(name, "return not t['on']") for name in ("one", "two")]
    assert explore("--exec", *both, "--data", "flags.jsonl", "--count", 50, status=0)["compared"] == 50


def test_executors_that_refuse_most_valid_tests_are_a_doubt():
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(5)])
    both = [executor(name, "return {'error': 'no render'} if t['n'] > 1 else 2 * t['n']") for name in ("one", "two")]
    arguments = ("--exec", *both, "--data", "twice.jsonl", "--count", 200)
    (doubt,) = explore(*arguments, status=2)["doubts"]
    assert "3 of the 5 tests" in doubt["cause"] and "no render" in doubt["cause"]
    explore(*arguments, "--skip", "t2", "t3", "t4", status=0)


def test_refusals_are_counted_among_the_tests_that_there_was_time_for():
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(2000)])
    body = ("time.sleep(0.005)", "return {'error': 'no render'} if t['n'] % 5 else 2 * t['n']")
    found = explore(
        "--exec", executor("one", *body), executor("two", *body), "--data", "twice.jsonl", "--time", 4, status=2
    )
    assert any("no render" in doubt["cause"] for doubt in found["doubts"])


def test_versions_that_start_one_program_are_a_doubt():
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(5)])
    Path("twice.sh").write_text("echo $(( 2 * $1 ))\n")
    table = '[executors.twice]\neach = "sh twice.sh {n}"\nstdout = "json"\nversions = ["1.0", "2.0"]\n'
    Path("testdriver.toml").write_text(table)
    (doubt,) = explore("--data", "twice.jsonl", "--count", 20, status=2)["doubts"]
    assert doubt["cause"] == "twice@1.0 and twice@2.0 start the same program in the same way"


def test_a_field_that_only_the_executors_name_is_a_doubt():
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "factor": 2, "verify": 2 * n} for n in range(5)])
    Path("times.py").write_text("def times(n, factor=None):\n    return n * (factor or 2)\n")
    table = '[executors.{}]\ncall = "python:times.py:times"\nargs = ["n", "facter"]\n'
    Path("testdriver.toml").write_text(table.format("one") + table.format("two"))
    doubts = explore("--data", "twice.jsonl", "--count", 20, status=2)["doubts"]
    assert {doubt["cause"] for doubt in doubts} == {"no test has the field 'facter', which the executor names"}


def test_executors_that_share_no_suite_are_a_doubt():
    for name in ("one", "two"):
        write_suite(f"{name}.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(5)])
    tables = "".join(f'[executors.{name}]\npython = "2 * n"\ntypes = "{name}"\n' for name in ("one", "two"))
    Path("testdriver.toml").write_text(f'data = ["one.jsonl", "two.jsonl"]\n{tables}')
    (doubt,) = explore("--count", 20, status=2)["doubts"]
    assert doubt["cause"].startswith("only one takes this suite")
    explore("--exec", "one", "--count", 20, status=0)


def test_a_suite_of_a_few_names_is_not_just_repeated():
    write_suite("words.jsonl", [{"label": w, "word": w, "verify": w != "name"} for w in ("if", "else", "for", "name")])
    exact = executor("exact", "return t['word'] in ('if', 'else', 'for')")
    lax = executor("lax", "return t['word'].strip() in ('if', 'else', 'for')")
    explore("--exec", exact, lax, "--data", "words.jsonl", "--count", 1000, status=1)


def test_a_search_in_which_few_inputs_got_two_answers_is_a_doubt():
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n, "verify": 2 * n} for n in range(5)])
    narrow = executor("narrow", "return 2 * t['n'] if t['n'] < 10 else {'unsupported': True}")
    arguments = ("--exec", executor("wide", "return 2 * t['n']"), narrow, "--data", "twice.jsonl", "--generate")
    (doubt,) = explore(*arguments, """seq -f '{"n": %g}' 5 104""", status=2)["doubts"]
    assert doubt["cause"] == "only 5 of 100 inputs got two answers"
    explore(*arguments, """seq -f '{"n": %g}' 5 24""", status=0)
