"""Context variables as text."""

import re
from typing import Any

from testdriver.core.exactjson import compact_json
from testdriver.scenarios.status import StepEnded

Context = dict[str, Any]

VARIABLE = re.compile(r"\$\{([^{}]*)\}")
MAX_EXPANDED_CHARACTERS = 16 << 20


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int else compact_json(value)


def expand(text: str, context: Context) -> str:
    """One pass, so a value is never read as a variable itself. Unknown names stay as they are."""
    if "${" not in text:
        return text
    names = VARIABLE.findall(text)
    values = {name: as_text(context[name]) for name in set(names) if name in context}
    if sum(len(values.get(name, "")) for name in names) > MAX_EXPANDED_CHARACTERS:
        raise StepEnded(f"with its variables the step is longer than {MAX_EXPANDED_CHARACTERS:,} characters")
    return VARIABLE.sub(lambda found: values.get(found[1], found[0]), text)
