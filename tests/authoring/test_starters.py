from pathlib import Path

import pytest
from support import cli, needs, outcomes_of, write_suite
from support.doctor import faults_in, findings_of
from support.manual import shell

pytestmark = pytest.mark.slow

# A trap for a command that quotes badly.
FOLDER = "it's mine"
LANGUAGES = [
    "python",
    pytest.param("node", marks=needs("node")),
    pytest.param("rust", marks=needs("cargo")),
    pytest.param("java", marks=needs("java", "mvn")),
    pytest.param("go", marks=needs("go")),
    pytest.param("cpp", marks=needs("cmake")),
    pytest.param("shell", marks=needs("bash", "jq")),
]


def printed_commands(language, folder):
    done = cli("new", language, "--", folder)
    assert (done.returncode, done.stderr) == (0, "")
    return [line.strip() for line in done.stdout.split("\n") if line.startswith("  ")]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_printed_commands_pass_the_suite_and_the_doctor(language):
    run, doctor = printed_commands(language, FOLDER)
    # In this locale, a runtime's default encoding is not UTF-8.
    done = shell(f"{run} --out run --timeout 60", LC_ALL="C")
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcomes_of("run") == dict.fromkeys(["plain", "empty", "extra-spaces", "non-ascii", "no-text"], "pass")
    done = shell(f"{doctor} --timeout 60", LC_ALL="C")
    assert done.stdout.endswith("\n0 faults, 13 ok, 0 skipped\n"), done.stdout + done.stderr
    # A field that the glue cannot find is not the library's refusal.
    write_suite(f"{FOLDER}/words.jsonl", [{"label": "misspelt", "txet": 42, "compare": "rejected"}])
    shell(f"{run.rpartition(' && ')[2]} --out run --timeout 60")
    assert outcomes_of("run") == {"misspelt": "error"}


# For each starter: its file, the start of its handler, and a line that makes it answer with the test's `value`.
ECHOES = {
    "node": ("executor.mjs", "function words(test) {", 'return test.value === "NaN" ? [NaN] : test.value;'),
    "go": (
        "main.go",
        "func words(test object) (any, error) {",
        'if test["value"] == "NaN" { return math.NaN(), nil }; return test["value"], nil',
    ),
}


@pytest.mark.parametrize("language", [pytest.param(name, marks=needs(name)) for name in ECHOES])
def test_a_starter_keeps_large_integers_and_hides_no_result(language):
    run, _ = printed_commands(language, "mine")
    file, start, echo = ECHOES[language]
    source = Path("mine", file)
    source.write_text(source.read_text().replace(start, f"{start} {echo}"))
    value = {"odd": 2**53 + 1, "huge": [-(10**30) - 1, 7, 1.5e300], "text": f'"{2**53 + 1}\\'}
    tests = [{"label": "large", "value": value, "verify": value}, {"label": "nan", "value": "NaN", "compare": "error"}]
    write_suite("mine/words.jsonl", tests)
    shell(f"{run} --out run --timeout 60")
    assert outcomes_of("run") == {"large": "pass", "nan": "error"}


@pytest.mark.parametrize("folder", [".", "-dash", "$(touch hacked) {0}/`x`"])
def test_any_folder_name_stays_a_name(folder):
    run, _ = printed_commands("python", folder)
    assert shell(run).returncode == 0
    assert not Path("hacked").exists()


def test_nothing_is_overwritten():
    Path("mine").mkdir()
    Path("mine/words.jsonl").write_text("precious")
    done = cli("new", "python", "mine")
    assert done.returncode == 2
    assert "mine/words.jsonl exists already" in done.stderr
    assert {path.name: path.read_text() for path in Path("mine").iterdir()} == {"words.jsonl": "precious"}


def test_a_missing_toolchain_is_named():
    done = cli("new", "java", "mine", env={"PATH": ""})
    assert done.returncode == 0
    assert "install java and mvn" in done.stderr


def test_an_unknown_language_lists_the_known_ones():
    done = cli("new", "cobol", "mine")
    assert done.returncode == 2
    assert "'rust'" in done.stderr
    assert not Path("mine").exists()


@pytest.mark.parametrize("name", ["python", pytest.param("node", marks=needs("node"))])
def test_bundled_executors_that_need_no_build_pass_the_doctor(name):
    findings = findings_of(name, "--type", "list_fmt", "plural_rules", "--timeout", 60)
    assert not faults_in(findings)
    assert {finding["status"] for finding in findings} == {"ok"}
