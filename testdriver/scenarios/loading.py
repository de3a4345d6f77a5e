"""From paths to the features that will run. Every file is checked before anything starts."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.selection import Selection, choose
from testdriver.core.text import did_you_mean
from testdriver.files.reading import read_text
from testdriver.scenarios.expansion import Expander, Macro
from testdriver.scenarios.model import MAX_FILE_BYTES, Feature, Tell
from testdriver.scenarios.parser import END, MACRO, START, parse
from testdriver.scenarios.properties import Properties
from testdriver.scenarios.tags import TagExpression

Refuse = Callable[[DataError], None]


def files_in(folder: Path, suffix: str) -> list[Path]:
    """Return the files at any depth whose suffix is this one in any letter case. A linked folder is searched once."""
    found: list[Path] = []
    visited: set[str] = set()

    def refuse(error: OSError) -> None:
        raise DataError(error.filename, f"cannot search the folder: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if os.path.realpath(parent) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        found += [Path(parent, name) for name in names if name.lower().endswith(suffix) and not name.startswith(".")]
    return sorted(found, key=lambda path: path.parts)


def find_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The feature files and the macro files, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise DataError(path, "no such file or folder")
        if path.is_dir():
            files = files_in(path, ".feature") + files_in(path, ".stepmacro")
        else:
            files = [path, *sorted(path.parent.glob("[!.]*.stepmacro"), key=str)]
        if path.is_dir() and not files:
            raise DataError(path, "the folder has no .feature file")
        for file in files:
            found.setdefault(file.resolve(), file)
    macros = [file for file in found.values() if file.suffix.lower() == ".stepmacro"]
    return [file for file in found.values() if file not in macros], macros


def shared_macros(path: Path, tell: Tell) -> list[Macro]:
    document = parse(read_text(path, MAX_FILE_BYTES), path, tell)
    if document.name is not None or document.handlers or document.configurations:
        raise DataError(path, "a .stepmacro file holds `Step-Macro:` blocks only")
    return [Macro(block) for block in document.blocks]


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """Number the repeats of a name, because results are told apart by name."""
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for name in names:
        chosen = name
        while chosen in taken:
            repeats[name] += 1
            chosen = f"{name} ({repeats[name] + 1})"
        taken.add(chosen)
        yield chosen


def _features_of(
    path: Path, shared: Sequence[Macro], profile: str | None, folder: Path, tell: Tell
) -> Iterator[tuple[Feature, bool]]:
    """Yield the feature once for each configuration, and with it whether its properties mention the profile."""
    document = parse(read_text(path, MAX_FILE_BYTES), path, tell)
    if document.name is None:
        raise DataError(path, "the file has no `Feature:` line")
    expander = Expander(document, [*map(Macro, document.all(MACRO)), *shared])
    written = list(expander.scenarios())
    if not written:
        remedy = "Put `Scenario:` above its steps. A scenario that has no steps yet is reported as skipped."
        tell(Doubt(str(path), "the feature has no scenario, so nothing in it runs", remedy))
    names = _distinct(scenario.name for scenario in written)
    scenarios = tuple(replace(scenario, name=name) for scenario, name in zip(written, names, strict=True))
    start, end, handlers = expander.section(START), expander.section(END), frozenset(document.handlers)
    step_like = expander.step_like()
    for configuration in document.configurations or [""]:
        properties = Properties(path, configuration, profile, folder)
        name = f"{document.name} [{configuration}]" if configuration else document.name
        feature = Feature(name, path, handlers, start, scenarios, end, properties.settings(tell), configuration)
        yield replace(feature, step_like=step_like), properties.has_profile


@contextmanager
def _passing_over(refuse: Refuse | None) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        if refuse is None:
            raise
        refuse(error)


def load_features(
    paths: Sequence[Path], profile: str | None, folder: Path, tell: Tell, refuse: Refuse | None = None
) -> list[Feature]:
    """A file that cannot be read is given to `refuse` and left out. Without that, its DataError is raised."""
    feature_files, macro_files = find_files(paths)
    shared: list[Macro] = []
    loaded: list[tuple[Feature, bool]] = []
    for path in macro_files:
        with _passing_over(refuse):
            shared += shared_macros(path, tell)
    for path in feature_files:
        with _passing_over(refuse):
            loaded += list(_features_of(path, shared, profile, folder, tell))
    if profile and not any(has_profile for _, has_profile in loaded):
        raise UserError(f"no property starts with profiles.{profile}.")
    features = [feature for feature, _ in loaded]
    names = _distinct(feature.name for feature in features)
    return [replace(feature, name=name) for feature, name in zip(features, names, strict=True)]


def select(features: Sequence[Feature], tags: Sequence[str], labels: tuple[str, ...], tell: Tell) -> list[Feature]:
    """The features that keep a scenario which satisfies all of `tags` and one of `labels`."""
    expressions = [TagExpression(text) for text in tags]
    used: set[str] = set()
    selected = []
    for feature in features:
        named = choose([scenario.name for scenario in feature.scenarios], Selection(labels), used)
        candidates = (feature.scenarios[position] for position in named)
        if kept := tuple(s for s in candidates if all(expression.accepts(s.tags) for expression in expressions)):
            names = {scenario.name for scenario in kept}
            left_out = tuple(scenario for scenario in feature.scenarios if scenario.name not in names)
            selected.append(replace(feature, scenarios=kept, left_out=left_out))
    for label in labels:
        if label not in used:
            raise UserError(f"--label '{label}' matches no scenario")
    if not selected:
        raise UserError("no scenario has the tags " + " and ".join(tags) if tags else "there is no scenario to run")
    known = {tag for feature in features for scenario in feature.scenarios for tag in scenario.tags}
    for tag in (tag for expression in expressions for tag in expression.wanted if tag not in known):
        remedy = did_you_mean(tag, sorted(known)) or "Leave it out of the expression."
        tell(Doubt("--tags", f"no scenario has the tag {tag}", remedy))
    return selected
