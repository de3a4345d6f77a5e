from pathlib import Path

import pytest
from support import is_running, wait_until
from support.programs import assert_all_pass, outcomes, results_for, run_project, version_in

from testdriver.core.errors import UserError

NOT_UTF8 = {"base64": "/wA="}
SCRIPT = 'each = "sh"\nstdin = "script"\n'


def test_a_field_goes_to_stdin_byte_for_byte():
    values = ["", "é\r\n\u2028", "#EXIT\n", "x" * 3_000_000, NOT_UTF8]
    tests = {str(n): {"text": value, "other": 1, "verify": value} for n, value in enumerate(values)}
    assert_all_pass('each = "cat"\nstdin = "text"\nstdout = "bytes"', tests)


def test_without_stdin_the_input_is_chosen_by_rule():
    tests = {
        "input": {"input": [1], "other": 2, "verify": [1]},
        "only": {"data": {"n": 10**30}, "verify": {"n": 10**30}},
        "several": {"a": 1, "b": "2", "verify": {"a": 1, "b": "2"}},
    }
    assert_all_pass('each = "cat"\nstdout = "json"', tests)


@pytest.mark.parametrize("each", ["\"printf '%s|%s' x={a} {{a}}\"", '["printf", "%s|%s", "x={a}", "{{a}}"]'])
def test_arguments_pass_through_no_shell(each):
    values = ["$(touch made) `touch made`; touch made", "two words", "{a}", "'\"\n", ""]
    assert_all_pass(f"each = {each}", {str(n): {"a": a, "verify": f"x={a}|{{a}}"} for n, a in enumerate(values)})
    assert not Path("made").exists()


def test_a_field_as_a_file_is_removed_afterwards():
    table = """each = ["sh", "-c", 'echo "$0" >> paths; cat "$0" -', "{a:file.toml}"]\nstdout = "bytes" """
    assert_all_pass(table, {"text": {"a": "é", "verify": "é"}, "bytes": {"a": NOT_UTF8, "verify": NOT_UTF8}})
    paths = [Path(line) for line in Path("paths").read_text().splitlines()]
    assert [(path.name, path.parent.exists()) for path in paths] == [("a.toml", False)] * 2


def test_the_name_of_a_fields_file_is_the_same_in_every_run():
    script = 'case $(cat "$0") in bad) echo "$0:1: bad" >&2; exit 1;; esac; echo "$0"; basename "${0%/*}"'
    tests = {"good": {"a": "", "verify": "a.toml\ntestdriver-files\n"}}
    tests["bad"] = {"a": "bad", "compare": "rejected", "verify": "a.toml:1: bad"}
    assert_all_pass(f"each = ['sh', '-c', '{script}', '{{a:file.toml}}']\nreject = 1", tests)


@pytest.mark.parametrize("name", ["the input", "0", "../in (UTF-8)"])
def test_a_command_can_name_any_field(name):
    table = f"""each = ["sh", "-c", 'printf "$0|{{{{{name}}}}}|"; cat "$1" -', "{{{name}}}", "{{{name}:file}}"]"""
    assert_all_pass(table, {"a": {name: "x", "verify": f"x|{{{name}}}|x"}})


@pytest.mark.parametrize("word", ["{the inptu}", "{ the input }", "{the input:flie}"])
def test_braces_that_nearly_name_a_field_are_refused(word):
    (result,) = results_for(f'each = ["true", "{word}"]', {"a": {"the input": "x", "verify": ""}}).values()
    assert (result["outcome"], "write {the input}" in result["reason"]) == ("error", True)


def test_a_scripts_own_braces_are_left_alone():
    assert_all_pass("""each = ["awk", "{ print $2 } {print NF}"]""", {"a": {"text": "x y", "verify": "y\n2\n"}})


@pytest.mark.slow
def test_output_that_goes_through_a_child_is_waited_for_and_a_background_child_is_not():
    scripts = dict.fromkeys(map(str, range(100)), "exec > >(tee /dev/null); echo out")
    scripts["slow filter"] = "exec > >(sleep 0.3; cat); echo out"
    scripts["both"] = "exec > >(tee /dev/null); sleep 100 & echo out"
    scripts["held back"] = "exec > >(sort); sleep 100 & echo out"
    # If one of these were waited for, its second line would be part of the result.
    scripts["sleeps"] = "(sleep 1.5; echo late) & echo out"
    scripts["computes"] = "(while ((SECONDS < 3)); do :; done; echo late) & echo out"
    tests = {label: {"script": script, "verify": "out\n"} for label, script in scripts.items()}
    assert_all_pass('each = "bash"\nstdin = "script"', tests)


