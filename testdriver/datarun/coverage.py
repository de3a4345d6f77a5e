"""--coverage: which code of the user's checkouts a run has reached, in each language's own file."""

from collections.abc import Sequence
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.driver.executors.base import Executor
from testdriver.files.guard import FileKind, Target
from testdriver.files.stderr import say
from testdriver.record.writer import RecordWriter

# coverage.py, LCOV, Go, and JaCoCo's two forms.
_KIND = FileKind("coverage file", rb"SQLite format 3\0.*coverage_schema|TN:|SF:|mode: |\x01\xc0\xc0|<\?xml.*JACOCO")


class Coverage:
    """Gives each executor that has a checkout its file in `folder`/NAME."""

    def __init__(self, folder: Path) -> None:
        import tempfile

        self._folder = folder
        self._scratch = tempfile.TemporaryDirectory(prefix="testdriver-coverage-")
        self._raw: dict[str, Path] = {}

    def measured(self, executors: Sequence[Executor]) -> list[Executor]:
        """The executors, set to measure. They must then be prepared. Raises UserError."""
        for number, executor in enumerate(executors):
            if not executor.members and any(checkout.is_dir() for checkout in executor.checkouts):
                Target(self._folder / executor.name / "any", _KIND).check()
                self._raw[executor.name] = Path(self._scratch.name, str(number))
                self._raw[executor.name].mkdir()
        if not self._raw:
            hint = 'Name yours in the table of a code executor, as in packages = ".".'
            raise UserError("--coverage measures a checkout, and no executor of this run has one", hint)
        return [each.measured(self._raw[each.name]) if each.name in self._raw else each for each in executors]

    def write(self, executors: Sequence[Executor], record: RecordWriter) -> None:
        """A file that cannot be made is an error of the run, since an older one may lie in its place."""
        with self._scratch:
            for executor in {each.name: each for each in executors if each.name in self._raw}.values():
                try:
                    say(f"Coverage of {executor.name}: {self._write(executor)}")
                except UserError as error:
                    record.note("error", executor=executor.name, message=f"no coverage of {executor.name}: {error}")

    def _write(self, executor: Executor) -> Path:
        merged = self._raw[executor.name].with_suffix(".merged")
        merged.mkdir()
        file = executor.write_coverage(merged)
        target = Target(self._folder / executor.name / file.name, _KIND)
        target.write(file.read_bytes())
        return target.path
