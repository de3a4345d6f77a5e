"""What a suite says about its tests' fields, for the executor kinds that make a call of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from msgspec import Struct

from testdriver.core.block import Block
from testdriver.core.metadata import SuiteInfo
from testdriver.driver.executors.tree_files import TreeFiles
from testdriver.driver.executors.variables import Variable

DRIVERS_FIELDS = ("label", "test_type")
_ANNOTATIONS = ("tags", "note")


def _is_annotation(name: str, value: Any) -> bool:
    """Whether a field is what it is called: the test's tags or its note. Any other value in it is input."""
    texts = value if name == "tags" and isinstance(value, list) else [value]
    return value is None or all(isinstance(text, str) for text in texts)


class Inputs(Struct, frozen=True, omit_defaults=True):
    """Which fields of a suite's tests are their input.

    `order` has them as the suite declares them, if it declares several. `aside` has those of `tags` and `note` that
    describe a test and are no input, as both do in a native suite.
    `variables` is for the kinds that run code, and is None until a suite is known.

    `tree` and `streams` are for the kinds that run commands. The streams are the parts of the answer in a golden suite.
    """

    order: tuple[str, ...] = ()
    aside: tuple[str, ...] = _ANNOTATIONS
    tree: TreeFiles | None = None
    variables: tuple[Variable, ...] | None = None
    # Those of the second executor of a chain.
    second_variables: tuple[Variable, ...] | None = None
    streams: tuple[str, ...] = ()
    # Whether the suite declares bytes. Only then is `{"base64": ...}` bytes within a list or an object too.
    has_bytes: bool = False

    @classmethod
    def of(cls, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        """From `input` in the suite's table, or in the header of its file."""
        declared = (info.declaration.table if info.declaration else info.other).get("input")
        names = tuple(map(str, declared)) if isinstance(declared, list | tuple | dict) else ()
        inputs = set(names)
        if info.declaration:
            # Such a suite keeps its tags and notes out of the requests, so any that are there are input.
            inputs.update(name for name in _ANNOTATIONS if any(block.may_have(name) for block in blocks))
        aside = tuple(name for name in _ANNOTATIONS if name not in inputs)
        return cls(names if len(names) > 1 else (), aside, has_bytes=bool(info.other.get("has_bytes")))

    def of_test(self, test: Mapping[str, Any]) -> dict[str, Any]:
        """The test's input. The hosts of `call` have the same rule in their own languages."""
        own = {name: value for name, value in test.items() if name not in DRIVERS_FIELDS}
        return {name: value for name, value in own.items() if not (name in self.aside and _is_annotation(name, value))}

    def as_header(self) -> dict[str, Any]:
        """What the header of a native suite of the same tests needs, so that they are called in the same way."""
        names = self.order or [name for name in _ANNOTATIONS if name not in self.aside]
        return {"input": list(names)} if names else {}
