"""What --update and --review write into a tree, and what they never write."""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from support import cli_here, needs
from support.declared import write
from support.golden import SHELL, TREE, changes_by, project, run

FOLDERS = 'cases = [{ input = "t/**/main.sh", folder = ".", stdout = "out", stderr = "err", written = "want" }]'


def test_only_the_streams_that_differ_are_written_and_the_status_is_never_zero():
    files = {"t/new.sh": "echo 1; echo no >&2; exit 3", "t/mended.sh": "echo 1", "t/mended.out": "[..]\n"}
    files |= {"t/mended.err": "old\n", "t/mended.status": "1\n", "t/other.sh": "exit 4", "t/other.status": "3\r\n"}
    project(files | {"t/other.out": "", "t/unselected.sh": "echo 1"})
    done, changes = changes_by("--update", "--exit-zero", "--skip", "t/unselected")
    assert done.status == 1
    assert changes == {
        **{"t/new.out": b"1\n", "t/new.err": b"no\n", "t/new.status": b"3\n"},
        **{"t/mended.err": None, "t/mended.status": None, "t/other.status": b"4\r\n"},
    }
    assert {"new     t/new.out", "removed t/mended.err", "changed t/other.status"} < set(done.text.split("\n"))


def test_wildcards_masks_and_line_ends_are_kept_and_paths_get_a_wildcard():
    script = 'echo "pid $$ said new"; echo "took $$ ms in $(pwd -P)/x [..]"'
    suite = TREE + "\nmasks = { TIME = '\\d+ ms' }\nline_ends = 'any'"
    project({"t/a.sh": script, "t/a.out": "pid [..] said old\r\n"}, suite)
    assert changes_by("--update")[1] == {"t/a.out": b"pid [..] said new\r\ntook [TIME] in [..]/x [\\..]\r\n"}
    assert run().status == 0


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo new; kill -9 $$", "the outcome 'crash'"),
        ("echo new; sh -c 'kill -9 $$'", "that of a crash"),
        ("no-such-program", "that of a crash"),
        ("printf 'Traceback (most recent call last):\\n' >&2; exit 1", "that of a crash"),
        ("echo new; sleep 9", "the outcome 'timeout'"),
        ("echo $$", "changed between two tries"),
        ("echo $API_TOKEN", "«$API_TOKEN», which may be a secret"),
        ("printf '\\377%s' $API_TOKEN", "«$API_TOKEN», which may be a secret"),
        ("echo $GIVEN >&2", "«$GIVEN», which may be a secret"),
        ("echo hello $LOGIN", "«$LOGIN», which may be a secret"),
        (f"'{sys.executable}' no-such.py", "that of a crash"),
        (f"'{sys.executable}' -m no_such", "that of a crash"),
    ],
)
def test_what_is_never_written(script, reason, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "inherited-4711")
    executor = SHELL + '\nenvironment = { GIVEN = "k3y-0815x", LOGIN = "swordfish" }'
    project({"t/a.sh": script, "t/a.out": "old\n", "t/b.sh": "echo b"}, TREE, executor)
    done, changes = changes_by("--update", "--timeout", "0.5" if "sleep" in script else "30")
    assert (changes, reason in done.text) == ({"t/b.out": b"b\n"}, True), done.text


def test_neither_a_mask_over_a_part_of_a_secret_nor_bytes_around_it_let_it_through():
    files = {
        "t/a.sh": "echo $API_TOKEN",
        "t/b.sh": "printf '\\377%s' $PIN",
        "t/c.sh": "printf '\\377'; pwd",
    }
    project(files, TREE + "\nmasks = { N = '\\d+' }")
    assert changes_by("--update", "--env", "API_TOKEN=abcdefgh1ijkl2mnop", "--env", "PIN=7391")[1] == {}


def test_a_secret_under_a_wildcard_does_not_stop_an_update():
    project({"t/a.sh": "echo key $API_TOKEN; echo new", "t/a.out": "key [..]\nold\n"})
    assert changes_by("--update", "--env", "API_TOKEN=given-4711")[1] == {"t/a.out": b"key [..]\nnew\n"}


def test_a_given_word_is_kept_if_it_is_a_setting_or_the_test_holds_it_already():
    files = {"t/a.sh": "echo $LOGIN new", "t/a.out": "swordfish old\n", "t/b.sh": "echo $MODE"}
    project(files, TREE, SHELL + '\nenvironment = { LOGIN = "swordfish", MODE = "verbose" }')
    assert changes_by("--update")[1] == {"t/a.out": b"swordfish new\n", "t/b.out": b"verbose\n"}


