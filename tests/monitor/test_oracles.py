"""Saxon runs the exported XQuery, and must agree with the matcher.

Both start from our parser, so that is checked too: lxml evaluates the same text without it.
"""

import random

import pytest
from lxml import etree
from support.monitors import Checked, event, prop, write_properties

from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.language.xquery import to_xquery

saxonche = pytest.importorskip("saxonche")

NAMESPACES = '<namespaces><namespace prefix="m" uri="urn:m"/></namespaces>'
PATHS = ["v", "v", "id", "@source", "m:w", "v[1]", "v[last()]", "v[. > 1]", "//id", "v | id", "id/../v", "count(v)"]


@pytest.fixture(scope="module")
def saxon():
    return saxonche.PySaxonProcessor(license=False)


def random_number(chance, names, depth):
    if depth == 0 or chance.random() < 0.4:
        return chance.choice([*names, *names, "1", "2", "0.5"])
    a, b = random_number(chance, names, depth - 1), random_number(chance, names, depth - 1)
    forms = [f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"({a}) div 2", f"({a}) mod 2", f"-{a}"]
    return chance.choice([*forms, f"floor({a})", f"string-length({chance.choice(names)})"])


def random_condition(chance, names, depth=2):
    a, b = chance.choice(names), chance.choice(names)
    if depth and chance.random() < 0.4:
        left, right = random_condition(chance, names, depth - 1), random_condition(chance, names, depth - 1)
        return chance.choice([f"{left} and {right}", f"{left} or {right}", f"not({left})", f"({left}) = ({right})"])
    if chance.random() < 0.3:
        texts = [f"{a} = 'x'", f'{a} != "1"', f"contains({a}, {b})", f"concat({a}, 1) = '11'", f"boolean({a})"]
        return chance.choice([*texts, f"string({a}) = {b}", f"substring({a}, 1, 1) = {b}"])
    sign = chance.choice(["=", "=", "!=", "<", "<=", ">", ">="])
    return f"{random_number(chance, names, 2)} {sign} {random_number(chance, names, 1)}"


def random_property(chance, name, is_timed):
    def random_event(variable, earlier):
        predicate = "true" if chance.random() < 0.3 else random_condition(chance, [*earlier, variable])
        if earlier and chance.random() < 0.5:
            predicate = f"{variable} == {chance.choice(earlier)} and ({predicate})"
        header = {"source": chance.choice([None, None, "1"])}
        return event(chance.choice(["a", "b", "c", ""]), predicate, header, **{variable: chance.choice(PATHS)})

    names = [f"x{number}" for number in range(chance.choice([1, 1, 2, 3]))]
    return prop(
        "".join(random_event(variable, names[:number]) for number, variable in enumerate(names)),
        "".join(random_event(f"y{number}", names) for number in range(chance.choice([1, 1, 2]))),
        name=name,
        type=chance.choice(["positive", "negative"]),
        distance=chance.choice([0, 1, 2, 5, 20, "unbounded", -1, -3, -20, "-unbounded"]),
        timeLimit=chance.choice([None, 0.3, 2]) if is_timed else None,
        key=chance.choice([None, "x0"]),
    )


def random_message(chance, number):
    fields = [chance.choice(["v", "v", "id", "n:w"]) for _ in range(chance.randint(0, 4))]
    payload = "".join(f"<{f}>{chance.choice(['1', '2', '3', '1.0', '-2', '10', 'x', ''])}</{f}>" for f in fields)
    tenths = number + chance.randint(0, 4)
    clock = f"00:00:{tenths // 10:02}"
    moments = [f"1970-01-01T01{clock[2:]}.{tenths % 10}+01:00", f"1970-01-01 {clock}:{tenths % 10 * 100 or 7}"]
    time = chance.choice([tenths / 10, *moments])
    header = f'name="{chance.choice("abc")}" source="{chance.choice("12")}" tstamp="t{number}" time="{time}"'
    return f"<message {header}>{payload}</message>"


def verdicts(root):
    return sorted((v.get("prop"), v.get("msg", ""), v.get("key", ""), v.text) for v in root.iter("message"))


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))])
@pytest.mark.slow
def test_saxon_agrees_on_random_properties_and_traces(saxon, seed):
    chance = random.Random(seed)
    path = write_properties(NAMESPACES, *(random_property(chance, f"p{n}", seed % 2) for n in range(25)))
    query = saxon.new_xquery_processor()
    query.set_query_content(to_xquery(read_properties(path).properties))
    outcomes = []
    for length, piece in ((8, 50), (70, 300), (70, None)):
        trace = f'<log xmlns:n="urn:m">{"".join(random_message(chance, n) for n in range(length))}</log>'
        query.set_context(xdm_item=saxon.parse_xml(xml_text=trace))
        wanted = verdicts(etree.fromstring(query.run_query_to_string().encode()))
        assert verdicts(etree.fromstring(f"<all>{Checked(path, trace, piece).text}</all>")) == wanted
        outcomes += [verdict[-1] for verdict in wanted]
    assert all(outcomes.count(outcome) > 10 for outcome in ("pass", "fail", "inconclusive"))


def test_predicates_mean_what_xpath_says():
    chance = random.Random(1)
    predicates = {f"p{number}": random_condition(chance, ["$a", "$b"], 3) for number in range(150)}
    trace = f'<log xmlns:n="urn:m">{"".join(random_message(chance, n) for n in range(30))}</log>'
    wanted = [
        (name, message.get("tstamp"))
        for name, predicate in predicates.items()
        for message in etree.fromstring(trace)
        if message.xpath(predicate, a=message.findall("v"), b=message.findall("id"))
    ]
    assert 1000 < len(wanted) < 3500
    # With `!=`, bare names follow Prop-tester's rule for missing fields.
    spelled = {name: text if "!=" in text else text.replace("$", "") for name, text in predicates.items()}
    contexts = {name: event("", text, a="v", b="id") for name, text in spelled.items()}
    path = write_properties(*(prop(context, event(""), name=name, distance=0) for name, context in contexts.items()))
    found = verdicts(etree.fromstring(f"<all>{Checked(path, trace).text}</all>"))
    assert [(name, msg) for name, msg, _, _ in found if msg] == sorted(wanted)
