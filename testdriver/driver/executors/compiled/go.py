"""`go`: Go code as an executor.

The program is one module of a Go workspace in the cache. The others are the host, our executor library, and the
user's checkout with all of its own workspace. So the checkout is built where it lies, with its own `replace` lines,
and nothing is written there.
"""

import json
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from testdriver.driver.executors.build import ToolFailed, Workshop
from testdriver.driver.executors.code import whole_version
from testdriver.driver.executors.compiled.base import NO_VERSION, Compiled, Installed, quoted
from testdriver.driver.executors.compiled.source import Complaint, DoesNotCompile, Piece, Source, statements
from testdriver.driver.executors.variables import Variable
from testdriver.transport.system import system

_KEYWORDS = """
    break case chan const continue default defer else fallthrough for func go goto if import interface map package range
    return select struct switch type var nil true false _
"""
# For each type of variable, Go's type and the host's function that reads it.
_TYPES = {
    "text": ("string", "Text"),
    "bytes": ("[]byte", "Bytes"),
    "integer": ("int", "Integer"),
    "number": ("float64", "Number"),
    "boolean": ("bool", "Boolean"),
    "json": ("any", "JSON"),
}
_STATEMENT = r"(?:return|if|for|switch|select|var|panic)\b"
_FUNCTION = r"func\s*(?:\([^)]*\)\s*)?\w+\s*[(\[]"
_COMPLAINT = re.compile(r"^(?:\.[/\\])?testdriver_code\.go:(\d+)(?::\d+)?: (.*(?:\n\t.*)*)", re.MULTILINE)
_FULL_VERSION = re.compile(r"v\d+\.\d+\.\d+.*")
_PROGRAM = f"executor{system.PROGRAM_SUFFIX}"
# The files of a package, beside its *.go, as `go list` names them.
_OTHER_FILES = ("CFiles", "CXXFiles", "HFiles", "MFiles", "FFiles", "SFiles", "SysoFiles", "EmbedFiles")


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """Go prints several JSON objects one after the other, each from the first column."""
    return map(json.loads, re.findall(r"^\{$.*?^\}$", text, re.MULTILINE | re.DOTALL))


def _asked(package: str) -> tuple[str, str]:
    """The path and the version. Go's versions start with a `v`, which is easy to leave out."""
    path, _, given = package.partition("@")
    version = whole_version(given)
    return path, f"v{version}" if re.match(r"\d+\.", version) else version or "latest"


def _sorted_once(once: str) -> tuple[list[Piece], list[Piece]]:
    """Split `once` into what Go allows only at the top of a file, and the statements that run first in `main`."""
    imports, declarations, set_up = list[Piece](), list[Piece](), list[Piece]()
    for piece in statements("once", once, at_lines=True):
        if piece.starts_with(r"import\b"):
            imports.append(piece)
        # After a statement, a variable may need one that the statement has made.
        elif piece.starts_with(rf"type\b|const\b|{_FUNCTION}") or (piece.starts_with(r"var\b") and not set_up):
            declarations.append(piece)
        else:
            set_up.append(piece)
    return [*imports, *declarations], set_up


