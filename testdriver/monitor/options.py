"""The options that check or save the traffic of a run. Every run imports this, so nothing heavy belongs here."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from testdriver.files.guard import FileKind, Target
from testdriver.monitor.limits import MAX_OPEN
from testdriver.run.attachment import Attachment

if TYPE_CHECKING:
    from testdriver.transport.server_policy import ServerPolicy

TRACE_KIND = FileKind("trace", rb'<observation format="')
PARTIES = ("client", "server")


class WatchOptions(Struct, frozen=True):
    """Those options as they were given. `observe` is a port."""

    properties: Path | None = None
    trace: Path | None = None
    max_open: int = MAX_OPEN
    observe: int | None = None
    parties: tuple[str, str] = PARTIES

    @property
    def is_wanted(self) -> bool:
        return bool(self.properties or self.trace or self.observe is not None)

    def targets(self) -> list[Target]:
        return [Target(self.trace, TRACE_KIND)] if self.trace else []

    def attachment(self, policy: "ServerPolicy | None" = None, resumes: bool = False) -> Attachment | None:
        """The listener, if one is wanted. `observe` is served under `policy`."""
        if not self.is_wanted:
            return None
        from testdriver.monitor.attachment import Watch

        observe = replace(policy, port=self.observe) if policy and self.observe is not None else None
        return Watch(self.properties, self.trace, self.max_open, observe, self.parties, resumes)