def test_a_link_is_followed_only_within_the_suite():
    files = {f"p/t/{name}/main.sh": "echo new" for name in ("file", "folder", "near")}
    files |= {"p/t/folder/out": "new\n", "p/common": "old\n", "notes/mine": "precious", "linked/main.sh": "echo new"}
    project(files, f'root = "p"\n{FOLDERS.replace("**", "*")}')
    write({"other/mine": "precious"})
    links = {"file/out": "notes/mine", "folder/want": "other", "near/out": "p/common", "linked": "linked"}
    for name, target in links.items():
        Path("p/t", name).symlink_to(Path(target).absolute())
    done, changes = changes_by("--update")
    assert changes == {"p/common": b"new\n", "p/t/near/out": b"new\n", "linked/out": b"new\n"}
    assert "out of the suite's folder: t/file/main, t/folder/main" in done.text


def test_an_input_is_not_written_through_a_link_among_the_written_files():
    project({"t/a/main.sh": "echo 1 > f", "t/a/out": "", "t/a/want/g": "", "t/b/main.sh": "", "t/b/out": ""}, FOLDERS)
    Path("t/a/want/f").symlink_to("../../b/main.sh")
    assert changes_by("--update")[1] == {}


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('stdout = "{stem}.out", stderr = "{stem}.out"', "`stdout` and `stderr` name the same file"),
        ('stdout = "{name}"', "`input` and `stdout` name the same file"),
        ('written = "."', "t/a.sh: it lies in the folder that `written` names"),
        ('written = "../t"', "t/a.sh: it lies in the folder that `written` names"),
        ('stdout = "want/out", written = "want"', "t/want/out: it lies in the folder that `written` names"),
    ],
)
def test_a_case_whose_files_overlap_is_refused(keys, problem):
    project({"t/a.sh": "echo 1; echo 2 >&2", "t/README": "precious"}, f'cases = [{{ input = "t/*.sh", {keys} }}]')
    done, changes = changes_by("--update")
    assert (done.status, changes, problem in done.text) == (2, {}, True), done.text


def test_a_known_issue_is_left():
    project({"t/a.sh": "echo wrong", "t/a.out": "right\n"})
    run()
    assert cli_here("accept", "run", "--known", "known.toml").returncode == 0
    done, changes = changes_by("--update", "--known", "known.toml")
    assert (done.status, changes, "known issue: t/a" in done.text) == (0, {}, True)


@pytest.mark.parametrize("edited", ["t/a.out", "t/a.sh", "t/a.err"])
def test_a_test_is_left_if_one_of_its_files_was_edited_during_the_run(edited):
    project({"t/a.sh": "echo new\n", "t/a.out": "old\n", "t/b.sh": f"echo '# edit' >> {edited}; echo b"})
    done, changes = changes_by("--update")
    assert (set(changes), changes[edited].endswith(b"# edit\n")) == ({edited, "t/b.out"}, True)
    assert "edited during the run: t/a" in done.text


def test_a_shared_file_changes_only_if_all_its_tests_agree():
    project({"t/a.sh": "echo new", "t/b.sh": "echo old", "t/all": "old\n"}, TREE.replace("{stem}.out", "all"))
    assert changes_by("--update")[1] == {}
    write({"t/b.sh": "echo new"})
    assert changes_by("--update")[1] == {"t/all": b"new\n"}


def test_a_status_is_not_half_written_where_the_case_has_no_file_for_it():
    project({"t/a.sh": "echo new; exit 1", "t/a.out": "old\n"}, 'cases = [{ input = "t/*.sh", stdout = "{stem}.out" }]')
    done, changes = changes_by("--update")
    assert (changes, "its status differs" in done.text) == ({}, True)


def test_with_several_executors_one_must_be_named():
    project({"t/a.sh": "echo $WHO"}, TREE, f'{SHELL}\n[executors.other]\n{SHELL}\nenvironment.WHO = "b"')
    done, changes = changes_by("--update")
    assert (done.status, changes, "--exec it" in done.text) == (2, {}, True)
    assert changes_by("--update", "--exec", "other")[1] == {"t/a.out": b"b\n"}


@needs("git")
def test_a_fetched_suite_is_refused():
    write({"origin/t/a.sh": "echo new", "origin/t/a.out": "old\n"})
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git tag v1"
    subprocess.run(script, shell=True, cwd="origin", check=True)
    project({}, f'git = "origin"\nrev = "v1"\n{TREE}')
    done = run("--update")
    assert (done.status, "it is fetched" in done.text) == (2, True)
    assert run().status == 1


def test_plain_expectations_are_written_as_text_or_json():
    suite = 'cases = [{ input = "t/*.in", expect = "{stem}.json" }]'
    files = {"t/a.in": '{"k": [1, 2]}', "t/a.json": '{ "k" : [1.0, 3] }\r\n', "t/new.in": "[1]"}
    project(files, suite, 'each = "cat"\nstdout = "json"')
    assert changes_by("--update")[1] == {"t/a.json": b'{ "k" : [1.0, 2] }\r\n', "t/new.json": b"[\n  1\n]\n"}
    assert run().status == 0


