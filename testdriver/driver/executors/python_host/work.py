"""What the host does with a test: run some code, or call a function."""

from __future__ import annotations

from typing import Any


class CannotStart(Exception):
    """A mistake in the config. The message starts with its place."""


class Unusable(Exception):
    """The test never reached the library, so that nothing which the test expects may match."""


class Work:
    """`modules` are those that the config imports. The first that belongs to a package is the library."""

    modules: list[Any]

    def run(self, test: dict[str, Any]) -> Any:
        """The test's result. Raises Unusable, and whatever the library raises."""
        raise NotImplementedError

    def own_mistake(self, error: Exception, test: dict[str, Any]) -> str:
        """What is wrong with the config, if that and not the library has caused the error."""
        raise NotImplementedError
