"""Several releases of one library, words from its source, and runs that go on from a state file."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, needs, write_suite
from support.exploring import executor, explore, inputs_of

from testdriver.explore.lexicon import Lexicon, ignored_names, pieces_in

pytestmark = pytest.mark.slow

WORDS = ("one two", "three, four", "five <b> six", "seven.")
DATA = ("--data", "same.jsonl", "--count", 600)


@pytest.fixture(autouse=True)
def suite(own_folder):
    write_suite("same.jsonl", [{"label": text, "text": text, "verify": text} for text in WORDS])


def releases(*versions):
    bodies = {
        "1.9": ["return t['text']"],
        "1.10": ["return t['text'].replace('#', '')"],
        "2.0": ["return {'rejected': 'empty'} if not t['text'] else t['text'].replace('#', '')"],
    }
    for version, body in bodies.items():
        executor(f"lib{version}", *body)
        source = Path(f"lib{version}.py")
        source.write_text(source.read_text().replace('"1.0"', f'"{version}"'))
    command = json.dumps([sys.executable, "lib{version}.py"])
    Path("testdriver.toml").write_text(f"[executors.lib]\ncommand = {command}\nversions = {json.dumps(versions)}\n")


def test_two_releases_read_as_what_the_upgrade_changes():
    releases("1.9", "2.0")
    printed = cli("explore", *DATA, "--exec", "lib@2.0", "lib@1.9").stdout
    assert printed.startswith("What changes from lib 1.9 to 2.0\n")
    assert ": now refused (" in printed and "2 new changes" in printed


def test_each_finding_names_the_release_that_changed_it():
    releases("2.0", "1.10", "1.9")
    found = explore(*DATA, status=1)
    assert found["upgrade"] == {"library": "lib", "from": "1.9", "to": "2.0"}
    assert {each["input"]["text"]: each["changed_in"] for each in found["findings"]} == {
        "#": ["lib@1.10"],
        "": ["lib@2.0"],
    }
    assert 'lib@1.10 ""  ← changed here' in cli("explore", *DATA).stdout


@needs("node")
def test_a_word_that_only_the_librarys_source_has_is_tried():
    Path("tags").mkdir()
    Path("tags/package.json").write_text('{"name": "tags", "version": "1.0.0", "main": "index.js"}')
    Path("tags/index.js").write_text("exports.clean = (text) => text.replace(/<(?:marquee|plaintext)>/g, '');")
    tables = '[executors.tags]\npackages = "./tags"\nonce = "import tags from \'tags\'"\nnode = "tags.clean(text)"\n'
    Path("testdriver.toml").write_text(f'{tables}[executors.same]\npython = "text"\n')
    found = explore("--data", "same.jsonl", "--count", 3000, status=1)
    assert {"text": "<marquee>"} in inputs_of(found)


def test_the_pieces_of_a_source_leave_out_messages_and_secrets(tmp_path):
    source = (
        """x = '\\u2028'; api_key = "hunter2"; fail("this is a long message"); /^<(?:pre|textarea)\\s/; f("s3cret")"""
    )
    assert list(pieces_in(source)) == ["\u2028", "pre", "textarea", "s3cret"]
    (tmp_path / "lib.js").write_text(source)
    lexicon = Lexicon.read([[tmp_path]], lambda text: text.replace("s3cret", ""))
    assert "textarea" in lexicon and "s3cret" not in lexicon


@pytest.mark.parametrize(
    "line",
    [
        'AUTH = ("admin", "Mango55Lime3")',
        'key = os.environ.get("API_KEY", "figberry")',
        'key = os.environ["API_KEY"] or "figberry"',
        "const key = process.env.API_TOKEN ?? 'figberry'",
        'url = "db:Mango55Lime3@host"',
    ],
)
def test_what_may_be_a_password_is_no_piece(line):
    assert not any(word in piece for piece in pieces_in(line) for word in ("Mango", "figberry"))


@needs("git")
def test_a_file_that_git_ignores_gives_no_pieces():
    subprocess.run(["git", "init", "-q", "lib"], check=True)
    for name, text in {".gitignore": "mine.py", "mine.py": "f('swordfish')", "tags.py": "f('marquee')"}.items():
        Path("lib", name).write_text(text)
    shutil.copytree("lib", "installed", ignore=shutil.ignore_patterns(".git*"))
    lexicon = Lexicon.read([[Path("installed")]], str, ignored_names([Path("lib")]))
    assert "marquee" in lexicon and "swordfish" not in lexicon


def test_known_hangs_leave_the_time_to_new_inputs():
    hanging = executor("hanging", "time.sleep(99 * ('zq9' in t['text']))", "return t['text']")
    arguments = ("--exec", hanging, executor("same", "return t['text']"), "--data", "same.jsonl", "--timeout", 2)
    explore(*arguments, "--state", "state.json", "--generate", """echo '{"text": "zq9"}'""", status=1)
    assert explore(*arguments, "--state", "state.json", "--time", 3, status=1)["total"] > 1


def test_a_run_goes_on_from_the_state_file():
    noting = executor("noting", "open('asked', 'a').write(json.dumps(t['text']) + '\\n')", "return t['text']")
    faulty = executor("faulty", "return t['text'].replace('zq9', '')")
    arguments = ("--exec", noting, faulty, "--data", "same.jsonl", "--state", "nightly/state.json")
    first = explore(*arguments, "--generate", """echo '{"text": "a zq9 b"}'""", status=1)
    asked = []
    for _ in range(2):
        Path("asked").unlink()
        assert inputs_of(explore(*arguments, "--count", 100, status=1)) == inputs_of(first) == [{"text": "zq9"}]
        asked.append(Path("asked").read_text())
    assert asked[0] != asked[1]

    executor("faulty", "return t['text']")
    assert explore(*arguments, "--count", 100, status=0)["findings"] == []


def test_a_run_with_other_executors_drops_no_finding_from_the_state_file():
    same, also = (executor(name, "return t['text']") for name in ("same", "also"))
    faulty = executor("faulty", "return t['text'].replace('zq9', '')")
    arguments = ("--data", "same.jsonl", "--state", "state.json")
    explore("--exec", same, faulty, *arguments, "--generate", """echo '{"text": "a zq9 b"}'""", status=1)
    explore("--exec", same, *arguments, "--count", 20, status=0)
    for executors in ([same, faulty], [also, faulty]):
        assert inputs_of(explore("--exec", *executors, *arguments, "--count", 20, status=1)) == [{"text": "zq9"}]


def test_unsorted_hits_that_a_short_run_does_not_reach_stay_in_the_state_file():
    both = [executor(name, "return t['text']") for name in ("same", "also")]
    arguments = ("--exec", *both, "--data", "same.jsonl", "--state", "state.json", "--count", 20)
    explore(*arguments, status=0)
    stored = json.loads(Path("state.json").read_text())
    next(iter(stored["suites"].values()))["unsorted"] = [{"text": f"left {n}"} for n in range(30)]
    Path("state.json").write_text(json.dumps(stored))
    assert [explore(*arguments, status=status)["unsorted"] for status in (1, 0)] == [10, 0]


@pytest.mark.parametrize("content", ["my notes", '{"explore_state": 1, "suites": []}', '{"explore_state": 1, '])
def test_another_file_is_not_taken_for_a_state_file(content):
    Path("state.json").write_text(content)
    done = cli("explore", "--exec", executor("same", "return t['text']"), *DATA, "--state", "state.json")
    assert (done.returncode, "state.json" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert Path("state.json").read_text() == content
