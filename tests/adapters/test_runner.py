"""The protocol, the exit statuses and the loading of adapters. The expected values are universal-test-runner's."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import ROOT, cli, needs
from support.frameworks import accept_failures, run_tests, write_program

import testdriver
from testdriver.adapters import read_junit

pytestmark = pytest.mark.slow

ECHO = """
import json
from testdriver.adapters import Output

def execute_tests(request, context):
    tests = [[entry.file, entry.suite, entry.name] for entry in request.tests]
    with open("given.json", "w") as file:
        json.dump({"tests": tests, "extra": context.extra_args}, file)
    return Output(7)
"""
JS_BODY = """(input, context) => {
  process.getBuiltinModule("fs").writeFileSync("given.json", JSON.stringify([input, context]));
  return { exitCode: 7 };
}"""


@pytest.fixture(autouse=True)
def echo(own_folder):
    Path("echo.py").write_text(ECHO)


def given():
    return json.loads(Path("given.json").read_text())


def logged():
    return json.loads(Path("logs/run.json").read_text())["logs"]


def test_the_adapter_gets_the_entries_and_unchanged_extras():
    extra = ["1.10", "--out", "", "a b", "--", "-l"]
    assert run_tests("./echo.py", "t", "S#t", "d/f#S#t", "d/f##t", "surplus#f#S# u ", extra=extra).status == 7
    tests = [[None, None, "t"], [None, "S", "t"], ["d/f", "S", "t"], ["d/f", None, "t"], ["f", "S", " u "]]
    assert given() == {"tests": tests, "extra": extra}


@pytest.mark.parametrize("content", [b"a|S#b", b"a|S#b\n", b"\xef\xbb\xbfa|S#b\r\n", b"  a\r\n\r\n\tS#b|\r\n"])
def test_a_list_file_as_people_save_it_beats_the_variable(content):
    Path("list").write_bytes(content)
    run = run_tests("./echo.py", "ignored", TEP_TESTS_TO_RUN_FILE="list")
    assert given()["tests"] == [[None, None, "a"], [None, "S", "b"]]
    assert "TEP_TESTS_TO_RUN is ignored" in run.stderr


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (None, 81, "cannot read TEP_TESTS_TO_RUN_FILE list: No such file"),
        ("a".encode("utf-16"), 81, "not UTF-8"),
        (b"a\n##\n", 79, "list:2: an entry does not name a test"),
    ],
)
def test_a_bad_list_file(content, status, message):
    if content:
        Path("list").write_bytes(content)
    run = run_tests("./echo.py", TEP_TESTS_TO_RUN_FILE="list")
    assert (run.status, Path("given.json").exists()) == (status, False)
    assert message in run.stderr


def test_the_log_has_the_events_of_the_protocol():
    before = time.time() * 1000
    run_tests("./echo.py", "t", TEP_LOG_FILE_NAME="logs/run.json")
    events = logged()
    assert all(before - 1 <= event.pop("timestamp") <= time.time() * 1000 for event in events)
    variables = {"TEP_VERSION": "0.1.0", "TEP_TESTS_TO_RUN": "t", "TEP_LOG_FILE_NAME": "logs/run.json"}
    assert events == [
        {"level": "INFO", "type": "PROTOCOL_READ_START"},
        {"level": "INFO", "type": "PROTOCOL_READ_END"},
        {"level": "DEBUG", "type": "DISCOVERED_PROTOCOL_ENV_VARS", "data": variables},
        {"level": "DEBUG", "type": "PROTOCOL_VERSION", "data": "0.1.0"},
        {"level": "DEBUG", "type": "CUSTOM", "data": {"type": "ADAPTER_PATH", "data": "./echo.py"}},
        {"level": "DEBUG", "type": "CUSTOM", "data": {"type": "ADAPTER_LOAD_START"}},
        {"level": "DEBUG", "type": "CUSTOM", "data": {"type": "ADAPTER_LOAD_END"}},
        {"level": "INFO", "type": "TEST_RUN_START"},
        {"level": "INFO", "type": "TEST_RUN_END"},
    ]


@pytest.mark.parametrize("version", ["", "0.2.0"])
def test_another_version_is_refused_and_logged(version):
    assert run_tests("./echo.py", TEP_VERSION=version, TEP_LOG_FILE_NAME="logs/run.json").status == 82
    assert (logged()[-1]["level"], logged()[-1]["type"]) == ("ERROR", "MESSAGE")


def test_warnings_do_not_stop_the_run_and_follow_the_log_level():
    environment = {"TEP_LOG_FILE_NAME": "echo.py/log", "TEP_REPORT_FORMAT": "tap"}
    done = cli("run-tests", "./echo.py", env=environment)
    assert done.returncode == 7
    for warning in ("TEP_VERSION is not set", "cannot write the log", "'tap' is unknown"):
        assert warning in done.stderr
    assert "[WARN]" not in cli("run-tests", "./echo.py", "-l", "error", env=environment).stderr


def test_the_script_has_the_flags_of_the_original():
    def script(*arguments):
        return subprocess.run([Path(sys.executable).with_name("run-tests"), *arguments], capture_output=True, text=True)

    assert script("-v").stdout == f"{testdriver.__version__}\n"
    assert "TEP_TESTS_TO_RUN" in script("-h").stdout
    assert [script(*usage).returncode for usage in ([], ["./echo.py", "-l", "loud"], ["./echo.py"])] == [1, 1, 7]


@pytest.mark.parametrize(
    ("name", "source", "status", "message"),
    [
        ("a.py", "def execute_tests(r, c):\n    raise OSError('no')", 77, "OSError: no"),
        ("a.py", "def execute_tests(r, c): pass", 77, "returned nothing"),
        ("a.py", "", 77, "no function execute_tests"),
        ("a.py", "async def execute_tests(r, c): return {}", 78, "no exit code"),
        ("a.py", ECHO.replace("Output(7)", "Output(0, ['passed'])"), 77, "results of another form"),
        ("a.py", "def (", 80, "SyntaxError"),
        ("other.py", None, 80, "no such file"),
        *(
            pytest.param("a.js", *case, marks=needs("node"))
            for case in [
                ("exports.executeTests = async () => { throw new Error('no') }", 77, "Error: no"),
                ("exports.executeTests = () => { throw { code: 'E_NO' } }", 77, "E_NO"),
                ("exports.executeTests = () => {}", 77, "returned nothing"),
                ("", 77, "no function executeTests"),
                ("exports.executeTests = () => ({ exitCode: null })", 78, "no exitCode"),
                ("(", 80, "SyntaxError"),
                ("exports.executeTests = () => process.kill(process.pid, 'SIGKILL')", 1, "SIGKILL"),
            ]
        ),
    ],
)
def test_a_broken_adapter_has_its_own_status(name, source, status, message):
    if source is not None:
        Path(name).write_text(source)
    run = run_tests(f"./{name}")
    assert run.status == status
    assert message in run.stderr


def test_an_exit_code_that_does_not_fit_a_byte_still_fails():
    Path("echo.py").write_text(ECHO.replace("Output(7)", "Output(256)"))
    assert run_tests("./echo.py").status == 1


def test_a_mistyped_adapter_gets_a_suggestion():
    run = run_tests("pytset")
    assert run.status == 80
    assert "Did you mean 'pytest'?" in run.stderr


@needs("node")
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("./a.js", {"a.js": f"exports.executeTests = {JS_BODY}"}),
        ("./a.mjs", {"a.mjs": f"export const executeTests = async {JS_BODY}"}),
        ("./a.js", {"a.js": f"export default {{ executeTests: {JS_BODY} }}", "package.json": '{"type": "module"}'}),
        ("plain", {"node_modules/plain/index.js": f"module.exports = {{ executeTests: async {JS_BODY} }}"}),
        (
            "@scope/modern",
            {
                "node_modules/@scope/modern/package.json": '{"exports": {"import": "./a.mjs"}}',
                "node_modules/@scope/modern/a.mjs": f"export const executeTests = {JS_BODY}",
            },
        ),
    ],
)
def test_javascript_adapters_get_the_originals_arguments(name, files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    run = run_tests(name, "t", "d/f#S#t", extra=["1.10"], options=["-l", "warn"], TEP_REPORT_FORMAT="default")
    assert run.status == 7
    tests = [{"testName": "t"}, {"testName": "t", "suiteName": "S", "filepath": "d/f"}]
    context = {"cwd": str(Path.cwd()), "extraArgs": ["1.10"], "logLevel": "warn"}
    assert given() == [{"testsToRun": tests, "reportFormat": "default"}, context]


@pytest.mark.parametrize("way", ["run-tests", "run"])
def test_status_0_without_results_passes_a_selection_only_if_the_adapter_is_called_strict(way):
    Path("echo.py").write_text(ECHO.replace("Output(7)", "Output(0)"))
    config, table = Path("testdriver.toml"), '[[frameworks]]\nadapter = "./echo.py"\ntests = ["no_such_test"]\n'
    words = ["run-tests", "./echo.py", "--tests", "no_such_test"] if way == "run-tests" else ["run"]
    config.write_text(f'strict_adapters = ["./other.py"]\n{table}')
    done = cli(*words, "--exit-zero")
    line = 'strict_adapters = ["./echo.py"]'
    assert (done.returncode, line in done.stderr) == (2, True), done
    config.write_text(f"{line}\n{table}")
    assert cli(*words).returncode == 0


def test_status_0_without_results_passes_a_run_of_all_tests():
    Path("echo.py").write_text(ECHO.replace("Output(7)", "Output(0)"))
    assert run_tests("./echo.py").status == 0


def test_an_installed_adapter_can_report_through_junit():
    metadata = Path("site/mine-1.dist-info")
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[testdriver.adapters]\nmine = my_adapter\n")
    Path("site/my_adapter.py").write_text(
        "from testdriver.adapters import Output, read_junit\n"
        "def execute_tests(request, context):\n"
        "    report = context.scratch / 'report.xml'\n"
        "    return Output(context.run(['./framework', report]), read_junit(report))\n"
    )
    write_program("framework", """echo '<testsuite><testcase classname="a.S" name="t"/></testsuite>' >"$1" """)
    search_path = os.pathsep.join(filter(None, ["site", os.environ.get("PYTHONPATH")]))
    run = run_tests("mine", "S#t", "u\x1b[31m", PYTHONPATH=search_path)
    assert (run.status, run.outcomes) == (1, {"a.S#t": "pass", "u\x1b[31m": "not_run"})
    assert "\x1b" not in run.stdout + run.stderr


@pytest.mark.parametrize(
    ("adapter", "advice"),
    [
        ("pytest", "pip install pytest"),
        ("jest", "npm install --save-dev jest"),
        ("maven", "Install Maven"),
        ("gradle", "Install Gradle"),
        ("dotnet", "Install the .NET SDK"),
        ("go", "Install Go"),
        ("cargo", "Install Rust"),
    ],
)
def test_a_missing_framework_says_what_to_install(adapter, advice):
    Path(".git").mkdir()
    run = run_tests(adapter, PATH=str(Path.cwd()))
    assert run.status == 1
    assert advice in run.stderr


def test_the_example_adapter():
    shutil.copytree(ROOT / "examples/unit_tests", ".", dirs_exist_ok=True)
    run = run_tests("./script_adapter.py", "sorts", "gone")
    assert (run.status, run.outcomes) == (1, {"checks/sorts.sh##sorts": "pass", "gone": "not_run"})


def test_a_wrapper_that_cannot_start_is_explained():
    Path("gradlew").write_text("")
    run = run_tests("gradle")
    assert run.status == 1
    assert "chmod +x" in run.stderr


def test_rerun_failed_needs_a_failed_run_of_the_same_adapter():
    Path("passes.py").write_text(ECHO.replace("Output(7)", "Output(0)"))
    assert run_tests("./passes.py", out="first").status == 0
    for adapter, entries, message in [
        ("./passes.py", [], "no failed test"),
        ("./echo.py", [], "no run of the adapter ./echo.py"),
        ("./passes.py", ["t"], "either with --rerun-failed or"),
    ]:
        run = run_tests(adapter, *entries, options=["--rerun-failed", "first"])
        assert run.status == 1
        assert message in run.stderr


def write_adapter(exit_code, outcomes):
    results = ", ".join(f"Reported('t{n}', Verdict(Outcome.{outcome}))" for n, outcome in enumerate(outcomes))
    body = f"def execute_tests(request, context):\n    return Output({exit_code}, [{results}])\n"
    Path("fixed.py").write_text(f"from testdriver.adapters import *\n{body}")


@pytest.mark.parametrize(
    ("exit_code", "outcomes", "status", "headline"),
    [
        (0, ["PASS", "SKIPPED"], 0, "Passed"),
        (0, ["PASS", "FAIL"], 1, "Failed"),
        (0, ["PASS", "NOT_RUN"], 1, "Incomplete"),
        (0, ["SKIPPED"], 2, "Nothing verified"),
        (0, [], 2, "Nothing verified"),
        (3, ["PASS"], 3, "Failed"),
    ],
)
def test_the_status_is_0_only_under_the_headline_passed(exit_code, outcomes, status, headline):
    write_adapter(exit_code, outcomes)
    assert run_tests("./fixed.py", options=["--markdown", "report.md"]).status == status
    assert headline in Path("report.md").read_text().partition("\n")[0]


def test_a_known_failure_does_not_hide_that_the_framework_was_killed():
    write_adapter("context.run(['./framework'])", ["FAIL"])
    write_program("framework", '[ -z "$KILL" ] || kill -KILL $$; exit 1')
    run_tests("./fixed.py", out="first")
    assert run_tests("./fixed.py", options=["--baseline", "first"]).status == 0
    killed = run_tests("./fixed.py", options=["--baseline", "first"], KILL="1")
    assert killed.status == 1
    assert "SIGKILL" in killed.stderr


def test_junit_gives_every_failure_of_a_test():
    failures = '<failure message="one"/><failure message="two"/><error>three\n at x</error>'
    Path("report.xml").write_text(f'<testsuite><testcase name="t">{failures}</testcase></testsuite>')
    (test,) = read_junit(Path("report.xml"))
    assert (test.verdict.outcome, test.verdict.reason) == ("fail", "one\ntwo\nthree")


@needs("npm")
@pytest.mark.parametrize(
    ("entry", "source"),
    [
        ('"main": "a.js"', "exports.executeTests ="),
        ('"type": "module", "exports": {"import": "./a.js"}', "export const executeTests ="),
    ],
    ids=["CommonJS", "ESM"],
)
def test_an_adapter_that_npm_installed_globally_is_found(entry, source, monkeypatch):
    monkeypatch.setenv("npm_config_prefix", str(Path("global").absolute()))
    Path("package").mkdir()
    Path("package/package.json").write_text(f'{{"name": "mine", "version": "1.0.0", {entry}}}')
    Path("package/a.js").write_text(f"{source} {JS_BODY}")
    subprocess.run(["npm", "install", "-g", "--offline", "--no-audit", "./package"], check=True)
    assert run_tests("mine").status == 7


@pytest.mark.parametrize(("exit_code", "status"), [(1, 0), (2, 0), (3, 3)])
def test_known_failures_excuse_only_an_exit_code_that_they_explain(exit_code, status):
    write_adapter(exit_code, ["PASS", "FAIL", "FAIL"])
    run_tests("./fixed.py")
    assert run_tests("./fixed.py", options=accept_failures()).status == status


def test_the_failure_of_a_whole_run_is_never_excused():
    Path("echo.py").write_text(ECHO)
    run_tests("./echo.py")
    run = run_tests("./echo.py", options=accept_failures())
    assert run.status == 7
    assert "does not say which tests failed" in run.stderr


def test_a_disabled_test_in_junit_is_no_pass():
    Path("report.xml").write_text('<testsuite><testcase name="DISABLED_t" status="notrun"/></testsuite>')
    assert [test.verdict.outcome for test in read_junit(Path("report.xml"))] == ["skipped"]


@pytest.mark.parametrize("adapter", ["pytest", "testdriver"])
def test_a_file_name_that_is_too_long_names_no_test(adapter):
    entry = f"{'x' * 300}##t"
    run = run_tests(adapter, entry, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    assert (run.status, run.outcomes) == (1, {entry: "not_run"})
