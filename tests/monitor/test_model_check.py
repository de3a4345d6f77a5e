import random
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from support import cli_here, results_of
from support.monitors import EXAMPLES, event, fee, prop, write_properties

from testdriver.core.errors import DataError
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.models.stga import read_model

pytest.importorskip("z3")
from testdriver.monitor.models.model_check import check_model, misfits


def step(source, destination, name=None, guard="", actions=(), **data):
    """`?name` receives, `!name` sends, `=name` is an interaction, and None is silent."""
    what = '<event type="internal"/>'
    if name:
        direction = {"?": "reception", "!": "sending", "=": "interaction"}[name[0]]
        fields = "".join(f"<{variable}>{label}</{variable}>" for variable, label in data.items())
        what = (
            f'<event type="external"><name>{name[1:]}</name><sender>C</sender><receiver>s</receiver>'
            f"<direction>{direction}</direction><data>{fields}</data></event>"
        )
    assignments = "".join(f"<action_{n}>{action}</action_{n}>" for n, action in enumerate(actions, 1))
    return (
        f"\n<transition><source>{source}</source><destination>{destination}</destination>"
        f"<guard>{escape(guard)}</guard>{what}<actions>{assignments}</actions></transition>"
    )


def check(text, *steps, depth=6, seconds=300):
    states = "".join(f'<state name="{number}"/>' for number in range(5))
    model = f'<STGA name="m" initstate="0"><states>{states}</states><transitions>{"".join(steps)}</transitions></STGA>'
    Path("model.xml").write_text(model)
    (checked,) = read_properties(write_properties(text)).properties
    return check_model(checked, read_model(Path("model.xml")), depth, seconds, lambda: False)


def hotel(action, guard=""):
    return step(0, 1, "?book", guard, [action], n="nights"), step(1, 0, "!info", total="fee")


@pytest.mark.parametrize(
    ("predicate", "word"),
    [("z == x*y", "holds"), ("z == x*y + 2", "violated"), ("z >= x", "violated"), ("z mod 1 == 0", "holds")],
)
def test_assignments_count(predicate, word):
    shipping = prop(event("ask", x="price", y="weight"), event("fee", predicate, z="fee"))
    steps = step(0, 1, "?ask", actions=["c := a*b"], a="price", b="weight"), step(1, 2, "!fee", c="fee")
    assert check(shipping, *steps).word == word


def test_polarity_counts():
    assert check(fee(), *hotel("total := n*50")).word == "holds"
    assert check(fee(type="negative"), *hotel("total := n*50")).word == "violated"
    assert check(fee(type="negative"), *hotel("total := n*60")).word == "holds"


def test_guards_count():
    assert check(fee(), *hotel("total := 100")).word == "violated"
    assert check(fee(), *hotel("total := 100", "n == 2")).word == "holds"
    assert check(fee(), *hotel("total := 100", "n < 0")).word == "never triggered"


def test_division_is_exact_and_a_remainder_has_the_sign_of_the_dividend():
    assert check(fee(), *hotel("total := n / 4 * 200")).word == "holds"
    remainder = prop(event("book", "x == -7", x="nights"), event("info", "y == -1", y="fee"))
    assert check(remainder, *hotel("total := n mod 3")).word == "holds"


def test_a_violation_that_needs_several_turns_of_a_cycle():
    steps = (
        step(0, 1, actions=["count := 0"]),
        step(1, 2, "?book", actions=["count := count + 1", "total := n*50 + floor(count / 3)"], n="nights"),
        step(2, 1, "!info", total="fee"),
    )
    assert check(fee(distance=1), *steps, depth=6).word == "holds"
    answer = check(fee(distance=1), *steps, depth=20)
    assert [row["context"] for row in answer.path] == [False] * 5 + [True, False]
    assert answer.path[6]["values"]["fee"] == answer.path[5]["values"]["nights"] * 50 + 1


def test_a_model_that_gets_stuck_before_replying_violates():
    answer = check(fee(distance="unbounded"), hotel("total := n*50")[0], step(1, 0, "!info", "n != 13", total="fee"))
    assert [row["values"] for row in answer.path] == [{"nights": 13}]
    assert answer.reason.endswith("the model can go no further")
    waits_for_input = step(1, 2, "?confirm", "k > n", k="code"), step(2, 0, "!info", total="fee")
    assert check(fee(), hotel("total := n*50")[0], *waits_for_input).word == "holds"


def test_interactions_carry_new_values_in_each_turn_and_known_ones_within_it():
    steps = step(0, 1, "=ask", s="sid"), step(1, 0, "=reply", s="sid")
    asked = event("ask", header={"source": "c"}, a="sid")
    assert check(prop(asked, event("reply", "a == b", b="sid")), *steps).word == "holds"
    assert check(prop(asked, event("ask", "a == b", b="sid"), distance=2), *steps).word == "violated"


