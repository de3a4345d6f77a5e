"""Follows a page of the manual as a reader would.

A block is saved as a file if the sentence before it ends in that file's name and a colon, and is added to the file if
that sentence starts with "Add this". Each command of a `console` block is run, and must print the lines shown below it.
"""

import re
from pathlib import Path

from support.manual import shell

_BLOCK = re.compile(r"(?ms)(?:(Add this to\s+)?`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```")
_COMMAND = re.compile(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)")
_VARYING = re.compile(
    r"\d+\.\d+ s\b|\.testdriver/runs/[\d-]+|─+|(?:Python |NodeJS v)[\d.]+|\([\d,]+ hits?\)|\d{4}-\d\d-\d\dT[\d:.+]+"
)


def steady(line):
    return _VARYING.sub("", line).split()


def follow(page, adapted=lambda text: text):
    """Yields each command with the text that the page shows for it, and what it printed."""
    for is_added, name, language, text in _BLOCK.findall(page.read_text("utf-8")):
        if name:
            earlier = Path(name).read_text("utf-8") + "\n" if is_added else ""
            Path(name).write_text(earlier + adapted(text), "utf-8")
        elif language == "sh":
            assert (done := shell(text)).returncode == 0, done.stdout + done.stderr
        for command, shown in _COMMAND.findall(text) if language == "console" else ():
            done = shell(f"exec 2>&1; {adapted(command)}")
            assert done.returncode < 2 or re.search("(?m)^(doubt|error):|open doubt", shown), done.stdout
            yield command, shown, done.stdout


def assert_prints_what_it_shows(page, adapted=lambda text: text):
    for command, shown, printed in follow(page, adapted):
        lines = map(steady, printed.splitlines())
        missing = [line for line in shown.splitlines() if line not in ("", "...") and steady(line) not in lines]
        assert not missing, f"$ {command}\n{printed}\nlacks: {missing[0]}"
