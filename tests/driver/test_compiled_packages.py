"""`packages` in Go, Rust and Java: from a registry, and the user's own checkout."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import cli, needs, results_of, write_suite
from support.programs import outcomes, results_for

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def pom(artifact, rest):
    parent = "<parent><groupId>org.mine</groupId><artifactId>all</artifactId><version>1.2.3</version></parent>"
    return f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>{artifact}</artifactId>{rest}</project>"


@dataclass(frozen=True)
class Workspace:
    """The library in `lib` gives a text and the number 1, which it gets from the file `sibling` of another module."""

    files: dict
    table: str
    sibling: str
    library: tuple
    report: str


GO = Workspace(
    {
        "go.work": "go 1.21\nuse (\n./lib\n./base\n)\nreplace example.com/far => ./far\n",
        "lib/go.mod": "module example.com/lib\ngo 1.21\nrequire example.com/far v1.0.0\n",
        "lib/internal/mark/mark.go": """package mark
import ("example.com/base"; "example.com/far")
func Mark(text string) string {
    if text == "never" {
        return "unreached"
    }
    return text + base.Number + far.Nothing
}
""",
        "base/go.mod": "module example.com/base\ngo 1.21\n",
        "base/base.go": 'package base\nimport _ "embed"\n//go:embed number.txt\nvar Number string\n',
        "base/number.txt": "1",
        "far/go.mod": "module example.com/far\n",
        "far/far.go": 'package far\nconst Nothing = ""\n',
    },
    """once = 'import "example.com/lib/internal/mark"'\ngo = "mark.Mark(text)" """,
    "base/number.txt",
    ("example.com/lib", "checkout"),
    "coverage.out",
)
RUST = Workspace(
    {
        "Cargo.toml": '[workspace]\nmembers = ["lib", "base"]\nresolver = "2"\npackage.version = "1.2.3"\n',
        "lib/Cargo.toml": """[package]
name = "my-lib"
version.workspace = true
edition = "2021"
[dependencies]
base = { path = "../base" }
""",
        "lib/src/lib.rs": """pub fn mark(text: &str) -> String {
    let number = base::NUMBER;
    if text == "never" {
        let unreached = String::new();
        return unreached;
    }
    format!("{text}{number}")
}
""",
        "base/Cargo.toml": '[package]\nname = "base"\nversion = "0.0.0"\nedition = "2021"\n',
        "base/src/lib.rs": 'pub const NUMBER: i32 = include!(concat!(env!("OUT_DIR"), "/number"));',
        "base/build.rs": 'fn main() { std::fs::copy("number", env("OUT_DIR") + "/number").unwrap(); }'
        "fn env(name: &str) -> String { std::env::var(name).unwrap() }",
        "base/number": "1",
    },
    'rust = "my_lib::mark(&text)"',
    "base/number",
    ("my-lib", "1.2.3"),
    "lcov.info",
)
JAVA = Workspace(
    {
        "pom.xml": """<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>
            <groupId>org.mine</groupId><artifactId>all</artifactId><version>1.2.3</version>
            <modules><module>base</module><module>lib</module></modules>
            <properties><maven.compiler.source>8</maven.compiler.source>
            <maven.compiler.target>8</maven.compiler.target></properties></project>""",
        "lib/pom.xml": pom(
            "lib",
            "<dependencies><dependency><groupId>org.mine</groupId><artifactId>base</artifactId>"
            "<version>1.2.3</version></dependency></dependencies>",
        ),
        "lib/src/main/java/mine/Lib.java": """package mine;
