"""What pytest loads at every start, once testdriver is installed.

It imports nothing of testdriver, since a project may have a module of that name. The real plugin is needed only once
a test module has imported it, to declare a suite.
"""

import sys
from typing import Any


def _call(name: str, *arguments: object) -> Any:
    hook = getattr(sys.modules.get("testdriver.pytest_plugin"), name, None)
    return hook(*arguments) if hook else None


def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> Any:
    return _call("pytest_pycollect_makeitem", collector, name, obj)


def pytest_sessionfinish(session: Any) -> None:
    _call("pytest_sessionfinish", session)
