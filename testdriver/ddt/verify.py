"""Judges DDT's `testOutput` files. It walks the tests, not the results, so a missing result shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.identity import DDT_PLATFORMS, Identity
from testdriver.core.metadata import SectionInfo
from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import plural, show_value
from testdriver.datarun.request import DataOptions
from testdriver.ddt.layout import DdtLayout
from testdriver.ddt.output_folders import command_of, is_name, short_name
from testdriver.driver.replies.batch import Batch, label_of
from testdriver.driver.replies.judging import FailureBudget, Judge
from testdriver.driver.settings import DriverSettings
from testdriver.driver.verifier import load_verifier
from testdriver.files.reading import read_json
from testdriver.record.writer import RecordWriter
from testdriver.run.producer import Producer, Run
from testdriver.suites.catalog import find_suites
from testdriver.suites.icu_version import icu_mismatch
from testdriver.suites.load import load_suite
from testdriver.suites.suite import Suite
from testdriver.suites.types import current_name


@dataclass(frozen=True)
class OutputFile:
    path: Path
    executor: str
    version: dict[str, Any]
    replies: list[Any]
    suite: Suite
    identity: Identity | None


def _data_beside(output: Path) -> Path:
    """From `base/testOutput/<executor>/<icuNN>/file` to `base/testData/<icuNN>`."""
    folder = output.resolve().parent
    data = folder.parent.parent.parent / "testData" / folder.name
    if not data.is_dir():
        raise DataError(output, f"its test data is not in {data}", hint="Name the data with --data.")
    return data


def read_output(path: Path, types: Sequence[str], data: Sequence[Path], data_root: Path | None) -> OutputFile | None:
    """None if the file is of another type than those wanted."""
    document = read_json(path)
    if not isinstance(document, dict) or not isinstance(document.get("tests"), list):
        raise DataError(path, "not a DDT output file: it has no list named 'tests'")
    environment, version = (
        d if isinstance(d := document.get(k), dict) else {} for k in ("test_environment", "platform")
    )
    test_type = document.get("test_type") or environment.get("test_type")
    if not isinstance(test_type, str):
        raise DataError(path, "not a DDT output file: it has no 'test_type'")
    if types and "ALL" not in types and current_name(test_type) not in map(current_name, types):
        return None
    versioned = data_root and data_root / path.parent.name
    places = data or [versioned if versioned and versioned.is_dir() else data_root or _data_beside(path)]
    (sources,) = find_suites(places, [test_type]).values()
    suite = load_suite(sources)
    if suite.unverifiable:
        raise DataError(path, f"cannot be verified: {suite.unverifiable}")
    name = str(environment.get("test_language") or path.resolve().parent.parent.name)
    identity = Identity(DDT_PLATFORMS[name], path.resolve().parent.name) if name in DDT_PLATFORMS else None
    return OutputFile(path, name, version, document["tests"], suite, identity)


def _replies_by_label(output: OutputFile, labels: list[str]) -> dict[Any, list[dict[str, Any]]]:
    replies = [reply for reply in output.replies if isinstance(reply, dict)]
    # Position can stand in for a label only if no reply is missing or out of place.
    in_step = len(replies) == len(labels) and all(
        reply.get("label", label) == label for reply, label in zip(replies, labels, strict=True)
    )
    if in_step:
        return {label: [reply] for reply, label in zip(replies, labels, strict=True)}
    by_label: dict[Any, list[dict[str, Any]]] = {}
    for reply in replies:
        label = reply.get("label")
        by_label.setdefault(label if isinstance(label, str) else None, []).append(reply)
    return by_label


def judge_output(output: OutputFile, settings: DriverSettings, record: RecordWriter) -> None:
    suite = output.suite
    suite_id = record.add_suite(suite.type, suite.blocks, suite.info)
    missing = f"{output.path} has no result for it"
    info = SectionInfo(identity=output.identity, version=output.version, not_run=missing)
    section = record.add_section(output.executor, suite_id, info)
    if mismatch := icu_mismatch(output.executor, output.version, suite.info):
        record.note("warning", message=mismatch)
    replies = _replies_by_label(output, suite.labels())
    judge = Judge(settings, suite.info.compare, FailureBudget(None))
    start = 0
    for block in suite.blocks:
        for test in Batch(list(range(start, start + block.count)), block.requests(), block.expected()).tests():
            found = replies.pop(label_of(test[2]), [])
            if len(found) == 1:
                judge.settle(test, found[0], [])
            elif found:
                judge.add(test[0], Verdict(Outcome.ERROR, reason=f"{len(found)} results: {show_value(found)}"))
        judge.flush(section)
        start += block.count
    if strays := sum(map(len, replies.values())):
        # DDT's labels are positions, so with other data the rest may be the answers to other tests.
        cause = f"it has {plural(strays, 'result')} without the label of a test"
        remedy = "Verify it against the data that it was made from, with --data, or run the executor again."
        record.doubt(Doubt(str(output.path), cause, remedy, output.executor, unless_failed=True))


def _files_under(path: Path) -> list[Path]:
    if not path.exists():
        raise DataError(path, "no such file or folder")
    folder = path / "testOutput" if (path / "testOutput").is_dir() else path
    return sorted(folder.rglob("*.json")) if folder.is_dir() else [path]


def _files_of(executor: str, files: Sequence[Path], place: str) -> list[Path]:
    """A command's files are known by what they say, since commands that start alike compete for one folder."""
    if not is_name(executor) and (own := [file for file in files if command_of(file) == executor]):
        return own
    filed = [file for file in files if file.resolve().parent.parent.name == short_name(executor)]
    if not filed:
        raise UserError(f"no DDT output file of `{executor}` in {place}")
    for file in filed:
        if not is_name(executor) and (other := command_of(file)):
            raise DataError(file, f"this is the output of `{other}`, not of `{executor}`")
    return filed


