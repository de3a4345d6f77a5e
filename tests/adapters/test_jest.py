import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import needs, results_of
from support.frameworks import TOOLS, accept_failures, copy_project, run_tests

pytestmark = [pytest.mark.slow, needs("node")]
both_versions = pytest.mark.parametrize("project", [29, 30], indirect=True)


@pytest.fixture(autouse=True)
def project(request, own_folder):
    modules = TOOLS / f"jest{getattr(request, 'param', 30)}" / "node_modules"
    if not modules.exists():
        pytest.skip("needs the Jest of .ci/setup.d/adapters.sh")
    copy_project("jest")
    Path("node_modules").symlink_to(modules)


@both_versions
def test_names_are_exact_and_literal():
    run = run_tests("jest", "t1", "S#t", "inner#deep", "adds (1+2)", "x(", "--version")
    names = ["--version", "S inner deep", "S t", "adds (1+2)", "t1", "x("]
    assert (run.status, run.ran) == (0, [*(f"a.test.js > {name}" for name in names), "sub/b.test.js > t1"])
    # A test outside S is called "S t" too.
    assert "a.test.js#S#t" in run.outcomes
    assert "warning" not in run.stderr


@both_versions
def test_files_and_names_do_not_multiply():
    Path("broken.test.js").write_text("(")
    run = run_tests("jest", "a.test.js##y", "sub/b.test.js##z", "a.test.js#S#t", "sub/b.test.js#S#u")
    assert run.status == 0
    assert run.ran == ["a.test.js > S t", "a.test.js > y", "sub/b.test.js > S u", "sub/b.test.js > z"]


def test_a_list_of_files_is_not_taken_for_a_report():
    run = run_tests("jest", extra=["--listTests"])
    assert (run.status, run.ran, run.outcomes) == (2, [], {})


@pytest.mark.parametrize("project", [29], indirect=True)
def test_a_whole_run_is_recorded_and_its_failure_repeated():
    first = run_tests("jest", out="first", TEP_REPORT_FORMAT="default")
    assert (first.status, len(first.ran)) == (1, 19)
    assert {label: outcome for label, outcome in first.outcomes.items() if outcome != "pass"} == {
        "a.test.js##fails #1|2": "fail",
        "a.test.js##skipped": "skipped",
    }
    report = ElementTree.parse("junit.xml")
    assert (len(report.findall(".//testcase")), len(report.findall(".//failure"))) == (20, 1)
    again = run_tests("jest", options=["--rerun-failed", "first"])
    assert (again.status, again.ran) == (1, ["a.test.js > fails #1|2"])


def test_requested_tests_that_did_not_run_fail_by_name():
    run = run_tests("jest", "t10", "adds (1+3)", "skipped", extra=["--maxWorkers", "2"])
    assert (run.status, run.ran) == (1, ["a.test.js > t10"])
    assert "2 requested tests did not run:\n  adds (1+3)\n  skipped" in run.stderr


def test_a_file_that_cannot_run_fails_the_run():
    Path("broken.test.js").write_text("throw new Error('no database')")
    run = run_tests("jest", extra=["broken", "b.test"])
    assert (run.status, set(run.outcomes.values())) == (1, {"pass"})
    assert "jest cannot run broken.test.js" in run.stderr


def test_other_tests_keep_their_snapshots_and_run_no_hooks():
    Path("c.test.js").write_text(
        "test('one', () => expect(1).toMatchSnapshot());"
        "describe('other', () => { beforeAll(() => console.log('HOOK'));"
        "test('two', () => expect(2).toMatchSnapshot()) })"
    )
    assert run_tests("jest", extra=["c.test", "-u"]).status == 0
    run = run_tests("jest", "c.test.js##one", extra=["-u"])
    assert (run.status, run.ran) == (0, ["c.test.js > one"])
    assert "HOOK" not in run.stdout + run.stderr
    assert "other two 1" in Path("__snapshots__/c.test.js.snap").read_text()


