from pathlib import Path

import pytest

from testdriver.core.errors import DataError
from testdriver.files.reading import parse_toml

LONG = ".".join("a" * 20_000)


@pytest.mark.parametrize(
    "line",
    [f"{LONG} = 1", f"[{LONG}]", f"[[{LONG}]]", f"x = {{ {LONG} = 1 }}", " . ".join(["'a'", '"\\""'] * 20) + "=1"],
)
def test_a_key_of_too_many_parts_is_refused_with_its_line(line):
    with pytest.raises(DataError, match=r"f\.toml:3: a key has more than the limit of 32 parts"):
        parse_toml(f"a = '''\n\"'''' # \"\n{line}\n", Path("f.toml"))


@pytest.mark.parametrize("quotes", ['"', "'", '"""', "'''"])
def test_dots_in_texts_numbers_and_comments_are_no_key(quotes):
    text = f"{'.'.join('k' * 32)} = [{'1.5, ' * 99}]\ntext = {quotes}{LONG} = 1{quotes} # {LONG}\n"
    assert parse_toml(text, Path("f.toml"))["text"] == f"{LONG} = 1"
