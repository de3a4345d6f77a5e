from pathlib import Path

import pytest
from support import cli, needs, results_of
from support.frameworks import accept_failures, copy_project, run_tests

pytestmark = [pytest.mark.slow, needs("go")]


@pytest.fixture(autouse=True)
def project(own_folder, monkeypatch):
    copy_project("go")
    # With a cold cache, most of the time goes into optimising and vetting the standard library.
    monkeypatch.setenv("GOFLAGS", "-vet=off '-gcflags=all=-N -l'")


# One test, so that a cold build cache is filled once and not by several workers at a time.
def test_the_adapter_against_go():
    entries = ["Test1", "sub#TestT", "a_test.go##TestY", "sub/b_test.go##TestZ", "a_test.go#shop#TestU"]
    ran = ["shop Test1", "shop TestRows/adds_(1+2)", "shop TestU", "shop TestY", "sub Test1", "sub TestT", "sub TestZ"]
    run = run_tests("go", *entries, "TestRows/adds (1+2)")
    assert (run.status, run.ran) == (0, ran)
    assert "warning" not in run.stderr

    run = run_tests("go", "Test10", "TestRows/none", "TestSkipped", "-v", "Test.*", extra=["-count", "2"])
    assert (run.status, run.ran) == (1, ["shop Test10"] * 2)
    assert "4 requested tests did not run:\n  TestRows/none\n  TestSkipped\n  -v\n  Test.*" in run.stderr
    assert "without a request" not in run.stderr

    whole = run_tests("go", out="whole")
    assert (whole.status, len(whole.ran)) == (1, 15)
    assert [(r["label"], r["outcome"], r["reason"]) for r in results_of("whole") if r["outcome"] != "pass"] == [
        ("a_test.go#example.com/shop#TestSkipped", "skipped", "not today"),
        ("a_test.go#example.com/shop#TestRows/a|b", "fail", "wanted 2, got 1"),
    ]
    assert "error" not in whole.stderr
    again = run_tests("go", options=["--rerun-failed", "whole"])
    assert (again.status, again.ran) == (1, ["shop TestRows/a|b"])

    # The known failure must not hide a package that is cut short, or does not compile.
    excused = ["--baseline", "whole"]
    assert run_tests("go", options=excused).status == 0
    Path("sub/a_test.go").write_text('package sub\nimport "testing"\nfunc TestPanics(t *testing.T) { panic("no") }\n')
    run = run_tests("go", options=excused)
    assert run.status == 1
    assert "example.com/shop/sub ended abnormally" in run.stderr
    Path("sub/a_test.go").write_text("package sub\nfunc (")
    run = run_tests("go", options=excused)
    assert run.status == 1
    assert "example.com/shop/sub failed before its first test" in run.stderr
    check_what_ends_outside_tests()
    check_benchmarks()
    check_second_causes()


MAIN = """package sub
import ("os"; "testing")
func TestMain(m *testing.M) {
    if os.Getenv("LEAVE") != "" { os.Exit(0) }
    m.Run()
    if os.Getenv("PANIC") != "" { panic("in teardown") }
}
func TestOld(t *testing.T) { t.Fatal("old") }
"""


def check_what_ends_outside_tests():
    Path("sub/a_test.go").write_text(MAIN)
    run = run_tests("go", "sub#TestOld", "sub#TestT", extra=["-failfast"], PANIC="1")
    assert "example.com/shop/sub crashed after its last test" in run.stderr
    assert "go stopped at the first failure" in run.stderr
    assert run_tests("go", LEAVE="1").outcomes["sub/a_test.go#example.com/shop/sub#TestOld"] == "skipped"


BENCHMARKS = """package sub
import ("os"; "testing")
func BenchmarkPlain(b *testing.B) {}
func BenchmarkRows(b *testing.B) {
    b.Run("good", func(*testing.B) {})
    b.Run("bad", func(b *testing.B) { b.Fatal("no") })
}
func BenchmarkLate(b *testing.B) { if b.N > 1 { b.Fatal("in round two") } }
func BenchmarkLast(b *testing.B) { if os.Getenv("DIE") != "" { os.Exit(0) } }
"""


def check_benchmarks():
    Path("sub/a_test.go").write_text(BENCHMARKS)
    extra = ["-benchtime=2x", "-cpu=2"]
    run = run_tests("go", extra=[*extra, "-run=^$", "-bench=."])
    outcomes = {label.rpartition("#Benchmark")[2]: outcome for label, outcome in run.outcomes.items()}
    assert outcomes == {"Plain": "pass", "Rows/good": "pass", "Rows/bad": "fail", "Late": "fail", "Last": "pass"}
    run = run_tests("go", "BenchmarkPlain", "BenchmarkLast", "sub#TestT", extra=extra)
    assert (run.status, run.ran, list(run.outcomes.values())) == (0, ["sub TestT"], ["pass"] * 3)
    run = run_tests("go", "BenchmarkPlain", "BenchmarkLast", extra=extra, DIE="1")
    assert (run.status, list(run.outcomes.values())) == (1, ["pass", "crash"])


SECOND_CAUSES = """package sub
import ("os"; "testing")
var leaked bool
func TestMain(m *testing.M) {
    code := m.Run()
    if leaked { code = 1 }
    os.Exit(code)
}
func TestLeaks(t *testing.T) { leaked = os.Getenv("LEAK") != "" }
func TestParent(t *testing.T) {
    if noting, ok := any(t).(interface{ Attr(string, string) }); ok { noting.Attr("issue", "7") }
    t.Run("old one", func(t *testing.T) { t.Fatal("old") })
    t.Run("good", func(t *testing.T) {})
    if os.Getenv("SILENT") != "" { t.Fail() }
}
"""


def check_second_causes():
    Path("sub/a_test.go").write_text(SECOND_CAUSES)
    first = run_tests("go", "sub#")
    assert [label.rpartition("#")[2] for label, outcome in first.outcomes.items() if outcome == "fail"] == [
        "TestParent/old_one"
    ]
    assert len(first.ran) == len(set(first.ran))
    known = accept_failures()
    assert run_tests("go", "sub#", options=known).status == 0
    run = run_tests("go", "sub#", options=known, LEAK="1")
    assert run.status == 1
    assert "fails even without its failed tests, as TestMain can" in run.stderr

    # Known issues that are applied later have no such evidence.
    run_tests("go", "sub#", LEAK="1")
    cli("report", "record", *known, "--markdown", "later.md")
    assert "TestMain may have failed too" in Path("later.md").read_text()

    Path("sub/a_test.go").write_text(SECOND_CAUSES.replace("func TestMain", "func unused"))
    assert run_tests("go", "sub#", options=known).status == 0
    run = run_tests("go", "sub#", options=known, SILENT="1")
    assert run.status == 1
    assert "as a parent test's t.Fail() can" in run.stderr


def test_a_folder_without_a_module_is_named():
    Path("go.mod").unlink()
    run = run_tests("go")
    assert run.status == 1
    assert "go.mod" in run.stdout + run.stderr
