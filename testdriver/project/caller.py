"""What a program that embeds testdriver adds to the options of a run."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from testdriver.core.replies import Verifier
from testdriver.datarun.plan import ExactSelection
from testdriver.files.stderr import say
from testdriver.reports.progress import Tally
from testdriver.suites.suite import SuiteSource


class Caller(Struct, frozen=True):
    """These are objects, so unlike the options they are not stored in the record. `Caller()` is the command line.

    A caller that `is_library` wants nothing printed, and has a config only if it names one. With `leaves_no_trace`,
    the run writes no report and does not become the last run.
    """

    is_library: bool = False
    leaves_no_trace: bool = False
    suites: Sequence[SuiteSource] = ()
    exact: ExactSelection | None = None
    verifier: Verifier | None = None
    on_progress: Callable[[Tally], None] | None = None

    def note(self, text: str) -> None:
        if not self.is_library:
            say(f"note: {text}")


COMMAND_LINE = Caller()
