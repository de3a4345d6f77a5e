"""`python`: Python code as an executor. Its host is in `python_host/`."""

import keyword
from pathlib import Path

from testdriver.driver.executors.hosted import Hosted


class InPython(Hosted, frozen=True):
    """What `python` shares with a `call` of a Python function."""

    interpreter = "python3"
    host = Path(__file__).with_name("python_host") / "main.py"
    reserved = frozenset(keyword.kwlist)


class Python(InPython, frozen=True, kw_only=True):
    python: str
