"""How many inputs a second `explore` puts to two quick executors, beside Hypothesis calling the same two.

The executors agree, so all the time goes into making, sending and comparing inputs. Each row is one whole command,
with its start. CPU time includes the executors'; memory is the peak of the largest process.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STYLES = ("long", "short", "narrow")
EXECUTOR = r"""
import sys, msgspec
decode, encode = msgspec.json.decode, msgspec.json.encode
while data := sys.stdin.buffer.read1():
    data += b"" if data.endswith(b"\n") else sys.stdin.buffer.readline()
    replies = []
    for line in data.splitlines():
        if line.startswith(b"#"):
            replies.append(b'{"platform":"quick"}\n')
        else:
            t = decode(line)
            result = f"{t['style']} {t['n']} {t['text'].upper()}"
            replies.append(encode({"label": t["label"], "result": result}) + b"\n")
    sys.stdout.buffer.write(b"".join(replies))
    sys.stdout.flush()
"""
HYPOTHESIS = f"""
import json, subprocess, sys
from hypothesis import given, settings, strategies as st
pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
executors = [subprocess.Popen([sys.executable, "executor.py"], **pipes) for _ in range(2)]

@settings(max_examples=int(sys.argv[1]), database=None, deadline=None)
@given(st.sampled_from({STYLES}), st.integers(), st.text())
def agree(style, n, text):
    line = json.dumps(dict(label="1", style=style, n=str(n), text=text)).encode() + b"\\n"
    for executor in executors:
        executor.stdin.write(line)
        executor.stdin.flush()
    first, second = (json.loads(executor.stdout.readline()) for executor in executors)
    assert first == second

agree()
for executor in executors:
    executor.communicate()
"""


def measure(name: str, count: int, words: list[str], folder: Path) -> None:
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, *words, str(count)], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, name
    wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    rates = f"{count / wall:,.0f} | {count / cpu:,.0f}"
    print(
        f"| {name} | {count:,} | {wall:.1f} s | {cpu:.1f} s | {rates} | {usage.ru_maxrss / 1024:.0f} MB |", flush=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "executor.py").write_text(EXECUTOR)
        (folder / "by_hypothesis.py").write_text(HYPOTHESIS)
        tests = [
            {"label": f"t{n}", "style": STYLES[n % 3], "n": str(n * 37 % 101), "text": f"item {n % 17}"}
            for n in range(99)
        ]
        (folder / "quick.jsonl").write_text("".join(json.dumps(test) + "\n" for test in tests))
        command = shlex.join([sys.executable, "executor.py"])
        explore = ["-m", "testdriver", "explore", "--exec", command, f"{command} again", "--data", "quick.jsonl"]
        print("| Tool | Inputs | Wall | CPU | A second | A CPU second | Memory |\n|---|--:|--:|--:|--:|--:|--:|")
        for count in (100_000, 400_000):
            measure("`explore`", count, [*explore, "--count"], folder)
        measure("Hypothesis", 3000, ["by_hypothesis.py"], folder)


if __name__ == "__main__":
    main()
