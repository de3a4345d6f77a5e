"""Gets a class path from Maven: for packages of a registry, and for the user's own project."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from testdriver.driver.executors.build import Workshop
from testdriver.driver.executors.compiled.base import own_files

# group:artifact, and then a version and a classifier, as Gradle writes them.
COORDINATES = re.compile(
    r"(?P<groupId>[\w.-]+):(?P<artifactId>[\w.-]+)(?::(?P<version>[^:\s]+)(?::(?P<classifier>[\w.-]+))?)?"
)
_CLASS_PATH = [
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
    "-DincludeScope=runtime",
    "-Dmdep.outputFile=target/classpath.txt",
    "-DoutputEncoding=UTF-8",
]
_NAMED_FOLDER = re.compile(r"<(?:sourceDirectory|directory|source)>\s*(?:\$\{(?:project\.)?basedir\}/)?([^<$]+?)\s*<")


@dataclass(frozen=True)
class Library:
    """Something that was asked for, as it was resolved. `class_path` has its own classes first."""

    name: str
    version: str
    class_path: Sequence[Path]


def unused_path(folder: Path, name: str) -> Path:
    """Two packages may have files of the same name."""
    return folder / f"{len(list(folder.iterdir()))}-{name}"


def _maven(shop: Workshop, project: Path, environment: Mapping[str, str], *words: str) -> None:
    # Maven runs too briefly for the optimising compiler to pay off.
    options = f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC {environment.get('MAVEN_OPTS', os.getenv('MAVEN_OPTS', ''))}"
    shop.run(["mvn", "--batch-mode", "--quiet", *words], project, {**environment, "MAVEN_OPTS": options})


def _class_path(project: Path) -> list[Path]:
    listed = (project / "target" / "classpath.txt").read_text(encoding="utf-8")
    return [Path(entry) for entry in listed.strip().split(os.pathsep) if entry]


def version_of(artifact: str, class_path: Sequence[Path]) -> str | None:
    """In Maven's repository a jar is at GROUP/ARTIFACT/VERSION/."""
    folders = artifact.replace(":", "/").split("/")
    wanted = (*folders[0].split("."), folders[1])
    return next((jar.parent.name for jar in class_path if jar.parent.parent.parts[-len(wanted) :] == wanted), None)


def fetch(shop: Workshop, packages: Sequence[str], environment: Mapping[str, str]) -> list[Path]:
    """Return the jars of the packages and of all that they need. A version that is named wins over others."""
    dependencies = []
    for package in packages:
        found = COORDINATES.fullmatch(package)
        assert found
        parts = {**found.groupdict(), "version": found["version"] or "RELEASE"}
        tags = "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in parts.items() if text)
        dependencies.append(f"<dependency>{tags}</dependency>")
    project = shop.folder / "packages"
    project.mkdir()
    (project / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>testdriver</groupId><artifactId>packages</artifactId>"
        f"<version>0</version><dependencies>{''.join(dependencies)}</dependencies></project>",
        encoding="utf-8",
    )
    _maven(shop, project, environment, *_CLASS_PATH)
    return _class_path(project)


def kept(shop: Workshop, class_path: Sequence[Path]) -> list[Path]:
    """Copy the jars of Maven's repository into the build, which must outlive a cleaning of that."""
    folder = shop.folder / "jars"
    folder.mkdir(exist_ok=True)
    copies = []
    for entry in class_path:
        copy = entry
        if not entry.is_relative_to(shop.folder):
            if entry.parent.name.endswith("-SNAPSHOT"):
                shop.depends_on(entry)
            copy = unused_path(folder, entry.name)
            shutil.copyfile(entry, copy)
        copies.append(copy)
    return copies


def _note_sources(shop: Workshop, module: Path) -> None:
    shop.depends_on(module / "pom.xml")
    named = _NAMED_FOLDER.findall((module / "pom.xml").read_text(encoding="utf-8", errors="replace"))
    for folder in {(module / name).resolve() for name in ["src/main", *named]}:
        if folder in [module, *module.parents]:
            # A whole project also holds the records of runs, which change by themselves.
            shop.depends_on(folder, "**/*.java")
        elif not folder.is_relative_to(module / "target"):
            shop.depends_on(folder, "**/*")
    for folder in module.glob("src/*/"):
        if folder.name != "test":
            shop.depends_on(folder, "**/*")


def _coordinates(pom: Path) -> tuple[str, str, bool]:
    """Return the name and the version in a pom.xml, and whether it only gathers other modules."""
    from xml.etree import ElementTree

    project = ElementTree.parse(pom).getroot()
    group, artifact, version = (
        (project.findtext(f"{{*}}{tag}") or project.findtext(f"{{*}}parent/{{*}}{tag}") or "").strip()
        for tag in ("groupId", "artifactId", "version")
    )
    version = re.sub(
        r"\$\{([\w.-]+)\}", lambda name: project.findtext(f"{{*}}properties/{{*}}{name[1]}", name[0]), version
    )
    return f"{group}:{artifact}", version, project.findtext("{*}packaging") == "pom"


def _root_of(module: Path) -> Path:
    """The outermost project around a module. Its siblings and its parent are built from their sources too."""
    root = module
    for folder in module.parents:
        pom = folder / "pom.xml"
        if pom.is_file() and f">{root.relative_to(folder).as_posix()}<" in re.sub(
            r"\s|/(?=<)", "", pom.read_text("latin-1")
        ):
            root = folder
    return root


def build_project(shop: Workshop, module: Path, environment: Mapping[str, str]) -> tuple[Library, list[Path]]:
    """Compile a copy of the user's project, since Maven writes beside the sources. Also return its own classes."""
    root = _root_of(module)
    copy = unused_path(shop.folder, "project")
    for file in _files_to_copy(root):
        (copy / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy / file.relative_to(root))
        if file.name == "pom.xml":
            _note_sources(shop, file.parent)
    place = module.relative_to(root)
    name, version, gathers = _coordinates(module / "pom.xml")
    selection = [] if gathers or module == root else ["--projects", place.as_posix(), "--also-make"]
    _maven(shop, copy, environment, *selection, "compile", *_CLASS_PATH)
    built = [copy / place]
    if gathers:
        built = [file.parent.parent for file in sorted((copy / place).rglob("target/classpath.txt"))]
    classes = [folder for project in built if (folder := project / "target" / "classes").is_dir()]
    class_path = dict.fromkeys([*classes, *(entry for project in built for entry in _class_path(project))])
    return Library(name, version, list(class_path)), classes


def _files_to_copy(root: Path) -> Iterator[Path]:
    yield from own_files(root, ("target", "node_modules"))
    yield from (file for file in (root / ".mvn").rglob("*") if file.is_file())
