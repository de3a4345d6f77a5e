"""The table `[programs.NAME]`. It stands apart from `programs`, since reading a config must not load asyncio."""

from typing import Annotated

from msgspec import Meta

from testdriver.transport import service


class Program(service.Program):
    """How to start a program. With `port`, it is ready once it also accepts connections there; 0 picks a free one."""

    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
