import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, results_of, wait_until, write_suite
from support.exploring import DATA, executor, explore, inputs_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("twice_suite")]


def test_a_finding_has_its_smallest_input_every_answer_and_the_odd_one_out(good, bad):
    other = executor("other", "return float(2 * t['n']) if abs(t['n']) < 2**50 else 2 * t['n']")
    found = explore("--exec", good, bad, other, *DATA, "--out", "run", "--html", "run.html", status=1)
    (finding,) = found["findings"]
    assert (found["total"], finding["type"], finding["input"]) == (600, "twice", {"n": 900, "word": ""})
    assert finding["answers"] == {good: {"result": 1800}, bad: {"result": 1801}, other: {"result": 1800}}
    assert (finding["odd_one_out"], finding["versions"][bad]["platform"], finding["count"] > 20) == (bad, "bad", True)
    (failure,) = [result for result in results_of("run") if result["outcome"] == "fail"]
    assert (failure["executor"], failure["expected"], failure["actual"]) == (bad, 1800, 1801)
    assert cli("validate", "run").returncode == 0
    line = cli("repro", "run").stdout
    assert "1801" in subprocess.run(line, shell=True, capture_output=True, text=True).stdout


def test_the_line_for_a_finding_of_a_chain_has_both_steps():
    write_suite("same.jsonl", [{"label": w, "input": w, "verify": w} for w in ("ab c", "de-f g")])
    steps = 'up = {each = "tr a-z A-Z", types = []}\ndown = {each = "tr A-Z a-z", types = []}\n'
    Path("testdriver.toml").write_text(f'[executors]\n{steps}cat.each = "cat"\nboth.chain = ["up", "down"]\n')
    explore("--data", "same.jsonl", "--generate", 'echo \'{"input": "A"}\'', "--out", "run", status=1)
    assert "printf A | tr A-Z a-z" in cli("repro", "run", "--exec", "both").stdout


def test_the_number_of_jobs_changes_nothing(good):
    frail = executor("frail", "if '😀' in t['word']: os._exit(3)", "return 2 * abs(t['n'])")
    one, many = (explore("--exec", good, frail, *DATA, "--jobs", jobs, status=1) for jobs in (1, 6))
    assert len(one["findings"]) == 2
    assert one["findings"] == many["findings"]


def test_refusals_agree_and_unsupported_is_no_answer():
    first = executor("first", "return {'rejected': 'no'} if t['n'] < 0 else 2 * t['n']")
    second = executor(
        "second", "return {'rejected': 'x'} if t['n'] < 0 else {'unsupported': True} if t['n'] > 99 else 2 * t['n']"
    )
    found = explore("--exec", first, second, *DATA, status=0)
    assert 0 < found["compared"] < found["total"]


def test_one_side_accepts_what_the_other_rejects(good):
    strict = executor("strict", "return {'rejected': 'below zero: %d' % t['n']} if t['n'] < 0 else 2 * t['n']")
    (finding,) = explore("--exec", good, strict, *DATA, status=1)["findings"]
    assert finding["answers"] == {good: {"result": -2}, strict: {"rejected": "below zero: -1"}}


@pytest.mark.parametrize("reply", ["{}", "{'unusable': 'not JSON'}"])
def test_an_empty_or_unusable_reply_beside_a_result_is_a_finding(good, reply):
    broken = executor("broken", f"return {reply} if t['n'] < 0 else 2 * t['n']")
    (finding,) = explore("--exec", good, executor("also", "return 2 * t['n']"), broken, *DATA, status=1)["findings"]
    assert (finding["input"]["n"], finding["odd_one_out"]) == (-1, broken)


def test_inputs_without_any_usable_reply_do_not_count_as_compared():
    broken = [executor(name, "return {'unusable': 'NaN'} if t['n'] < 0 else 2 * t['n']") for name in ("one", "two")]
    found = explore("--exec", *broken, *DATA, status=0)
    assert f"nobody gave a usable reply to {found['total'] - found['compared']} inputs" in found["warnings"][0]


def test_unusable_replies_to_most_inputs_are_a_doubt():
    broken = [executor(name, "return {'unusable': 'a set'} if t['n'] % 5 else t['n']") for name in ("one", "two")]
    counting = "seq 1000 1099 | sed 's/.*/{\"n\": &}/'"
    (doubt,) = explore("--exec", *broken, *DATA, "--generate", counting, status=2)["doubts"]
    assert doubt["cause"] == "nobody gave a usable reply to most inputs: a set"


def test_an_executor_that_answers_nothing_is_a_doubt(good):
    idle = executor("idle", "return {'unsupported': True}")
    (doubt,) = explore("--exec", good, executor("also", "return 2 * t['n']"), idle, *DATA, status=2)["doubts"]
    assert f"{idle} answered no new input" in doubt["cause"]


