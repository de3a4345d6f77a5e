"""What the tests of a golden tree expect, and how their commands are started."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from support import cli, cli_here, needs
from support.declared import write
from support.golden import TREE, changes_by, files_now, project, run

FOLDERS = 'cases = [{ input = "t/*/main.sh", folder = ".", stdout = "out", stderr = "err", written = "want" }]'


def test_each_stream_is_checked_and_a_missing_file_means_empty_or_zero():
    script = "echo a; echo b >&2; exit 3"
    right = {"out": "a\n", "err": "b\n", "status": "\ufeff3\r\n"}
    tests = {"right": right, "quiet": right | {"err": None}, "zero": right | {"status": None}}
    tests |= {"new": right | {"out": None}, **{name: right | {name: "4"} for name in right}}
    files = {f"t/{name}.{suffix}": text for name, own in tests.items() for suffix, text in own.items() if text}
    project(files | {f"t/{name}.sh": script for name in tests} | {"t/lib.txt": ""})
    done = run()
    assert done.status == 1
    assert done.outcomes == {f"t/{name}": "pass" if name == "right" else "fail" for name in tests}
    assert "the test is new" in done.text


def test_a_case_without_a_status_expects_zero_whatever_the_executor_rejects():
    files = {"t/a.sh": "exit 1", "t/a.out": "", "t/b.sh": "echo noise >&2", "t/b.out": ""}
    project(files, 'cases = [{ input = "t/*", stdout = "{stem}.out" }]', 'each = "sh"\nreject = [1]')
    assert run().outcomes == {"t/a": "fail", "t/b": "pass"}


def test_a_suite_that_only_expects_failures_needs_their_message():
    project({"t/a.sh": "echo no >&2; exit 1", "t/a.err": "no\n"}, 'cases = [{ input = "t/*.sh", status = 1 }]')
    done = run()
    assert (done.status, "nothing shows that it reads them" in done.text) == (2, True)
    project({}, 'cases = [{ input = "t/*.sh", status = 1, stderr = "{stem}.err" }]')
    assert run().status == 0


def test_a_signal_and_a_timeout_are_no_status():
    files = {"t/a.sh": "kill -9 $$", "t/a.status": "137", "t/b.sh": "sleep 9", "t/b.status": "143"}
    project(files | {"t/a.out": "", "t/b.out": "b"})
    assert run("--timeout", "0.3").outcomes == {"t/a": "crash", "t/b": "timeout"}
    write({"t/a.status": "-9"})
    done = run()
    assert (done.status, "t/a.status: an expected status is a number from 0 to 255" in done.text) == (2, True)


def test_a_marker_holds_the_stderr_of_a_test_that_must_fail():
    files = {"t/a.sh": "echo no >&2; exit 7", "t/b.sh": "echo no >&2", "t/c.sh": "echo other >&2; exit 7"}
    files |= {f"t/{name}.error": "no\n" for name in "abc"}
    project(
        files, 'cases = [{ input = "t/*.sh", stdout = "{stem}.out", stderr = "{stem}.err", reject = "{stem}.error" }]'
    )
    assert run().outcomes == {"t/a": "pass", "t/b": "fail", "t/c": "fail"}


def test_a_failure_has_a_diff_with_context_for_each_stream():
    lines = [f"{number}\n" for number in range(1, 21)]
    project(
        {"t/a.sh": "seq 20; echo new >&2", "t/a.out": "".join(lines).replace("\n10\n", "\nten\n"), "t/a.err": "old\n"}
    )
    shown = [line.strip() for line in run().text.split("\n")]
    start = shown.index("stdout   @@ -7,7 +7,7 @@")
    assert shown[start + 1 : start + 12] == [
        *("7", "8", "9", "- ten", "+ 10", "11", "12", "13"),
        *("stderr   @@ -1 +1 @@", "- old", "+ new"),
    ]


def test_a_difference_in_line_ends_is_named_and_can_be_ignored():
    project({"t/a.sh": "echo a", "t/a.out": "a\r\n"})
    assert 'line_ends = "any"' in run().text
    project({}, TREE + '\nline_ends = "any"')
    assert run().status == 0


def test_an_expected_file_without_an_input_is_a_doubt():
    project({"t/a.sh": "", "t/a.out": "", "t/lost.err": "x"})
    done = run()
    assert (done.status, "t/lost.err" in done.text) == (2, True)


@pytest.mark.parametrize(
    "files",
    [
        {"t/a.sh": "# ARGS: 'x y'\n# ARGS: z\n# ENV: V='a b'\n# STDIN: in\n{}"},
        {"t/a.sh": "{}", "t/a.args": "\ufeff'x y'\r\nz\r\n", "t/a.env": "# why\r\nV=a b\r\n", "t/a.stdin": "in\n"},
        {"t/a.sh": "# ARGS: 'x y'\n{}", "t/a.args": "z", "t/a.env": 'V="a b"', "t/a.stdin": "in\n"},
    ],
)
@pytest.mark.parametrize("command", ["sh {input:path}", "sh {input:path} {args}", "sh -c 'sh $0 {args}' {input:path}"])
def test_a_test_has_its_own_arguments_variables_and_stdin(files, command):
    files = {name: text.replace("{}", 'echo "$#|$1|$2|$V|$(cat)"') for name, text in files.items()}
    files |= {
        "t/a.out": "2|x y|z|a b|in\n",
        "t/b.sh": 'echo "$#$V"\n' + "\n" * 10 + "# ARGS: late",
        "t/b.out": "0own\n",
    }
    keys = ', args = "{stem}.args", environment = "{stem}.env", stdin = "{stem}.stdin" }]'
    suite = TREE.replace(" }]", keys) if "t/a.args" in files else TREE
    project(files, suite, f'each = "{command}"\nenvironment.V = "own"')
    done = run()
    assert (done.status, done.outcomes) == (0, {"t/a": "pass", "t/b": "pass"})


@pytest.mark.parametrize("key", ["args", "environment", "stdin"])
def test_a_file_of_settings_that_no_test_has_is_a_doubt_and_updates_nothing(key):
    project({"t/a.sh": "echo new", "t/a.out": "old\n"}, TREE.replace(" }]", f', {key} = "{{stem}}.slip" }}]'))
    done = run("--update")
    assert done.status == 2 and f"no test has the file that `{key}` names, such as t/a.slip" in done.text
    assert Path("t/a.out").read_text() == "old\n"


def test_tests_may_not_share_the_folder_of_their_written_files():
    files = {"t/a.sh": "", "t/a.out": "", "t/b.sh": "", "t/b.out": "", "t/made/notes.md": "mine"}
    project(files, TREE.replace(" }]", ', written = "made" }]'))
    done = run("--update")
    assert done.status == 2 and "its folder t/made is another test's too" in done.text
    assert Path("t/made/notes.md").read_text() == "mine"


@needs("git")
def test_a_secret_in_a_file_of_variables_that_git_ignores_is_refused():
    files = {"t/a.sh": "echo $API_TOKEN", "t/a.out": "Pq72kdLs93mZx1\n", "t/a.env": "API_TOKEN=Pq72kdLs93mZx1"}
    project(files, TREE.replace(" }]", ', environment = "{stem}.env" }]'))
    subprocess.run(["git", "init", "-q"], check=True)
    assert run().status == 0
    write({".gitignore": "*.env", "t/a.sh": "echo  $API_TOKEN"})
    done = run()
    assert done.status == 2 and "Git ignores this file, and API_TOKEN may be a secret" in done.text


def test_a_known_issue_and_a_baseline_hold_while_only_what_a_wildcard_covers_varies():
    project({"t/a.sh": "echo pid $$; echo wrong", "t/a.out": "pid [..]\nright\n"})
    run()
    assert cli("accept", "run", "--known", "known.toml").returncode == 0
    Path("run").rename("before")
    assert (run("--known", "known.toml").status, run("--baseline", "before").status) == (0, 0)
    write({"t/a.sh": "echo pid $$; echo wrong", "t/a.out": "pid 1\nright\n"})
    assert run("--known", "known.toml").status == 1


def test_a_bad_comment_is_named_with_its_line():
    project({"t/a.sh": "\n# ARGS: 'open", "t/a.out": ""})
    assert "t/a.sh:2: it cannot be split into words" in run().text


def test_a_file_that_says_it_is_deleted_is_not():
    files = {"main.sh": "echo '[deleted]' > old", "old": "", "out": "", "want/old": "[deleted]\n"}
    project({f"t/a/{name}": text for name, text in files.items()}, FOLDERS)
    assert run().status == 1


def test_a_folder_runs_in_a_fresh_copy_without_its_expectations():
    script = 'ls; ./tools/copy; rm old; echo more >> log; echo "$PWD/log $PWD"'
    files = {"main.sh": script, "tools/copy": "#!/bin/sh\nmkdir d; cp log d/new", "old": "", "log": "a\n"}
    files |= {"out": "log\nmain.sh\nold\ntools\nlog .\n", "want/d/new": "a\n", "want/log": "a\nmore\n"}
    project({f"t/a/{name}": text for name, text in (files | {"want/old": "[deleted]\n"}).items()}, FOLDERS)
    before = files_now()
    assert (run().status, files_now()) == (0, before)
    Path("t/a/want/d/new").rename("t/a/want/d/other")
    done = run()
    assert (done.status, "it was not written" in done.text, "it was not expected" in done.text) == (1, True, True)


def test_a_script_of_the_project_is_found_from_a_copy():
    suite = 'cases = [{ input = "t/*/cmd", args = "{name}", folder = ".", stdout = "out" }]'
    files = {"tool.sh": 'cat "$1" -', "t/a/cmd": "data", "t/a/data": "1\n", "t/a/out": "1\n"}
    project(files, suite, 'each = "sh tool.sh"')
    assert run().status == 0


def test_an_archive_is_a_folder():
    archive = "-- main.sh --\ncat lib > made; echo $0\n-- lib --\nx\n-- out --\nmain.sh\n-- want/made --\nx\n"
    suite = 'files = "t/*.txtar"\n' + FOLDERS.replace('folder = ".", ', "")
    project({"t/a.txtar": archive, "t/b.txtar": archive.replace("cat lib", "echo y")}, suite)
    assert run().outcomes == {"t/a/main": "pass", "t/b/main": "fail"}


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "C:\\out"])
def test_no_file_of_a_record_is_written_outside_its_folder(name):
    tests = [{"label": "a", "input": "", "files": {name: "x"}, "out": ""}]
    project({"t.json": json.dumps(tests)}, 'files = "t.json"\nstdout = "out"')
    done = run()
    assert (done.outcomes, "outside its folder" in done.text) == ({"a": "error"}, True)


def test_a_changed_file_of_a_large_suite_is_not_taken_from_the_cache():
    project({f"t/{number}.{suffix}": "" for number in range(500) for suffix in ("sh", "out")})
    assert run("--label", "t/7").status == 0
    write({"t/7.err": "x"})
    assert run("--label", "t/7").status == 1


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        (TREE + "\nmasks = { TIME = '(' }", "`masks`: the mask 'TIME' is no regular expression"),
        (TREE + "\nmasks = ['a']", "must give each name a regular expression"),
        (TREE.replace("*.sh", "*/"), "If each folder is a test, name a file in it"),
        (TREE.replace("stderr", "expect"), "`expect` does not go with `stdout`"),
        (TREE.replace("}]", '}, { input = "*.x", reject = true }]'), "either all of the `cases`"),
        ('cases = [{ input = "t/*.sh", expect = "x", args = "y" }]', "`args` needs `stdout`"),
        (TREE + '\ncompare = "accepted"', "the comparison for stdout"),
    ],
)
def test_a_wrong_table_is_refused(suite, message):
    project({"t/a.sh": ""}, suite)
    done = run()
    assert (done.status, message in done.text) == (2, True), done.text


def test_a_return_comment_gives_the_status():
    files = {"t/a.sh": "# RETURN: 42\nexit 42", "t/b.sh": "# RETURN: 42\r\n", "t/c.sh": "# RETURN: the sum\n"}
    project(files | {f"t/{name}.out": "" for name in "abc"})
    assert run().outcomes == {"t/a": "pass", "t/b": "fail", "t/c": "pass"}
    assert changes_by("--update")[1] == {}
    write({"t/a.status": "42"})
    assert "t/a.sh:1: both this comment and t/a.status give the status" in run().text


@pytest.mark.parametrize("comment", ["CMD: echo other", "OUT: err 2", "OUT: txt other.txt", "OUT: out -"])
def test_a_test_with_a_comment_of_turnt_that_is_not_followed_is_neither_run_nor_updated(comment):
    files = {"t/a.sh": f"# why\n# {comment}\necho a", "t/a.out": "a\n", "t/new.sh": f"# {comment}\necho new"}
    project(files | {"t/b.sh": "# OUT: eax = the sum\n", "t/b.out": ""})
    done, changes = changes_by("--update")
    assert (done.status, changes, done.outcomes) == (2, {}, {"t/a": "skipped", "t/b": "pass", "t/new": "skipped"})
    assert (run().status, run("--label", "t/b").status) == (2, 0)
    assert f"t/a.sh:2: a test is not run: turnt's {comment[:4]} comment is not followed" in done.text


@pytest.mark.parametrize("config", ["turnt.toml", "t/turnt.toml"])
def test_beside_its_config_the_comments_of_turnt_count_anywhere(config):
    late = 'echo "$@"' + "\n" * 12
    files = {"t/a.sh": late + ": ARGS: x", "t/b.sh": late + ": RETURN: 1", "t/c.sh": late + ": CMD: false"}
    project(files | {"t/a.out": "x\n", "t/b.out": "\n", "t/c.out": "\n"})
    assert run().outcomes == {"t/a": "fail", "t/b": "pass", "t/c": "pass"}
    write({config: ""})
    assert run().outcomes == {"t/a": "pass", "t/b": "fail", "t/c": "skipped"}


@needs("git")
def test_a_fetched_test_with_arguments_is_not_judged_without_them():
    write({"origin/t/a.sh": '# ARGS: x\necho "$@"', "origin/t/a.out": "\n", "origin/t/b.sh": "", "origin/t/b.out": ""})
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git tag v1"
    subprocess.run(script, shell=True, cwd="origin", check=True)
    project({}, f'git = "origin"\nrev = "v1"\n{TREE}')
    done = run()
    assert (done.status, done.outcomes) == (2, {"t/a": "skipped", "t/b": "pass"})


def test_the_message_in_junit_names_each_stream_that_differs():
    project({"t/a.sh": "echo same; echo new; exit 3", "t/a.out": "same\nold\n"})
    run("--junit", "junit.xml")
    assert 'message="stdout: - old; + new; status: expected 0, actual 3"' in Path("junit.xml").read_text()


@pytest.mark.parametrize("suffix", ["out", "err", "status"])
def test_a_folder_in_the_place_of_an_expected_file_is_named_and_settled(suffix):
    files = {"t/a.sh": "echo 1", "t/a.out": "1\n", "t/b.sh": "echo 2 > made", f"t/b.{suffix}/made": "2\n"}
    project(files)
    done, changes = changes_by("--update")
    assert (done.status, changes, done.outcomes["t/b"]) == (2, {}, "skipped")
    assert f"t/b.{suffix}: it is a folder" in done.text
    project({}, TREE + '\nexclude = ["t/b.sh"]')
    assert run().status == 0
    project({}, TREE.replace("[{", f'[{{ input = "t/b.sh", written = "{{stem}}.{suffix}" }}, {{'))
    done = run()
    assert (done.status, done.outcomes["t/b"]) == (0, "pass")


def test_a_tab_is_spelt_out_only_where_white_space_is_what_changed():
    project({"t/a.sh": r"printf '\tsame\n\tnew\n\tsame\n\tx\n'", "t/a.out": "\tsame\n\told\n\tsame\n    x\n"})
    assert [line.strip() for line in run().text.split("\n") if "<U+0009>" in line][:1] == ["+ <U+0009>x"]


def test_many_files_without_an_input_are_counted_and_get_a_glob_that_hides_no_test():
    project({"t/a.sh": "", "t/a.out": "", **{f"t/v{number}.x{number}.lint.out": "" for number in range(40)}})
    text = run().text
    assert ("The same goes for 39 more files" in text, 'exclude = ["t/*.lint.out"].' in text) == (True, True)
    project({}, TREE + '\nexclude = ["t/*.lint.out"]')
    assert run().status == 0
    project({"t/b.lint.sh": "", "t/b.lint.out": ""})
    text = run().text
    assert ("*" in text, "That leaves 10 more such names" in text) == (False, True)


def test_a_folder_in_the_place_of_a_plain_expectation_is_not_left_to_update():
    files = {"t/a.sh": "echo 1", "t/a.out": "1\n", "t/b.sh": "echo 2", "t/b.out/made": "2\n"}
    project(files, 'cases = [{ input = "t/*.sh", expect = "{stem}.out" }]')
    text = run().text
    assert ("it is a folder" in text, "--update" in text) == (True, False)
    assert "since t/b.out is a folder" in run("--update").text


def test_new_config_has_a_suite_for_each_of_two_folders_of_one_name():
    assert "<U+" not in cli_here("new", "config", "empty").stdout
    write(
        {f"{top}testdata/{stem}.{suffix}": "1" for top in ("", "lint/") for stem in "ab" for suffix in ("x", "golden")}
    )
    cli_here("new", "config")
    suites = tomllib.loads(Path("testdriver.toml").read_text())["suites"]
    assert [suite["cases"][0]["input"] for suite in suites.values()] == ["testdata/*.x", "lint/testdata/*.x"]


def test_new_config_prefers_the_plain_name_though_a_few_inputs_lack_it():
    write({f"testdata/case{n}.{suffix}": "1" for n in range(10) for suffix in ("x", "golden", "lint.golden")})
    Path("testdata/case0.golden").unlink()
    cli_here("new", "config")
    assert 'stdout = "{stem}.golden"' in Path("testdriver.toml").read_text()
