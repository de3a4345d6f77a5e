"""Runs `explore` on executors that are written in a line or two."""

import json
import shlex
import sys
from pathlib import Path

from support import cli

# The arguments for a short search of the suite that tests/explore/conftest.py writes.
DATA = ("--data", "twice.jsonl", "--count", 600)

_SOURCE = """
import json, os, sys, time
def answer(t):
{body}
for line in sys.stdin:
    if line.startswith("#EXIT"):
        break
    if line.startswith("#"):
        print(json.dumps({{"platform": "{name}", "platformVersion": "1.0"}}), flush=True)
        continue
    t = json.loads(line)
    reply = answer(t)
    print(json.dumps({{"label": t["label"], **(reply if type(reply) is dict else {{"result": reply}})}}), flush={flush})
"""


def executor(name, *lines, flush=True):
    """`lines` are the body of a function of the test `t`. It returns the result, or a whole reply."""
    body = "\n".join(f"    {line}" for line in lines)
    Path(f"{name}.py").write_text(_SOURCE.format(name=name, body=body, flush=flush))
    return f"{shlex.quote(sys.executable)} -S {name}.py"


def explore(*arguments, status):
    done = cli("explore", "--json", *arguments)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def inputs_of(found):
    return [finding["input"] for finding in found["findings"]]
