"""Finds the values behind a record's stand-ins again, for the commands that start its executors or repeat it.

A value is taken from the first of these that has it:

1. `--env`, if the command has that option.
2. The config or the environment, where the value has the recorded fingerprint.
3. The config, although the value has changed. The project says what is meant now.
4. The environment, although the value has changed, if it is a secret. Tokens expire. Any other variable, such as TZ,
   may be in the environment by chance, and would quietly turn the run into another.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import chdir, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.core.secrets import is_harmless, is_secret_name, keylike_words, secrets_in_command
from testdriver.core.stand_ins import filled, variable_of
from testdriver.core.text import with_texts
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.kinds import executor_from_json, recorded_executor
from testdriver.driver.executors.shell_lines import with_folders
from testdriver.files.stderr import say
from testdriver.project.private import add_project, project_of
from testdriver.project.project import Project
from testdriver.record.declared_secrets import add_executor
from testdriver.record.fingerprints import are_same, fingerprint
from testdriver.record.reader import Record, Section


def _named(mask: Mask, stand_in: str) -> list[str]:
    """The values of the stand-in's name that a mask knows. The one with the same number comes first."""
    name = variable_of(stand_in)
    others = [value for own, value in mask.values.items() if variable_of(own) == name]
    return [mask.values[stand_in], *others] if stand_in in mask.values else others


def _with_folders(executor: Mapping[str, Any], mask: Mask) -> Any:
    """An executor's table with today's paths, quoted where they stand in a command."""
    changed = {key: with_folders(executor[key], mask.folders) for key in ("command", "each") if key in executor}
    members = {"members": [_with_folders(each, mask) for each in executor["members"]]} if "members" in executor else {}
    return mask.reveal_folders({**executor, **changed, **members})


