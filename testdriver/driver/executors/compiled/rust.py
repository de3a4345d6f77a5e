"""`rust`: Rust code as an executor.

The program is a crate in the cache, and a workspace of its own. A checkout is one of its path dependencies, so it is
built where it lies, and nothing is written there. All programs share one target folder, in which each dependency is
compiled only once; see `cargo_target.py`.
"""

import json
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from testdriver.core.errors import UserError
from testdriver.driver.executors.build import ToolFailed, Workshop
from testdriver.driver.executors.code import whole_version
from testdriver.driver.executors.compiled.base import Compiled, Installed, own_files
from testdriver.driver.executors.compiled.cargo_target import SharedTarget, files_in_dep_info, variables_read
from testdriver.driver.executors.compiled.source import Complaint, DoesNotCompile, Piece, Source
from testdriver.driver.executors.variables import Variable
from testdriver.files.locations import cache_folder
from testdriver.transport.process import find_program
from testdriver.transport.system import system

_KEYWORDS = """
    abstract as async await become box break const continue crate do dyn else enum extern false final fn for if impl in
    let loop macro match mod move mut override priv pub ref return self Self static struct super trait true try type
    typeof unsafe unsized use virtual where while yield _
"""
_TYPES = {
    "text": "String",
    "bytes": "Vec<u8>",
    "integer": "i64",
    "number": "f64",
    "boolean": "bool",
    "json": "serde_json::Value",
}
# `name[feature,feature]@version`, or a path with features.
_PACKAGE = re.compile(r"(?P<name>.+?)(?:\[(?P<features>[^\[\]]*)\])?(?:@(?P<version>[^@/\\]+))?")
_CRATE = "testdriver-program"
_SOURCE = "testdriver_code.rs"
_PROGRAM = f"executor{system.PROGRAM_SUFFIX}"
# The codes of the errors that another shape may cure: the types do not match, or cannot be inferred.
_ABOUT_TYPES = {"E0069", "E0277", "E0282", "E0283", "E0284", "E0308"}


class _Shape(NamedTuple):
    """One way to make the user's code into a closure: what that returns, and whether we put `Ok` around the code."""

    returns: str
    adds_ok: bool
    # Whether an early `return` of a plain value becomes a `break`, so that it gets the `Ok` too.
    breaks: bool = False


_AS_IT_IS = _Shape("_", False)
_WITH_OK = _Shape("Result<_, testdriver_host::Thrown>", True)
_OWN_OK = _Shape("Result<_, testdriver_host::Thrown>", False)
_BREAKING = _Shape("Result<_, testdriver_host::Thrown>", True, breaks=True)
# The last two are for an early `return Err(...)` before a plain value, and for code that never gives a value.
_SHAPES = (
    _AS_IT_IS,
    _WITH_OK,
    _BREAKING,
    _OWN_OK,
    _Shape("Result<_, _>", True),
    _Shape("Result<(), testdriver_host::Thrown>", False),
)


# Literals and comments, and then the keyword outside them.
_PLAIN_RETURN = re.compile(
    r"""\br(#*)"(?s:.*?)"\1|"(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|//.*|(?P<keyword>\breturn\b(?!\s*(?:Ok|Err)\b))"""
)


def _literal(text: str) -> str:
    return '"' + "".join(sign if sign.isalnum() else f"\\u{{{ord(sign):x}}}" for sign in text) + '"'


def _messages(output: str) -> Iterator[dict[str, Any]]:
    return (json.loads(line) for line in output.splitlines() if line.startswith('{"reason":'))


def _complaint(error: Mapping[str, Any], source: Source) -> Complaint:
    span = next((span for span in error["spans"] if span["is_primary"]), None)
    label = span and span["label"]
    while span and span["expansion"] and span["file_name"] != _SOURCE:
        span = span["expansion"]["span"]
    helps = [child["message"].partition("\n")[0] for child in error["children"] if child["level"] == "help"]
    # These only repeat the message, or begin a list.
    helps = [text for text in helps if not text.startswith(("the trait", "the following"))]
    message = "; ".join(filter(None, [error["message"], label, *helps[:1]]))
    return Complaint(source.origin(span["line_start"] if span else 1), message, (error["code"] or {}).get("code", ""))


