"""Serves Python code as an executor: `python3 main.py SETTINGS [FILE]`, where SETTINGS is JSON.

With FILE it answers only the test in that, and leaves the terminal to the code.
"""

# ruff: noqa: PTH118, PTH120
import os
import sys


def main() -> None:
    modules, path = frozenset(sys.modules), list(sys.path)
    # While the host imports what it needs, the standard library comes first, even before PYTHONPATH.
    standard = os.path.dirname(os.__file__)
    first = path.index(standard) if standard in path else 0
    sys.path[:] = path[first:] + path[:first]

    package = sys.modules["testdriver_host"] = type(sys)("testdriver_host")
    here = os.path.dirname(os.path.realpath(__file__))
    # The second folder has `executor.py`, which speaks the protocol.
    package.__path__ = [here, os.path.normpath(os.path.join(here, "..", "..", ".."))]
    serving = __import__("testdriver_host.serving", fromlist=["main"])
    serving.main(serving.AtStart(modules, [place for place in path if os.path.realpath(place) != here]))


if __name__ == "__main__":
    main()