class Go(Compiled, frozen=True, kw_only=True):
    go: str

    tools = ("go",)
    advice = "Install Go 1.21 or later: https://go.dev/dl"
    build_variables = ("GOFLAGS", "GOEXPERIMENT", "GOTOOLCHAIN", "GOWORK", "CGO_ENABLED", "CGO_CFLAGS", "CGO_LDFLAGS")
    reserved = frozenset(_KEYWORDS.split())

    def _go(self, shop: Workshop, *words: str, in_workspace: bool = True) -> str:
        """Run `go` on our own module, which no go.work of the user's may claim."""
        workspace = str(shop.folder / "go.work") if in_workspace else "off"
        return shop.ask(["go", *words], environment={**self.environment, "GOWORK": workspace})

    # The packages.

    def _read_checkout(self, shop: Workshop, checkout: Path) -> tuple[dict[str, Path], list[str]]:
        """Return the modules of the checkout's workspace, its own first, and the options for its replacements."""

        def ask(*words: str) -> Any:
            return json.loads(shop.ask(["go", *words], checkout, self.environment))

        found = ask("env", "-json", "GOMOD", "GOWORK") if checkout.is_dir() else {"GOMOD": "", "GOWORK": ""}
        own = [Path(found["GOMOD"]).parent] if Path(found["GOMOD"]).name == "go.mod" else []
        workspace = Path(found["GOWORK"])
        described = ask("work", "edit", "-json", str(workspace)) if workspace.is_file() else {}
        used = [(workspace.parent / use["DiskPath"]).resolve() for use in described.get("Use") or []]
        if own and own[0] not in used:
            described, used = {}, []
        if not (own := own or [folder for folder in used if folder.is_relative_to(checkout)]):
            raise self.problem_at("packages", 1, f"{checkout} is not in a Go module", "There is no go.mod.")
        for folder in [checkout, *checkout.parents]:
            shop.depends_on(folder / "go.work")
        modules = {}
        for folder in dict.fromkeys([*own, *used]):
            shop.depends_on(folder / "go.mod")
            modules[ask("mod", "edit", "-json", str(folder / "go.mod"))["Module"]["Path"]] = folder
        replacements = []
        for replace in described.get("Replace") or []:
            old, new = ("@".join(replace[side].values()) for side in ("Old", "New"))
            new = new if "Version" in replace["New"] else str((workspace.parent / new).resolve())
            replacements.append(f"-replace={old}={new}")
        return modules, replacements

    def _fetch(self, shop: Workshop, packages: list[str]) -> dict[str, str]:
        """Return the module of each package."""
        if not packages:
            return {}
        self._go(shop, "get", *("@".join(_asked(package)) for package in packages), in_workspace=False)
        required = json.loads(self._go(shop, "mod", "edit", "-json", in_workspace=False))["Require"] or []
        modules = {}
        for package in packages:
            holders = [each["Path"] for each in required if f"{_asked(package)[0]}/".startswith(f"{each['Path']}/")]
            if not holders:
                raise self.problem_at("packages", 1, f"'{package}' is not a module", "Go's own packages need no entry.")
            modules[package] = max(holders, key=len)
        return modules

    def _version_of(self, shop: Workshop, package: str, module: str) -> str:
        [listed] = _objects(self._go(shop, "list", "-mod=readonly", "-m", "-json", module))
        version: str = listed.get("Replace", listed).get("Version", NO_VERSION)
        asked = _asked(package)[1]
        if _FULL_VERSION.fullmatch(asked) and asked not in (version, version.removesuffix("+incompatible")):
            raise self.problem_at(
                "packages", 1, f"{module} would be {version}, not {asked}", "Another module needs that."
            )
        return version

    def resolve(self, shop: Workshop) -> Installed:
        own: dict[str, Path] = {}
        replacements, module_of = [], {}
        for package in self.packages:
            if checkout := self.checkout(package):
                modules, options = self._read_checkout(shop, checkout)
                module_of[package] = next(iter(modules))
                own |= modules
                replacements += options
        # A module whose name is within the checkout's may import its internal packages.
        name = f"{next(iter(module_of.values()), 'testdriver')}/testdriver_executor"
        self._go(shop, "mod", "init", name, in_workspace=False)
        fetched = self._fetch(shop, [package for package in self.packages if package not in module_of])
        self._go(shop, "work", "init", ".", *map(str, [*self.host_sources(shop), *own.values()]))
        if replacements:
            self._go(shop, "work", "edit", *replacements)
        versions = {package: self._version_of(shop, package, module) for package, module in fetched.items()}
        root, runtime = self._go(shop, "env", "GOROOT", "GOVERSION").splitlines()
        shop.depends_on(Path(root, "VERSION"))
        about = {"platform": "Go", "platformVersion": runtime, "goVersion": runtime}
        for first in self.packages[:1]:
            about |= {"platform": (module_of | fetched)[first], "platformVersion": versions.get(first, NO_VERSION)}
        in_checkouts = (module for module, folder in own.items() if any(map(folder.is_relative_to, self.checkouts)))
        library = [fetched[first] for first in self.packages[:1] if first in fetched]
        source = self._go(shop, "list", "-mod=readonly", "-m", "-f", "{{.Dir}}", *library).strip() if library else ""
        return Installed(
            about=about, checkouts=tuple(dict.fromkeys([*module_of.values(), *in_checkouts])), source=source
        )

    # The program.

    def _is_pointer(self, variable: Variable) -> bool:
        return variable.optional and variable.type != "json"

    def type_of(self, variable: Variable) -> str:
        plain = _TYPES[variable.type][0]
        return f"*{plain}" if self._is_pointer(variable) else plain

    def _function(self, returns_error: bool) -> list[str | Piece]:
        parameters = ", ".join(f"{variable.name} {self.type_of(variable)}" for variable in self.variables)
        pieces = statements(self.key, self.go, at_lines=True)
        start = f"testdriverCode := func({parameters})"
        if len(pieces) == 1 and not pieces[0].starts_with(_STATEMENT):
            expression = pieces[0].with_text(f"{pieces[0].text.rstrip(';')},")
            return [f"{start} (any, error) {{ return testdriverHost.Values(", expression, ")}"]
        return [f"{start} {'(any, error)' if returns_error else 'any'} {{", Piece(self.key, self.go.rstrip()), "}"]

    def _reading(self, variable: Variable) -> str:
        how = "Optional" if self._is_pointer(variable) else "Required"
        return f"testdriverHost.{how}(test, {quoted(variable.field)}, testdriverHost.{_TYPES[variable.type][1]})"

    def draft(self, returns_error: bool = True, error_values: Collection[str] = ()) -> Source:
        """`error_values` are those of `rejects` that are variables, such as io.EOF, and not types."""
        top, set_up = _sorted_once(self.once)
        about = ", ".join(f"{quoted(key)}: {quoted(value)}" for key, value in self.installed.about.items())
        matchers = [f"Is({name})" if name in error_values else f"As[{name}]()" for name in self.rejects]
        code_path = ", ".join(map(quoted, self.reject_code_path))
        values = [f"value{number}" for number in range(len(self.variables))]
        return Source(
            'package main\nimport testdriverHost "testdriver/host"',
            *top,
            "type Rejected = testdriverHost.Rejected\ntype Unsupported = testdriverHost.Unsupported\nfunc main() {",
            *set_up,
            f"testdriverRejects := testdriverHost.Rejects{{Code: []string{{{code_path}}},",
            "Matchers: []testdriverHost.Matcher{",
            *(Piece("rejects", f"testdriverHost.{matcher},") for matcher in matchers),
            "}}",
            *self._function(returns_error),
            f"testdriverHost.Serve(testdriverHost.Version{{{about}}}, testdriverRejects,",
            "func(test *testdriverHost.Test) (any, error) {",
            *(f"{value} := {self._reading(variable)}" for value, variable in zip(values, self.variables, strict=True)),
            "if test.Misfit != nil { return nil, test.Misfit }",
            f"return testdriverHost.Values(testdriverCode({', '.join(values)}))",
            "})}",
        )

    def _complaints(self, shop: Workshop, source: Source) -> list[Complaint]:
        (shop.folder / "testdriver_code.go").write_bytes(source.encoded())
        covered = ",".join(f"{module}/..." for module in self.installed.checkouts)
        options = ["-cover", f"-coverpkg={covered}"] if self.coverage else []
        try:
            self._go(shop, "build", "-mod=readonly", "-buildvcs=false", "-gcflags=-e", *options, "-o", _PROGRAM, ".")
        except ToolFailed as failure:
            if not (found := _COMPLAINT.findall(failure.output)):
                raise
            return [Complaint(source.origin(int(line)), _as_written(message)) for line, message in found]
        return []

    def compile(self, shop: Workshop) -> None:
        for file in Path(self.installed.folder).glob("go.*"):
            shutil.copyfile(file, shop.folder / file.name)
        if complaints := self._complaints(shop, self.draft()):
            # Only the compiler can tell how many values a body returns, and whether a name is a type.
            said = [complaint.message for complaint in complaints]
            returns_error = not any(message.startswith("not enough return values") for message in said)
            values = [name for name in self.rejects if any(_says_no_type(message, name) for message in said)]
            if values or not returns_error:
                complaints = self._complaints(shop, self.draft(returns_error, values))
        if complaints:
            raise DoesNotCompile(complaints)
        if self.installed.checkouts:
            self._note_sources(shop)

    def _note_sources(self, shop: Workshop) -> None:
        fields = ",".join(["Dir", "Module", "EmbedPatterns", *_OTHER_FILES])
        for package in _objects(self._go(shop, "list", "-mod=readonly", "-deps", f"-json={fields}", ".")):
            module, folder = package.get("Module"), Path(package["Dir"])
            if not module or "Version" in module.get("Replace", module) or folder.samefile(shop.folder):
                continue
            shop.depends_on(Path(module["GoMod"]))
            shop.depends_on(folder, "*.go")
            for name in (name for kind in _OTHER_FILES for name in package.get(kind, [])):
                shop.depends_on(folder / name)
            for pattern in (pattern.removeprefix("all:") for pattern in package.get("EmbedPatterns", [])):
                shop.depends_on(folder, pattern)
                shop.depends_on(folder, f"{pattern}/**/*")

    def words(self, program: Path) -> list[str]:
        return [str(program / _PROGRAM)]

    # Coverage.

    def run_variables(self) -> dict[str, str]:
        return {"GOCOVERDIR": str(self.coverage)} if self.coverage else {}

    def write_coverage(self, target: Path) -> Path:
        profile = target / "coverage.out"
        self.run_tool("go", "tool", "covdata", "textfmt", f"-i={self.coverage}", f"-o={profile.absolute()}")
        lines = profile.read_text(encoding="utf-8").splitlines(keepends=True)
        profile.write_text("".join(line for line in lines if "/testdriver_executor/" not in line), encoding="utf-8")
        return profile


def _says_no_type(message: str, name: str) -> bool:
    return message.startswith(f"{name} ") and message.endswith("is not a type")


def _as_written(message: str) -> str:
    """Leave out of a message what only the generated program has, and Go's advice on a module that is ours."""
    message = message.replace("testdriverHost.", "")
    if missing := re.match(r"(?:no required module provides|cannot find module providing) package ([^\s;:]+)", message):
        return f"none of `packages` provides {missing[1]}"
    return message
