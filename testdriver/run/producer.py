"""A producer is one way of testing. It takes a typed request, and writes tests and their outcomes to the record."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from msgspec import Struct, field

from testdriver.core.errors import UserError
from testdriver.files.guard import Target
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriteError, RecordWriter
from testdriver.run.attachment import Attachment
from testdriver.run.expectations import Expectations
from testdriver.transport.signals import Stop


class Run(Struct, frozen=True):
    """A run in progress. The producer polls `stop.requested`, and puts `attachments` around each link that it opens.

    `expectations` are the known issues and the baseline that will be applied to it.
    """

    record: RecordWriter
    stop: Stop
    attachments: Sequence[Attachment] = ()
    expectations: Expectations = field(default_factory=Expectations)


class Producer(ABC):
    """The steps of one producer, in the order in which `execute` calls them. Only `run` is required."""

    def prepare(self, resources: ExitStack) -> None:  # noqa: B027
        """Reads and checks the input, before there is a record. It runs no test, and may refuse with UserError."""

    def planned_tests(self) -> Iterator[tuple[str, str, str]]:
        """The executor, type and label of each test, if they can be told without starting anything."""
        return iter(())

    def targets(self) -> Sequence[Target]:
        """The files that it will write besides the record. Asked after `prepare`."""
        return ()

    def executor_names(self) -> Sequence[str]:
        """The executors that its sections will have, as far as it knows after `prepare`."""
        return ()

    @property
    def is_still_checking(self) -> bool:
        """Whether `run` may yet refuse the input, in which case an earlier record in the folder must survive."""
        return False

    def resume(self, earlier: Record) -> bool:
        """Makes `run` do only what `earlier` lacks. False if that holds nothing to keep."""
        raise UserError(f"{earlier.folder} cannot be resumed")

    @abstractmethod
    def run(self, run: Run) -> None:
        """Writes the plan, then the results."""

    def finish(self, record: Record) -> None:  # noqa: B027
        """Writes what else is made of the finished and judged record."""


@contextmanager
def errors_as_notes(record: RecordWriter) -> Iterator[None]:
    """Makes a UserError a note of the run, so that the results so far still get their report."""
    try:
        yield
    except RecordWriteError:
        raise
    except UserError as error:
        record.note("error", message=str(error))


class LaterPart(Producer):
    """A producer that follows others in one run. It may read what they wrote, and its errors cost them nothing."""

    def __init__(self, producer: Producer) -> None:
        self._producer = producer

    def run(self, run: Run) -> None:
        with errors_as_notes(run.record), ExitStack() as resources:
            self._producer.prepare(resources)
            self._producer.run(run)