def test_a_name_without_a_value_stands_for_any_and_gets_a_warning():
    assert check(fee(), *hotel("total := n*rate", "rate == 50 or rate == 70")).word == "holds"
    assert check(fee(), *hotel("total := n*rate")).word == "violated"
    (warning,) = read_model(Path("model.xml")).warnings
    assert warning.startswith("model.xml:2: 'rate' is never given a value")


def test_strings_can_be_compared():
    steps = step(0, 1, "?ask", actions=["s := 'full'"]), step(1, 0, "!reply", s="status")
    assert check(prop(event("ask"), event("reply", "v == 'full'", v="status")), *steps).word == "holds"
    answer = check(prop(event("ask"), event("reply", "v == 'ok'", v="status")), *steps)
    assert answer.path[1]["values"] == {"status": "full"}


def test_what_cannot_be_decided_is_not_said_to_hold():
    steps = hotel("total := n*50")
    assert "raise --depth" in check(fee(), *steps, depth=1).reason
    assert "time limit" in check(fee(timeLimit=1), *steps).reason
    assert "gave up" in check(fee(), *steps, seconds=0).reason
    answer = check(prop(event("book", "contains(x, '1')", x="nights"), event("info")), *steps)
    assert (answer.word, answer.verdict().outcome) == ("undecided", "inconclusive")


@pytest.mark.parametrize(
    ("transition", "words"),
    [
        (step(0, 9), "no state '9'"),
        (step(0, 1, guard="k-1 > 0"), "'k-1' is not declared"),
        (step(0, 1, actions=["k = 1"]), "an action is written like"),
        (step(0, 1, actions=["k := concat(1, 2)"]), r"concat\(\) is used"),
    ],
)
def test_mistakes_in_a_model(transition, words):
    with pytest.raises(DataError, match=f"model.xml:2: .*{words}"):
        check(fee(), transition)


def shortest_violation(edges, context, wanted, distance, positive, depth):
    """By walking every path of a model without data. None if there is none."""
    runs = [(0, "")]
    for length in range(1, depth + 1):
        runs = [(to, trace + name) for state, trace in runs for at, to, name in edges if at == state]
        for state, trace in runs:
            for start in (at for at in range(len(trace)) if trace.startswith(context, at)):
                end = start + len(context)
                window = trace[end : end + distance] if distance > 0 else trace[max(0, start + distance) : start]
                is_whole = len(window) >= distance or all(at != state for at, _, _ in edges)
                if (wanted not in window and is_whole) if positive else wanted in window:
                    return length
    return None


def test_z3_agrees_with_walking_every_path():
    chance, lengths = random.Random(3), []
    for _ in range(30):
        edges = [(n % 3, chance.randrange(4), chance.choice(["a", "a", "b", "c", ""])) for n in range(5)]
        context, wanted = chance.choice(["a", "b", "ab"]), chance.choice("abc")
        distance, positive = chance.choice([1, 2, -1, -2]), chance.random() < 0.5
        kind = "positive" if positive else "negative"
        text = prop("".join(map(event, context)), event(wanted), distance=distance, type=kind)
        answer = check(text, *(step(at, to, name and f"!{name}") for at, to, name in edges), depth=4)
        lengths.append(shortest_violation(edges, context, wanted, distance, positive, 4))
        assert (len(answer.path) or None) == lengths[-1], (edges, text)
    assert 5 < lengths.count(None) < 25


def test_the_command_takes_prop_testers_arguments():
    done = cli_here(
        "monitor", "check", EXAMPLES / "fee.xml", EXAMPLES / "hotel-model.xml", 8, "/bin/z3", "--out", "run"
    )
    assert (done.returncode, done.stdout.startswith("fee ===> violated")) == (1, True)
    (result,) = results_of("run")
    assert result["input"] == {"depth": 8}
    assert [row["values"] for row in result["details"]["path"][:3]] == [{"nights": 7}, {}, {"fee": 420}]


def test_a_misspelt_variable_is_a_doubt():
    check(fee(), *hotel("total := n*50", "totla > 0"))
    assert [doubt.remedy.split("?")[0] for doubt in read_model(Path("model.xml")).doubts] == ["Did you mean 'total'"]


@pytest.mark.parametrize(
    ("forbidden", "cause"),
    [
        (event("info", "y > 0", y="price"), "reads price, but no info of the model has that"),
        (event("Info"), "found no Info, but model.xml:3 is nearly that"),
        (event("refund"), None),
    ],
)
def test_a_negative_property_that_holds_by_a_slip_is_a_doubt(forbidden, cause):
    assert check(prop(event("book"), forbidden, type="negative"), *hotel("total := n")).word == "holds"
    (checked,) = read_properties(Path("properties.xml")).properties
    causes = [doubt.cause for doubt in misfits(checked, read_model(Path("model.xml")))]
    assert causes == ([f"'p' {cause}"] if cause else [])
