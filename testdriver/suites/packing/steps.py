"""Checks what the steps of sequences save, and finds out which saved values each one uses."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import dumps_as_written
from testdriver.core.saved_values import NAME, PLACEHOLDER
from testdriver.core.tags import Annotation
from testdriver.core.text import show_value
from testdriver.suites.misspelling import is_slip_of

# What a step expects that only sets up or saves, unless its suite says more.
ANY_RESULT = {"compare": "accepted"}
# `${id}`, and what other tools have in its place: `{id}`, `{{ id }}` and `${id.part}`.
_NAME_IN_BRACES = re.compile(rf"\$?\{{ *({NAME})(?:[.\[][\w.\[\]-]*)? *\}}")


def values_to_save(written: Any) -> dict[str, str]:
    """Reads a step's `save`: a name for the whole result, or names with their paths in it. Raises ValueError."""
    if written is None or written == "":
        return {}
    saved = {written: ""} if isinstance(written, str) else written
    if not (isinstance(saved, dict) and all(isinstance(path, str) for path in saved.values())):
        raise ValueError('what a step saves must be a name, or names with paths in the result, as in {"id": "user.id"}')
    for name in saved:
        if not re.fullmatch(NAME, name):
            raise ValueError(f"the name of a saved value is a word of letters, digits, _ and -, not {show_value(name)}")
    return saved


def as_step(test: dict[str, Any], annotation: Annotation) -> Annotation:
    """Moves `sequence`, `setup` and `save` from a native test to its annotation. Raises ValueError."""
    for key in () if "sequence" in test else (key for key in test if is_slip_of(key, "sequence")):
        raise ValueError(f"the test has '{key}' and no 'sequence'. If it is no step, give it \"sequence\": null")
    sequence, is_setup = test.pop("sequence", None), test.pop("setup", False)
    save = values_to_save(test.pop("save", None))
    if not isinstance(is_setup, bool):
        raise ValueError("a step's 'setup' must be true or false")
    if sequence is None and not (is_setup or save):
        return annotation
    if not (sequence and isinstance(sequence, str)):
        raise ValueError("a step needs a 'sequence', which is a string")
    if (is_setup or save) and "verify" not in test and "compare" not in test:
        test.update(ANY_RESULT)
    return replace(annotation, sequence=sequence, setup=is_setup, save=save)


class SavedNames:
    """The names that the steps of each sequence have saved so far, as a suite is read."""

    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}
        self._used: set[str] = set()
        # By its sequence, its name and its text, the first position of each name in braces that gets no value.
        self._unfilled: dict[tuple[str, str, str], int] = {}

    def link(self, position: int, test: dict[str, Any], annotation: Annotation) -> Annotation:
        """The step's annotation, with the values that it `uses`."""
        sequence = annotation.sequence
        if self._names or annotation.save:
            saved, uses = self._names.setdefault(sequence, set()), set()
            for found in _NAME_IN_BRACES.finditer(dumps_as_written(test | {"label": ""}).decode(errors="replace")):
                if found[1] in saved and PLACEHOLDER.fullmatch(found[0]):
                    uses.add(found[1])
                elif found[1] in saved or PLACEHOLDER.fullmatch(found[0]):
                    self._unfilled.setdefault((sequence, found[1], found[0]), position)
            annotation = replace(annotation, uses=tuple(sorted(uses)))
            self._used |= uses
            saved.update(annotation.save)
        return annotation

    def doubts(self, locate: Callable[[int], str]) -> list[Doubt]:
        """What gets no value is sent as it is. A test that expects a refusal would pass for that, so it is doubted
        wherever it may be meant for a saved value.
        """
        everywhere = set().union(*self._names.values())
        for (sequence, name, text), position in self._unfilled.items():
            own = self._names[sequence]
            if not PLACEHOLDER.fullmatch(text):
                cause = f"{text} is sent as it stands, although an earlier step saves '{name}'"
                remedy = f"Write ${{{name}}}; `save` can take a part. If the text is meant, save under another name."
                return [Doubt(locate(position), cause, remedy)]
            if name in everywhere or own - self._used or any(is_slip_of(name, saved) for saved in own):
                cause = f"no earlier step of its sequence saves '{name}', so {text} is sent as it stands"
                return [Doubt(locate(position), cause, "Correct the name, or save the value in an earlier step.")]
        return []
