import pytest
from support import cli
from support.declared import write

from testdriver.core.comparisons import comparison_of
from testdriver.reports.difference import difference, difference_text
from testdriver.triage.disagreement import are_alike


def tagged(kind, value):
    return {"key": [{"type": kind, "value": value}]}


SAME = [
    ("lines", "a {\n}\n\nb\n", "a {\r\n}\r\nb"),
    ("toml-test", tagged("float", "1e2"), tagged("float", "100.0")),
    ("toml-test", tagged("float", "-nan"), {"key": [{"float": "nan"}]}),
    ("toml-test", tagged("integer", "1"), {"key": [1]}),
    ("toml-test", tagged("bool", "true"), {"key": [True]}),
    ("toml-test", tagged("datetime", "1979-05-27 00:32:00.50-07:00"), tagged("datetime", "1979-05-27t07:32:00.5z")),
    ("toml-test", tagged("datetime-local", "1979-05-27T07:32:00"), {"key": [{"datetime": "1979-05-27T07:32:00"}]}),
    ("toml-test", tagged("time-local", "07:32:00.600"), {"key": [{"time": "07:32:00.600000"}]}),
    ("toml-test", {"date": {"type": "string", "value": "soon"}}, {"date": "soon"}),
    (
        "json-ld",
        [{"p": [{"@id": "a"}, {"@language": "en-us"}]}, {}],
        [{}, {"p": [{"@language": "en-US"}, {"@id": "a"}]}],
    ),
    ("html", "<p>a  \t\nb</p>\n", "\n<P> a b </P>"),
    ("html", '<a title="t" HREF="u">x</a><br />\ny', "<a href=u title='t'>x</a><br>y"),
    ("html", "<p>&forall;&#35;&#x22;&#60;</p>", "<p>∀#&quot;&lt;</p>"),
    ("html", "<ul>\n<li>a</li>\n</ul>\n", "<ul><li>a</li></ul>"),
    ("html", {"body": ["<hr />"], "count": 1}, {"body": ["<hr>\n"], "count": 1}),
    ("html", "<p>&#; &#</p>\n<hr />", "<p>&#; &#</p><hr>"),
    ("html", "<a x x=1>", '<a x="1" x>'),
    ("xml", '<?xml version="1.0" encoding="latin1"?>\n<a k="é" j="2"><b></b></a>', "<a j='2' k='&#233;'>\n <b/>\n</a>"),
    ("xml", '<x:a xmlns:x="u" x:k="1"><x:b/></x:a>', '<a xmlns="u" xmlns:y="u" y:k="1"> <b/> </a>'),
    ("xml", '<x:a xmlns:x="urn:é %"></x:a>', '<a xmlns="urn:é %"/>'),
    ("xml", "<a>x<!-- c --><![CDATA[<]]></a>", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;&lt;</a>'),
    ("json", '{"a": 1.0, "b": "\\u00e9"}', '{"b":"é","a":1}\n'),
    ("json", {"a": [1]}, '{"a": [1]}'),
    ("json", '1\n[2]\n"x"', '1 [ 2 ]"x"'),
    ("json", "", "\n"),
    ({"kind": "json", "ignore": ["at"]}, '{"at": 1, "a": 2}', '{"a": 2, "at": 3}'),
]
DIFFERENT = [
    ("lines", "a\nb", "a b"),
    ("lines", "a\nb", "a\n b"),
    ("toml-test", tagged("float", "1.0"), {"key": [1]}),
    ("toml-test", tagged("integer", "1"), {"key": [True]}),
    ("toml-test", tagged("integer", "1"), {"key": ["1"]}),
    ("toml-test", tagged("float", "10"), tagged("float", "1_0")),
    ("toml-test", tagged("datetime", "1979-05-27T07:32:00Z"), tagged("datetime", "1979-05-27T07:32:00")),
    ("toml-test", tagged("date-local", "1979-05-27"), tagged("date-local", "1979-05-32")),
    ("toml-test", tagged("time-local", "07:32:00.1234567"), tagged("time-local", "07:32:00.1234568")),
    ("toml-test", tagged("time-local", "07:32:10"), tagged("time-local", "07:32:01")),
    ("json-ld", {"@list": [1, 2]}, {"@list": [2, 1]}),
    ("json-ld", {"@value": [1, 2], "@type": "@json"}, {"@value": [2, 1], "@type": "@json"}),
    ("json-ld", [1, 1, 2], [1, 2, 2]),
    ("html", "<pre>a  b</pre>", "<pre>a b</pre>"),
    ("html", "<i>a</i> <b>b</b>", "<i>a</i><b>b</b>"),
    ("html", "&# <pre>a  b</pre>", "&# <pre>a b</pre>"),
    ("html", "<p>a</p>", "<p>a"),
    ("html", "<p>&lt;b&gt;</p>", "<p><b></p>"),
    ("html", "<p>a</p>b", "<p>a</p><b"),
    ("html", "<p>a</p>", "<p>a</p><!-- open"),
    ("html", "<script>a", "<script>b"),
    ("html", "<![CDATA[a]]>", "<![CDATA[b]]>"),
    ("html", "<![x]>a", "<![x]>b"),
    ("html", "&#99999999999999999999999;", "&#99999999999999999999998;"),
    ("html", "1", 1),
    ("xml", "<a><b/><c/></a>", "<a><c/><b/></a>"),
    ("xml", "<a>x</a>", "<a> x</a>"),
    ("xml", '<a xmlns="é"><b/></a>', '<a xmlns="é"><b></a>'),
    ("xml", "<a> </a>", "<a/>"),
    ("xml", "<p><b>a</b> <i>b</i></p>", "<p><b>a</b><i>b</i></p>"),
    ("xml", '<a xml:space="preserve"> <b/></a>', '<a xml:space="preserve"><b/></a>'),
    ("xml", '<a xmlns="u"><b/></a>', '<a xmlns="u"><b xmlns=""/></a>'),
    ("xml", '<a xmlns:x="u" x:k="1"/>', '<a xmlns:x="v" x:k="1"/>'),
    ("xml", '<a xmlns:x="u" type="x:int"/>', '<a xmlns:x="v" type="x:int"/>'),
    ("xml", "<?style a?><a/>", "<a/>"),
    ("xml", "<a/>", "<a>"),
    ("xml", "<a/>", "<a>\ud800</a>"),
    ("xml", "<a/>", '<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><a>&e;</a>'),
    ("json", '"abc"', "abc"),
    ("json", "[1, 2]", "1 2"),
    ("json", "0 1", "01"),
    ("json", "true", "1"),
    ("json", "null", ""),
    ("json", "100000000000000000000000000001", "100000000000000000000000000002"),
    ("json", "[]", "[" * 100_000),
]


@pytest.mark.parametrize(("compare", "one", "other"), SAME)
def test_two_spellings_are_one_answer(compare, one, other):
    assert comparison_of(compare).matches(one, other, {})
    assert are_alike(one, other, {}, compare, None)


@pytest.mark.parametrize(("compare", "expected", "actual"), DIFFERENT, ids=lambda value: ascii(value)[:40])
def test_another_meaning_fails(compare, expected, actual):
    assert not comparison_of(compare).matches(expected, actual, {})
    assert not are_alike(expected, actual, {}, compare, None)


@pytest.mark.parametrize("compare", ["xml", "json"])
def test_an_expected_text_must_be_of_the_format(compare):
    with pytest.raises(ValueError, match=f"the comparison '{compare}' needs"):
        comparison_of(compare).check_expected("<a>")


def test_differences_are_shown_after_normalising():
    expected, actual = "<p>a<br />\nb</p>\n", "<P>a<br>c</P>"
    shown = difference_text(difference(expected, actual, "html"))
    assert shown[:2] == ['expected "<p>a<br>b</p>" as HTML', 'actual   "<p>a<br>c</p>"']
    of_choices = difference_text(difference([expected, "<hr>"], actual, {"kind": "one_of", "compare": "html"}))
    assert 'nearest  "<p>a<br>b</p>"' in of_choices
    assert "b: 2 became 3" in "".join(difference_text(difference('{"a":1,"b":2}', '{"b": 3, "a": 1}', "json")))


@pytest.mark.slow
def test_a_comparison_holds_in_compare_and_in_known_issues():
    def project(first, second):
        executors = f'[executors.a]\npython = "{first!r}"\n[executors.b]\npython = "{second!r}"\n'
        suite = '[suites.s]\nfiles = "t.json"\ninput = "text"\nexpect = "html"\ncompare = "html"\n'
        write({"testdriver.toml": suite + executors, "t.json": [{"label": "t", "text": "x", "html": "<p>x</p>"}]})

    def camps():
        assert cli("run", "--out", "run").returncode == 1
        return cli("compare", "run").stdout

    project("<p>wrong<br /></p>", "<p>other</p>")
    assert "1  split" in camps()
    project("<p>wrong<br /></p>", "<P>wrong<br></P> ")
    assert "a, b: fail" in camps()
    assert cli("accept", "run", "--known", "known.toml", "--reason", "a bug").returncode == 0
    project("<p> wrong<BR></p>", "<p>wrong<br/></p>")
    assert cli("run", "--known", "known.toml").returncode == 0
    project("<p>wrong<hr></p>", "<p>wrong<br/></p>")
    assert cli("run", "--known", "known.toml").returncode == 1
