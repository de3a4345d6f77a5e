"""How a run is driven, and who hears of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from testdriver.core.metadata import SectionInfo
from testdriver.core.replies import Verifier
from testdriver.core.results import Outcome, Verdict
from testdriver.transport.link import LinkWrapper

DEFAULT_TIMEOUT = 10.0


@dataclass(frozen=True)
class DriverSettings:
    """How tests are run and judged. `wrappers` go around each link that carries tests, innermost first.

    With `auto_jobs`, `jobs` is the most that may be used. With `allows_flaky`, as under --retries, the user has
    said that a failure which does not come again fails no run.
    """

    timeout: float = DEFAULT_TIMEOUT
    jobs: int = 1
    auto_jobs: bool = False
    per_process: int | None = None
    max_fail: int | None = None
    raw_utf8: bool = False
    verify: bool = True
    allows_flaky: bool = False
    verifier: Verifier | None = None
    wrappers: tuple[LinkWrapper, ...] = ()


class ResultSink(Protocol):
    """Where one section's results go; record.writer.SectionWriter is one. Called from several threads."""

    def describe(self, info: SectionInfo) -> None: ...

    def passed(self, indices: Sequence[int]) -> None: ...

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None: ...

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None: ...


class Listener(Protocol):
    """Hears what is not a result. Called from several threads."""

    def progress(self, finished: int, failed: int) -> None:
        """Counts since the last call."""

    def diagnostic(self, executor: str, text: str) -> None:
        """A line of the executor's that is not a reply."""

    def note(self, topic: str, **fields: Any) -> None:
        """For the record: see RecordWriter.note."""


class Unheard:
    """A Listener for tests that run on the side, such as retries. The run has its progress and notes without them."""

    def progress(self, finished: int, failed: int) -> None:
        pass

    def diagnostic(self, executor: str, text: str) -> None:
        pass

    def note(self, topic: str, **fields: Any) -> None:
        pass


class Verdicts(dict[int, Verdict]):
    """A ResultSink for tests that are not verified, so that none passes."""

    def describe(self, info: SectionInfo) -> None:
        pass

    def passed(self, indices: Sequence[int]) -> None:
        pass

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        self.verdicts((index, Verdict(outcome, actual)) for index, actual in zip(indices, actuals, strict=True))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        self.update(verdicts)
