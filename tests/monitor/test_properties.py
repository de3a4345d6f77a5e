from pathlib import Path

import pytest
from support.monitors import PING, Checked, book, event, fee, info, message, prop, write_properties

from testdriver.core.errors import DataError
from testdriver.monitor.language.properties import read_properties

PAYLOAD = (
    "<x>10</x><y>4</y><z>10.0</z><ok>false</ok><word>it's</word>"
    '<item id="a"><price>1</price></item><item id="b"><price>2</price></item><n:v xmlns:n="urn:n">7</n:v>'
)
NAMESPACES = '<namespaces><namespace prefix="m" uri="urn:n"/></namespaces>'


def holds(predicate, **paths):
    paths = {name: name for name in ("x", "y", "z", "ok", "word", "item", "missing")} | paths
    neighbour = "<message><x>99</x><other/></message>"
    stream = f'{neighbour}<message name="a" status="200">{PAYLOAD}</message>{neighbour}'
    return Checked(NAMESPACES + prop(event("a", predicate, **paths), event("")), stream).verdicts == ["pass@2"]


@pytest.mark.parametrize(
    ("predicate", "wanted"),
    [
        ("x == 10 and $x = 10", True),
        ("yes", True),
        ("no", False),
        ("x / y == 2.5 and x/4 == 2.5 and $x/$y = 2.5 and x div y = 2.5 and x/(y + 1) == 2", True),
        ("x == 10 AND y == 5", False),
        ("x == 0 OR y == 4", True),
        ("x > y", True),
        ("x == z", False),
        ("number(x) == number(z)", True),
        ("missing != 1", False),
        ("x != missing*50 or missing + 1 != y or -missing != 1", False),
        ("x != y*50 and x + y != 1", True),
        ("$x != $missing*50 and number(missing) != 1", True),
        ("word > 0 or word <= 0", False),
        ("ok == true", False),
        ("ok == false and false == ok and ok = true()", True),
        ("(x > y) == true", True),
        ("(x - y) * 2 == 12 and x mod y = 2 and -x < .5", True),
        ('word == "it\'s" and word != \'x == "AND"\'', True),
        ("count(item) == 2 and item/@id == 'b' and sum($item/price) == 3", True),
        ("item[price = $y - 2]/@id == 'b'", True),
        ("not(item[@id = 'c'])", True),
    ],
)
def test_predicates(predicate, wanted):
    assert holds(predicate) is wanted


@pytest.mark.parametrize("name", ["मूल्य", "ค่า", "dure\u0301e"])
def test_names_with_combining_marks(name):
    context = event("a", f"{name} == 5", **{name: name})
    assert Checked(prop(context, event("")), message("a", **{name: 5}) + PING).verdicts == ["pass@1"]


