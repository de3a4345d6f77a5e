import json
from itertools import product
from random import Random

import pytest
from support import cli_here
from support.triage import gated, record_of, row

from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import facts_of, meets
from testdriver.core.results import MISSING
from testdriver.triage.groups.explain import explain


def groups_of(rows, most=12):
    return explain(record_of(rows).sections[0], most)


def shop(answer):
    """A suite from a field that has nothing to do with Unicode. `answer` plants the bugs."""
    rows = []
    for n, (currency, weight, coupon) in enumerate(product(["EUR", "USD", "JPY"], range(40), [None, "A", "B"])):
        fields = {"currency": currency, "cart": {"weight": weight} | ({"coupon": coupon} if coupon else {})}
        expected = f"total {100 + n} net"
        outcome, actual, reason = answer(currency, weight, coupon, expected) or ("pass", expected, "")
        rows.append(row(str(n), outcome, actual, expected=expected, reason=reason, line=n, **fields))
    return rows


def planted(currency, weight, coupon, expected):
    if currency == "JPY" and coupon:
        return "fail", expected.replace(" net", "\u00a0net"), ""
    if currency == "USD" and weight >= 30:
        return "error", MISSING, f"no carrier for {weight} kg"
    return None


def test_planted_bugs_come_back_with_their_conditions():
    spacing, carrier = groups_of(shop(planted))
    assert (spacing.count, spacing.rate, spacing.difference) == (80, 1, "U+0020 SPACE became U+00A0 NO-BREAK SPACE")
    assert set(spacing.condition.split(" and ")) == {'currency is "JPY"', "cart.coupon is set"}
    assert (carrier.count, carrier.rate, carrier.difference) == (30, 1, "error: no carrier for … kg")
    assert set(carrier.condition.split(" and ")) == {'currency is "USD"', "cart.weight is at least 30"}


def test_random_failures_get_no_invented_condition():
    random = Random(1)
    (group,) = groups_of(shop(lambda *_: random.random() < 0.2 and ("crash", MISSING, "it died")))
    assert group.description == "crash: it died"
    assert group.count + group.passing == 360


@pytest.mark.parametrize("seed", range(5))
def test_groups_partition_the_failures_and_their_claims_are_true(seed):
    random = Random(seed)
    bugs = [(random.randrange(40), random.choice(["EUR", "USD", None]), f"word{'x' * n}") for n in range(9)]

    def answer(currency, weight, coupon, expected):
        words = [word for at, only, word in bugs if abs(weight - at) < 3 and only in (currency, None)]
        return words and random.random() < 0.9 and ("fail", expected.replace("net", words[0]), "")

    rows = shop(answer)
    groups = groups_of(rows, most=6)
    assert len(groups) <= 6 and any(group.condition for group in groups)
    assert sorted(i for g in groups for i in g.indices) == [n for n, (_, v) in enumerate(rows) if v.outcome == "fail"]
    for group in groups:
        condition = parse_condition(group.condition) if group.condition else ()
        assert all(meets(facts_of(rows[index][0]), condition) for index in group.indices)
        assert group.passing == sum(v.outcome == "pass" and meets(facts_of(case), condition) for case, v in rows)
        if condition:
            assert group.failing == sum(v.outcome == "fail" and meets(facts_of(case), condition) for case, v in rows)
        assert group.example.index in group.indices


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([(1, 2), (7, 8)], "the number is too high by 1"),
        ([(1.5, -1.5), (3, -3)], "the sign is wrong"),
        ([("1", 1), ("2", 2)], "text became a number"),
        ([([1, 2], [2, 1]), ([3, 4], [4, 3])], "the items come in another order"),
        ([({"a": 1, "b": 1}, {"a": 1}), ({"a": 2, "b": 2}, {"a": 2})], 'the key "b" is missing'),
        ([({"a": [True]}, {"a": [False]})] * 2, "in an item of a, true became false"),
        ([("02:10", "2:10"), ("05:30", "5:30"), ("00:00", "0:00")], '"0" is missing'),
        ([("one", "ONE"), ("two", "TWO")], "letter case differs"),
        ([("12", "١٢"), ("3 m", "٣ m")], "digits are in another script"),
        ([("é", "e\u0301"), ("ñ", "n\u0303")], "the Unicode normalization differs"),
    ],
)
def test_kinds_of_difference(pairs, words):
    (group,) = groups_of([row(str(n), "fail", actual, expected=expected) for n, (expected, actual) in enumerate(pairs)])
    assert group.difference == words


def test_the_command_leaves_out_known_failures_unless_asked():
    def counts(*options):
        found = json.loads(cli_here("explain", "run", "--json", *options).stdout)
        return [group["count"] for section in found["sections"] for group in section["groups"]], found["known"]

    gated(record_of(shop(planted)), '[[issue]]\nreason = "r"\nlabels = "*"\nreplace = {" net" = "\\u00A0net"}\n')
    assert counts() == ([30], 80)
    assert counts("--include-known", "--outcome", "fail") == ([80], 0)
    mistyped = cli_here("explain", "run", "--type", "demi")
    assert mistyped.returncode == 2 and "Did you mean 'demo'?" in mistyped.stderr


def test_many_variants_of_one_bug_are_one_group_but_many_bugs_are_not():
    def one_bug(currency, weight, coupon, expected):
        return currency == "USD" and ("fail", expected.replace("net", "abcdefgh"[weight % 8]), "")

    def six_bugs(currency, weight, coupon, expected):
        word = f"{currency}{coupon}"
        at = {"EUR": 0, "USD": 12, "JPY": 24}[currency] + 6 * (coupon == "B")
        return coupon and at <= weight < at + 6 and ("fail", expected.replace("net", word), "")

    (group,) = groups_of(shop(one_bug))
    assert group.description == 'letters or words differ, only where currency is "USD"'
    assert [group.count for group in groups_of(shop(six_bugs))] == [6] * 6


def test_tests_that_did_not_run_are_not_passed_over():
    record_of([row("a"), row("b", "not_run")])
    assert "1 test did not run (--outcome not_run says why)." in cli_here("explain", "run").stdout


def must_be_rejected(rows):
    for case, _ in rows:
        case.compare, case.expected = "rejected", True
    return rows


def test_rightful_rejections_do_not_split_a_failure_of_every_valid_input():
    schemes = ["file", "file", "http", "http", "ftp", "data"]
    valid = [row(f"v{n}", "fail", reason="rejected: no", scheme=schemes[n % 6], n=n * 7 % 50) for n in range(120)]
    invalid = [row(f"i{n}", scheme=schemes[4 + n % 2], n=n * 7 % 50) for n in range(200)]
    (group,) = groups_of(valid + must_be_rejected(invalid))
    assert (group.count, group.condition) == (120, "")


def test_valid_inputs_do_not_blur_the_condition_of_a_missing_rejection():
    kinds = ["date", "time", "text"]
    valid = [row(f"v{n}", kind=kinds[n % 3], n=n * 7 % 50) for n in range(300)]
    invalid = [row(f"i{n}", "pass" if n % 3 else "fail", "x", kind=kinds[n % 3], n=n * 7 % 50) for n in range(90)]
    (group,) = groups_of(valid + must_be_rejected(invalid))
    assert (group.count, group.condition) == (30, 'kind is "date"')