public class Lib {
  public static String mark(String text) {
    if (text.equals("never"))
      return "unreached";
    return text + base.Base.number();
  }
}
""",
        "base/pom.xml": pom("base", ""),
        "base/src/main/java/base/Base.java": "package base; public interface Base { static int number() {return 1;} }",
    },
    'java = "mine.Lib.mark(text)"',
    "base/src/main/java/base/Base.java",
    ("org.mine:lib", "1.2.3"),
    "jacoco.xml",
)
each_workspace = pytest.mark.parametrize(
    "workspace",
    [
        pytest.param(GO, id="go", marks=needs("go")),
        pytest.param(RUST, id="rust", marks=needs("cargo")),
        pytest.param(JAVA, id="java", marks=needs("mvn")),
    ],
)


def enter(workspace, monkeypatch):
    """The config is in the library's own folder, whose name needs quoting."""
    Path("my work").mkdir()
    monkeypatch.chdir("my work")
    write_files(workspace.files)
    monkeypatch.chdir("lib")
    write_suite("demo.jsonl", [{"label": "one", "text": "a", "verify": "a1"}])
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.it]\npackages = "."\n{workspace.table}')


def library_in(run, section=0):
    version = Record(Path(run)).sections[section].version
    return version["platform"], version["platformVersion"]


def files_in(folder):
    return {path for path in Path(folder).rglob("*") if path.is_file() and ".testdriver" not in path.parts}


@each_workspace
def test_a_checkout_is_built_again_when_any_source_changes_and_only_then(workspace, monkeypatch, tmp_path):
    enter(workspace, monkeypatch)
    before, run = files_in(".."), tmp_path / "run"
    first = cli("run", "--out", run)
    assert first.returncode == 0, first.stderr
    assert library_in(run) == workspace.library and files_in("..") == before
    second = cli("run")
    assert second.returncode == 0 and "Building" not in second.stderr

    # With its old time, as when a saved copy is moved back.
    sibling = Path("..", workspace.sibling)
    times = sibling.stat()
    sibling.write_text(sibling.read_text().replace("1", "2"))
    os.utime(sibling, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert cli("run", "--out", run).returncode == 1
    assert results_of(run)[0]["actual"] == "a2"

    [source] = [file for file in before if "unreached" in file.read_text()]
    source.write_text(source.read_text() + "no such luck")
    broken = cli("run")
    assert broken.returncode == 2 and source.name in broken.stderr


@dataclass(frozen=True)
class Published:
    """Two releases of a library, of which only the later passes the test."""

    table: str
    name: str
    versions: tuple
    test: dict


PUBLISHED = {
    "go": Published(
        """packages = "github.com/google/uuid@v{version}"
        once = 'import "github.com/google/uuid"'
        go = "uuid.Validate(text)" """,
        "github.com/google/uuid",
        ("1.4.0", "1.5.0"),
        {"text": "00000000-0000-0000-0000-000000000000", "verify": None},
    ),
    "rust": Published(
        """packages = "semver@{version}"
        rust = "semver::Version::parse(&text).map(|v| v.cmp_precedence(&v).is_eq())" """,
        "semver",
        ("1.0.19", "1.0.20"),
        {"text": "1.0.0", "verify": True},
    ),
    "java": Published(
        """packages = "com.fasterxml.jackson.core:jackson-core:{version}"
        java = "com.fasterxml.jackson.core.StreamReadConstraints.DEFAULT_MAX_NUM_LEN > text.length()" """,
        "com.fasterxml.jackson.core:jackson-core",
        ("2.14.3", "2.15.4"),
        {"text": "", "verify": True},
    ),
}


@pytest.mark.parametrize(
    "key", [pytest.param(key, marks=needs(tool)) for key, tool in {"go": "go", "rust": "cargo", "java": "mvn"}.items()]
)
def test_each_version_is_exactly_that_and_one_that_does_not_compile_stops_no_other(key):
    """The earlier release lacks what the code calls, so a later one in its place would pass."""
    published = PUBLISHED[key]
    write_suite("demo.jsonl", [{"label": "one", **published.test}])
    versions = f"versions = {json.dumps(published.versions)}"
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.it]\n{versions}\n{published.table}')
    done = cli("run", "--out", "run")
    assert (
        done.returncode == 2
        and f"it@{published.versions[0]} cannot start: testdriver.toml:" in done.stdout + done.stderr
    )
    assert [result["outcome"] for result in results_of("run")] == ["not_run", "pass"]
    name, version = library_in("run", 1)
    assert (name, version.removeprefix("v")) == (published.name, published.versions[1])

    unreachable = "http://127.0.0.1:9"
    offline = {
        "GOPROXY": "off",
        "CARGO_NET_OFFLINE": "true",
        "MAVEN_OPTS": "-no-such-option",
        "HTTPS_PROXY": unreachable,
    }
    again = cli("run", "--exec", f"it@{published.versions[1]}", env=offline)
    assert again.returncode == 0 and "Building" not in again.stderr


