"""DDT's `testOutput` files, which its verifier reads."""

import time
from array import array
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from testdriver.core.exactjson import dumps, dumps_ascii, escape_non_ascii
from testdriver.core.replies import rejection_in
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.datarun.producer import DataRun
from testdriver.datarun.request import DataRequest
from testdriver.files.guard import FileKind, Target
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section
from testdriver.run.producer import Run
from testdriver.transport.cores import in_parts, on_all_cores

_WITH_A_REPLY = frozenset(Outcome) - {Outcome.NOT_RUN}
# DDT's own driver writes the same files, and we stand in for it.
_OUTPUT = FileKind("DDT output", rb'\s*\{.*"(test_environment|platform|platform error)"\s*:')


def _reply(result: Result) -> dict[str, Any]:
    reply: dict[str, Any] = {"label": result.label, **result.details.get("reply", {})}
    if result.outcome is Outcome.UNSUPPORTED:
        return reply | {"unsupported": result.reason or "unsupported"}
    # DDT knows only `error`. The second key keeps `verify` from taking these for an error that a test expects.
    if (why := rejection_in(result)) is not None:
        return reply | {"error": why or True, "rejected": why or True, "error_detail": result.message}
    reason = result.reason or result.outcome.value
    if result.protocol_error or result.outcome in (Outcome.CRASH, Outcome.TIMEOUT):
        return reply | {"error": reason, "unusable": reason}
    if result.actual is MISSING or result.outcome is Outcome.ERROR:
        return reply | {"error": reason}
    return reply | {"result": result.actual}


def _replies(section: Section, indices: Sequence[int]) -> bytes:
    """A pass of which the record says nothing more gave its expected reply, so it need not be unpacked."""
    codes, verdicts, actuals, passed = section.codes, section.verdicts, section.actuals, CODES[Outcome.PASS]
    lines = {
        index: expected
        for index, _, expected, _ in section.suite.annotated_lines(indices)
        if codes[index] == passed and index not in verdicts and index not in actuals and not expected.startswith(b" ")
    }
    others = section.results_at([index for index in indices if index not in lines])
    lines |= {result.index: dumps(_reply(result)) for result in others}
    return escape_non_ascii(b",".join(map(lines.__getitem__, indices)))


def _write_section(section: Section, target: Target, name: str, started: float) -> None:
    # DDT's verifier stops at a missing key.
    platform = {"platform": name, "platformVersion": "unknown", "icuVersion": "unknown"} | section.version
    environment = {
        "test_language": name,
        "executor": section.info.command,
        "test_type": section.type,
        "datetime": time.strftime("%m/%d/%Y, %H:%M:%S", time.localtime(started)),
        "timestamp": started,
        "input_file": section.mask.hide_folders(section.suite.info.files[0]),
        "icu_version": platform["icuVersion"],
        "cldr_version": platform.get("cldrVersion", "CLDR version not specified"),
        "test_count": section.total,
    }
    head = {"platform": platform, "test_environment": environment, "test_type": section.type, "error_info": 0}
    replies = on_all_cores(partial(_replies, section), in_parts(array("I", section.indices(_WITH_A_REPLY))))
    target.write(b'%b,"tests":[%b]}\n' % (dumps_ascii(head)[:-1], b",".join(replies)))


class OutputFolder(Struct, frozen=True):
    """DDT's testOutput folder, with the name of an ICU version. `executors` gives each one's folder in it."""

    executors: Mapping[str, str]
    path: Path
    icu_version: str

    def target(self, executor: str, test_type: str, source: Path) -> Target:
        file = source.name if source.suffix == ".json" else f"{test_type}_test.json"
        return Target(self.path / self.executors[executor] / self.icu_version / file, _OUTPUT)

    def write(self, record: Record) -> None:
        for section in record.sections:
            if section.executor in self.executors and section.is_data:
                target = self.target(section.executor, section.type, Path(section.suite.info.files[0]))
                _write_section(section, target, self.executors[section.executor], record.started)


class DdtDataRun(DataRun):
    """A data run that also leaves DDT's output files. `left_out` says what of a run_config.json cannot run."""

    def __init__(
        self, request: DataRequest, streams_suites: bool, outputs: Sequence[OutputFolder], left_out: Sequence[str] = ()
    ) -> None:
        super().__init__(request, streams_suites)
        self._outputs = outputs
        self._left_out = left_out

    def targets(self) -> list[Target]:
        targets = (
            output.target(each.executor.name, each.suite.type, Path(each.suite.info.files[0]))
            for output in self._outputs
            for each in self._assignments
            if each.executor.name in output.executors and each.suite.info.files
        )
        return list(dict.fromkeys(targets))

    def run(self, run: Run) -> None:
        for message in self._left_out:
            run.record.note("error", message=message)
        super().run(run)

    def finish(self, record: Record) -> None:
        for output in self._outputs:
            output.write(record)
