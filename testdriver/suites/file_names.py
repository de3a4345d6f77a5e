"""What the name of a file that is not read says about it: that it is no test, or that it was meant to be read."""

import re
from collections.abc import Iterator
from posixpath import basename, splitext

from testdriver.suites.misspelling import one_edit_apart

# What version control, Python's tools, file managers and editors put among the user's files.
_TOOL_FILE = re.compile(
    r"\.(git|hg|svn|testdriver|venv|tox|\w+_cache|git(ignore|attributes|keep|modules)|keep|editorconfig|DS_Store)"
    r"|\.(_|#|~lock\.).*|\..*\.sw[a-p]",
    re.DOTALL,
)
# What projects have at their top, whatever they are about.
_PROJECT_FILE = re.compile(
    r"(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CONTRIBUTING)(\.(md|txt|rst|textile|adoc))?"
    r"|Makefile|Dockerfile"
    r"|(package|package-lock|tsconfig|composer)\.json|(pyproject|Cargo)\.toml|(CMakeLists|requirements)\.txt"
    r"|pom\.xml|MANIFEST\.in|go\.(mod|sum)"
)
# Those that are one letter from another, as .ini is from .in, are no misspelling of it.
_CODE_AND_PROSE = """
    .bat .c .cc .cfg .cjs .cmd .cpp .cs .css .go .h .hpp .inc .ini .java .js .jsx .kt .lock .log .lua .md .mdx .mjs
    .php .pl .ps1 .py .pyc .pyi .rb .rs .rst .sh .swift .ts .tsx
""".split()  # noqa: SIM905


def is_project_file(name: str) -> bool:
    return bool(_PROJECT_FILE.fullmatch(basename(name)))


def is_code_or_prose(name: str) -> bool:
    return splitext(name)[1] in _CODE_AND_PROSE


def stems_of(name: str) -> Iterator[str]:
    """The name without one, two or more suffixes. `a.json` and `a.json.bak` go with a test whose stem is `a`."""
    stem, suffix = splitext(name)
    if suffix:
        yield stem
        yield from stems_of(stem)


def is_tool_file(name: str) -> bool:
    return name.startswith(".") and bool(_TOOL_FILE.fullmatch(name))


def is_leftover(name: str) -> bool:
    """Whether it is a copy that an editor, a merge or a failed test has left."""
    return name.endswith(("~", ".bak", ".old", ".orig", ".rej", ".tmp", ".new", ".actual"))


def between_stars(pattern: str) -> list[str]:
    """The pieces of a glob's last part around each `*`. One within brackets is no wildcard."""
    pieces = [""]
    for token in re.findall(r"\[!?+\]?+[^\]]*\]|\*+|.", basename(pattern), re.DOTALL):
        if token.startswith("*"):
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces


def spellings_of(name: str, suffix: str, whole_name: str = "") -> Iterator[str]:
    """What a file may have been called before a slip: it was hidden, or got a second suffix or a misspelt one.

    Files that are read have that `suffix`, and perhaps all the same `whole_name`.
    """
    stem, own_suffix = splitext(name)
    yield name.strip(". ~")
    yield stem
    # With another first letter, as in .yml and .xml, it is another kind of file.
    is_alike = own_suffix[:2].lower() == suffix[:2].lower() or sorted(own_suffix) == sorted(suffix)
    if is_alike and not is_code_or_prose(name) and one_edit_apart(own_suffix.lower(), suffix.lower()):
        yield stem + suffix
    if whole_name and one_edit_apart(name, whole_name):
        yield whole_name
