"""Checks the files with which whole systems are tested: features, their properties, and those of monitors."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from testdriver.authoring.validate import Finding
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.text import plural
from testdriver.files.xml import read_xml
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.models.stga import read_model
from testdriver.monitor.testers.combining import read_global_properties
from testdriver.monitor.xmlfile import local_name
from testdriver.scenarios.loading import files_in, find_files, load_features, shared_macros
from testdriver.scenarios.properties import Properties


def _finding(path: Path, checked: str, told: Iterable[Doubt | str]) -> Finding:
    """A doubt is a problem, as it would be in a run. A warning is added to what was checked."""
    distinct = dict.fromkeys(told)
    warnings = "".join(f"; but {each}" for each in distinct if isinstance(each, str))
    return Finding(path, checked + warnings, [str(each) for each in distinct if isinstance(each, Doubt)])


def has_features(path: Path) -> bool:
    return bool(files_in(path, ".feature")) if path.is_dir() else path.suffix == ".feature"


def check_features(path: Path, folder: Path) -> Iterator[Finding]:
    """A feature file, or those in a folder, as a run in `folder` loads them. Their steps are not matched."""
    told: list[Doubt | str] = []
    refusals: list[DataError] = []
    features = load_features([path], None, folder, told.append, refusals.append)
    files = find_files([path])[0]
    for file in files:
        if own := [feature for feature in features if feature.path == file]:
            scenarios = plural(sum(len(feature.scenarios) for feature in own), "scenario")
            # Those about properties and macros, which features share, go with the first.
            others = tuple(f"{other}:" for other in files if other != file)
            shown = [each for each in told if not str(each).startswith(others)]
            yield _finding(file, f"a feature of {scenarios}", shown)
            told[:] = [each for each in told if each not in shown]
    if refusals:
        yield Finding(path, problems=list(dict.fromkeys(map(str, refusals))))


def check_macros(path: Path) -> Finding:
    told: list[Doubt | str] = []
    macros = shared_macros(path, told.append)
    return _finding(path, plural(len(macros), "step macro"), told)


def check_feature_properties(path: Path) -> Finding:
    """A `.properties` file, with those that a feature of its name would also get."""
    if not path.is_file():
        raise DataError(path, "no such file")
    told: list[Doubt | str] = []
    Properties(path, None, None, path.parent).settings(told.append)
    return _finding(path, "properties for features", told)


def check_monitor_file(path: Path) -> Finding:
    """Local properties, global properties or a model, as its elements say."""
    root = read_xml(path)
    if local_name(root) == "STGA":
        model = read_model(path)
        return _finding(path, "a model", (*model.warnings, *model.doubts))
    if root.find("{*}property/{*}context/{*}name") is not None:
        combined = read_global_properties(path)
        names = ", ".join(each.name for each in combined.properties)
        return _finding(path, f"global properties: {names}", combined.doubts)
    file = read_properties(path)
    names = ", ".join(each.name for each in file.properties)
    return _finding(path, f"local properties: {names}", file.doubts)


FILE_CHECKS = {".stepmacro": check_macros, ".properties": check_feature_properties, ".xml": check_monitor_file}