def go_line_counts(report):
    blocks = re.findall(r"mark\.go:(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)", report)
    assert "testdriver" not in report
    return {line: int(count) for first, last, count in blocks for line in range(int(first), int(last) + 1)}


def rust_line_counts(report):
    assert re.findall(r"SF:(.*)", report) == [str(Path("src/lib.rs").absolute())]
    return {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", report, re.MULTILINE)}


def java_line_counts(report):
    assert re.findall(r'<sourcefile name="(.*?)"', report) == ["Lib.java"]
    return {int(line): int(count) for line, count in re.findall(r'<line nr="(\d+)" mi="\d+" ci="(\d+)"', report)}


@each_workspace
def test_coverage_shows_what_the_suite_does_not_reach(workspace, monkeypatch, tmp_path):
    """In each library, line 5 is not reached, and the last statement is."""
    enter(workspace, monkeypatch)
    llvm = Path(os.environ.get("TOOLS", ""), "llvm", "bin")
    done = cli("run", "--coverage", tmp_path / "covered", env={"PATH": f"{llvm}{os.pathsep}{os.environ['PATH']}"})
    if "rustup component add llvm-tools" in done.stdout + done.stderr:
        pytest.skip("needs llvm-tools")
    assert done.returncode == 0, done.stdout + done.stderr
    read = {"coverage.out": go_line_counts, "lcov.info": rust_line_counts, "jacoco.xml": java_line_counts}
    counts = read[workspace.report]((tmp_path / "covered" / "it" / workspace.report).read_text())
    assert counts[5] == 0 and counts[max(counts)] > 0


@needs("mvn")
def test_java_sources_without_a_pom_are_a_checkout_too():
    source = """public class Lib {
      public static byte[] data() throws Exception { return Lib.class.getResourceAsStream("/data").readAllBytes(); }
    }"""
    write_files({"src/main/java/Lib.java": source, "src/main/resources/data": "1"})
    tests = {"one": {"verify": "1"}}
    assert outcomes(results_for('packages = "."\njava = "Lib.data()"', tests)) == {"one": "pass"}
    Path("src/main/resources/data").write_text("2")
    assert outcomes(results_for('packages = "."\njava = "Lib.data()"', tests)) == {"one": "fail"}


@needs("cargo")
def test_a_crate_is_built_again_when_a_variable_that_it_reads_changes(monkeypatch):
    script = """fn main() {
        println!("cargo:rerun-if-env-changed=SECOND");
        println!("cargo:rustc-env=PASSED_ON={}", std::env::var("SECOND").unwrap());
    }"""
    manifest = '[package]\nname = "reader"\nversion = "1.0.0"\nedition = "2021"\n'
    source = 'pub const BOTH: &str = concat!(env!("FIRST"), env!("PASSED_ON"));'
    write_files({"Cargo.toml": manifest, "build.rs": script, "src/lib.rs": source})
    for first, second in ("ab", "cb", "cd"):
        monkeypatch.setenv("FIRST", first)
        table = f'packages = "."\nrust = "reader::BOTH"\nenvironment = {{ SECOND = "{second}" }}'
        assert outcomes(results_for(table, {"one": {"verify": first + second}})) == {"one": "pass"}
