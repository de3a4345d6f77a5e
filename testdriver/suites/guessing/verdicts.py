"""Guesses how a suite says that an input must be refused, or that a test has several right answers.

Suites mark a refusal in one of these ways, which are tried in this order:

    {"text": "1.x", "shouldError": true}            a flag              reject_if = "shouldError"
    {"text": "1.x", "code": "E12"}                  a code, no result   reject_if = "code"
    {"text": "1.x", "valid": false}                 its opposite        reject_if = "valid is false"
    {"text": "1.x", "status": "error"}              a word              reject_if = 'status is "error"'
    {"text": "1.x", "expected": {"error": "..."}}   an error as result  reject_if = "expected.error is set"
    {"text": "1.x", "expected": null}               no result           reject_if = "expected is null"

All but the first could also be ordinary results, so each needs some evidence from the other records.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from testdriver.core.conditions import Clause, key_of
from testdriver.core.yes_and_no import yes_or_no
from testdriver.suites.declared.fields import KEY, has_content
from testdriver.suites.guessing.names import called, names_refused_inputs

Records = Sequence[dict[str, Any]]

_FAILURE = "(fail(s|ures?)?|err(ors?)?|throws?|raises?|exception|reject(s|ed)?|invalid|malformed)"
_FLAGS = (
    f"((is|has|must|should|will|exp(ect(s|ed)?)?|wants?|parse|syntax)_?)?(to_|be_)?{_FAILURE}"
    "(_(expected|message|msg|type|kind|code|name|class))? invalid_.* reject_.*"
)
_CODES = "code errno"
_MAY_FAIL = f"(can|may|might)_?{_FAILURE}"
_OPPOSITE_FLAGS = "((is|must|should|expect(ed)?)_?)?(be_)?(valid|ok|success|succeeds?|pass(es)?|parses?|well_?formed)"
_STATUS_FIELDS = f"{KEY} (expected_)?(status|outcome|verdict|validity) (test_)?(type|kind)"
_ERROR_AS_TEXT = re.compile(rf"(?i:\W?{_FAILURE}\W?)|[A-Z]\w*(Error|Exception)")
_ERROR_PREFIX = re.compile(r"(?i)(error|exception):")
_ERROR_KEYS = "errors? exception throws"
_CHOICES = (
    "(.*_)?(one|any)_?of expect(ed)?_any (expected_)?alternatives "
    "(accept(ed|able)|allowed|possible|valid)_(results|outputs|answers) acceptable"
)
_PLURAL_RESULTS = "(expected_)?(results|outputs|answers)"
# With no more different answers than this, such as "valid" and "invalid", the answer itself is a verdict.
_MOST_VERDICTS = 2


class Refusal(NamedTuple):
    """A condition for `reject_if`, the field that it asks about, and the records that it leaves unmarked."""

    condition: str
    field: str
    accepted: Records


def _values(records: Records, name: str) -> list[Any]:
    return [record[name] for record in records if name in record]


def _answer(value: Any) -> bool | None:
    """What a value says as a flag. A spreadsheet has its flags as texts."""
    if isinstance(value, str):
        return yes_or_no(value)
    return value if isinstance(value, bool) else None


def _says_yes(value: Any) -> bool:
    return has_content(value) and value != 0 and _answer(value) is not False


def is_flag_or_reason(name: str, records: Records) -> bool:
    return all(isinstance(value, bool | str | None) for value in _values(records, name))


def is_in_all(name: str, records: Records) -> bool:
    return all(name in record for record in records) and any(record[name] is not None for record in records)


def _is_flag(name: str, records: Records, result: str | None) -> bool:
    values = list(filter(_says_yes, _values(records, name)))
    if any(isinstance(value, float) for value in values):
        # Such an `error` is a tolerance.
        return False
    has_results = result != name and any(has_content(record.get(result or "")) for record in records)
    return len(values) < len(records) or not has_results or all(map(_answer, values))


def in_place_of(result: str, records: Records, fields: Sequence[str]) -> list[str]:
    """The fields that no record has beside that result."""
    beside = {name for record in records if result in record for name in record}
    return [name for name in fields if name not in beside]


def _by_flag(records: Records, fields: Sequence[str], result: str | None) -> Iterator[Refusal]:
    flags = [name for name in called(_FLAGS, fields) if _is_flag(name, records, result)]
    flags += in_place_of(result, records, called(_CODES, fields)) if result else []
    for name in sorted(flags, key=lambda name: -sum(map(_says_yes, _values(records, name)))):
        accepted = [record for record in records if not _says_yes(record.get(name))]
        yield Refusal(Clause((name,), "yes").words(), name, accepted)


def only_in(accepted: Records, records: Records, fields: Sequence[str]) -> list[str]:
    """The fields that some accepted record has, and no other has filled. They are likely to be the result."""
    kept = set(map(id, accepted))
    refused = [record for record in records if id(record) not in kept]
    filled = {name for name in fields if any(map(has_content, _values(refused, name)))}
    # The input to refuse may be the empty one.
    in_refused = filled or {name for name in fields if _values(refused, name)}
    return [name for name in fields if name not in in_refused and _values(accepted, name)] if refused else []


def _by_opposite_flag(records: Records, fields: Sequence[str]) -> Iterator[Refusal]:
    """Where the valid records have no result of their own, the flag is the result, as in a validator's suite."""
    for name in called(_OPPOSITE_FLAGS, fields):
        accepted = [record for record in records if _answer(record.get(name)) is not False]
        results = only_in(accepted, records, [other for other in fields if other != name])
        if any(2 * len(_values(accepted, other)) > len(accepted) for other in results):
            yield Refusal(Clause((name,), "in", (key_of(False),)).words(), name, accepted)


