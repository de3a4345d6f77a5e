"""What the name of a file that is not read says about it: that a tool left it, or that it was meant to be read."""

import re
from collections.abc import Iterator
from posixpath import splitext

from testdriver.suites.misspelling import one_edit_apart

# What version control, Python's tools, file managers and editors put among the user's files.
_TOOL_FILE = re.compile(
    r"\.(git|hg|svn|testdriver|venv|tox|\w+_cache|git(ignore|attributes|keep|modules)|keep|editorconfig|DS_Store)"
    r"|\.(_|#|~lock\.).*|\..*\.sw[a-p]",
    re.DOTALL,
)


def is_tool_file(name: str) -> bool:
    return name.startswith(".") and bool(_TOOL_FILE.fullmatch(name))


def spellings_of(name: str, suffix: str, whole_name: str = "") -> Iterator[str]:
    """What a file may have been called before a slip: it was hidden, or got a second suffix or a misspelt one.

    Files that are read have that `suffix`, and perhaps all the same `whole_name`.
    """
    stem, own_suffix = splitext(name)
    yield name.strip(". ~")
    yield stem
    # With another first letter, as in .yml and .xml, it is another kind of file.
    is_alike = own_suffix[:2].lower() == suffix[:2].lower() or sorted(own_suffix) == sorted(suffix)
    if is_alike and one_edit_apart(own_suffix.lower(), suffix.lower()):
        yield stem + suffix
    if whole_name and one_edit_apart(name, whole_name):
        yield whole_name
