"""The processes that one recorded result came from, for showing it again: one, or the two of a chain."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from testdriver.core.exactjson import loads_keeping_digits
from testdriver.core.metadata import SectionInfo
from testdriver.core.programs import Chain, Member
from testdriver.core.results import Result
from testdriver.driver.kinds import is_shell_command
from testdriver.driver.programs.chain import field_read_by


class Step(Struct, frozen=True):
    """How to start one executor, and the test that it got."""

    info: SectionInfo
    test: dict[str, Any]

    def without_folder(self, folder: Path) -> "Step":
        """For a shell that is in `folder` already."""
        return Step(self.info.changed(folder=""), self.test) if Path(self.info.folder) == folder else self


def _member_info(member: Member, chain: SectionInfo) -> SectionInfo:
    return chain.changed(
        command=member.command,
        program=member.program,
        folder=member.folder,
        environment=member.environment | chain.environment,
        connect=member.program is not None or not is_shell_command(member.command),
    )


def steps_of(info: SectionInfo, result: Result) -> list[Step]:
    """A chain's second step is there only if the record holds the first one's result."""
    test = {"label": result.label, **result.input, "test_type": result.type}
    test = loads_keeping_digits(result.request) if result.request else test
    if not isinstance(chain := info.program, Chain):
        return [Step(info, test)]
    steps = [Step(_member_info(chain.first, info), test)]
    if "between" in (reply := result.details.get("reply", {})):
        passed_on = test | {field_read_by(chain.second): reply["between"]}
        steps.append(Step(_member_info(chain.second, info), passed_on))
    return steps
