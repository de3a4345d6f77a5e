"""Under `html`, `xml` and `json`, a search finds other answers, and not other spellings of one answer."""

import pytest
from support.declared import write
from support.exploring import explore

pytestmark = pytest.mark.slow

CONFIG = """
suites.s = { files = "s.json", input = "text", expect = "out", compare = "%s" }
executors.first = { once = "import html, json", python = '''%s''' }
executors.second = { once = "import html, json", python = '''%s''' }
"""
HEX = "text.encode().hex()"
SPELLINGS = {
    "html": (f"'<p a=1 b=2>%s<br></p>' % {HEX}", f"'<P b=2  a=1>%s<br /></P> ' % {HEX}"),
    "xml": (f"'<a xmlns=\"é\">%s<b/></a>' % {HEX}", f"'<x:a xmlns:x=\"é\">%s<x:b></x:b></x:a>' % {HEX}"),
    "json": ("json.dumps({'a': text, 'b': 1})", "json.dumps({'b': 1.0, 'a': text}, indent=1, ensure_ascii=False)"),
}


@pytest.mark.parametrize("compare", SPELLINGS)
def test_only_another_answer_is_a_finding(compare):
    first, second = SPELLINGS[compare]
    out = "1" if compare == "json" else "<a/>"
    write({"s.json": [{"text": text, "out": out} for text in ("one two", "three", "a-b, c", "four 4")]})
    write({"testdriver.toml": CONFIG % (compare, first, second)})
    assert explore("--count", 200, "--seed", 1, status=0)["findings"] == []
    write({"testdriver.toml": CONFIG % (compare, first, second.replace("text", "text.strip()"))})
    texts = [finding["input"]["text"] for finding in explore("--count", 200, "--seed", 1, status=1)["findings"]]
    assert texts
    assert all(text != text.strip() for text in texts)
