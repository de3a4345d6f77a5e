"""Opens the link that suits an executor's program."""

from pathlib import Path

from testdriver.core.programs import Call, Chain, Each, Member
from testdriver.driver.executor import Executor
from testdriver.driver.kinds import resolve
from testdriver.driver.programs.call import host_words
from testdriver.driver.programs.chain import ChainLink
from testdriver.driver.programs.each import EachLink, find_program
from testdriver.transport.link import Link
from testdriver.transport.process import ProcessLink


def member_executor(member: Member, chain: Executor) -> Executor:
    """A member, ready to start. The chain's variables, which include those of --env and of set-up, go on top."""
    declared = Executor(member.name, member.command, Path(member.folder), member.environment, program=member.program)
    return resolve(declared.with_variables(chain.environment))


def _open_chain(chain: Chain, executor: Executor) -> Link:
    first = member_executor(chain.first, executor).open()
    try:
        return ChainLink(chain, first, member_executor(chain.second, executor).open())
    except BaseException:
        first.close()
        raise


def open_program(executor: Executor) -> Link:
    """Raises OSError if the program cannot start."""
    program = executor.program
    if isinstance(program, Each):
        return EachLink(program, executor)
    if isinstance(program, Call):
        interpreter, *words = host_words(program)
        return ProcessLink([find_program(interpreter, executor), *words], executor.folder, executor.environment)
    assert program
    return _open_chain(program, executor)