def test_executors_that_give_one_result_to_everything_are_a_doubt():
    mute = [executor(name, "return None") for name in ("one", "two")]
    write_suite("bare.jsonl", [{"label": f"t{n}", "n": n} for n in range(5)])
    for data in (DATA, ("--data", "bare.jsonl", "--count", 99)):
        assert "every result was null" in explore("--exec", *mute, *data, status=2)["doubts"][0]["cause"]
    assert explore("--exec", mute[0], *DATA, status=0)["doubts"] == []


def test_a_generated_input_with_a_secret_is_refused(good, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "Zq8fK2mP9xLw4Tn7")
    generator = """echo '{"n": 1, "key": "'$API_TOKEN'"}'"""
    done = cli("explore", "--exec", good, *DATA, "--generate", generator, "--out", "run", "--state", "state.json")
    assert done.returncode == 2 and "holds the secret «$API_TOKEN»" in done.stderr
    assert not any(b"Zq8fK2mP9xLw4Tn7" in file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_a_suite_in_which_nothing_was_compared_is_a_doubt(good):
    write_suite("other.jsonl", [{"label": "a", "n": 1, "other": True, "verify": 2}])
    picky = executor("picky", "return {'unsupported': True} if 'other' in t else 2 * t['n']")
    (doubt,) = explore("--exec", good, picky, "--data", "twice.jsonl", "other.jsonl", "--count", 99, status=2)["doubts"]
    assert (doubt["place"], doubt["cause"]) == ("other", "no new input got two answers")


@pytest.mark.parametrize("reply", ["{'unsupported': True}", "{'error': 'unknown test type'}"])
def test_nothing_compared_is_status_2(good, reply):
    found = explore("--exec", good, executor("idle", f"return {reply}"), *DATA, status=2)
    assert "nothing could be compared" in found["errors"][0]


def test_an_executor_that_cannot_start_is_status_2(good):
    assert "cannot start" in explore("--exec", good, "./absent", *DATA, status=2)["errors"][0]


def test_the_suites_comparison_and_verifier_decide(good, bad):
    tests = Path("twice.jsonl").read_text()
    Path("twice.jsonl").write_text('{"suite": {"compare": {"kind": "tolerance", "abs": 1}}}\n' + tests)
    explore("--exec", good, bad, *DATA, status=0)
    Path("records.json").write_text('[{"n": 1, "out": 2}, {"n": 30, "out": 60}]')
    Path("judge.py").write_text("def near(test, expected, actual):\n    return abs(expected - actual) < 2\n")
    table = '[suites.twice]\nfiles = "records.json"\ninput = ["n"]\nexpect = "out"\n'
    for more, status in (("", 1), ('verifier = "judge.py:near"\n', 0)):
        Path("testdriver.toml").write_text(table + more)
        explore("--exec", good, bad, "--count", 300, status=status)


@pytest.mark.parametrize("flush", [True, False])
def test_a_lone_executor_is_searched_for_crashes_and_changing_answers(flush):
    lines = ("if t['n'] == 0: sys.exit('a division by zero')", "return time.time_ns() if t['n'] < 0 else 2 * t['n']")
    found = explore("--exec", executor("lone", *lines, flush=flush), *DATA, status=1)
    told = {finding["what"]: finding["input"]["n"] for finding in found["findings"]}
    assert told == {"a crash": 0, "the answer changes when asked again": -1}


def test_a_slow_answer_is_no_hang(good):
    slow = executor("slow", "if t['n'] == 40 and t['word'] == 'e': time.sleep(0.5)", "return 2 * t['n']")
    explore("--exec", good, slow, "--data", "twice.jsonl", "--count", 20, "--fix", "word", status=0)


@pytest.mark.parametrize(("fault", "told"), [("return 1", "gives another answer to"), ("os._exit(3)", "with status 3")])
def test_what_new_processes_do_not_repeat_is_no_finding_but_fails_the_run(good, fault, told):
    counting = "answer.calls = getattr(answer, 'calls', 0) + 1"
    tiring = executor("tiring", counting, f"if answer.calls > 300: {fault}", "return 2 * t['n']")
    found = explore("--exec", good, tiring, *DATA, status=1)
    assert found["findings"] == []
    assert told in found["errors"][0] and "but not in new processes" in found["errors"][0]


def test_what_the_suite_shows_is_set_apart(good):
    both = executor("both", "return 'large' if t['n'] >= 40 else 2 * abs(t['n'])")
    found = explore("--exec", good, both, *DATA, status=1)
    assert [(each["input"]["n"], each["in_suite"]) for each in found["findings"]] == [(-1, False), (40, True)]


def test_vary_and_fix(good, bad):
    explore("--exec", good, bad, *DATA, "--fix", "n", status=0)
    assert inputs_of(explore("--exec", good, bad, *DATA, "--vary", "n", status=1))[0]["word"]
    done = cli("explore", "--exec", good, *DATA, "--vary", "wort")
    assert (done.returncode, "Did you mean 'word'?" in done.stderr) == (2, True)


def test_a_hash_is_left_alone(good):
    hashes = [f"{n * 7919:032x}" for n in range(9)]
    write_suite("twice.jsonl", [{"label": h[-5:], "n": n, "hash": h, "verify": 2 * n} for n, h in enumerate(hashes)])
    watching = executor("watching", f"assert t['hash'] in {hashes}", "return 2 * t['n']")
    explore("--exec", good, watching, *DATA, status=0)


def test_inputs_from_the_users_program(good, bad):
    Path("make.py").write_text(
        "import os\nwhile True: print('{\"n\": %s, \"more\": [1]}' % os.environ['TESTDRIVER_SEED'])"
    )
    making = ("--generate", f"{sys.executable} make.py")
    found = explore("--exec", good, bad, *DATA, *making, "--seed", 5000, status=1)
    assert (inputs_of(found), found["findings"][0]["count"]) == ([{"n": 900}], 600)
    assert explore("--exec", good, bad, *DATA, "--generate", "echo '{\"n\": 1}'", status=0)["total"] == 1
    for command, problem in (("echo; echo nonsense", "--generate:2: not JSON"), ("exit 3", "exited with status 3")):
        assert problem in explore("--exec", good, bad, *DATA, "--generate", command, status=2)["errors"][0]
    explore("--exec", good, bad, *DATA, "--generate", "true", status=2)


def test_time_bounds_it(good):
    assert explore("--exec", good, "--data", "twice.jsonl", "--time", 1, status=0)["total"] > 0


def test_time_bounds_the_trial_of_a_suite_that_is_slow_to_answer():
    write_suite("twice.jsonl", [{"label": f"t{n}", "n": n % 7, "verify": 2 * (n % 7)} for n in range(1000)])
    slow = executor("slow", "time.sleep(0.01)", "open('asked', 'a').write('.')", "return 2 * t['n']")
    cli("explore", "--exec", slow, executor("quick", "return 2 * t['n']"), "--data", "twice.jsonl", "--time", 2)
    assert len(Path("asked").read_text()) < 500


def test_new_inputs_are_tried_although_the_suites_own_hits_could_fill_the_time():
    texts = [" ".join(f"w{n * k % 97}" for k in range(40)) for n in range(1, 90)]
    write_suite("texts.jsonl", [{"label": f"t{n}", "text": text, "verify": 1} for n, text in enumerate(texts)])
    key = "'k' + __import__('hashlib').md5(t['text'].encode()).hexdigest()"
    erratic = executor("erratic", "time.sleep(0.002)", f"return {{'result': {{{key}: 1}}}}")
    plain = executor("plain", "return {'result': {}}")
    assert explore("--exec", erratic, plain, "--data", "texts.jsonl", "--time", 5, status=1)["total"] > 10


def test_large_hits_that_cannot_be_shrunk_leave_time_for_other_inputs():
    texts = ["one two", "three, four", *("".join(f"{n * k} " for k in range(1000)) for n in range(1, 9))]
    write_suite("texts.jsonl", [{"label": f"t{n}", "text": text, "verify": 1} for n, text in enumerate(texts)])
    slow = "if len(t['text']) > 3000: return time.sleep(0.005) or 'y' * (len(set(t['text'].split())) == 1000)"
    pair = executor("plain", "return ''"), executor("faulty", slow, "return 'x' * ('é' in t['text'])")
    found = explore("--exec", *pair, "--data", "texts.jsonl", "--time", 10, status=1)
    assert {"text": "é"} in inputs_of(found)


def test_time_bounds_the_learning_of_many_fields():
    tests = [{"label": f"t{n}", "verify": 1} | {f"option{k}": "xy"[n >> k & 1] for k in range(30)} for n in range(11)]
    write_suite("twice.jsonl", tests)
    slow = executor("slow", "time.sleep(0.05)", "open('asked', 'a').write(str(t) + '\\n')", "return 1")
    cli("explore", "--exec", slow, executor("quick", "return 1"), "--data", "twice.jsonl", "--time", 1)
    assert len(Path("asked").read_text().splitlines()) < 40


def test_ctrl_c_keeps_the_findings(bad):
    good = executor("good", "if t['label'] == '9000': open('far', 'w')", "return 2 * t['n']")
    words = ["explore", "--exec", good, bad, "--data", "twice.jsonl", "--time", "600", "--json"]
    with subprocess.Popen([*TESTDRIVER, *words], stdout=subprocess.PIPE) as process:
        wait_until(Path("far").exists)
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate()[0])
    assert (process.returncode, found["status"], inputs_of(found)) == (130, "interrupted", [{"n": 900, "word": ""}])


