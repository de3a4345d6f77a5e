"""The shortcuts for large files (learnt shapes, the cache, the head start) change no result."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import cli, results_of, write_suite
from support.scripted import scripted

from testdriver.core.errors import UserError
from testdriver.suites.load import load_suite
from testdriver.suites.native import NativeSource
from testdriver.suites.packing import cache

pytestmark = pytest.mark.slow

ODDITIES = [
    {"extra": [1, {"verify": 2}]},
    {"text": "\ud800"},
    {"text": 10**30},
    {"text": ["é"]},
    {"test_type": "other"},
    {"verify": {"a": ["é"]}},
    {"compare": "normalized"},
    {"not an identifier": 1},
    {"label": "é😀"},
]


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TESTDRIVER_CACHE", str(tmp_path / "cache"))


def alike(count, padding=100):
    return [{"label": f"t{n}", "text": f"é😀\\{n}", "say": n, "pad": "." * padding, "verify": n} for n in range(count)]


def load(path="demo.jsonl"):
    return load_suite([NativeSource("demo", Path(path))])


def expectations(suite):
    return [json.loads(line)["result"] for block in suite.blocks for line in block.expected()]


def test_odd_tests_among_similar_ones_come_through_unchanged():
    tests = alike(60_000)
    for test, oddity in zip(random.Random(1).sample(tests, len(ODDITIES)), ODDITIES, strict=True):
        test.update(oddity)
    suite = load(write_suite("demo.jsonl", tests))
    lines = [line for block in suite.blocks for line in block.requests()]
    assert all(map(bytes.isascii, lines))
    assert expectations(suite) == [test.pop("verify") for test in tests]
    assert list(map(json.loads, lines)) == [
        {key: value for key, value in test.items() if key != "compare"} | {"test_type": "demo"} for test in tests
    ]


@pytest.mark.parametrize(
    "line", ['{"label":"","verify":1}', '{"label":"t7","verify":1}', '{"label":"x","verify":1,"say":1e999}']
)
def test_bad_data_among_similar_tests_is_found(line):
    with write_suite("demo.jsonl", alike(20_000)).open("a") as file:
        file.write(line)
    with pytest.raises(UserError, match=r"demo\.jsonl:20001: "):
        load()


def test_the_cache_is_used_and_never_stale(monkeypatch):
    path = write_suite("demo.jsonl", alike(8000))
    before = path.stat()
    load()
    with monkeypatch.context() as patched:
        patched.setattr(NativeSource, "read", None)
        assert load().total == 8000
    path.write_text(path.read_text().replace('"verify": 7}', '"verify": 8}'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert expectations(load())[7] == 8


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_cache_entry_is_ignored(seed):
    write_suite("demo.jsonl", alike(8000))
    load()
    (entry,) = Path("cache/suites").iterdir()
    data, rng = bytearray(entry.read_bytes()), random.Random(seed)
    place = rng.randrange(100 if seed < 2 else len(data))
    data[place] ^= 1
    entry.write_bytes(data[:place] if seed % 2 else data)
    assert expectations(load()) == list(range(8000))


def test_the_cache_is_bounded(monkeypatch):
    load(write_suite("demo.jsonl", alike(8000)))
    (entry,) = Path("cache/suites").iterdir()
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", int(2.5 * entry.stat().st_size))
    for count in (8001, 8002, 8003):
        load(write_suite("demo.jsonl", alike(count)))
    assert len(list(Path("cache/suites").iterdir())) == 2


def test_runs_share_the_cache_and_do_without_one():
    write_suite("demo.jsonl", alike(8000))
    Path("a-file").touch()

    def passes(folder):
        done = cli("--exec", scripted(), "--data", "demo.jsonl", "--json", env={"TESTDRIVER_CACHE": folder})
        return json.loads(done.stdout)["counts"]["pass"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(passes, ["cache", "cache", "a-file"])) == [8000] * 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_that_starts_before_its_suite_is_read(jobs):
    tests = alike(20_000, padding=800)
    faults = {"t3": "exit", "t900": "twice", "t15000": "error", "t19999": "exit"}
    for test in tests:
        test["do"] = faults.get(test["label"])
    write_suite("demo.jsonl", tests)
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--jobs", jobs, "--json", "--out", "run")
    assert json.loads(done.stdout)["counts"]["pass"] == 19_996
    bad = cli("results", "run", "--outcome", "crash", "--outcome", "error").stdout.splitlines()
    assert [json.loads(line)["label"] for line in bad] == list(faults)


@pytest.mark.parametrize("line", ["{broken", '{"label":"t0","verify":1}', '{"label":"last"}'])
def test_bad_data_at_the_end_of_such_a_suite_still_gives_no_result(line):
    with write_suite("demo.jsonl", alike(20_000, padding=800)).open("a") as file:
        file.write(line)
    cli("--exec", scripted(), "--data", write_suite("earlier.jsonl", alike(1)), "--out", "run")
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "run")
    assert (done.returncode, done.stdout) == (2, "")
    assert "demo.jsonl:20001: " in done.stderr
    assert [result["type"] for result in results_of("run")] == ["earlier"]