def _where(clause: Clause, records: Records) -> Iterator[Refusal]:
    accepted = [record for record in records if not clause.holds(record)]
    if len(accepted) < len(records):
        yield Refusal(clause.words(), str(clause.path[0]), accepted)


def _texts(records: Records, name: str) -> list[str]:
    return list(dict.fromkeys(value for value in _values(records, name) if isinstance(value, str)))


def _by_status(records: Records, fields: Sequence[str]) -> Iterator[Refusal]:
    for name in called(_STATUS_FIELDS, fields):
        if words := tuple(text for text in _texts(records, name) if names_refused_inputs(text)):
            yield from _where(Clause((name,), "in", words), records)


def _is_echoed(text: str, records: Records, result: str) -> bool:
    """Whether the input has the text too. Then "ERROR" may well be the result of a function for capital letters."""
    inputs = (repr(record | {result: None}) for record in records if record.get(result) == text)
    return all(text.lower() in each.lower() for each in inputs)


def _by_result(records: Records, result: str, is_file_of_refusals: bool) -> Iterator[Refusal]:
    values = _values(records, result)
    for key in called(_ERROR_KEYS, {key: None for value in values if isinstance(value, dict) for key in value}):
        if all(len(value) == 1 for value in values if isinstance(value, dict) and key in value):
            yield from _where(Clause((result, key), "set"), records)
    texts = _texts(records, result)
    if len(texts) > _MOST_VERDICTS or not all(isinstance(value, str) for value in values):
        errors = [text for text in texts if _ERROR_AS_TEXT.fullmatch(text) and not _is_echoed(text, records, result)]
        yield from _where(Clause((result,), "in", tuple(errors)), records)
    for prefix in dict.fromkeys(found[0] for found in map(_ERROR_PREFIX.match, texts) if found):
        yield from _where(Clause((result,), "starts", prefix), records)
    for nothing in (False, None):
        # Among results of every type, as a query language has them, null and false are results too.
        others = {type(value) for value in values if value is not nothing}
        if others in ({str}, {dict}, {str, list}) or (is_file_of_refusals and not others):
            yield from _where(Clause((result,), "in", (key_of(nothing),)), records)


def refusal_by_mark(records: Records, fields: Sequence[str], result: str | None) -> Refusal | None:
    """The refusal that a field of its own marks. `result` is the field that has a usual name for one."""
    ways = (_by_flag(records, fields, result), _by_opposite_flag(records, fields), _by_status(records, fields))
    return next((refusal for way in ways for refusal in way), None)


def other_flags(records: Records, fields: Sequence[str], result: str) -> list[str]:
    """The flags that mark records which have no result, in a suite that has several ways to say so."""
    return [refusal.field for refusal in _by_flag(records, in_place_of(result, records, fields), result)]


def refusal_by_result(records: Records, result: str, is_file_of_refusals: bool) -> Refusal | None:
    return next(_by_result(records, result, is_file_of_refusals), None)


def allowed_refusal(fields: Sequence[str]) -> str | None:
    return next(iter(called(_MAY_FAIL, fields)), None)


def _lists_choices(record: dict[str, Any], name: str, result: str | None) -> bool:
    """The choices replace a record's result, so they must include it."""
    choices = record.get(name, [])
    return isinstance(choices, list) and (not choices or result not in record or record[str(result)] in choices)


def field_of_choices(records: Records, fields: Sequence[str], result: str | None) -> str | None:
    """The field that lists right answers. `results` is one only where other records have a single `result`."""
    names = called(f"{_CHOICES} {_PLURAL_RESULTS}" if result else _CHOICES, fields)
    return next((name for name in names if all(_lists_choices(record, name, result) for record in records)), None)


def mixes_results_and_choices(records: Records, result: str) -> bool:
    """Whether the results are texts, apart from some lists that each spell one text in several orders.

    Any other list may be a result as a whole, and a wrong answer of only one of its items must not pass.
    """
    values = _values(records, result)
    lists = [value for value in values if not isinstance(value, str)]
    are_choices = all(isinstance(each, list) and each and all(isinstance(x, str) for x in each) for each in lists)
    if not (are_choices and len(lists) < len(values) and any(len(set(each)) > 1 for each in lists)):
        return False
    return all(len({"".join(sorted(text)) for text in each}) == 1 for each in lists)
