"""Tells quickly whether an input keeps to its type's JSON Schema."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from testdriver.explore.fields import Field, Input, Kind
from testdriver.suites.schema import schema_file, schema_problem, schema_validator

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

Check = Callable[[Any], bool]

# An object with no other keywords can be checked a field at a time, and a field's values mostly recur.
_SEPARABLE = {"type", "properties", "required", "title", "description"}
_MOST_REMEMBERED = 4096


def _remembering(validator: "Validator") -> Check:
    verdicts: dict[str, bool] = {}

    def check(value: Any) -> bool:
        text = repr(value)
        if text not in verdicts:
            if len(verdicts) >= _MOST_REMEMBERED:
                verdicts.clear()
            verdicts[text] = validator.is_valid(value)
        return verdicts[text]

    return check


def _check_for(schema: Any, whole: "Validator") -> Check:
    if not isinstance(schema, dict) or schema.get("type") != "object" or schema.keys() - _SEPARABLE:
        return _remembering(whole.evolve(schema=schema))
    required = set(schema.get("required", ()))
    checks = {name: _check_for(own, whole) for name, own in schema.get("properties", {}).items()}
    return lambda value: (
        isinstance(value, dict)
        and required <= value.keys()
        and all(checks[name](item) for name, item in value.items() if name in checks)
    )


class InputSchema:
    """The schema of a type's tests, from beside the suite's files or from the bundled ones. There may be none."""

    def __init__(self, schema: Any = None, check: Check | None = None) -> None:
        self._schema, self._check = schema, check

    @classmethod
    def of(cls, test_type: str, files: Sequence[str], inputs: Sequence[Input]) -> "InputSchema":
        """A schema that none of the suite's inputs keeps to is about another type of the same name."""
        path = schema_file(test_type, [Path(file).parent for file in files[:1]])
        if not path:
            return cls()
        validator = schema_validator(path, "test")
        if all(schema_problem(validator, {"label": "0", **given}) for given in inputs[:: len(inputs) // 100 + 1]):
            return cls()
        assert isinstance(validator.schema, dict)
        schema = validator.schema["$defs"]["test"]
        return cls(schema, _check_for(schema, validator))

    def allows(self, given: Input) -> bool:
        return self._check is None or self._check({"label": "0", **given})

    def teach(self, field: Field) -> None:
        """Makes an option of a field whose values the schema lists, and adds those that the suite lacks."""
        schema = self._schema
        for name in field.path:
            schema = schema.get("properties", {}).get(name) if isinstance(schema, dict) else None
        if isinstance(schema, dict) and "enum" in schema:
            field.kind = Kind.OPTION
            field.values += [value for value in schema["enum"] if value not in field.values]