@pytest.mark.slow
@pytest.mark.parametrize("has_proc", [True, False])
def test_output_that_may_be_cut_is_not_judged(has_proc, monkeypatch):
    from testdriver.transport import stragglers

    monkeypatch.setattr(stragglers, "_LONGEST_SECONDS", 0.3)
    if not has_proc:
        monkeypatch.setattr(stragglers, "_PROCESSES", Path("no-proc"))
    tests = {
        "cut": {"script": "echo out; exec > >(sleep 100; cat); echo more", "verify": "out\n"},
        "elsewhere": {"script": "echo in | sleep 100 > /dev/null & echo out", "verify": "out\n"},
    }
    results = results_for('each = "bash"\nstdin = "script"', tests)
    assert outcomes(results) == {"cut": "error", "elsewhere": "pass"}
    assert "may not be whole" in results["cut"]["reason"]


def test_only_a_listed_status_is_a_rejection():
    scripts = {"listed": "echo bad key >&2; exit 1", "other": "echo oops >&2; exit 2", "signal": "kill -SEGV $$"}
    tests = {label: {"script": script, "compare": "rejected"} for label, script in (scripts | {"none": ":"}).items()}
    results = results_for(SCRIPT + "reject = [1]", tests | {"valid": {"script": "exit 1", "verify": ""}})
    assert outcomes(results) == {"listed": "pass", "other": "crash", "signal": "crash", "none": "fail", "valid": "fail"}
    assert "bad key" in results["listed"]["reason"]
    assert results["other"]["stderr"] == "oops"
    assert results["signal"]["reason"] == "sh was killed by SIGSEGV"
    assert "stderr" not in results["signal"]


def test_a_crash_is_not_tried_again():
    results = results_for(SCRIPT, {"once": {"script": "test -e seen || { touch seen; exit 3; }", "verify": ""}})
    assert outcomes(results) == {"once": "crash"}


@pytest.mark.parametrize(
    ("table", "test", "reason"),
    [
        (SCRIPT, {"other": ""}, "the test has no field 'script'"),
        (SCRIPT, {"script": r"printf '\377'"}, "not UTF-8"),
        (SCRIPT + 'stdout = "json"', {"script": "echo NaN"}, "not JSON"),
        (SCRIPT + 'stdout = "json"', {"script": f"echo {'[' * 300}{']' * 300}"}, "nested more than 200"),
        (SCRIPT, {"script": "yes"}, "limit of 32 MiB"),
        ('each = "echo {a}"', {"a": "\0"}, "has a NUL"),
        ('each = "echo {a}"', {"a": "x" * 3_000_000}, "echo cannot start"),
    ],
)
def test_what_cannot_be_put_or_read_never_passes_for_an_expected_error(table, test, reason):
    (result,) = results_for(table, {"it": test | {"compare": "error"}}).values()
    assert result["outcome"] == "error"
    assert reason in result["reason"]


@pytest.mark.slow
def test_a_timeout_ends_the_process_and_its_children():
    tests = {
        "hangs": {"script": "sleep 100 & echo $! >> pids; wait", "verify": ""},
        "leaves a child": {"script": "sleep 100 & echo $! >> pids", "verify": ""},
    }
    assert outcomes(results_for(SCRIPT, tests, timeout=2)) == {"hangs": "timeout", "leaves a child": "pass"}
    wait_until(lambda: not any(map(is_running, Path("pids").read_text().split())))


def test_jobs_run_side_by_side():
    meet = "touch {0}; until test -e {1}; do sleep 0.01; done"
    tests = {own: {"script": meet.format(own, other), "verify": ""} for own, other in ("ab", "ba")}
    assert_all_pass(SCRIPT, tests, jobs=2)


def test_the_program_is_found_from_its_folder_and_told_apart_by_its_bytes():
    Path("sub").mkdir()
    versions = []
    for word in ("one", "two"):
        Path("sub/say").write_text(f'#!/bin/sh\nprintf "{word} $WHO"')
        Path("sub/say").chmod(0o755)
        table = 'each = "./say"\nfolder = "sub"\nsetup = "export WHO=me"'
        versions.append(version_in(assert_all_pass(table, {"a": {"verify": f"{word} me"}})))
    assert versions[0]["platform"] == "say"
    assert versions[0] != versions[1]


def test_a_missing_program_runs_nothing():
    run = run_project('each = "no-such-decoder"', {"a": {"compare": "rejected"}})
    assert (run.exit_status, run.counts["not_run"]) == (2, 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('each = "a | b"', "runs without a shell"),
        ('each = "a \'b"', "no closing quotation"),
        ("each = []", "must start with a program"),
        ('each = "{input}"', "must start with a program"),
        ('each = "a"\nreject = 0', "cannot hold 0"),
        ('each = "a"\ncall = "python:a:b"', "cannot be used together"),
        ('each = "a"\nrejects = "E"', "`rejects` needs `python` or"),
        ('command = "a"\nstdout = "json"', "`stdout` needs `each`"),
        ('call = "ruby:a:b"', "does not name a function"),
        ('chain = ["it"]', "two executors"),
        ('chain = ["it", "it"]', "made of other executors itself"),
        ('chain = ["a", "b"]', "'a', which is no executor"),
    ],
)
def test_a_wrong_table_is_refused_with_its_line(table, message):
    with pytest.raises(UserError, match=rf"testdriver.toml:2: executor 'it': .*{message}"):
        run_project(table, {"a": {"verify": 1}})
