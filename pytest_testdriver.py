"""What pytest loads at every start, once testdriver is installed.

It imports nothing of testdriver, since a project may have a module of that name. The real plugin is needed only once
a test module has imported it, to declare a suite.
"""

import sys
from typing import Any


def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> Any:
    hook = getattr(sys.modules.get("testdriver.pytest_plugin"), "pytest_pycollect_makeitem", None)
    return hook(collector, name, obj) if hook else None
