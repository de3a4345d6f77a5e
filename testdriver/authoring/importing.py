"""Imports sources into a folder of suites. Everything is read and checked before anything is written."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from testdriver.authoring.import_options import ImportOptions
from testdriver.authoring.importers.bundle import Bundle, bundles_of
from testdriver.authoring.importers.discover import Discovery
from testdriver.authoring.importers.imported_tests import ImportedTests
from testdriver.authoring.importers.releases import published_sources
from testdriver.core.errors import UserError
from testdriver.core.text import did_you_mean
from testdriver.files.guard import Target, check_targets
from testdriver.suites.types import current_name
from testdriver.suites.writer import SUITE_KIND
from testdriver.transport.download import download


def _download_release(cldr: str, mirror: str | None, announce: Callable[[str], None]) -> list[ImportedTests]:
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise UserError(f"--mirror takes an address that starts with http:// or https://, not '{mirror}'")
    imports = []
    with tempfile.TemporaryDirectory() as folder:
        for published, version in published_sources(cldr).items():
            place = published.removeprefix("https://")
            address, path = f"{mirror.rstrip('/')}/{place}" if mirror else published, Path(folder, place)
            announce(address)
            download(address, path)
            try:
                [imported] = Discovery().read_all([path])
            except UserError as error:
                raise UserError(error.message.replace(str(path), address)) from None
            imported.version = imported.version or version
            imports.append(imported)
    return imports


def _of_types(imports: list[ImportedTests], types: Sequence[str]) -> list[ImportedTests]:
    if not types or "ALL" in types:
        return imports
    wanted, offered = set(map(current_name, types)), sorted({imported.type for imported in imports})
    if missing := wanted.difference(offered):
        hint = f"{did_you_mean(min(missing), offered)} They give {', '.join(offered)}."
        raise UserError(f"the sources give no tests of type '{min(missing)}'", hint.strip())
    return [imported for imported in imports if imported.type in wanted]


def import_suites(options: ImportOptions, announce: Callable[[str], None]) -> tuple[list[Bundle], list[Path]]:
    """The suites written, and the files that no importer knows. `announce` hears of each download."""
    discovery = Discovery(options.locales)
    imports = discovery.read_all(options.sources)
    if options.cldr:
        imports += _download_release(options.cldr, options.mirror, announce)
    if not imports:
        raise UserError("the sources hold no tests")
    for imported in imports:
        imported.version = imported.version or options.version
        imported.licence = imported.licence or options.licence
    bundles = bundles_of(_of_types(imports, options.types), options.out)
    for bundle in bundles:
        bundle.check(options.force, is_partial=bool(options.locales))
    check_targets([Target(bundle.path, SUITE_KIND, options.force) for bundle in bundles], [i.path for i in imports])
    for bundle in bundles:
        bundle.write()
    return bundles, discovery.passed_over
