"""Errors that the user can act on. The CLI prints them without a traceback and exits with status 2."""

from collections.abc import Sequence


class UserError(Exception):
    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class DataError(UserError):
    """A file that cannot be used as it is."""

    def __init__(self, path: object, problem: str, line: int | None = None, hint: str = "") -> None:
        super().__init__(f"{path}: {problem}" if line is None else f"{path}:{line}: {problem}", hint)


class KeyProblem(UserError):
    """A mistake in one key of a table of settings. Whoever read the table adds the file and the key's line.

    `keys` lead from that table to the key. They are empty for a mistake in the table as a whole.
    """

    def __init__(self, keys: Sequence[str], message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.keys = tuple(keys)


class UnknownKey(KeyProblem):
    """A key that the table cannot have."""


class InternalError(UserError):
    """A bug in testdriver. It is told like any other error, so that it never looks like failed tests."""

    def __init__(self, cause: BaseException) -> None:
        import traceback

        frames = traceback.extract_tb(cause.__traceback__)
        place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
        hint = "This is a bug in testdriver, not a failed test. TESTDRIVER_TRACEBACK=1 shows more, for a report."
        super().__init__(f"internal error: {type(cause).__name__}: {cause}{place}", hint)
        self.__cause__ = cause