class RecordedValues:
    """The values for one record. `given` are the variables of --env.

    `mask` knows the values that were found under the record's own stand-ins, and so hides a new answer as the run did.
    """

    def __init__(self, record: Record, given: Mapping[str, str] | None = None) -> None:
        self._record, self._given = record, given or {}
        self.mask = Mask(record.mask.folders)
        self._said: set[str] = set()

    @cached_property
    def _project(self) -> Project:
        return project_of((self._record.next_run or self._record).settings)

    @cached_property
    def _in_project(self) -> Mask:
        mask = Mask()
        add_project(self._project, mask)
        return mask

    @cached_property
    def _of_run_config(self) -> list[Executor]:
        """Those of DDT's run_config.json, if the run had one."""
        settings = self._record.settings
        if not (settings.config or "").endswith(".json"):
            return []
        from testdriver.datarun.request import DataOptions
        from testdriver.ddt.options import DdtOptions
        from testdriver.ddt.run_config import read_run_config

        base = self._record.mask.reveal_folders((settings.options or {}).get("ddt", {}).get("file_base"))
        with chdir(settings.folder):
            runs = read_run_config(
                Path(settings.config or ""), DdtOptions(file_base=base and Path(base)), DataOptions()
            )
        return [executor for stage in runs.stages for executor in stage.executors]

    def _declared(self, name: str) -> Mask:
        """A mask that knows what the project declares for that executor."""
        mask = Mask()
        with suppress(UserError):
            own = [executor for executor in self._of_run_config if executor.name == name]
            executor = own[0] if own else self._project.declared_executor(name)
            add_executor(executor.as_json(), mask)
        return mask

    def _find(self, stand_in: str, recorded: str, declared: Mask) -> tuple[str, bool] | None:
        """The value, and whether it is known to have changed."""
        name = variable_of(stand_in)
        if name in self._given:
            return self._given[name], False
        if self._record.format == 1 and stand_in in self._record.mask.values:
            return self._record.mask.values[stand_in], False
        own = _named(declared, stand_in)
        inherited = [os.environ[name]] if name in os.environ else []
        candidates = [*own, *inherited, *_named(self._in_project, stand_in), *_named(self._inherited, stand_in)]
        same = {value: are_same(fingerprint(stand_in, value), recorded) for value in candidates}
        if matching := [value for value in candidates if same[value]]:
            return matching[0], False
        usable = own + [value for value in inherited if same[value] is None or is_secret_name(name)]
        return (usable[0], same[usable[0]] is False) if usable else None

    @cached_property
    def _inherited(self) -> Mask:
        """It also knows the passwords within the addresses that the environment holds."""
        mask = Mask()
        mask.add_inherited()
        return mask

    def _missing(self, stand_in: str) -> UserError:
        folder, name = self._record.folder, variable_of(stand_in)
        if not name:
            problem = f"the run {folder} had a set-up command, which a record does not hold, and the config has none"
            return UserError(problem, "Declare the executor again in the run's testdriver.toml, with its `setup`.")
        if name in os.environ:
            problem = f"the variable {name} has another value here than in the run {folder}"
        else:
            problem = f"the variable {name} is missing: the run {folder} had it, and a record holds no values"
        return UserError(problem, f"Set {name} in the environment or in the config, as it was in that run.")

    def _values(self, fingerprints: Mapping[str, str], declared: Mask, says_changes: bool) -> Callable[[str], str]:
        def value_of(stand_in: str) -> str:
            if not (found := self._find(stand_in, fingerprints.get(stand_in, ""), declared)):
                raise self._missing(stand_in)
            value, has_changed = found
            self.mask.add_stand_in(stand_in, value)
            what = variable_of(stand_in) or "the set-up command"
            if has_changed and says_changes and what not in self._said:
                self._said.add(what)
                say(f"note: {what} has changed since the run {self._record.folder}")
            return value

        return value_of

    def in_settings(self, value: Any) -> Any:
        """The options or the arguments of the folder's latest run, as they were given. Raises UserError."""
        latest = self._record.next_run or self._record
        value_of = self._values(latest.settings.fingerprints, Mask(), says_changes=False)
        return with_texts(latest.mask.reveal_folders(value), lambda text: filled(text, value_of))

    def _changed(self, executor: Executor, value_of: Callable[[str], str | None]) -> Executor:
        stored = _with_folders(executor.as_json(), self._record.mask)
        return executor_from_json(with_texts(stored, lambda text: filled(text, value_of))).changed(name=executor.name)

    def _values_of(self, name: str, says_changes: bool) -> Callable[[str], str]:
        sections = (section for section in self._record.sections if section.executor == name)
        fingerprints = next((section.info.fingerprints for section in sections), {})
        return self._values(fingerprints, self._declared(name), says_changes)

    def restored(self, executor: Executor) -> Executor:
        """One of the record's executors, prepared with all its values and the variables of --env. Raises UserError."""
        with_values = self._changed(executor, self._values_of(executor.name, says_changes=True))
        return with_values.with_variables(self._given).prepared()

    def executor(self, section: Section) -> Executor:
        """The section's executor, ready to start again. Raises UserError."""
        return self.restored(recorded_executor(section.info, Path(self._record.settings.folder)))

    def to_show(self, executor: Executor) -> Executor | None:
        """One of the record's executors, for a shell line that is printed here and now.

        It has the values that are no secrets. A secret keeps its stand-in, for the shell to fill in from the
        environment. The result is None if that would not give the shell all that it needs.
        """
        value_of, needs_driver = self._values_of(executor.name, says_changes=False), False

        def shown(stand_in: str) -> str | None:
            nonlocal needs_driver
            name = variable_of(stand_in)
            try:
                value = value_of(stand_in)
            except UserError:
                needs_driver |= not name
                return None
            is_public = is_harmless(name, value) if name else not (secrets_in_command(value) or keylike_words(value))
            needs_driver |= not is_public and os.environ.get(name) != value
            return value if is_public else None

        with_values = self._changed(executor, shown)
        folder = None if executor.folder == Path() else executor.folder
        return None if needs_driver or executor.servers else with_values.changed(folder=folder)
