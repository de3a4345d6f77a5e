"""Maven and Gradle, on one project. A JVM is slow to start, so each run checks several things."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import results_of
from support.frameworks import TOOLS, accept_failures, copy_project, run_tests, write_program

pytestmark = pytest.mark.slow

SHOP, OTHER = "src/test/java/shop/CartTest.java", "src/test/java/other/shop/CartTest.java"
ENTRIES = {
    "test1": ["shop.CartTest.test1", "other.shop.CartTest.test1"],
    "named": ["shop.CartTest.named"],
    "rows": ["shop.CartTest.rows"] * 2,
    "SecondTest#t": ["shop.SecondTest.t"],
    "Inner#deep": ["shop.CartTest$Inner.deep"],
    f"{SHOP}##y": ["shop.CartTest.y"],
    OTHER.replace("/", "\\") + "##z": ["other.shop.CartTest.z"],
    f"{SHOP}#CartTest#u": ["shop.CartTest.u"],
    # A suite that is not named as its file.
    f"{SHOP}#SecondTest#u": ["shop.SecondTest.u"],
    # A package path, which `other/shop` ends in too; a bare file name; a package.
    "shop/CartTest.java#CartTest#z": ["shop.CartTest.z"],
    "CartTest.java##test10": ["shop.CartTest.test10"],
    "other.shop#CartTest#y": ["other.shop.CartTest.y"],
    # The last parts of a folder.
    "java/other/shop/#CartTest#u": ["other.shop.CartTest.u"],
}


@pytest.fixture(params=["maven", "gradle"])
def adapter(request, own_folder, monkeypatch, tmp_path):
    """The tool is reached through a wrapper in the project, which notes that it was used."""
    name = {"maven": "mvn"}.get(request.param, request.param)
    program = shutil.which(name, path=f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if not program:
        pytest.skip(f"needs {name}")
    copy_project("jvm")
    write_program(f"{name}w", f'touch wrapped; exec {shlex.quote(program)} "$@"')
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    # A home of its own, so that the daemon which is stopped is this test's.
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path / ".gradle-home"))
    yield request.param
    if name == "gradle":
        subprocess.run([program, "--stop"], check=True, capture_output=True)


FRAGILE = """package shop;
import org.junit.jupiter.api.*;
class SetUpTest extends Witnessed {
  @BeforeAll static void setUp() { Assertions.assertNull(System.getenv("BREAK")); }
  @Test void adds() {}
}
@TestMethodOrder(MethodOrderer.MethodName.class)
class ExitTest {
  @Test void a() { Assertions.fail("old"); }
  @Test void b() throws Exception {
    if (System.getenv("EXIT") == null) return;
    // Time for the first result to leave the JVM; without it, the run only fails for one more reason.
    Thread.sleep(500);
    System.exit(0);
  }
}
"""
AFTER_TESTS = """
tasks.register("later", Test) { dependsOn test }
gradle.buildFinished { throw new GradleException("a leak") }
"""


def check_failures_outside_tests(adapter):
    Path("src/test/java/shop/Fragile.java").write_text(FRAGILE)
    assert run_tests(adapter, "SetUpTest#", out="broken", BREAK="1").status == 1
    mended = run_tests(adapter, options=["--rerun-failed", "broken"])
    assert (mended.status, mended.ran) == (0, ["shop.SetUpTest.adds"])
    if adapter == "gradle":
        assert run_tests(adapter, "ExitTest#").status == 1
        run = run_tests(adapter, "ExitTest#", options=accept_failures(), EXIT="1")
        assert run.status == 1
        assert "a test JVM ended early" in run.stderr
        build = Path("build.gradle").read_text()
        Path("build.gradle").write_text(build + AFTER_TESTS)
        run = run_tests(adapter, "ExitTest#", options=["--known", "known.toml"], extra=["later", "--console=rich"])
        assert run.status == 1
        assert "Gradle did not run :later" in run.stderr and "error: a leak" in run.stderr
        Path("build.gradle").write_text(build)


def test_the_adapter_against_the_real_tool(adapter):
    run = run_tests(adapter, *ENTRIES)
    assert (run.status, run.ran) == (0, sorted(name for names in ENTRIES.values() for name in names))
    assert "warning:" not in run.stderr
    assert Path("wrapped").exists()

    whole = run_tests(adapter, out="whole")
    assert (whole.status, len(whole.ran)) == (1, 18)
    assert "error: " not in whole.stderr
    results = results_of("whole")
    assert len(results) == 19
    (failure,) = (result for result in results if result["outcome"] == "fail")
    assert failure["label"] == "shop.CartTest#greets"
    assert "no greeting" in failure["reason"]

    greeting = ["-Dgreeting=hello 1.10"] if adapter == "maven" else ["-Pgreeting=hello 1.10"]
    again = run_tests(adapter, options=["--rerun-failed", "whole"], extra=greeting)
    assert (again.status, again.ran) == (1, ["shop.CartTest.greets"])
    assert results_of("record")[0]["reason"].endswith("hello 1.10")
    assert "error: " not in again.stderr

    # Older reports say that other tests passed. `t` and `u` have namesakes in a nested class and another package.
    unusable = [f"shop.CartTest#{name}" for name in ("skipped", "test*", "test1,test10")] + [
        "--help#t",
        "!SecondTest#t",
    ]
    caching = ["--configuration-cache", "--build-cache"] if adapter == "gradle" else []
    for _ in range(2 if caching else 1):
        run = run_tests(adapter, "shop.CartTest#t", "shop.CartTest#u", *unusable, extra=caching)
        assert (run.status, run.ran) == (1, ["shop.CartTest.t", "shop.CartTest.u"])
        assert "5 requested tests did not run:\n  " + "\n  ".join(unusable) in run.stderr
        assert list(run.outcomes.values()).count("pass") == 2

    check_failures_outside_tests(adapter)

    Path(OTHER).write_text("class {")
    broken = run_tests(adapter, "test10", options=["--baseline", "whole"])
    assert (broken.status, broken.outcomes) == (1, {"test10": "not_run"})
    assert "error: " in broken.stderr and "compile" in broken.stderr


NAMED = """package shop;
import org.junit.jupiter.api.*;
@DisplayName("The cart \\uD83D\\uDED2")
class NamedTest extends Witnessed {
  @Test void adds() { Assertions.fail("no"); }
  @Test void removes() {}
  @Nested @DisplayName("when empty") class Empty { @Test void pays() { Assertions.fail("no"); } }
  @Nested @DisplayName("when full") class Full { @Test void pays() {} }
  @Nested @DisplayName("twin") class Left { @Test void ships() {} }
  @Nested @DisplayName("twin") class Right { @Test void ships() { Assertions.fail("no"); } }
}
@DisplayNameGeneration(DisplayNameGenerator.ReplaceUnderscores.class)
class Made_up_Test extends Witnessed { @Test void adds() {} }
"""


@pytest.mark.parametrize("adapter", ["maven"], indirect=True)
def test_a_class_with_a_display_name_is_selected_and_repeated_by_its_own_name(adapter):
    Path("src/test/java/shop/NamedTest.java").write_text(NAMED)
    first = run_tests(adapter, "NamedTest#adds", "Empty#pays", "Full#pays", "Right#ships", "Made_up_Test#", out="first")
    assert first.outcomes == {
        "shop.NamedTest#adds": "fail",
        "shop.NamedTest$Empty#pays": "fail",
        "shop.NamedTest$Full#pays": "pass",
        "twin#ships": "fail",
        "shop.Made_up_Test#adds": "pass",
    }
    assert "warning:" not in first.stderr
    again = run_tests(adapter, options=["--rerun-failed", "first"])
    # Nothing tells the twins apart, so both run.
    ran = ["$Empty.pays", "$Left.ships", "$Right.ships", ".adds"]
    assert (again.status, again.ran) == (1, [f"shop.NamedTest{name}" for name in ran])


@pytest.mark.parametrize("adapter", ["maven"], indirect=True)
def test_tests_that_maven_counts_but_does_not_report_fail_the_run(adapter):
    run = run_tests(adapter, extra=["-Dtest=SecondTest", "-DdisableXmlReport"])
    assert run.status == 1
    assert "Maven counts tests: 2, but 0 could be read" in run.stderr


MODULE = """<project><modelVersion>4.0.0</modelVersion><artifactId>{}</artifactId>
<parent><groupId>sample</groupId><artifactId>sample</artifactId><version>1</version></parent></project>"""


@pytest.mark.parametrize("adapter", ["maven"], indirect=True)
def test_a_failure_in_one_module_does_not_lose_the_next(adapter):
    modules = "<packaging>pom</packaging><modules><module>one</module><module>two</module></modules><properties>"
    Path("pom.xml").write_text(Path("pom.xml").read_text().replace("<properties>", modules))
    for name in ("one", "two"):
        Path(name, "src/test/java").mkdir(parents=True)
        Path(name, "pom.xml").write_text(MODULE.format(name))
        test = f"class {name}Test {{ @org.junit.jupiter.api.Test void t() {{ throw new AssertionError(); }} }}"
        Path(name, "src/test/java", f"{name}Test.java").write_text(test)
    assert run_tests(adapter, extra=["-q"]).outcomes == {"oneTest#t": "fail", "twoTest#t": "fail"}


STOPPED = "[ERROR] Failed to execute goal maven-surefire-plugin:3.5.4:test on project one: There are test failures."


@pytest.mark.parametrize(
    ("printed", "extra", "problem"),
    [
        ("12:00:01 [ERROR] There was a timeout in the fork", [], "a timeout in the fork"),
        ("Killed", [], "not because of failed tests"),
        (f"{STOPPED}\n[ERROR]   mvn <args> -rf :one", ["-q"], "Maven stopped at the failed tests"),
        (STOPPED, ["install"], "Maven stopped at the failed tests"),
    ],
)
def test_what_maven_says_beside_failed_tests_is_a_problem(own_folder, printed, extra, problem):
    write_program("mvnw", f'echo "$@" > arguments; echo {shlex.quote(printed)}; exit 1')
    assert problem in run_tests("maven", extra=extra).stderr
    assert ("failure.ignore" in Path("arguments").read_text()) == ("install" not in extra)