@dataclass
class Verify(Producer):
    """The producer of `testdriver verify`. Without `paths`, it takes the output files of `layout`."""

    paths: Sequence[Path]
    layout: DdtLayout | None
    options: DataOptions

    def prepare(self, resources: ExitStack) -> None:
        options, layout = self.options, self.layout
        self._settings = DriverSettings(verifier=load_verifier(options.custom_verifier))
        files, place = self._files()
        by_executor = {text: _files_of(text, files, place) for text in options.executors}
        if by_executor:
            files = sorted({file for own in by_executor.values() for file in own})
        found = (read_output(file, options.types, options.data, layout.data if layout else None) for file in files)
        self._outputs = [output for output in found if output]
        if not self._outputs:
            raise UserError(f"no DDT output file to verify in {place}")
        self._doubts = [*self._paths_without_output()]
        for executor, own in (by_executor or {"": files}).items():
            self._doubts += self._types_without_output(own, executor, place)

    def _files(self) -> tuple[list[Path], str]:
        """The output files, and where they were looked for."""
        if not self.paths:
            layout = self.layout or DdtLayout(Path("testData"), Path("testOutput"))
            return layout.output_files(), str(layout.output)
        files = [file for path in self.paths for file in _files_under(path)]
        version = (self.layout and self.layout.icu_version) or "latest"
        if version != "latest":
            files = [file for file in files if file.resolve().parent.name in (version, f"icu{version}")]
        return files, ", ".join(map(str, self.paths))

    def _paths_without_output(self) -> Iterator[Doubt]:
        for path in self.paths:
            if not _files_under(path):
                yield Doubt(str(path), "it holds no DDT output file", "Run its executor, or leave out this path.")

    def _types_without_output(self, files: Sequence[Path], executor: str, place: str) -> Iterator[Doubt]:
        """A type that was asked for must have output: from each executor that was named, or else from any."""
        verified = {current_name(output.suite.type) for output in self._outputs if output.path in files}
        for name in dict.fromkeys(self.options.types):
            if name != "ALL" and current_name(name) not in verified:
                cause = f"there is no output for {name}" + (f" from {executor}" if executor else "")
                yield Doubt(place, cause, "Run those tests first, or leave the type out of --test_type.")

    def run(self, run: Run) -> None:
        for doubt in self._doubts:
            run.record.doubt(doubt)
        uses = Counter((output.executor, output.suite.type) for output in self._outputs)
        for output in self._outputs:
            if uses[output.executor, output.suite.type] > 1:
                output = replace(output, executor="/".join(output.path.resolve().parts[-3:-1]))
            if not run.stop.requested:
                judge_output(output, self._settings, run.record)
