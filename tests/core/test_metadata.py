from testdriver.core.metadata import SectionInfo, SuiteInfo


def test_what_has_no_field_or_another_type_is_kept():
    stored = {"digest": "d", "licence": "MIT", "partial": "in parts", "other": 1}
    info = SuiteInfo.from_json(stored)
    assert (info.digest, info.partial, info.as_json()) == ("d", False, stored)


def test_a_later_line_adds_to_an_earlier_one():
    info = SectionInfo(command="c", seconds=0).updated({"slowest": [{"label": "\ud800", "seconds": 1}]})
    assert (info.command, info.seconds, info.slowest[0].label) == ("c", 0, "\ud800")
