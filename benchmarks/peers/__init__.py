"""The tools that one might use instead of testdriver. Each module gives one job to such a tool and to testdriver."""

from dataclasses import dataclass

from measuring import Case


@dataclass(frozen=True)
class Contest:
    """One job, whose files are in the current folder, and the two ways to do it."""

    job: str
    tool: str
    theirs: Case
    ours: Case
