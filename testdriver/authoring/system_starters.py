"""Starters that are no executor: a feature with its client, a monitor's properties, and a project's config."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.files.guard import FileKind, Target
from testdriver.transport.system import system

_FEATURE = """\
Uses: Web Sockets
Uses: Chorus Context

Feature: Counter

  Feature-Start:
    Given I start a web socket server
    And I wait for the web socket client counter

  Scenario: It adds up
    Given the counter is reset
    When I count 2 more
    And I count 3 more
    Then the context variable lastResult has the value 5
"""
_CLIENT = '''\
"""Publishes the steps of counter.feature. Let them call your own program."""

from testdriver.steps import StepClient

client = StepClient("counter")
amounts = []


@client.step("the counter is reset")
def reset():
    amounts.clear()


@client.step(r"I count (\\d+) more")
def count(amount):
    amounts.append(int(amount))
    return sum(amounts)


client.run()
'''
_PROPERTIES = """\
<properties>
  <!-- Each order is confirmed, with its id, within the next 3 messages. -->
  <property name="confirmed" type="positive" distance="3" key="ordered">
    <context>
      <candidateEvent>
        <event name="order"><data><ordered>id</ordered></data></event>
        <predicate>true</predicate>
      </candidateEvent>
    </context>
    <consequence>
      <candidateEvent>
        <event name="confirmation"><data><confirmed>id</confirmed></data></event>
        <predicate>confirmed == ordered</predicate>
      </candidateEvent>
    </consequence>
  </property>
</properties>
"""
_MESSAGES = """\
{"name": "order", "id": 1}
{"name": "order", "id": 2}
{"name": "confirmation", "id": 2}
{"name": "confirmation", "id": 1}
"""
_CONFIG = """\
# `testdriver` runs all that this file names. Paths start from its folder.
format = 1

# Suites, and the programs that answer them:
# data = ["suites"]
# [executors.mine]
# command = "python executor.py"

# Features, and the clients that publish their steps:
# [[scenarios]]
# paths = ["features"]
# clients = ["python client.py"]

# A server, and a link to it that steps can cut or slow:
# [programs.db]
# command = "redis-server --port {port}"
# port = 0
# [links.db]

# Properties of saved or live messages:
# [[monitors]]
# properties = "properties.xml"
# source = "messages.jsonl"
"""
KINDS = {
    "feature": {"counter.feature": _FEATURE, "counter.py": _CLIENT},
    "properties": {"properties.xml": _PROPERTIES, "messages.jsonl": _MESSAGES},
    "config": {"testdriver.toml": _CONFIG},
}
# No earlier file is ever ours to replace: a starter is there to be edited.
_STARTER = FileKind("starter", rb"(?!)")


@dataclass(frozen=True)
class SystemStarter:
    """`advice` introduces `command`, a shell line for the current folder."""

    files: list[Path]
    advice: str
    command: str


def write_system_starter(kind: str, folder: Path) -> SystemStarter:
    texts = {folder / name: text for name, text in KINDS[kind].items()}
    if taken := [path for path in texts if os.path.lexists(path)]:
        raise UserError(f"{taken[0]} exists already, so nothing was written", "Choose another folder.")
    for path, text in texts.items():
        Target(path, _STARTER).write(text.encode())
    names = [f"./{path}" if str(path).startswith("-") else str(path) for path in texts]
    if kind == "feature":
        # This interpreter is the one that is sure to have testdriver.steps.
        client = system.shell_line([sys.executable, names[1]])
        advice, words = "Run the feature", ["scenarios", names[0], "--client", client, "--port", "0"]
    elif kind == "properties":
        advice, words = "Check the messages", ["monitor", "local", *names]
    else:
        advice, words = "Fill in the parts that you need, then check it", ["validate", *names]
    return SystemStarter(list(texts), advice, system.shell_line(["testdriver", *words]))
