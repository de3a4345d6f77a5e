import tomllib
from pathlib import Path

import pytest

from testdriver.core.errors import DataError
from testdriver.triage.known.file import read_known
from testdriver.triage.known.passed_lines import take_passed_lines

FILE = Path("known.toml")


def table(executor, *lines, count=None):
    count = sum(map(len, lines)) // 8 if count is None else count
    listed = "".join(f"'{line}',\n" for line in lines)
    return f'\n[[passed]]\nexecutor = "{executor}"\ntype = "t"\ncount = {count}\ntests = [\n{listed}]\n'


FIRST, LAST = table("é", "AAAAAAAB" * 2, "AAAAAAAC"), table("last", *(f"{number:08}" for number in range(2500)))
INDENTED = table("indented", "AAAAAAAD").replace("\n'", "\n  '")
QUOTED = f"[[issue]]\nlabels = 'a'\nactual = 1\nreason = '''{table('quoted', 'AAAAAAAE')}'''\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")])
@pytest.mark.parametrize("middle", ["", INDENTED, QUOTED])
def test_the_tables_are_those_that_toml_gives(middle, encoding, newline):
    text = f"format = 2\n{FIRST}{middle}{LAST}"
    FILE.write_text(text, encoding, newline=newline)
    known, document = read_known(FILE), tomllib.loads(text)
    assert [(own.executor, list(own.lines)) for own in known.passed] == [
        (own["executor"], own["tests"]) for own in document["passed"]
    ]
    assert [issue.reason for issue in known.issues] == [issue["reason"] for issue in document.get("issue", [])]


def test_the_lines_that_accept_writes_are_kept_from_the_toml_library():
    rest, taken = take_passed_lines((FIRST + LAST).encode())
    assert [own["tests"] for own in tomllib.loads(rest.decode())["passed"]] == [[], []]
    assert {line: lines.count for line, lines in taken.items()} == {2: 3, 11: 2500}


def test_a_mistake_after_them_is_named_by_its_line():
    FILE.write_text(FIRST + table("wrong", "AAAAAAAB", count=2), "utf-8")
    with pytest.raises(DataError, match=r"known.toml:14: 'count' is 2, but 'tests' holds 1"):
        read_known(FILE)