class Rust(Compiled, frozen=True, kw_only=True):
    rust: str

    tools = ("cargo", "rustc")
    advice = "Install Rust 1.88 or later (https://rustup.rs), and a C compiler to link with."
    build_variables = ("RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTUP_TOOLCHAIN")
    reserved = frozenset(_KEYWORDS.split())

    @property
    def _tools_folder(self) -> Path:
        """Where the tools run, and so whose .cargo/config.toml and rust-toolchain.toml count."""
        return next((path for path in self.checkouts if path.is_dir()), (self.folder or Path()).absolute())

    def settings_files(self) -> list[Path]:
        names = ("rust-toolchain", "rust-toolchain.toml", ".cargo/config.toml")
        folders = [self._tools_folder, *self._tools_folder.parents]
        return [file for folder in folders for name in names if (file := folder / name).is_file()]

    def _cargo(
        self, shop: Workshop, *words: str, crate: Path | None = None, variables: dict[str, str] | None = None
    ) -> str:
        manifest = f"--manifest-path={(crate or shop.folder) / 'Cargo.toml'}"
        return shop.ask(["cargo", *words, manifest], self._tools_folder, self.environment | (variables or {}))

    # The packages.

    def _read_checkout(self, shop: Workshop, checkout: Path) -> tuple[dict[str, Path], dict[str, Any]]:
        """Return the libraries that a checkout stands for, and the `[patch]` table of its workspace."""
        if not (checkout / "Cargo.toml").is_file():
            raise self.problem_at("packages", 1, f"{checkout} is not a crate", "There is no Cargo.toml.")
        described = json.loads(self._cargo(shop, "metadata", "--format-version=1", "--no-deps", crate=checkout))
        libraries = {
            package["name"]: Path(package["manifest_path"]).parent
            for package in described["packages"]
            if any({"lib", "rlib"} & set(target["kind"]) for target in package["targets"])
        }
        # The root of a workspace that is no library itself stands for all of its libraries.
        own = {name: folder for name, folder in libraries.items() if folder.samefile(checkout)}
        own = own or {name: folder for name, folder in libraries.items() if folder.resolve().is_relative_to(checkout)}
        if not own:
            raise self.problem_at("packages", 1, f"{checkout} has no library", "Code can only call a src/lib.rs.")
        root = Path(described["workspace_root"])
        for file in (root / "Cargo.toml", root / "Cargo.lock"):
            shop.depends_on(file)
        # The author's own lock file says which versions of the dependencies the library is tested with.
        if (root / "Cargo.lock").is_file() and not (shop.folder / "Cargo.lock").exists():
            shutil.copyfile(root / "Cargo.lock", shop.folder / "Cargo.lock")
        patches = tomllib.loads((root / "Cargo.toml").read_text(encoding="utf-8-sig")).get("patch", {})
        for patch in (patch for registry in patches.values() for patch in registry.values() if "path" in patch):
            patch["path"] = str(root / patch["path"])
        return own, patches

    def _manifest(self, shop: Workshop) -> dict[str, Any]:
        dependencies: dict[str, Any] = {}
        patches: dict[str, Any] = {}
        for package in self.packages:
            asked = _PACKAGE.fullmatch(package.strip())
            assert asked
            features = {"features": re.findall(r"[^\s,]+", asked["features"] or "")}
            if checkout := self.checkout(package):
                libraries, own_patches = self._read_checkout(shop, checkout)
                dependencies |= {name: {"path": str(folder), **features} for name, folder in libraries.items()}
                patches |= own_patches
            else:
                if not re.fullmatch(r"[\w-]+", asked["name"]):
                    raise self.problem_at("packages", 1, f"'{package}' is not a crate", "Write NAME@VERSION.")
                # To Cargo a bare version means that one or any later one that is compatible.
                version = re.sub(r"^v?(?=\d)", "=", whole_version(asked["version"] or "*"))
                dependencies[asked["name"]] = {"version": version, **features}
        # Traces get line numbers for the user's own code.
        own = [_CRATE, *(name for name, source in dependencies.items() if "path" in source)]
        for name in ("serde", "serde_json"):
            dependencies.setdefault(name, "1")
        return {
            "package": {"name": _CRATE, "version": "0.0.0", "edition": "2021", "resolver": "3"},
            "bin": [{"name": "executor", "path": _SOURCE}],
            "dependencies": {**dependencies, "testdriver-host": {"path": str(self.host_sources(shop)[0])}},
            "patch": patches,
            "profile": {
                "release": {"panic": "unwind", "package": {name: {"debug": "line-tables-only"} for name in own}}
            },
            "workspace": {},
        }

    def _toolchain(self, shop: Workshop) -> dict[str, str]:
        """Return what `rustc` says of itself, and make the build depend on it and on rustup's default."""
        said = shop.ask(["rustc", "-vV"], self._tools_folder, self.environment)
        sysroot = Path(shop.ask(["rustc", "--print=sysroot"], self._tools_folder, self.environment).strip())
        shop.depends_on(sysroot / "bin" / f"rustc{system.PROGRAM_SUFFIX}")
        shop.depends_on(sysroot.parent.parent / "settings.toml")
        return dict(re.findall(r"^(\w+): (.*?)\r?$", said, re.MULTILINE))

    def resolve(self, shop: Workshop) -> Installed:
        import tomlkit

        toolchain, manifest = self._toolchain(shop), self._manifest(shop)
        (shop.folder / "Cargo.toml").write_text(tomlkit.dumps(manifest), encoding="utf-8")
        (shop.folder / _SOURCE).touch()
        graph = json.loads(
            self._cargo(shop, "metadata", "--format-version=1", f"--filter-platform={toolchain['host']}")
        )
        packages = {package["id"]: package for package in graph["packages"]}
        ours = (_CRATE, "testdriver-host", "testdriver-executor")
        own = [package for package in packages.values() if not package["source"] and package["name"] not in ours]
        for package in own:
            shop.depends_on(Path(package["manifest_path"]))
            shop.depends_on(Path(package["manifest_path"]).with_name("build.rs"))
        about = {"platform": "Rust", "platformVersion": toolchain["release"], "rustVersion": toolchain["release"]}
        if self.packages:
            root = next(node for node in graph["resolve"]["nodes"] if node["id"] == graph["resolve"]["root"])
            versions = {packages[each]["name"]: packages[each]["version"] for each in root["dependencies"]}
            first = next(iter(manifest["dependencies"]))
            about |= {"platform": first, "platformVersion": versions[first]}
        return Installed(about=about, checkouts=tuple(package["name"] for package in own))

    # The program.

    def type_of(self, variable: Variable) -> str:
        plain = _TYPES[variable.type]
        return f"Option<{plain}>" if variable.optional and variable.type != "json" else plain

    def _declaration(self, variable: Variable) -> str:
        value = f"testdriver_host::variables::Variable::read(testdriver_test, {_literal(variable.field)})?"
        return f"let mut {variable.name}: {self.type_of(variable)} = {value};"

    def _shapes(self) -> list[_Shape]:
        """All shapes, with the likeliest first. Only the compiler can tell which one fits."""
        likeliest = _AS_IT_IS
        if re.search(r"(?:^|[;}]|\breturn)\s*Ok\s*\(", self.rust) and "Err(" not in self.rust:
            likeliest = _OWN_OK
        elif re.search(r"[\w)\]]\?", self.rust):
            likeliest = _WITH_OK
        has_plain_return = any(found["keyword"] for found in _PLAIN_RETURN.finditer(self.rust))
        return [shape for shape in dict.fromkeys([likeliest, *_SHAPES]) if has_plain_return or not shape.breaks]

    def draft(self, shape: _Shape | None = None) -> Source:
        returns, adds_ok, breaks = shape or self._shapes()[0]
        code = self.rust.rstrip()
        if breaks:
            code = _PLAIN_RETURN.sub(lambda found: "break 'testdriver" if found["keyword"] else found[0], code)
        about = ", ".join(f"({_literal(key)}, {_literal(value)})" for key, value in self.installed.about.items())
        return Source(
            "#![allow(warnings)]\nuse testdriver_host::{Rejected, Unsupported};\nfn main() {",
            "let testdriver_conversation = testdriver_host::open();",
            Piece("once", self.once),
            ";let testdriver_rejects = [",
            *(Piece("rejects", f"::std::any::type_name::<{name}>(),") for name in self.rejects),
            f"];\ntestdriver_conversation.serve(&[{about}], |testdriver_test| {{",
            *map(self._declaration, self.variables),
            # `once` may have brought in a `Result` of its own.
            f"let ended = testdriver_host::call(|| -> {returns.replace('Result', '::std::result::Result')} {{",
            "::std::result::Result::Ok('testdriver: {" if adds_ok else "({",
            Piece(self.key, code),
            "})});",
            "let judged = |thrown: testdriver_host::Thrown| thrown.judged(&testdriver_rejects);",
            "let ended = testdriver_host::split!(&ended).map_err(judged)?;",
            "testdriver_host::to_json(testdriver_host::split!(ended).map_err(judged)?)",
            "}).unwrap();}",
        )

    def _build(self, shop: Workshop, target: SharedTarget, source: Source) -> list[Complaint]:
        (shop.folder / _SOURCE).write_bytes(source.encoded())
        folder, variables = f"--target-dir={target.folder}", {}
        if self.coverage:
            # Build scripts are measured too, and would leave their data in the checkout.
            flags = f"{self.variable('RUSTFLAGS')} -Cinstrument-coverage"
            variables = {"RUSTFLAGS": flags, "LLVM_PROFILE_FILE": str(target.folder / "build-%m.profraw")}
        doubtful = [_CRATE, *(() if target.can_be_trusted() else self.installed.checkouts)]
        self._cargo(shop, "clean", "--release", folder, *(f"--package={name}" for name in doubtful))
        try:
            with target.building():
                output = self._cargo(shop, "build", "--release", folder, "--message-format=json", variables=variables)
        except ToolFailed as failure:
            return self._complaints(failure, source)
        messages = list(_messages(output))
        program = Path(next(message["executable"] for message in messages if message.get("executable")))
        shutil.copy(program, shop.folder / _PROGRAM)
        for name in (name for message in messages for name in variables_read(message)):
            shop.depends_on_variable(name)
        if self.installed.checkouts:
            files = {*files_in_dep_info(program.with_suffix(".d")), *self._read_by_build_scripts(messages)}
            target.note([file for file in files if not any(map(file.is_relative_to, (shop.folder, target.folder)))])
            for file in target.files:
                shop.depends_on(file)
        return []

    def _read_by_build_scripts(self, messages: list[dict[str, Any]]) -> Iterator[Path]:
        """A build script that does not say what it reads may read any file of its crate."""
        for message in messages:
            if message["reason"] == "compiler-artifact" and message["target"]["kind"] == ["custom-build"]:
                script, crate = Path(message["target"]["src_path"]), Path(message["manifest_path"]).parent
                if "path+file:" in message["package_id"] and b"rerun-if-changed" not in script.read_bytes():
                    yield from own_files(crate)

    def _complaints(self, failure: ToolFailed, source: Source) -> list[Complaint]:
        said = [message for message in _messages(failure.output) if message["reason"] == "compiler-message"]
        errors = [each for each in said if each["message"]["level"] == "error" and each["message"]["spans"]]
        if foreign := [each["message"]["rendered"] for each in errors if each["target"]["name"] != "executor"]:
            raise UserError(f"the packages of '{self.name}' do not compile\n{''.join(foreign[:3]).rstrip()}")
        if not errors:
            rendered = "".join(each["message"]["rendered"] for each in said if each["message"]["level"] == "error")
            raise UserError(f"{failure.message}\n{rendered}".rstrip(), failure.hint)
        return list(dict.fromkeys(_complaint(each["message"], source) for each in errors))

    def compile(self, shop: Workshop) -> None:
        for name in ("Cargo.toml", "Cargo.lock"):
            shutil.copyfile(Path(self.installed.folder, name), shop.folder / name)
        shared = Path(self.variable("CARGO_TARGET_DIR") or cache_folder() / "builds" / "cargo-target").resolve()
        failures = []
        with SharedTarget(shared / "coverage" if self.coverage else shared, self.checkouts) as target:
            for shape in self._shapes():
                if not (complaints := self._build(shop, target, self.draft(shape))):
                    return
                failures.append(complaints)
                if any(complaint.code not in _ABOUT_TYPES for complaint in complaints):
                    break
        raise DoesNotCompile(min(failures, key=len))

    def words(self, program: Path) -> list[str]:
        return [str(program / _PROGRAM)]

    # Coverage.

    def run_variables(self) -> dict[str, str]:
        return {"LLVM_PROFILE_FILE": str(self.coverage / "%p-%m.profraw")} if self.coverage else {}

    def _llvm_tool(self, name: str) -> str:
        """rustup's copy fits the compiler. One on PATH does if it is as new."""
        libraries = Path(self.run_tool("rustc", "--print=target-libdir", folder=self._tools_folder).strip())
        places = (str(libraries.with_name("bin") / name), name)
        if found := next(filter(None, (find_program(place, None, self.environment) for place in places)), None):
            return found
        raise UserError(f"--coverage needs {name} for Rust", "Run: rustup component add llvm-tools")

    def write_coverage(self, target: Path) -> Path:
        assert self.coverage
        merged, report = str(self.coverage / "merged.profdata"), target / "lcov.info"
        self.run_tool(
            self._llvm_tool("llvm-profdata"), "merge", "-o", merged, *map(str, self.coverage.glob("*.profraw"))
        )
        programs = [f"--object={program.folder / _PROGRAM}" for program in self.programs()]
        options = ["--format=lcov", f"--instr-profile={merged}", *programs, "--sources", *map(str, self.checkouts)]
        report.write_text(self.run_tool(self._llvm_tool("llvm-cov"), "export", *options), encoding="utf-8")
        return report
