from pathlib import Path

import pytest
from support import cli, write_suite
from support.doctor import faults_in, faulty, findings_of

pytestmark = pytest.mark.slow


def harmless(prefix, count):
    return [{"label": f"{prefix}{n}", "say": "fine", "verify": "fine"} for n in range(count)]


def special(label, *traits, **fields):
    return {"label": label, "say": "quiet", "verify": "quiet", **dict.fromkeys(traits, True), **fields}


VICTIM = special("victim", "sensitive")


def order_findings(tests, *options):
    write_suite("demo.jsonl", tests)
    findings = findings_of(faulty("none"), "--data", "demo.jsonl", *options)
    assert not faults_in([finding for finding in findings if finding["probe"] != "order"])
    return [finding for finding in findings if finding["probe"] == "order"]


def named(tests):
    return [(found["about"]["label"], found["about"]["polluters"]) for found in faults_in(order_findings(tests))]


def test_the_polluter_is_named_among_a_thousand_tests():
    [found] = order_findings([*harmless("a", 317), special("loud", "shout"), *harmless("b", 682), VICTIM])
    assert found["summary"] == 'demo: "victim" gets another answer after "loud"'
    assert ['"loud"' in found["sent"][0], '"victim"' in found["sent"][1], len(found["sent"])] == [True, True, 2]
    assert found["received"][1] == '{"label": "victim", "result": "QUIET"}'
    assert found["about"]["alone"] == ['{"label": "victim", "result": "quiet"}']


def test_pollution_that_the_suites_own_order_hides_is_found():
    assert named([VICTIM, *harmless("a", 5), special("loud", "shout")]) == [("victim", ["loud"])]


def test_a_test_that_is_polluted_in_every_order_is_found():
    before, after = ([special(f"{side}{n}", "shout") for n in range(50)] for side in ("before", "after"))
    assert named([*before, VICTIM, *after]) == [("victim", ["before0"])]


def test_two_tests_that_pollute_only_together_are_both_named():
    tests = [*harmless("a", 3), special("arm", "arm"), *harmless("b", 3), special("fire", "trigger"), VICTIM]
    assert named(tests) == [("victim", ["arm", "fire"])]


def test_a_cache_with_too_short_a_key_is_found_without_expectations():
    tests = [{"label": "first", "key": 1, "say": "a"}, {"label": "second", "key": 1, "say": "b"}]
    assert named(tests) == [("first", ["second"]), ("second", ["first"])]


def test_a_crash_that_needs_an_earlier_test_names_that_test():
    tests = [special("loud", "shout"), *harmless("a", 2), special("glass", "fragile"), *harmless("b", 2)]
    assert named(tests) == [("glass", ["loud"])]


def test_one_polluter_is_one_finding():
    victims = [special(f"victim{n}", "sensitive") for n in range(3)]
    assert named([special("loud", "shout"), *victims]) == [("victim0", ["loud"])]


def test_wear_from_many_tests_is_not_blamed_on_a_few():
    [found] = order_findings([*harmless("a", 24), special("last", "weary")])
    assert "after more than 4 other tests" in found["summary"]


def test_a_random_answer_blames_no_other_test():
    [found] = order_findings([*harmless("a", 3), special("dice", "random")])
    assert (found["summary"], found["about"]["polluters"]) == ('demo: the answer to "dice" changes from run to run', [])


def test_tests_that_always_fail_or_crash_do_not_depend_on_order():
    [found] = order_findings([special("wrong", verify="other"), special("fatal", "die"), *harmless("a", 3)])
    assert (found["status"], found["summary"]) == ("ok", "demo: 5 tests in three orders")


def test_a_suite_that_could_not_be_finished_is_not_called_sound():
    [found] = order_findings([*harmless("a", 1), *(special(f"fatal{n}", "die") for n in range(8))])
    assert found["status"] == "skipped"
    assert "keeps dying" in found["summary"]


def test_selection_options_narrow_the_suite():
    [found] = order_findings([special("loud", "shout"), VICTIM, *harmless("a", 4)], "--label", "a*", "victim")
    assert (found["status"], found["summary"]) == ("ok", "demo: 5 tests in three orders")


def test_a_bad_suite_is_refused_before_any_probe():
    write_suite("demo.jsonl", [{"say": "no label"}])
    done = cli("doctor", "--exec", faulty("none"), "--data", "demo.jsonl")
    assert (done.returncode, done.stdout) == (2, "")
    assert "demo.jsonl: testdriver does not know the shape of this file" in done.stderr


def test_a_test_that_hangs_is_named_and_left_out_of_the_other_orders():
    Path("own.py").write_text(
        "import time, testdriver.executor as e\n"
        "e.serve(lambda test: test.get('hangs') and [open('waits', 'a').write('x'), time.sleep(99)] or 'fine')"
    )
    write_suite("demo.jsonl", [*harmless("a", 2), special("stuck", "hangs"), *harmless("b", 2)])
    hang, rest = [each for each in findings_of("python3 own.py", "--data", "demo.jsonl") if each["probe"] == "order"]
    assert (hang["status"], hang["about"]["label"], "within 10 s" in hang["summary"]) == ("skipped", "stuck", False)
    assert (rest["summary"], Path("waits").read_text()) == ("demo: 4 tests in three orders", "xx")
