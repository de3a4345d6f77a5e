"""The tables that an installed package can add rows to: readers, executor kinds, comparisons and reports.

A row is a class. Ours and a plugin's are both named as `module:Class`, and are imported when they are first asked for.
Installed packages are searched only for a name that is not ours, so a plugin that a run does not use costs it
nothing, and one that is broken stops only the runs that name it.
"""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar

from testdriver.core.errors import UserError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Row = TypeVar("Row")


class PluginError(UserError):
    """A plugin is installed, and cannot be used."""


class Table(Generic[Row]):
    """The subclasses of `base` by name: our `own`, and the entry points of `group`."""

    def __init__(self, group: str, base: type[Row], own: Mapping[str, str]) -> None:
        self.own = own
        self._group = group
        self._base = base
        self._loaded: dict[str, type[Row]] = {}

    @cached_property
    def _installed(self) -> list["EntryPoint"]:
        from importlib.metadata import entry_points

        return list(entry_points(group=self._group))

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.own, *sorted(entry.name for entry in self._installed)]))

    def __contains__(self, name: str) -> bool:
        return name in self.own or any(entry.name == name for entry in self._installed)

    def __getitem__(self, name: str) -> type[Row]:
        """Raises PluginError if the row is a plugin's and cannot be loaded, or if nobody has it."""
        if name not in self._loaded:
            module, _, attribute = self.own.get(name, "").partition(":")
            self._loaded[name] = getattr(import_module(module), attribute) if module else self._load_plugin(name)
        return self._loaded[name]

    def _load_plugin(self, name: str) -> type[Row]:
        entries = [entry for entry in self._installed if entry.name == name]
        packages = " and ".join(entry.dist.name if entry.dist else entry.value for entry in entries)
        if not entries:
            raise PluginError(f"no installed plugin has '{name}' among its {self._group}")
        if len(entries) > 1:
            raise PluginError(f"the plugins {packages} each have '{name}' in {self._group}", "Uninstall all but one.")
        problem = f"the plugin {packages} is broken: its entry point '{name}' in {self._group}"
        try:
            row = entries[0].load()
        except (Exception, SystemExit) as error:
            raise PluginError(f"{problem} raised {error!r}") from error
        if not (isinstance(row, type) and issubclass(row, self._base)):
            raise PluginError(f"{problem} is no subclass of testdriver.plugins.{self._base.__name__}")
        return row
