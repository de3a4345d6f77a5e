"""The names under which a run's executors appear on a site."""

import re
from collections import Counter
from collections.abc import Sequence

from testdriver.core.errors import UserError
from testdriver.core.identity import DDT_PLATFORMS, Identity
from testdriver.core.text import visible
from testdriver.record.reader import Section

_HINT = "Name it in an [executors.NAME] table of testdriver.toml, and run it again."
_EXECUTOR_OF = {platform: executor for executor, platform in DDT_PLATFORMS.items()}
_ABSOLUTE_PATH = re.compile(r"(?<![^\s(])(?:/|file:/|[A-Za-z]:\\)\S")


def usual_place(implementation: str) -> int:
    """A sort key. DDT's implementations keep the order of its dashboard, and all others tie behind them."""
    names = list(DDT_PLATFORMS.values())
    return names.index(implementation) if implementation in names else len(names)


def identities_of(sections: Sequence[Section]) -> dict[str, Identity]:
    """By executor. Raises UserError where a name would be a command line or a path, or stand for two."""
    found = {section.executor: section.info.identity_of(section.executor) for section in sections}
    uses = Counter((found[section.executor], section.type) for section in sections)
    for section in sections:
        identity, is_shared = found[section.executor], uses[found[section.executor], section.type] > 1
        if is_shared and section.info.identity:
            # A run_config.json may repeat an entry; the executor's name has the entry's number.
            own = section.executor.removeprefix(
                _EXECUTOR_OF.get(identity.implementation, identity.implementation)
            ).strip()
            found[section.executor] = Identity(identity.implementation, own)
        elif is_shared:
            raise UserError(f"'{section.executor}' and another executor are both '{identity}'", _HINT)
        elif identity.implementation == section.info.command and re.search(r"[\s/\\]", section.info.command):
            raise UserError(f"the executor '{section.executor}' has no name, and tells no platform", _HINT)
        elif not section.info.identity and _ABSOLUTE_PATH.search(identity.implementation):
            raise UserError(f"the executor '{section.executor}' has no name, and its platform holds a path", _HINT)
    return {name: Identity(visible(own.implementation), visible(own.version)) for name, own in found.items()}