def test_functions_and_commands_as_they_are():
    write_suite("upper.jsonl", [{"label": w, "input": w, "verify": w.upper()} for w in ("ab c", "de f")])
    Path("mine.py").write_text("def upper(text):\n    return text.upper()\n")
    programs = ("--call", "python:mine.py:upper", "--each", "tr a-z A-Z")
    found = explore(*programs, "--data", "upper.jsonl", "--count", 150, status=1)
    assert any(not given["input"].isascii() and len(given["input"]) == 1 for given in inputs_of(found))


def test_how_a_golden_test_starts_its_command_is_left_alone():
    for name, text in (("a", "one two"), ("b", "three four")):
        Path(f"{name}.in").write_text(text)
        Path(f"{name}.args").write_text(f"{name}-file")
        Path(f"{name}.out").write_text("")
    suite = '[suites.cli]\ncases = [{ input = "*.in", args = "{stem}.args", stdout = "{stem}.out" }]\n'
    noting = f"""each = ["sh", "-c", 'echo "$*" >> {Path("given").absolute()}', "sh", "{{args}}"]"""
    Path("testdriver.toml").write_text(f'{suite}[executors.noting]\n{noting}\nstdin = "input"\n')
    explore("--count", 60, status=0)
    assert set(Path("given").read_text().splitlines()) == {"a-file", "b-file"}


