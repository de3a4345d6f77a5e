"""`java`: Java code as an executor.

Maven only resolves the class path, and `javac` compiles the program, which is far quicker. The class path has the
user's packages first. The host and its Jackson come last, and are resolved apart from them, so that they cannot
change which version of anything the library under test gets.
"""

import os
import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from testdriver.driver.executors.build import Build, ToolFailed, Workshop
from testdriver.driver.executors.compiled import maven
from testdriver.driver.executors.compiled.base import NO_VERSION, Compiled, Installed, own_files, quoted
from testdriver.driver.executors.compiled.source import Complaint, DoesNotCompile, Piece, Source, statements
from testdriver.driver.executors.variables import Variable

_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try void
    volatile while _
"""
_JSON_NODE = "com.fasterxml.jackson.databind.JsonNode"
# For each type of variable, Java's type, and the one that can also be null.
_TYPES = {
    "text": ("String", "String"),
    "bytes": ("byte[]", "byte[]"),
    "integer": ("long", "Long"),
    "number": ("double", "Double"),
    "boolean": ("boolean", "Boolean"),
    "json": (_JSON_NODE, _JSON_NODE),
}
_IMPORTS = """import java.io.*; import java.math.*; import java.util.*;
import com.fasterxml.jackson.databind.*; import testdriver.executor.Rejected; import testdriver.executor.Unsupported;"""
_STATEMENT = r"(?:return|throw|if|for|while|do|try|synchronized)\b|\{|switch\b(?s:.*)\breturn\b"
_METHOD = r"(?!(?:new|else|do|try|return|throw)\b)[\w<>\[\].,?\s]+?\s\w+\s*\([^()]*\)\s*(?:throws\b[^{]*)?\{"
_MEMBER = rf"@|(?:static|public|private|protected|abstract|class|interface|enum|final\s+class)\b|{_METHOD}"
_TYPED_VARIABLE = (
    r"(?:final\s+)?(?!(?:var|final|import|return|throw|else|assert)\b)[\w.]+(?:<[^=]*>)?(?:\[\])*\s+\w+\s*[=;]"
)
_COMPLAINT = re.compile(r"^TestdriverCode\.java:(\d+): error: (.*)\n.*\n *\^\n((?:  .*\n)*)", re.MULTILINE)
_JACKSON = "2.19.2"
_JACOCO = ("org.jacoco:org.jacoco.agent:0.8.13:runtime", "org.jacoco:org.jacoco.cli:0.8.13:nodeps")


def _terminated(piece: Piece) -> Piece:
    """A line of a config is easily written without its last semicolon."""
    is_block = piece.text.endswith("}") and not piece.starts_with(r"(?:return|throw)\b|[^{(]*=")
    return piece if is_block or piece.text.endswith(";") else piece.with_text(f"{piece.text};")


def _sorted_once(once: str) -> tuple[list[Piece], list[Piece], list[Piece]]:
    """Split `once` into imports, members of the class, and statements."""
    imports, members, set_up = list[Piece](), list[Piece](), list[Piece]()
    for piece in map(_terminated, statements("once", once, at_blocks=True)):
        if piece.starts_with(r"import\b"):
            imports.append(piece)
        # As a field, a variable can be assigned to. After a statement, it may need one that the statement has made.
        elif piece.starts_with(_MEMBER) or (piece.starts_with(_TYPED_VARIABLE) and not set_up):
            members.append(piece)
        else:
            set_up.append(piece)
    return imports, members, set_up


def _write_arguments(file: Path, words: Sequence[object]) -> str:
    """Return the word that stands for these arguments, which may be too long for a command line."""
    file.write_text("\n".join(quoted(str(word)) for word in words), encoding="utf-8")
    return f"@{file}"


def _joined(class_path: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, class_path))


class Java(Compiled, frozen=True, kw_only=True):
    java: str

    tools = ("java", "javac", "mvn")
    advice = "Install a JDK, 17 or later, and Maven."
    build_variables = ("JAVA_HOME",)
    reserved = frozenset(_KEYWORDS.split())

    def _javac(self, shop: Workshop, files: Sequence[object], class_path: Sequence[Path], output: Path) -> None:
        options = ["-encoding", "UTF-8", "-g", "-nowarn", "-proc:none", "-d", output, "-cp", _joined(class_path)]
        # A run is too short for the optimising compiler, and the complaints are read as English.
        quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Duser.language=en"]
        shop.run(
            ["javac", *quick, _write_arguments(shop.folder / "javac.txt", [*options, *files])], None, self.environment
        )

    # The packages.

    def _host(self, shop: Workshop, jackson: str) -> list[Path]:
        """Return the class path of the host, on this version of Jackson."""
        folders = self.host_sources(shop)

        def make(shop: Workshop) -> dict[str, Any]:
            jars = maven.fetch(shop, [f"com.fasterxml.jackson.core:jackson-databind:{jackson}"], self.environment)
            files = [file for folder in folders for file in folder.rglob("*.java")]
            self._javac(shop, ["--release", "17", *files], jars, shop.folder / "classes")
            return {"class_path": [str(entry) for entry in [shop.folder / "classes", *maven.kept(shop, jars)]]}

        built = shop.use(Build("java-classes", "the host of Java code", [str(folders[0]), jackson], make))
        return list(map(Path, built.facts["class_path"]))

    def _checkout(self, shop: Workshop, path: Path, others: Sequence[Path]) -> tuple[maven.Library, list[Path]]:
        """Return the library, and those entries of its class path that are the user's own."""
        if (path / "pom.xml").is_file():
            return maven.build_project(shop, path, self.environment)
        own = maven.unused_path(shop.folder, path.name)
        if path.is_file() and zipfile.is_zipfile(path):
            shop.depends_on(path)
            own.write_bytes(path.read_bytes())
            return maven.Library(path.stem, NO_VERSION, [own]), [own]
        sources = path / "src" / "main" / "java" if (path / "src" / "main" / "java").is_dir() else path
        if not (files := [file for file in own_files(sources, ()) if file.suffix == ".java"]):
            raise self.problem_at("packages", 1, f"{path} is no jar, and has neither a pom.xml nor Java sources")
        shop.depends_on(sources, "**/*.java")
        self._javac(shop, [file for file in files if file.name != "module-info.java"], others, own)
        resources = path / "src" / "main" / "resources"
        shop.depends_on(resources, "**/*")
        if resources.is_dir():
            shutil.copytree(resources, own, dirs_exist_ok=True)
        return maven.Library(path.name, NO_VERSION, [own]), [own]

    def resolve(self, shop: Workshop) -> Installed:
        named = [package for package in self.packages if not self.checkout(package)]
        for package in (package for package in named if not maven.COORDINATES.fullmatch(package)):
            raise self.problem_at("packages", 1, f"'{package}' is not a package", "Write GROUP:ARTIFACT:VERSION.")
        fetched = maven.fetch(shop, named, self.environment) if named else []
        libraries = {
            each: maven.Library(":".join(each.split(":")[:2]), maven.version_of(each, fetched) or "", [])
            for each in named
        }
        own: list[Path] = []
        for package in self.packages:
            if checkout := self.checkout(package):
                libraries[package], classes = self._checkout(shop, checkout, [*own, *fetched])
                own += classes
        needed = (entry for library in libraries.values() for entry in library.class_path)
        class_path = list(dict.fromkeys([*own, *fetched, *needed]))
        host = self._host(shop, maven.version_of("com.fasterxml.jackson.core:jackson-core", class_path) or _JACKSON)
        (shop.folder / "classpath.txt").write_text(_joined([*maven.kept(shop, class_path), *host]), encoding="utf-8")
        settings = shop.run(["java", "-XshowSettings:properties", "-version"], None, self.environment)
        properties = dict(re.findall(r"^ +([\w.]+) = (.*?)\r?$", settings, re.MULTILINE))
        shop.depends_on(Path(properties["java.home"], "release"))
        about = {
            "platform": "Java",
            "platformVersion": properties["java.version"],
            "javaVersion": properties["java.version"],
        }
        for first in self.packages[:1]:
            about |= {"platform": libraries[first].name, "platformVersion": libraries[first].version}
        if self.coverage:
            self._jacoco()
        return Installed(about=about, checkouts=tuple(map(str, own)))

    def _class_path(self) -> list[Path]:
        listed = Path(self.installed.folder, "classpath.txt").read_text(encoding="utf-8")
        return list(map(Path, listed.split(os.pathsep)))

    # The program.

    def type_of(self, variable: Variable) -> str:
        return _TYPES[variable.type][variable.optional]

    def _reading(self, variable: Variable) -> str:
        arguments = f"(testdriverTest, {quoted(variable.field)})"
        value = f"testdriver.host.Variables.read{variable.type.title()}{arguments}"
        if variable.optional and variable.type != "json":
            return f"testdriver.host.Variables.lacks{arguments} ? null : {value}"
        return value

    def _body(self) -> list[str | Piece]:
        pieces = statements(self.key, self.java)
        if len(pieces) == 1 and not pieces[0].starts_with(_STATEMENT):
            return ["return (", pieces[0].with_text(pieces[0].text.rstrip(";")), ");"]
        return [*pieces[:-1], *map(_terminated, pieces[-1:])]

    def draft(self) -> Source:
        imports, members, set_up = _sorted_once(self.once)
        about = ", ".join(quoted(text) for pair in self.installed.about.items() for text in pair)
        code_path = ", ".join(map(quoted, self.reject_code_path))
        return Source(
            _IMPORTS,
            # A library may have a class of that name, which our field would hide.
            "" if re.search(r"\.JSON\b", self.once) else "import static testdriver.host.Results.JSON;",
            *imports,
            "public final class TestdriverCode {",
            *members,
            "private TestdriverCode() throws Throwable { }",
            "public static void main(String[] arguments) throws Throwable {",
            "java.lang.System.setOut(java.lang.System.err); new TestdriverCode().testdriverServe(arguments); }",
            "private void testdriverServe(String[] testdriverArguments) throws Throwable {",
            *set_up,
            f"var testdriverRejects = new testdriver.host.Rejects({code_path});",
            *(Piece("rejects", f"testdriverRejects.add({name}.class);") for name in self.rejects),
            f"testdriver.host.Host.serve(testdriverArguments, java.util.Map.of({about}), testdriverRejects,",
            "new testdriver.host.Host.Code() {",
            f"public Object answer({_JSON_NODE} testdriverTest) throws Throwable {{",
            *(f"{self.type_of(variable)} {variable.name} = {self._reading(variable)};" for variable in self.variables),
            *self._body(),
            "}});}}",
        )

    def compile(self, shop: Workshop) -> None:
        source, class_path = self.draft(), self._class_path()
        (shop.folder / "TestdriverCode.java").write_bytes(source.encoded())
        try:
            self._javac(shop, ["TestdriverCode.java"], class_path, shop.folder / "classes")
        except ToolFailed as failure:
            complaints = []
            for line, message, details in _COMPLAINT.findall(failure.output.replace("\r\n", "\n")):
                told = [
                    " ".join(each.split())
                    for each in details.splitlines()
                    if not re.match(r" *location: .*TestdriverCode", each)
                ]
                complaints.append(Complaint(source.origin(int(line)), "; ".join([message, *told])))
            raise (DoesNotCompile(complaints) if complaints else failure) from None
        _write_arguments(shop.folder / "java.txt", ["-cp", _joined([shop.folder / "classes", *class_path])])

    def words(self, program: Path) -> list[str]:
        measuring = (
            [f"-javaagent:{self._jacoco()[0]}=destfile={self.coverage / 'jacoco.exec'}"] if self.coverage else []
        )
        # The JVM would drop the trace of an exception that it has thrown often.
        options = ["-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow", *measuring]
        return [self.find_program("java"), *options, f"@{program / 'java.txt'}", "TestdriverCode"]

    # Coverage.

    def _jacoco(self) -> list[str]:
        """Return the jars of the agent and of the tool."""

        def make(shop: Workshop) -> dict[str, Any]:
            jars = [
                jar for jar in maven.fetch(shop, _JACOCO, self.environment) if jar.stem.endswith(("runtime", "nodeps"))
            ]
            return {"jars": list(map(str, maven.kept(shop, sorted(jars))))}

        return list(Build("jacoco", "JaCoCo", _JACOCO, make).run().facts["jars"])

    def write_coverage(self, target: Path) -> Path:
        assert self.coverage
        report = target / "jacoco.xml"
        classes = [word for entry in self.installed.checkouts for word in ("--classfiles", entry)]
        options = [str(self.coverage / "jacoco.exec"), *classes, "--name", self.name, "--xml", str(report.absolute())]
        self.run_tool("java", "-jar", self._jacoco()[1], "report", *options)
        return report