def test_written_files_are_added_changed_and_removed():
    files = {"t/a/main.sh": "mkdir d; printf '\\377' > d/new; echo 2 > changed", "t/a/out": ""}
    project(files | {"t/a/want/changed": "1\n", "t/a/want/d": "a file", "t/a/want/gone": ""}, FOLDERS)
    wanted = {"t/a/want/d/new": b"\xff", "t/a/want/changed": b"2\n", "t/a/want/gone": None, "t/a/want/d": None}
    assert changes_by("--update")[1] == wanted
    assert run().status == 0
    write({"t/a/main.sh": "echo 2 > changed; echo again > d"})
    assert changes_by("--update")[1] == {"t/a/want/d/new": None, "t/a/want/d": b"again\n"}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t/a.txtar",
            "why\n-- x/main.sh --\necho 1 | tee f\n-- x/err --\nold\n"
            "-- y/main.sh --\nprintf unended\n-- y/out --\n-- z --\n",
            "why\n-- x/main.sh --\necho 1 | tee f\n-- x/out --\n1\n-- x/want/f --\n1\n"
            "-- y/main.sh --\nprintf unended\n-- y/out --\n-- z --\n",
        ),
        (
            "t/a.hrx",
            "<==> x/main.sh\nprintf 1\n<==> x/out\n<==>\n====\n<==> y/main.sh\necho 2",
            "<==> x/main.sh\nprintf 1\n<==> x/out\n1\n<==>\n====\n<==> y/main.sh\necho 2\n<==> y/out\n2\n",
        ),
    ],
)
def test_an_archive_is_edited_in_place(name, before, after):
    project({name: before}, f'files = "{name}"\n{FOLDERS}')
    assert changes_by("--update")[1] == {name: after.encode()}
    assert changes_by("--update")[1] == {}


def like_changes():
    files = {f"t/{name}.sh": f"echo '> {name}'" for name in "abc"} | {"t/d.sh": "echo '> d'; echo also >&2"}
    project(files | {f"t/{name}.out": f"{name}\n" for name in "abcd"})


@pytest.mark.parametrize(
    ("typed", "taken"),
    [("y\nn\n", "abc"), ("what\n\nno\nyes\n", "d"), ("e\nn\ny\nq\n", "b"), ("y\n", "abc"), ("", "")],
)
def test_a_review_asks_once_for_the_tests_that_changed_in_just_the_same_way(typed, taken):
    like_changes()
    done, changes = changes_by("--review", typed=typed)
    assert '3 tests: in stdout, "> " was added. Take it?' in done.text
    assert ({Path(name).stem for name in changes}, done.status) == (set(taken), 1)


# Runs the update, and gets a real SIGKILL when the second file's draft is about to take its place.
KILLED_AT_SECOND_FILE = """
import os, runpy, sys

def kill(event, arguments):
    if event == "os.rename" and os.fspath(arguments[1]).endswith("want/g"):
        os.kill(os.getpid(), 9)

sys.addaudithook(kill)
sys.argv[1:] = ["run", "--update", "--out", "run"]
runpy.run_module("testdriver", run_name="__main__")
"""


@pytest.mark.slow
def test_a_kill_while_writing_leaves_each_file_old_or_new_and_the_next_update_finishes():
    files = {"t/a/main.sh": "ls -A; echo new | tee f > g", "t/a/out": "main.sh\n"}
    project(files | {"t/a/want/f": "old\n", "t/a/want/g": "old\n"}, FOLDERS)
    assert subprocess.run([sys.executable, "-c", KILLED_AT_SECOND_FILE], check=False).returncode == -9
    assert [Path("t/a/want", name).read_text() for name in "fg"] == ["new\n", "old\n"]
    [draft] = Path("t/a/want").glob(".g.*")
    write({f"t/a/{draft.name}": ""})
    assert changes_by("--update")[1] == {"t/a/want/g": b"new\n"}
    assert run().status == 0


@pytest.mark.parametrize("seed", range(4))
def test_after_an_update_the_run_passes_and_no_other_byte_has_changed(seed):
    random, pieces = Random(seed), ["a", "é", " ", "\n", "\r\n", "[..]", "\n[...]\n", "[\\..]", "\udcff"]
    files, wanted = {}, set()
    for name in (f"t/{number}" for number in range(10)):
        answer = {suffix: "".join(random.choices(pieces, k=random.randrange(5))) for suffix in ("out", "err")}
        answer["status"] = random.choice(["", "2\n"])
        files[f"{name}.sh"] = f"cat {name}.said-out; cat {name}.said-err >&2; exit {answer['status'] or 0}"
        for suffix, text in answer.items():
            files[f"{name}.said-{suffix}"] = os.fsencode(text)
            files[f"{name}.{suffix}"] = os.fsencode(text)
            if random.random() < 0.5:
                files[f"{name}.{suffix}"] = random.choice(["7\n"] if suffix == "status" else ["old", "old [..]\n"])
                wanted.add(f"{name}.{suffix}")
    project(files)
    assert set(changes_by("--update")[1]) == wanted
    done, changes = changes_by("--update")
    assert (done.status, changes, set(done.outcomes.values())) == (0, {}, {"pass"})
