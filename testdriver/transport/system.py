"""The one place that asks which system this is. `system` is the module for it: posix.py or windows.py."""

import sys

if sys.platform == "win32":
    from testdriver.transport import windows as system
else:
    from testdriver.transport import posix as system

__all__ = ["system"]