def test_a_stale_report_is_not_read():
    passed = {"title": "t1", "ancestorTitles": [], "status": "passed", "failureMessages": []}
    of_file = {"name": "a.test.js", "status": "passed", "message": "", "assertionResults": [passed]}
    Path("own.json").write_text(json.dumps({"testResults": [of_file]}))
    Path("die.js").write_text("module.exports = () => process.exit(0)")
    run = run_tests("jest", "t1", extra=["--outputFile=own.json", "--globalSetup=./die.js"])
    assert (run.status, run.outcomes) == (1, {"t1": "not_run"})


@both_versions
def test_bail_keeps_the_results_and_names_the_files_that_it_left_out():
    # Jest takes the larger file first.
    run = run_tests("jest", extra=["--bail", "--runInBand", "--no-cache"])
    assert (run.status, len(run.outcomes), run.outcomes["a.test.js##fails #1|2"]) == (1, 16, "fail")
    assert "jest ended before it had finished sub/b.test.js" in run.stderr
    assert run_tests("jest", options=accept_failures(), extra=["--bail", "--runInBand", "a.test"]).status == 0


@pytest.mark.parametrize("project", [29], indirect=True)
@pytest.mark.parametrize("extra", [["--runInBand"], ["--maxWorkers=2", "--no-cache"]], ids=["in band", "workers"])
def test_a_failed_comparison_of_big_integers_loses_no_result(extra):
    Path("c.test.js").write_text("test('big', () => expect(1n).toBe(2n)); test('small', () => {})")
    run = run_tests("jest", extra=["c.test", "b.test", *extra])
    assert (run.status, len(run.outcomes), run.outcomes["c.test.js##small"]) == (1, 6, "pass")
    (failure,) = (result for result in results_of("record") if result["outcome"] != "pass")
    assert "Expected: 2n" in failure["reason"]


def test_a_test_that_ends_jest_with_status_0_fails_the_run():
    Path("c.test.js").write_text("test('exits', () => process.exit(0))")
    run = run_tests("jest", extra=["c.test", "b.test", "--runInBand", "--no-cache"])
    assert (run.status, list(run.outcomes.values())) == (1, ["pass"] * 4)
    assert "jest ended without its report" in run.stderr


@both_versions
def test_a_known_failure_hides_no_unmet_threshold_or_obsolete_snapshot():
    Path("half.js").write_text("exports.used = () => 1; exports.unused = () => 2;")
    Path("c.test.js").write_text("test('old', () => expect(require('./half').used()).toBe(2))")

    def run(percent, **options):
        threshold = json.dumps({"global": {"functions": percent}})
        coverage = ["--coverage", "--collectCoverageFrom=half.js", f"--coverageThreshold={threshold}"]
        return run_tests("jest", extra=["c.test", *coverage], **options)

    assert "error: " not in run(50).stderr
    known = accept_failures()
    Path("__snapshots__").mkdir()
    Path("__snapshots__/gone.test.js.snap").touch()
    unmet = run(51, options=known)
    assert unmet.status == 1
    assert "error: Jest: " in unmet.stderr and "obsolete snapshots" in unmet.stderr


REPORTER = """class Reporter {
  constructor(config, options) { this.options = options; }
  onRunComplete() { if (process.env.CAUSE === "exit code") process.exitCode = 1; }
  getLastError = () => (process.env.CAUSE === "error" ? new Error(this.options.says) : undefined);
}
"""


@pytest.mark.parametrize(
    ("project", "file", "export"),
    [(29, "reporter.cjs", "module.exports ="), (30, "reporter.mjs", "export default")],
    indirect=["project"],
)
def test_a_known_failure_does_not_hide_a_reporters_error(file, export):
    Path(file).write_text(f"{REPORTER}{export} Reporter;")
    config = {"reporters": ["default", [f"./{file}", {"says": "too slow"}]], "testMatch": ["**/a.test.js"]}
    package = json.loads(Path("package.json").read_text())
    package["jest"] |= config
    Path("package.json").write_text(json.dumps(package))
    assert "error: " not in run_tests("jest").stderr
    known = accept_failures()
    assert run_tests("jest", options=known).status == 0
    for cause, said in [("error", f"{file} fails the run: too slow"), ("exit code", "gave jest the exit status 1")]:
        run = run_tests("jest", options=known, CAUSE=cause)
        assert run.status == 1
        assert said in run.stderr
