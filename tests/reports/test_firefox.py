"""The HTML report in Firefox."""

import shutil

import pytest
from support.firefox import firefox_tab
from support.reports import answered, make_record, write_report

pytestmark = pytest.mark.slow


def test_marks_search_back_and_layout(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    results = [
        answered("space", "5\u202fPM", "5 PM", options={"big": 10**30 + 1}),
        answered("object", {"a": 1, "b": "x" * 500}, {"b": "x" * 500, "a": 2}),
        answered("document", "a\n" * 300, "b\n" * 300),
    ]
    path = write_report(make_record({("e", "t"): results}), "html")
    with firefox_tab(program, tmp_path / "profile") as tab:
        tab.open(path.as_uri())
        tab.wait_for("!document.querySelector('[aria-busy]')")
        assert tab.texts(".title strong") == ["space", "object", "document"]
        assert "a: 1 became 2" in tab.texts("#list .line")
        assert tab.evaluate("document.querySelector('.result:last-child').offsetHeight") < 220
        assert tab.evaluate("getComputedStyle(document.querySelector('ins')).backgroundColor") != "rgba(0, 0, 0, 0)"
        tab.type(f"/options.big={10**30 + 1}")
        tab.wait_for("document.querySelector('.detail')")
        assert (tab.texts(".title strong"), tab.texts("#list del")) == (["space"], ["U+202F"])
        tab.evaluate("history.back()")
        tab.wait_for("document.querySelectorAll('.result').length === 3")
        assert tab.logged == []
