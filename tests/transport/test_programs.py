import asyncio
import socket
import sys

import pytest

from testdriver.core.errors import DataError
from testdriver.project.config import read_config
from testdriver.transport.program import Program
from testdriver.transport.programs import NotReady, Programs, WrongProgram
from testdriver.transport.tcp import free_port

LATE_SERVER = """
import socket, sys, time
time.sleep(0.2)
with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as server:
    while True:
        server.accept()[0].close()
"""


def with_programs(folder, act, **declared):
    async def main():
        programs = Programs(declared, folder, lambda name, line: None)
        try:
            await act(programs)
        finally:
            await programs.stop_all()

    asyncio.run(main())


def test_a_program_is_ready_when_its_port_accepts_and_keeps_the_port_over_a_restart(tmp_path):
    (tmp_path / "server.py").write_text(LATE_SERVER)

    async def act(programs):
        first = await programs.start("db")
        address = ("127.0.0.1", programs.port("db"))
        socket.create_connection(address).close()
        with pytest.raises(WrongProgram, match="already running"):
            await programs.start("db")
        await programs.stop("db")
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        assert (await programs.start("db")).pid != first.pid
        socket.create_connection(address).close()

    with_programs(tmp_path, act, db=Program(f'"{sys.executable}" server.py {{port}}', port=0))


def test_another_server_on_the_port_does_not_pass_for_the_program(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(NotReady, match="something else listens"):
        program = Program("echo never", port=other.getsockname()[1])
        with_programs(tmp_path, lambda programs: programs.start("db"), db=program)


def test_a_program_that_ends_without_listening_is_named_with_its_output(tmp_path):
    with pytest.raises(NotReady, match="db exited with status 0 without listening on port") as raised:
        with_programs(tmp_path, lambda programs: programs.start("db"), db=Program("echo bye", port=0))
    assert raised.value.output == ["bye"]


def test_serve_tables_are_programs(tmp_path):
    path = tmp_path / "testdriver.toml"
    path.write_text('[serve.a]\ncommand = "x"\n[programs.b]\ncommand = "y"\n')
    assert {name: each.command for name, each in read_config(path).programs.items()} == {"a": "x", "b": "y"}
    path.write_text('[serve.a]\ncommand = "x"\n[programs.a]\ncommand = "y"\n')
    with pytest.raises(DataError, match="both"):
        read_config(path)


def test_a_free_port_is_never_given_twice_and_is_none_that_the_system_hands_out():
    ports = [free_port() for _ in range(500)]
    with socket.create_server(("127.0.0.1", 0)) as handed_out:
        assert len(set(ports)) == 500 and max(ports) < handed_out.getsockname()[1]