def test_a_finding_shows_a_long_document_as_lines_and_names_the_test_that_has_it():
    write_suite("texts.jsonl", [{"label": f"t{n}", "text": text} for n, text in enumerate(["a\nb", "c d", "e!"])])
    other = executor("other", "return t['text'].replace('!', '').replace('\\n#', '\\n')")
    same = executor("same", "return t['text'] + ('\\n#' in t['text']) * 10 * 'a long line\\n'")
    generate = """echo '{"text": "one\\u000a#two"}'"""
    lines = cli("explore", "--exec", same, other, "--data", "texts.jsonl", "--generate", generate).stdout.splitlines()
    assert (lines[1], [line.strip() for line in lines].count("| a long line")) == ('  input    {"text": "\\n#"}', 9)
    assert any(line.endswith('(1 hit), like the test "t2"') for line in lines)


REFUSING = {
    "rejects": ('python = "2 * n if n >= 0 else int(None or chr(63))"', 'rejects = "ValueError"'),
    "breaks": ('python = "2 * n if n >= 0 else [][0]"', 'rejects = "ValueError"'),
    "raises": ('python = "2 * n if n >= 0 else [][0]"',),
    "raises-too": ('python = "2 * n if n >= 0 else 1 // 0"',),
}


@pytest.mark.parametrize(
    ("names", "failing"),
    [
        (["rejects", "raises"], ["raises"]),
        (["rejects", "breaks"], ["breaks"]),
        (["breaks"], ["breaks"]),
        (["rejects"], []),
        (["raises", "raises-too"], []),
    ],
)
def test_an_error_is_no_rejection(names, failing):
    Path("testdriver.toml").write_text("".join("\n".join([f"[executors.{n}]", *REFUSING[n], ""]) for n in names))
    found = explore(*DATA, "--out", "run", status=len(failing))
    assert [(each["what"], each["input"]["n"]) for each in found["findings"]] == [
        ("an error that is no rejection", -1) for _ in failing
    ]
    assert [each["executor"] for each in results_of("run") if each["outcome"] in ("fail", "error")] == failing


@pytest.mark.parametrize(("other", "status"), [("rejects", 0), ("breaks", 1)])
def test_a_condition_does_not_excuse_a_library_that_breaks_down(other, status):
    tables = ["[executors.takes-all]", 'python = "2 * n"', f"[executors.{other}]", *REFUSING[other]]
    Path("testdriver.toml").write_text("\n".join(tables))
    Path("known.toml").write_text('format = 3\n[[issue]]\nlabels = "finding-*"\nwhere = "n < 0"\nreason = "negative"\n')
    (finding,) = explore(*DATA, "--known", "known.toml", status=status)["findings"]
    assert finding["known"] == (not status)


def test_a_lone_executor_that_breaks_down_only_when_asked_again_fails():
    counting = ("seen = globals().setdefault('seen', [])", "seen.append(t['n'])")
    refusal = "{'rejected': 'no'} if seen.count(t['n']) % 2 else {'error': 'worn out'}"
    tiring = executor("tiring", *counting, f"return 2 * t['n'] if t['n'] >= 0 else {refusal}")
    found = explore("--exec", tiring, "--data", "twice.jsonl", "--generate", "seq -f '{\"n\": %g}' -1 9", status=1)
    assert [each["known"] for each in found["findings"]] == [False]
