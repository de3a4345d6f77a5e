"""Reads Surefire's XML. Where it gives a display name for a class, the compiled classes say which class that is."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from testdriver.adapters.classes import ClassFiles, method_of
from testdriver.adapters.fresh import files_under
from testdriver.adapters.junit import read_cases, read_report
from testdriver.adapters.model import Reported


class SurefireReports:
    def __init__(self, folder: Path, files: ClassFiles) -> None:
        self._folder = folder
        self._files = files

    def read(self, path: Path) -> Iterator[Reported]:
        report = read_report(path)
        # The report itself always has the name of a class.
        outer = report.get("name", "")
        for case in read_cases(report):
            is_class = case.suite.partition("$")[0] == outer or self._compiled(case.suite)
            classes = [] if is_class else self._classes_shown_as(case.suite, outer, method_of(case.name))
            if len(classes) > 1:
                yield self._files.reported_in_one_of(classes, case.suite, case.name, case.verdict)
            else:
                yield self._files.reported(classes[0] if classes else case.suite, case.name, case.verdict)

    def _classes_shown_as(self, display_name: str, outer: str, method: str) -> list[str]:
        """Among `outer` and its nested classes. A display name may be generated, and a method inherited."""
        code = {name: path.read_bytes() for name, path in self._compiled(outer).items()}
        named = [name for name in code if _constant(display_name) in code[name]]
        return [name for name in named or code if _constant(method) in code[name]] or named

    def _compiled(self, name: str) -> dict[str, Path]:
        """The files of a top-level class and its nested classes."""
        *package, short = name.split(".")
        folder = "/".join(["test-classes", *package])
        paths = (path for path in self._by_outer_name.get(short, ()) if path.parent.as_posix().endswith(folder))
        return {".".join([*package, path.stem]): path for path in paths}

    @cached_property
    def _by_outer_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in files_under(self._folder, "*.class"):
            found[path.stem.partition("$")[0]].append(path)
        return found


def _constant(text: str) -> bytes:
    """A text in a class file: the tag 1, its length, then UTF-8 of each UTF-16 unit on its own (JVMS 4.4.7)."""
    units = text.encode("utf-16-be")
    characters = (chr(int.from_bytes(units[start : start + 2])) for start in range(0, len(units), 2))
    encoded = "".join(characters).encode(errors="surrogatepass")
    return b"\x01" + len(encoded).to_bytes(2) + encoded
