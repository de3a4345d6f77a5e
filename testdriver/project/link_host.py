"""The process that carries the links of a data run. driver/executors/served.py starts it, and says which to open."""

import asyncio
import os
import sys

import msgspec

from testdriver.core.errors import UserError
from testdriver.driver.executors.served import LINKS_ARE_OPEN, LINKS_VARIABLE
from testdriver.driver.executors.servers import link_variable
from testdriver.faults.injector import no_note
from testdriver.project.config import Config, ConfigFile, LinkTable
from testdriver.project.network import network_of
from testdriver.proxy.control_server import say_line, warn
from testdriver.transport.program import Program


class _Order(msgspec.Struct):
    """`ports` has the port of each program that a link may lead to."""

    links: dict[str, LinkTable]
    ports: dict[str, int]


async def _carry(order: _Order) -> None:
    programs = {name: Program(name, port=port) for name, port in order.ports.items()}
    plan = network_of(ConfigFile(config=Config(links=order.links, programs=programs)))
    async with plan.open(no_note, (), say_line, warn) as network:
        variables = {link_variable(name): url for name, url in network.urls.items()}
        print(LINKS_ARE_OPEN + msgspec.json.encode(variables).decode(), flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    try:
        asyncio.run(_carry(msgspec.json.decode(os.environ[LINKS_VARIABLE], type=_Order)))
    except UserError as error:
        sys.exit(error.message)
