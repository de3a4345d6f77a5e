"""`dotnet test` with VSTest. Its filter can test for equality or a substring, so short names are completed first."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from testdriver.adapters.classes import ClassFiles, class_endings, declared_classes, method_of, read_source
from testdriver.adapters.context import Context
from testdriver.adapters.fresh import FreshFiles, files_under
from testdriver.adapters.model import Entry, Output, Request, without_colours
from testdriver.adapters.targets import REPORT_KIND
from testdriver.adapters.trx import read_trx
from testdriver.core.text import plural
from testdriver.files.guard import Target

_BUILD_ERROR = re.compile(r": error [A-Z]+\d+:|(\)|proj ): error :")
# VSTest's first line for each project and target framework, in any language.
_TEST_RUN = re.compile(r"\.(?:dll|exe)\b[^(\n]{0,20}\(\.NET\w+,Version=")


def execute_tests(request: Request, context: Context) -> Output:
    dotnet = context.find("dotnet", "Install the .NET SDK (dot.net/download).", [".dotnet/dotnet"])
    files, sources = ClassFiles(request.tests, context.cwd, "+"), _Sources(context.cwd)
    conditions = dict.fromkeys(
        condition
        for entry in request.tests
        for name in (files.classes_for(entry) if entry.file else sources.classes_for(entry))
        for condition in _conditions(name, entry.name)
    )
    if request.tests and not conditions:
        return Output(1, [])
    own_folder = context.option("--results-directory")
    folder = context.cwd / (own_folder or "TestResults")
    command = [dotnet, "test", "--logger", "trx", *([] if own_folder else ["--results-directory", str(folder)])]
    command += ["--filter", "|".join(conditions)] if conditions else []
    reports = FreshFiles(folder, "*.trx")
    problems: list[str] = []
    started: list[str] = []

    def watch(line: str) -> None:
        context.show(line)
        started.extend(_TEST_RUN.findall(text := without_colours(line).strip()))
        if _BUILD_ERROR.search(text) and not problems:
            problems.append(text)

    code = context.follow([*command, *context.extra_args], watch)
    # The pattern may match what a test printed.
    problems = problems if code else []
    written, results = reports.written(), []
    # Neither a report nor a failure: it was asked only to list the tests.
    if len(written) < len(started) and (written or code):
        problems.append(
            f"dotnet began {plural(len(started), 'test run')}, but left {plural(len(written), 'report')}: "
            "a project is not built, or several write to the same LogFileName"
        )
    for path in written:
        found, errors = read_trx(path, files)
        results += found
        problems += errors
    if wanted := request.report_path("results.trx"):
        _copy(written, wanted)
    return Output(code, results, problems, wrote_report=True)


def _copy(reports: Sequence[Path], first: Path) -> None:
    """Each project and target framework has a report of its own."""
    Target(first, REPORT_KIND).check()
    first.unlink(missing_ok=True)
    for number, report in enumerate(reports, 1):
        copy = first.with_stem(f"{first.stem}-{number}") if number > 1 else first
        Target(copy, REPORT_KIND).write(report.read_bytes())


def _conditions(class_name: str, name: str | None) -> Iterator[str]:
    full = re.sub(r"[\\()&|=!~]", r"\\\g<0>", f"{class_name}.{method_of(name or '')}")
    if name:
        # NUnit adds the arguments of a test case to its full name.
        yield from (f"FullyQualifiedName={full}", f"FullyQualifiedName~{full}\\(")
    else:
        yield f"FullyQualifiedName~{full}"


class _Sources:
    """The project's C# files, read only if an entry leaves its file open."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _files(self) -> list[tuple[set[str], set[str], list[str]]]:
        """Each file's words, base classes and classes."""
        texts = (read_source(path) for path in files_under(self._folder, "*.cs"))
        bases = re.compile(r"\bclass\s+\w+[^:{;]*:\s*(?:\w+\.)*(\w+)")
        return [(set(re.findall(r"\w+", t)), set(bases.findall(t)), declared_classes(t, "+")) for t in texts]

    def classes_for(self, entry: Entry) -> list[str]:
        """A class too many does no harm, since the filter then names a test that does not exist."""
        if entry.suite:
            declared = [name for *_, classes in self._files for name in classes if entry.suite in class_endings(name)]
            return declared or [entry.suite]
        method = method_of(entry.name or "")
        found = {name for words, _, classes in self._files if method in words for name in classes}
        while True:
            short = {class_endings(name)[-1] for name in found}
            heirs = {name for _, bases, classes in self._files if bases & short for name in classes}
            if heirs <= found:
                return sorted(found)
            found |= heirs
