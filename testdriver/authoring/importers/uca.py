"""The UCA conformance files: each line sorts no earlier than the line before it."""

import re
from pathlib import Path

from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.authoring.importers.textfiles import characters, content_lines, read_source, stated_version

_WOULD_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


def read_uca(path: Path) -> ImportedTests:
    text = read_source(path)
    imported = ImportedTests("collation", path, stated_version(text, r"UCA Version: *([\d.]+)", "UCA"))
    shifted = "SHIFTED" in path.name.upper()
    prefix = "uca-shifted" if shifted else "uca-non-ignorable"
    settings = {"source_file": path.name} | ({"ignorePunctuation": True} if shifted else {})
    previous = None
    for number, line in content_lines(text):
        code_points = line.partition(";")[0].split()
        string = characters(code_points, path, number)
        if _WOULD_PAIR.search(string):
            imported.leave_out("two lone surrogates in a row, which JSON would read as one character")
            continue
        if previous is None:
            imported.leave_out("the first line has none before it, so it is only s1 of the first test")
        else:
            imported.add(
                f"{prefix}/{'-'.join(code_points)}", {"s1": previous, "s2": string, **settings, "verify": True}
            )
        previous = string
    return imported