def test_a_count_of_zero_is_not_a_missing_field():
    assert holds("x != none*50", none="count(missing)")


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("@status", 200),
        ("m:v", 7),
        ("./item[2]/price", 2),
        ("sum(item/price) * 2", 6),
        ("/message/y", 4),
        ("item[@id='a']/following-sibling::item/price", 2),
        ("count(//x)", 1),
        ("count(../*/other | following::* | preceding::*)", 0),
        ("string-length(name())", 7),
    ],
)
def test_data_paths_see_their_own_message_only(path, value):
    assert holds(f"v == {value}", v=path)
    assert not holds(f"v != {value}", v=path)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (fee(type="Positive"), 1, "'Positive' is neither 'positive' nor 'negative'"),
        (fee(distance=None), 1, "needs a distance"),
        (fee(distance="2.5"), 1, "the distance '2.5' is not valid"),
        (fee(timelimit=2), 1, "Did you mean 'timeLimit'?"),
        (fee(timeLimit="2s"), 1, "not a number of seconds"),
        (fee(key="y"), 1, "the key 'y' is not a variable of the context"),
        (fee() + "\n" + fee(), 6, "'p' is already on line 1"),
        (fee().replace("consequence", "consequense"), 4, "Did you mean 'consequence'?"),
        (fee().replace("</context>", "</contex>"), 3, "invalid XML"),
        (prop(event("a", "z > 0", x="x"), event("b")), 3, "the variable 'z' is not declared"),
        (prop(event("a", "x / z > 0", x="x"), event("b")), 3, "the variable 'z' is not declared"),
        (prop(event("a", "y > 0"), event("b", y="y")), 3, "the variable 'y' is not declared"),
        (prop(event("a"), event("b", x="x") + event("c", "x > 0")), 6, "the variable 'x' is not declared"),
        (prop(event("a", "x-1 > 0", x="x"), event("b")), 3, "put spaces around '-'"),
        (prop(event("a", x="x"), event("b", x="x")), 4, "'x' is declared twice"),
        (prop(event("a", x="q:x"), event("b")), 2, "the prefix 'q' is not declared"),
        (prop(event("a", x="sideways::x"), event("b")), 2, "not XPath 1.0"),
        (prop(event("a", " "), event("b")), 3, "the predicate is empty"),
        (prop(event("a", "1 && 2"), event("b")), 3, "unexpected '&&'"),
        (prop(event("a", "1 +"), event("b")), 3, "ends too soon"),
        (prop(event("a", "@id = 1"), event("b")), 3, "Give the path a name"),
        (prop(event("a", "document('x')"), event("b")), 3, "no function document()"),
        (prop(event("a", "count(1)"), event("b")), 3, "a number stands where nodes are needed"),
        (prop(event("a", "not()"), event("b")), 3, "not() cannot take 0 arguments"),
        (prop(event("a", "(" * 99 + "1" + ")" * 99), event("b")), 3, "nested more than"),
        (prop(event("a", "1" + " + 1" * 999), event("b")), 3, "longer than the limit"),
        (prop("<name>a</name>", "<name>b</name>"), 1, "monitor global"),
        ("", 1, "needs at least one <property>"),
    ],
)
def test_mistakes_are_found_at_load(text, line, words):
    with pytest.raises(DataError) as raised:
        read_properties(write_properties(text))
    assert str(raised.value).startswith(f"properties.xml:{line}: ")
    assert words in str(raised.value)


@pytest.mark.parametrize("predicate", ["x" + " + x" * 198 + " > 0", "-" * 396 + "x > 0", "x == 1" + " or x == 10" * 99])
def test_the_longest_predicates_work(predicate):
    assert holds(predicate)


def test_entities_are_never_read():
    Path("secret").write_text("true")
    body = prop(event("a", "PREDICATE"), event("b")).replace("PREDICATE", "&e;")
    Path("p.xml").write_text(f'<!DOCTYPE properties [<!ENTITY e SYSTEM "secret">]><properties>{body}</properties>')
    with pytest.raises(DataError, match="DOCTYPE is not allowed"):
        read_properties(Path("p.xml"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(encoding):
    text = write_properties(fee(usedInGlobalProperty="true")).read_text()
    text = text.replace("x &gt; 0", "\n\t<![CDATA[x > 0]]> <!-- no day trips -->\n").replace("><", ">\n\n\t<")
    Path("saved.xml").write_text(text, encoding=encoding, newline="\r\n")
    assert Checked(Path("saved.xml"), book(0) + book(1) + info(50)).verdicts == ["pass@2"]


def test_what_is_easily_misread_is_a_doubt():
    wanted = event("info", "y == 1 or y == 2 and y == 3", {"direction": "sent"}, y="fee")
    checked = Checked(prop(event("book", header={"direction": "RECEPTION"}), wanted, type=None, distance=0), PING)
    assert checked.doubts == [
        "properties.xml:4: the direction 'sent' is unknown, so it matches both",
        "properties.xml:5: 'a or b and c' means 'a or (b and c)' here, and '(a or b) and c' in Prop-tester",
        "properties.xml:1: 'p' has no type, so it forbids its consequence",
        "properties.xml:1: 'p' forbids something in no message, so it cannot fail",
    ]
    assert not Checked(prop(event("a", "1 and 2 or (3 and 4)"), event("b")), PING).doubts


@pytest.mark.parametrize(("predicate", "is_doubted"), [('x >= "2026-01-31"', True), ('x >= "20" and x != "a"', False)])
def test_ordering_text_is_a_doubt(predicate, is_doubted):
    checked = Checked(prop(event("a", predicate, x="x"), event("b")), PING)
    assert any("compare numbers" in doubt for doubt in checked.doubts) == is_doubted
