"""The names in a golden test: the parts of a command's answer, and the fields that say how the command is started.

The answer is an object such as `{"stdout": "3\\n", "stderr": "", "status": 0}`. In the expected one, a `stdout` of null
marks a new test, and a stream that is left out is not checked.
"""

from typing import Final

STDOUT: Final = "stdout"
STDERR: Final = "stderr"
STATUS: Final = "status"
# The files that the command added or changed in the test's folder, by their names.
WRITTEN: Final = "written"
STREAMS: Final = (STDOUT, STDERR, STATUS, WRITTEN)
# What a test expects if the file or the field for a stream is not there.
IF_ABSENT: Final[dict[str, object]] = {STDOUT: None, STDERR: "", STATUS: 0, WRITTEN: {}}

# The expected status of a test that only says that it must fail.
NOT_ZERO: Final = "not 0"
HIGHEST_STATUS: Final = 255
# What stands among the written files for one that was removed.
DELETED: Final = "[deleted]\n"

ARGS: Final = "args"
ENVIRONMENT: Final = "environment"
STDIN: Final = "stdin"
# The files of the test's own folder, and the name that `input` has among them.
FILES: Final = "files"
INPUT_FILE: Final = "input_file"


def status_in(text: str) -> int | str:
    """The status that a file or a cell holds. A blank one is 0, and any other text is left for the check to refuse."""
    text = text.strip().removeprefix("\ufeff") or "0"
    return int(text) if text.isdecimal() and len(text) < 20 else text


def is_failure(streams: object) -> bool:
    """Whether an answer or an expectation has a status other than 0."""
    return isinstance(streams, dict) and bool(streams.get(STATUS))
