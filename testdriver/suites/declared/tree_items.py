"""`for_each` in a tree, for files that hold many tests: a word on each line of one, and its stem in another."""

from collections.abc import Iterator, Sequence

from testdriver.core.errors import DataError
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.shaping import in_step


def items_of(entry: Entry, names: Sequence[str], remarks: Remarks) -> Iterator[Entry]:
    """A test for each item of the lists among the entry's fields. Its label is the entry's, and a digest."""
    fields = dict(entry.input)
    # A rejection, or the stand-in for an expectation that is lacking, holds for each item.
    if entry.expectation.keys() == {"verify"}:
        fields["expect"] = entry.expectation["verify"]
    lists = {name: fields[name] for name in names if name in fields}
    for name in (name for name, value in lists.items() if not isinstance(value, list)):
        hint = f'Give it a type that makes one, as in columns = {{ {name} = "lines" }}.'
        raise DataError(entry.place, f"`for_each` names '{name}', which is no list", hint=hint)
    if not lists:
        yield entry
    elif not any(lists.values()):
        remarks.doubt(entry.place, "it gives no test, since it is empty", "Name it in `exclude`.")
    for number, items in enumerate(in_step(lists, entry.place), 1):
        expectation = {"verify": items.pop("expect")} if "expect" in items else entry.expectation
        yield Entry(
            f"{entry.place}: item {number}", f"{entry.name}/", entry.input | items, expectation, entry.annotation
        )
