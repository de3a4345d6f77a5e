"""The producer of `explore`: plans the suites, searches each in turn, and records the findings."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path

from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import UserError
from testdriver.core.results import Case
from testdriver.core.text import did_you_mean, plural, show_value
from testdriver.datarun.absent_fields import absent_fields
from testdriver.datarun.plan import plan_run
from testdriver.datarun.request import DataRequest
from testdriver.datarun.versions import versions_that_are_one
from testdriver.datarun.whole_data import WholeData
from testdriver.driver.executors.golden_runs import OWN_FIELDS
from testdriver.driver.verifier import verifier_of
from testdriver.explore import evidence, keeping, state
from testdriver.explore.console import SearchProgress
from testdriver.explore.described import Descriptions
from testdriver.explore.fields import Field, Input, Kind, fields_of
from testdriver.explore.grouping import Finding
from testdriver.explore.keywords import keywords_of
from testdriver.explore.learning import learn_fields
from testdriver.explore.lexicon import Lexicon, ignored_names
from testdriver.explore.outside import OutsideInputs
from testdriver.explore.pacing import part_way
from testdriver.explore.panel import Member, Panel, member_of, referee_for
from testdriver.explore.recording import Explored
from testdriver.explore.reduction import Reducer
from testdriver.explore.releases import upgrade_of
from testdriver.explore.request import DEFAULT_COUNT, ExploreOptions
from testdriver.explore.schema import InputSchema
from testdriver.explore.search import Search
from testdriver.explore.sources import InputSource, Material, sources_for
from testdriver.explore.state import SuiteState, key_for, read_state, state_under, write_state
from testdriver.explore.step_panel import StepPanel
from testdriver.explore.step_search import StepSearch
from testdriver.explore.subjects import Subject, subjects_of
from testdriver.explore.warm import Stopped
from testdriver.files.guard import Target
from testdriver.files.stderr import say
from testdriver.record.writer import RecordWriter
from testdriver.run.producer import Producer, Run, errors_as_notes
from testdriver.suites.suite import Suite

_OUTSIDE_INPUTS_STUDIED = 500
_SHARE_FOR_LEARNING = 0.25
# Runs with one state file take other seeds than a user who counts up from 0.
_SEEDS_BETWEEN_RUNS = 1_000_003


def _unread(members: Sequence[Member]) -> list[str]:
    """Those of `tags` and `note` that no program gets. To vary one could make it an input."""
    executors = [member.executor for member in members]
    if any(executor.speaks_protocol for executor in executors):
        return []
    names = ("tags", "note")
    return [name for name in names if all(name in e.inputs.aside and name not in e.fields_read for e in executors)]


def _how_commands_start(subject: Subject) -> list[str]:
    """Those fields of a golden suite. With made-up arguments, a real program might write or delete files."""
    is_golden = comparison_of(subject.suite.info.compare).streams
    return [name for name in OWN_FIELDS if name != "stdin"] if is_golden else []


def _library_folders(members: Sequence[Member]) -> list[list[Path]]:
    """For each library, or for its oldest and its newest release. Those between them add few words."""
    executors = [member.executor for member in members]
    ends = [executors[0], executors[-1]] if upgrade_of(executors) else executors
    return [executor.library_folders() for executor in ends]


def _is_named(field: Field, names: Sequence[str]) -> bool:
    return any(f"{field.name}.".startswith(f"{name}.") for name in names)


def _unconfirmed(search: Search, panel: Panel) -> Iterator[str]:
    """What went wrong only in warm processes. No input shows it alone, so it cannot be a finding."""
    for name, control, culprit in search.controls.spoilings.values():
        earlier = "earlier inputs" if culprit is None else show_value(culprit)
        yield f"after {earlier}, {name} gives another answer to {show_value(control)}, but not in new processes"
    for hit in search.findings.unconfirmed:
        what = "an executor died" if hit.is_fatal else "the answers differed"
        yield f"{what} on {show_value(hit.input)}, but not in new processes"
    for name, death in panel.unblamed_deaths().items():
        yield f"{name} {death} after earlier inputs, but not in new processes"


def _unsorted(count: int, examples: Sequence[Input] = ()) -> str:
    """Nothing shows that such hits have a known cause, so they fail the run."""
    such_as = f", such as {show_value(examples[0])}" if examples else ""
    hits = f"{plural(count, 'hit')} not sorted into a finding{such_as}"
    return f"the search ended with {hits}; the cause may be a new one, so give it more --time"


class Exploration(Producer):
    """After the run, `explored` has what each suite's search came to."""

    def __init__(self, request: DataRequest, options: ExploreOptions) -> None:
        self._request, self._options = request, options
        self._members: dict[str, Member] = {}
        self.explored: list[Explored] = []

    def prepare(self, resources: ExitStack) -> None:
        stage, options = self._request.stages[0], self._options
        plan = plan_run(stage.executors, stage.data, stage.types, self._request.selection, needs_expectations=False)
        data = WholeData(stage, plan, is_selected=not self._request.selection.takes_all)
        executors = {assignment.executor.name: assignment.executor for assignment in plan}.values()
        self._doubts = [*self._request.doubts, *(doubt for own in executors for doubt in absent_fields(own, data))]
        self._subjects = subjects_of(plan)
        if not self._subjects:
            raise UserError("no test is left to learn from", "Each is skipped, or has a tag in a `without`.")
        self._doubts += evidence.nobody_to_compare_with(self._subjects, stage.executors)
        for name in ("vary", "fix", "generate", "keep", "state"):
            if getattr(options, name) and any(subject.sequences for subject in self._subjects):
                raise UserError(f"--{name} does not go with sequences, whose steps are only put into new orders")
        if options.vary or options.fix:
            self._check_field_names([*options.vary, *options.fix])
        if options.reference and (not options.keep or options.reference not in self.executor_names()):
            names = ", ".join(dict.fromkeys(self.executor_names()))
            raise UserError("--reference needs --keep, and the name of an executor", f"The executors are {names}.")
        if options.keep:
            if len(self._subjects) > 1:
                raise UserError("--keep writes one suite, so it needs a single type", "Choose one with --type.")
            keeping.check_suite(options.keep, self._subjects[0].sent_type)
        self._last_found = keeping.last_found() if options.keep else {}
        self._states = read_state(options.state) if options.state else {}

    def _check_field_names(self, names: Sequence[str]) -> None:
        fields = [field for subject in self._subjects for field in fields_of([case.input for case in subject.cases])]
        known = list(dict.fromkeys(field.name for field in fields))
        for name in names:
            if not any(_is_named(field, [name]) for field in fields):
                hint = did_you_mean(name, known) or f"The fields are {', '.join(known)}."
                raise UserError(f"no test has the field '{name}'", hint)

    def targets(self) -> Sequence[Target]:
        files = ((self._options.keep, keeping.target_of), (self._options.state, state.target_of))
        return [target_of(path) for path, target_of in files if path]

    def executor_names(self) -> Sequence[str]:
        return [executor.name for subject in self._subjects for executor in subject.executors]

    def run(self, run: Run) -> None:
        options = self._options
        end = time.monotonic() + (options.seconds or math.inf)
        count = options.count or (math.inf if options.seconds else DEFAULT_COUNT)
        with SearchProgress() as progress, errors_as_notes(run.record), suppress(Stopped):
            for done, subject in enumerate(self._subjects):
                left, now = len(self._subjects) - done, time.monotonic()
                share = count if count == math.inf else -((sum(e.tally.total for e in self.explored) - count) // left)
                deadline = now + (end - now) / left
                self._explore(subject, share, deadline, run, progress)
                # A suite that runs over takes no time from the next.
                end += max(0, time.monotonic() - deadline)
        for doubt in chain(self._doubts, versions_that_are_one([member.state for member in self._members.values()])):
            run.record.doubt(doubt)
        if not run.stop.requested and not any(each.tally.agreed or each.findings for each in self.explored):
            problem = "nothing could be compared: no input got a result from two executors, or twice from a lone one"
            run.record.note("error", message=problem)

    def _explore(self, subject: Subject, count: float, deadline: float, run: Run, progress: SearchProgress) -> None:
        settings, options, suite = self._request.settings, self._options, subject.suite
        key = key_for(suite.type, [run.record.mask.hide_name(executor.name) for executor in subject.executors])
        earlier, started = state_under(key, self._states), time.monotonic()
        seed = self._request.selection.seed + _SEEDS_BETWEEN_RUNS * earlier.runs
        for executor in subject.executors:
            if executor.name not in self._members:
                self._members[executor.name] = member_of(executor, settings.timeout, run.stop)
        members = [self._members[executor.name].for_suite(suite) for executor in subject.executors]
        referee = referee_for(members, subject.compare, settings.verifier or verifier_of(suite.info))
        descriptions = Descriptions(run.expectations.issues, members, suite.type)
        is_described = descriptions.describe
        if subject.sequences:
            step_panel = StepPanel(members, suite.info.compare, referee.verifier, run.stop)
            steps = StepSearch(step_panel, is_described, deadline)
            try:
                steps.run(subject.sequences, count, f"{seed} {suite.type}")
            finally:
                self._write(subject, members, steps, steps.findings, steps.unsorted, run, started)
            self._doubts += descriptions.too_wide(steps.suite_trial.agreed)
            if steps.unsorted:
                run.record.note("failure", message=f"{suite.type}: {_unsorted(steps.unsorted)}")
            return
        inputs = [case.input for case in subject.cases]
        schema = InputSchema.of(subject.sent_type, suite.info.files, inputs)
        with ExitStack() as resources:
            panel = resources.enter_context(Panel(members, subject.sent_type, referee, settings, run.stop))
            panel.warm_up(inputs[0])
            outside, studied = None, subject.cases
            if options.generate:
                outside = OutsideInputs(options.generate, subject.sent_type, seed, deadline, run.stop, run.record.mask)
                resources.enter_context(closing(outside))
                studied = studied + [Case("", given) for given in outside.peek(_OUTSIDE_INPUTS_STUDIED)]
            left_alone = [*_unread(members), *_how_commands_start(subject)]
            ignored = ignored_names({checkout for executor in subject.executors for checkout in executor.checkouts})
            lexicon = Lexicon.read(_library_folders(members), run.record.mask.hide, ignored)
            end_of_learning = part_way(deadline, _SHARE_FOR_LEARNING)
            fields = self._free_fields(learn_fields(studied, schema, panel, end_of_learning, left_alone, lexicon))
            for field in (field for field in fields if field.is_text and not outside):
                field.keywords = keywords_of(field, inputs, schema, panel, end_of_learning)
            reducer = Reducer(panel, fields, schema, deadline)
            search: Search = Search(panel, reducer, is_described, deadline, lambda: progress.show(search))
            resources.callback(self._conclude, subject, panel, search, run, started)
            # The last search may have had another suite of this type, or another schema.
            last_found = filter(schema.allows, self._last_found.get(suite.type, ()))
            parents = search.try_suite(subject.cases, [*earlier.examples, *last_found])
            self._doubts += descriptions.too_wide(search.suite_trial.agreed)
            varied = [field for field in fields if field.kind is not Kind.LABEL]
            material = Material(parents, varied, schema, f"{seed} {suite.type}", earlier.promising)
            sources: list[InputSource] = [outside] if outside else sources_for(material)
            if options.state:
                resources.callback(self._save_state, options.state, key, search, sources)
            search.run(sources, count, first=earlier.unsorted)
            search.findings.confirm_all()

    def _save_state(self, path: Path, key: str, search: Search, sources: Sequence[InputSource]) -> None:
        self._states[key] = SuiteState(
            runs=self._states.get(key, SuiteState()).runs + 1,
            examples=[example.hit.input for finding in search.findings.all for example in finding.examples],
            unsorted=[*search.findings.waiting, *search.untried],
            promising=[given for source in sources for given in source.promising],
        )
        write_state(path, self._states)

    def _free_fields(self, fields: list[Field]) -> list[Field]:
        """The fields that may change. A field that goes together with one of --fix stays too."""
        vary, fix = self._options.vary, self._options.fix
        fixed = {field.path for field in fields if _is_named(field, fix)}
        for field in fields:
            if field.kind is Kind.LABEL and _is_named(field, vary):
                field.kind = Kind.TEXT if isinstance(field.values[0], str) else Kind.NUMBER
        chosen = [field for field in fields if not vary or _is_named(field, vary)]
        return [field for field in chosen if fixed.isdisjoint([field.path, *field.tied])]

    def _write(
        self,
        subject: Subject,
        members: Sequence[Member],
        search: Search | StepSearch,
        findings: Sequence[Finding],
        unsorted: int,
        run: Run,
        started: float,
    ) -> Explored:
        tally, findings = search.tally, sorted(findings, key=lambda finding: (bool(finding.suite_test), -finding.count))
        info = subject.suite.info.changed(compare=subject.compare, partial=True, shard=None)
        explored = Explored(subject.suite.type, subject.sent_type, info, members, tally, findings, unsorted)
        self.explored.append(explored)
        explored.write(run.record, self._request.settings.raw_utf8, time.monotonic() - started)
        for doubt in () if run.stop.requested else evidence.doubts_of(explored, search.suite_trial):
            run.record.doubt(doubt)
        if tally.first_unusable:
            given, reason = tally.first_unusable
            problem = f"nobody gave a usable reply to {plural(tally.unusable, 'input')}, such as {show_value(given)}"
            run.record.note("warning", message=f"{explored.type}: {problem}: {reason}")
        return explored

    def _conclude(self, subject: Subject, panel: Panel, search: Search, run: Run, started: float) -> None:
        """Also after Ctrl-C or an error, so that the findings so far are kept."""
        suite, options, record = subject.suite, self._options, run.record
        found, unsorted = search.findings, search.findings.unsorted + len(search.untried)
        explored = self._write(subject, panel.members, search, found.all, unsorted, run, started)
        for problem in _unconfirmed(search, panel):
            advice = "`testdriver doctor` finds answers that depend on earlier tests"
            record.note("failure", message=f"{suite.type}: {problem}; {advice}")
        if explored.unsorted and not (search.findings.unconfirmed or run.stop.requested):
            record.note("failure", message=f"{suite.type}: {_unsorted(unsorted, [*found.waiting, *search.untried])}")
        if search.is_hopeless:
            record.note("failure", message=f"{suite.type}: the search ended early, since too many inputs were fatal")
        if options.keep:
            self._keep(options.keep, explored, suite, record)

    def _keep(self, path: Path, explored: Explored, suite: Suite, record: RecordWriter) -> None:
        verifier = self._request.verifier or keeping.verifier_named_by(explored.info)
        added, undecided = keeping.keep(path, explored, suite, self._options.reference, verifier, record.mask)
        say(f"{plural(added, 'test')} added to {path}, one for each finding and variant that it lacked")
        if added and verifier:
            problem = f"the findings were judged by a verifier, which a native suite cannot name: run {path} with"
            record.note("warning", message=f"{problem} --custom-verifier {verifier}")
        if undecided:
            problem = f"{plural(undecided, 'finding')} had no answer to expect, and stayed out of {path}"
            cause = "their answers are unusable or hold a secret"
            advice = cause if self._options.reference else f"either {cause}, or --reference must say whom to believe"
            record.note("warning", message=f"{problem}: {advice}")
