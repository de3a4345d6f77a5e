"""`run --update`: a data run, after which the answers of its failed tests become their expectations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import DataError, UserError
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.datarun.plan import suites_to_run
from testdriver.datarun.request import DataRequest
from testdriver.files.locations import bundled, cache_folder
from testdriver.files.writing import replacing
from testdriver.record.reader import Record, Section
from testdriver.suites.edits import Edits, cannot_update
from testdriver.suites.suite import SuiteSource, digest_of
from testdriver.updating.expectation import Expectations, Why, Withheld
from testdriver.updating.groups import Proposal
from testdriver.updating.second_try import RunTwice


class FileChange(NamedTuple):
    """`how` is `new`, `changed` or `removed`."""

    path: Path
    how: str


@dataclass
class Summary:
    """What an update did. `left` has, for each reason, the failed tests that keep their expectations."""

    updated: list[Result] = field(default_factory=list)
    files: list[FileChange] = field(default_factory=list)
    left: dict[str, list[Result]] = field(default_factory=dict)

    def leave(self, result: Result, reason: str) -> None:
        self.left.setdefault(str(reason), []).append(result)


def _took_another_course(step: Result) -> bool:
    """Whether a failed step was refused or broke off, or was carried out although it had to be refused.

    After an INSERT that failed, a count is wrong through no fault of its expectation.
    """
    return step.actual is MISSING or comparison_of(step.compare).expects_refusal


def _digest(path: Path) -> str | None:
    """None for a file that is not there."""
    with suppress(DataError):
        return digest_of([path])
    return None


def _write(path: Path, content: bytes | None) -> FileChange:
    """The file is whole at every moment, either as it was or as it shall be."""
    how = "changed" if path.is_file() else "new"
    if content is None:
        path.unlink()
        return FileChange(path, "removed")
    if path.is_dir():
        # Its files were removed first. Should any be left, this fails and loses nothing.
        for folder in [*sorted(path.rglob("*"), reverse=True), path]:
            folder.rmdir()
    with replacing(path) as file:
        file.write(content)
    return FileChange(path, how)


class UpdatingRun(RunTwice):
    """After the run, `proposals` gives the new expectations, and `write` takes those that the user wants."""

    def __init__(self, request: DataRequest) -> None:
        super().__init__(request, [Outcome.FAIL])
        self.summary = Summary()
        self._sources: dict[tuple[str, str], list[SuiteSource]] = {}
        self._digests: dict[Path, str | None] = {}

    def prepare(self, resources: ExitStack) -> None:
        """Refuses suites that cannot be updated. The files of the others are digested before they are read."""
        refusals = {}
        for stage in self.request.stages:
            for test_type, sources, executors in suites_to_run(stage.executors, stage.data, stage.types):
                self._sources |= {(executor.name, test_type): sources for executor in executors}
                try:
                    self._admit(sources)
                except UserError as refusal:
                    refusals[test_type] = refusal
        super().prepare(resources)
        # Only now is it known which suites have a selected test.
        executors_of: dict[str, dict[str, None]] = {}
        for assignment in self._assignments:
            if assignment.suite.type in refusals:
                raise refusals[assignment.suite.type]
            executors_of.setdefault(assignment.suite.type, {})[assignment.executor.name] = None
        for test_type, names in executors_of.items():
            if len(names) > 1:
                problem = f"--update must be told whose answers are right for '{test_type}': {', '.join(names)}"
                raise UserError(problem, f"Name one, as in --exec {next(iter(names))}.")

    def _admit(self, sources: Iterable[SuiteSource]) -> None:
        for source in sources:
            source.check_editable()
            for folder, why in (
                (bundled("testdata"), "it is part of testdriver"),
                (cache_folder(), "it is in the cache"),
            ):
                if source.tests.resolve().is_relative_to(folder.resolve()):
                    raise cannot_update(source.name, why)
            self._digests |= {path: _digest(path) for path in source.files()}

    def proposals(self, record: Record) -> list[Proposal]:
        """`record` is the finished run's, with its known issues marked."""
        sections = (section for section in record.sections if section.id in self.tasks)
        return [proposal for section in sections for proposal in self._proposals_of(section)]

    def _proposals_of(self, section: Section) -> Iterator[Proposal]:
        is_native = not any(source.declaration for source in self._sources[section.executor, section.type])
        expectations = Expectations(section.mask, self.tasks[section.id].settings.verifier, is_native)
        changing_steps, last_wrong_step = set(section.suite.changing_steps), -1
        for result in section.results(FAILURES):
            try:
                if result.known:
                    raise Withheld(Why.KNOWN)
                if result.outcome is not Outcome.FAIL:
                    raise Withheld(f"it ended with the outcome '{result.outcome}'")
                if section.id in self.with_one_answer:
                    raise Withheld(Why.ONE_ANSWER)
                if last_wrong_step in section.suite.earlier_steps(result.index):
                    raise Withheld(Why.AFTER_FAILED_STEP)
                wanted = expectations.wanted(result, self.second_tries[section.id].get(result.index))
                yield Proposal(section.id, result, wanted)
            except Withheld as reason:
                self.summary.leave(result, str(reason))
                if result.index in changing_steps and _took_another_course(result):
                    last_wrong_step = result.index

    def write(self, proposals: Sequence[Proposal]) -> None:
        by_suite: dict[tuple[str, str], dict[str, Proposal]] = {}
        for proposal in proposals:
            by_suite.setdefault((proposal.result.executor, proposal.result.type), {})[proposal.result.label] = proposal
        for suite, waiting in by_suite.items():
            for source in self._sources[suite]:
                self._write_suite(source, waiting)
            for proposal in waiting.values():
                self.summary.leave(proposal.result, Why.EDITED)

    def _edits_of_sound_tests(self, source: SuiteSource, waiting: dict[str, Proposal]) -> Edits:
        """Leaves out the tests of which a file is no longer as it was read."""
        wanted = {label: proposal.wanted for label, proposal in waiting.items()}
        while wanted:
            try:
                edits = source.edits(wanted)
            except DataError:
                # It could be read before the run, so somebody is at work on it.
                break
            files = {path for own in edits.files_of.values() for path in own}
            edited = {path for path in files if _digest(path) != self._digests.get(path)}
            if not edited:
                return edits
            for label in (label for label, own in edits.files_of.items() if not edited.isdisjoint(own)):
                del wanted[label]
        return Edits()

    def _write_suite(self, source: SuiteSource, waiting: dict[str, Proposal]) -> None:
        """Takes the tests that it settles out of `waiting`."""
        edits = self._edits_of_sound_tests(source, waiting)
        failures = {}
        # Removals come first, since a folder may take the place of a file.
        for path, content in sorted(edits.contents.items(), key=lambda change: change[1] is not None):
            try:
                self.summary.files.append(_write(path, content))
                # Another suite may have its tests in the same file.
                self._digests[path] = _digest(path)
            except OSError as error:
                failures[path] = f"{path} cannot be written: {error.strerror or error}"
        for label, files in edits.files_of.items():
            if problem := next((failures[path] for path in files if path in failures), None):
                edits.refused[label] = problem
            else:
                self.summary.updated.append(waiting.pop(label).result)
        for label, reason in edits.refused.items():
            self.summary.leave(waiting.pop(label).result, reason)
