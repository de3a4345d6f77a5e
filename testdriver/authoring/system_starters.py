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
KINDS = {
    "feature": {"counter.feature": _FEATURE, "counter.py": _CLIENT},
    "properties": {"properties.xml": _PROPERTIES, "messages.jsonl": _MESSAGES},
    # What it writes depends on the folder.
    "config": {},
}
# No earlier file is ever ours to replace: a starter is there to be edited.
_STARTER = FileKind("starter", rb"(?!)")


@dataclass(frozen=True)
class SystemStarter:
    """`advice` introduces `command`, a shell line for the current folder."""

    files: list[Path]
    advice: str
    command: str


def _write_new(folder: Path, files: dict[str, str]) -> list[Path]:
    texts = {folder / name: text for name, text in files.items()}
    if taken := [path for path in texts if os.path.lexists(path)]:
        raise UserError(f"{taken[0]} exists already, so nothing was written", "Choose another folder.")
    for path, text in texts.items():
        Target(path, _STARTER).write(text.encode())
    return list(texts)


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _write_config(folder: Path) -> SystemStarter:
    from testdriver.authoring.config_starter import config_files, look_at

    found = look_at(folder)
    paths = _write_new(folder, config_files(found))
    if found.suites:
        advice = "Check the config, write the call of your program into it, and run it"
    else:
        advice = (
            "No test data was found. If you have some, `testdriver run --data PATH` says how to read it.\n"
            f"Otherwise write your tests into {paths[1]} and your call into the config, and run it"
        )
    config = [] if folder == Path() else ["--config", _as_argument(paths[0])]
    return SystemStarter(paths, advice, system.shell_line(["testdriver", "run", *config]))


def write_system_starter(kind: str, folder: Path) -> SystemStarter:
    if kind == "config":
        return _write_config(folder)
    paths = _write_new(folder, KINDS[kind])
    names = list(map(_as_argument, paths))
    if kind == "feature":
        # This interpreter is the one that is sure to have testdriver.steps.
        client = system.shell_line([sys.executable, names[1]])
        advice, words = "Run the feature", ["scenarios", names[0], "--client", client, "--port", "0"]
    else:
        advice, words = "Check the messages", ["monitor", "local", *names]
    return SystemStarter(paths, advice, system.shell_line(["testdriver", *words]))
