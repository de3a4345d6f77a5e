"""What the two layouts of a declared suite, records and trees, both give: entries, and remarks on the rest."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct

from testdriver.core.doubts import Doubt, UnjudgedTests
from testdriver.core.exactjson import readable_json
from testdriver.core.tags import Annotation
from testdriver.core.text import plural
from testdriver.suites.table import SuiteTable

REJECTED = {"compare": "rejected", "verify": True}
# For a test that is skipped, and has no expectation to keep.
UNJUDGED = {"verify": None, "compare": "exact"}
NO_ANNOTATION = Annotation()
_MOST_DOUBTS = 20
_MOST_NAMES = 30


class FilesOfTest(NamedTuple):
    """The `origin` of a test in a tree. `expectations` has the file for each stream, or under None that of `expect`.

    `marker` is the file whose presence says that the test must fail. `obstacle` says why no expectation may be written.
    """

    inputs: list[str]
    expectations: dict[str | None, str]
    marker: str | None = None
    obstacle: str = ""


class Followers(NamedTuple):
    """The tests after an entry that differ from it only in their values, as columns; see alike.py."""

    names: list[str]
    inputs: dict[str, list[Any]]
    expected: list[Any]
    annotations: list[Annotation]


class Entry(Struct):
    """A test as it was found. Its `name` may be repeated or empty, and `expectation` has `verify` and `compare`.

    `from_header` names the inputs that come from the top of its file, where a count or a date may change with any test.
    `origin` tells its layout where the expectation is stored, for `--update`.
    """

    place: str
    name: str
    input: dict[str, Any]
    expectation: dict[str, Any]
    annotation: Annotation = NO_ANNOTATION
    from_header: Collection[str] = ()
    origin: Any = None
    followers: Followers | None = None

    @property
    def identity(self) -> dict[str, Any]:
        """The input that a made label rests on."""
        if not self.from_header:
            return self.input
        return {name: value for name, value in self.input.items() if name not in self.from_header}


class Remarks(Struct):
    """What a reading of the files noticed besides the tests. `passed_over` counts comments among the records.

    `is_judged` is set if the reading is for a run that needs every expectation.
    """

    table: SuiteTable
    is_judged: bool = False
    passed_over: int = 0
    warnings: list[str] = []
    doubts: list[Doubt] = []
    # For each cause given to `doubt_unlisted`, the position of its doubt, and the names so far.
    _unlisted: dict[str, tuple[int, dict[str, None]]] = {}
    # For each remedy given to `doubt_unjudged`, the position and the cause of its doubt, and how many followed.
    _counted: dict[str, tuple[int, str, int]] = {}

    def doubt(self, place: object, cause: str, remedy: str) -> None:
        """Of doubts with one remedy only the first is kept, since a slip may be in every record."""
        if len(self.doubts) < _MOST_DOUBTS and all(doubt.remedy != remedy for doubt in self.doubts):
            self.doubts.append(Doubt(str(place), cause, remedy))

    def doubt_unjudged(self, place: object, cause: str, remedy: str) -> None:
        """For a test that cannot be judged. Of those with one remedy the first is named, and the others counted."""
        if remedy not in self._counted:
            self._counted[remedy] = len(self.doubts), cause, 0
            self.doubts.append(UnjudgedTests(str(place), cause, remedy))
            return
        position, first_cause, others = self._counted[remedy]
        self._counted[remedy] = position, first_cause, others + 1
        cause = f"{first_cause}. The same goes for {plural(others + 1, 'more test')}"
        self.doubts[position] = UnjudgedTests(self.doubts[position].place, cause, remedy)

    def doubt_unlisted(self, place: object, cause: str, advice: str, key: str, names: Iterable[str]) -> None:
        """Raises a doubt that is settled by listing the names under `key`. The `advice` leads up to that line.

        All doubts of one cause become one, at the first place, so that one line settles them.
        """
        if cause not in self._unlisted:
            if len(self.doubts) >= _MOST_DOUBTS:
                return
            self._unlisted[cause] = len(self.doubts), {}
            self.doubts.append(Doubt(str(place), cause))
        position, listed = self._unlisted[cause]
        listed |= dict.fromkeys(names)
        shown = dict.fromkeys([*getattr(self.table, key), *islice(listed, _MOST_NAMES)])
        line = f"{key} = {readable_json(list(shown))}"
        more = f" That leaves {plural(len(listed) - _MOST_NAMES, 'more such name')}." * (len(listed) > _MOST_NAMES)
        self.doubts[position] = Doubt(self.doubts[position].place, cause, f"{advice} set {line}.{more}")
