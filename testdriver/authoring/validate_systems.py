"""Checks the files with which whole systems are tested: features, their properties, and those of monitors."""

from collections.abc import Iterator
from pathlib import Path

from testdriver.authoring.validate import Finding
from testdriver.core.errors import DataError
from testdriver.core.text import plural
from testdriver.files.xml import read_xml
from testdriver.monitor.language.properties import read_properties
from testdriver.monitor.models.stga import read_model
from testdriver.monitor.testers.combining import read_global_properties
from testdriver.monitor.xmlfile import local_name
from testdriver.scenarios.loading import files_in, find_files, load_features, shared_macros
from testdriver.scenarios.properties import Properties


def _with_warnings(checked: str, warnings: list[str]) -> str:
    return checked + "".join(f"; but {warning}" for warning in dict.fromkeys(warnings))


def has_features(path: Path) -> bool:
    return bool(files_in(path, ".feature")) if path.is_dir() else path.suffix == ".feature"


def check_features(path: Path, folder: Path) -> Iterator[Finding]:
    """A feature file, or those in a folder, as a run in `folder` loads them. Their steps are not matched."""
    warnings: list[str] = []
    refusals: list[DataError] = []
    features = load_features([path], None, folder, warnings.append, refusals.append)
    files = find_files([path])[0]
    for file in files:
        if own := [feature for feature in features if feature.path == file]:
            scenarios = plural(sum(len(feature.scenarios) for feature in own), "scenario")
            # Those about properties and macros, which features share, go with the first.
            others = tuple(f"{other}:" for other in files if other != file)
            shown = [warning for warning in warnings if not warning.startswith(others)]
            yield Finding(file, _with_warnings(f"a feature of {scenarios}", shown))
            warnings[:] = [warning for warning in warnings if warning.startswith(others)]
    if refusals:
        yield Finding(path, problems=list(dict.fromkeys(map(str, refusals))))


def check_macros(path: Path) -> Finding:
    warnings: list[str] = []
    return Finding(path, _with_warnings(plural(len(shared_macros(path, warnings.append)), "step macro"), warnings))


def check_feature_properties(path: Path) -> Finding:
    """A `.properties` file, with those that a feature of its name would also get."""
    if not path.is_file():
        raise DataError(path, "no such file")
    warnings: list[str] = []
    Properties(path, None, None, path.parent).settings(warnings.append)
    return Finding(path, _with_warnings("properties for features", warnings))


def check_monitor_file(path: Path) -> Finding:
    """Local properties, global properties or a model, as its elements say."""
    root = read_xml(path)
    if local_name(root) == "STGA":
        return Finding(path, _with_warnings("a model", list(read_model(path).warnings)))
    if root.find("{*}property/{*}context/{*}name") is not None:
        return Finding(path, f"global properties: {', '.join(each.name for each in read_global_properties(path))}")
    file = read_properties(path)
    names = ", ".join(each.name for each in file.properties)
    return Finding(path, _with_warnings(f"local properties: {names}", list(file.warnings)))


FILE_CHECKS = {".stepmacro": check_macros, ".properties": check_feature_properties, ".xml": check_monitor_file}
