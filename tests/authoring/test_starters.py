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
    done = cli("new", "--protocol", language, "--", folder)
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


def outcomes_with_handler(language, file, old, new, tests):
    run, _ = printed_commands(language, "mine")
    source = Path("mine", file)
    source.write_text(source.read_text().replace(old, new))
    write_suite("mine/words.jsonl", tests)
    shell(f"{run} --out run --timeout 60")
    return outcomes_of("run")


@needs("bash", "jq")
def test_the_shell_starter_passes_a_result_on_as_it_was_printed():
    tests = [
        {"label": "exact", "text": f"[\r\n {2**53 + 1}\n]", "verify": [2**53 + 1]},
        {"label": "rounded", "text": str(2**53 + 1), "verify": 2**53},
        {"label": "nan", "text": "NaN", "verify": None},
        {"label": "no JSON", "text": '1,"error":"x"', "compare": "error"},
    ]
    outcomes = outcomes_with_handler("shell", "executor.sh", "words() {", "words() { jq -r .text; return", tests)
    assert outcomes == {"exact": "pass", "rounded": "fail", "nan": "error", "no JSON": "error"}


@pytest.mark.parametrize("folder", [".", "-dash", "$(touch hacked) {0}/`x`"])
def test_any_folder_name_stays_a_name(folder):
    run, _ = printed_commands("python", folder)
    assert shell(run).returncode == 0
    assert not Path("hacked").exists()


def test_nothing_is_overwritten():
    Path("mine").mkdir()
    Path("mine/words.jsonl").write_text("precious")
    done = cli("new", "--protocol", "python", "mine")
    assert done.returncode == 2
    assert "mine/words.jsonl exists already" in done.stderr
    assert {path.name: path.read_text() for path in Path("mine").iterdir()} == {"words.jsonl": "precious"}


def test_a_missing_toolchain_is_named():
    done = cli("new", "--protocol", "java", "mine", env={"PATH": ""})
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
