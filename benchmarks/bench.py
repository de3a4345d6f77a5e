"""How often `testdriver bench` is right about three executors: two equal ones, and one with 20% more work.

The work is a chain of hashes, which is nearly all that a test costs.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TRIES, SECONDS, TESTS = 10, 3, 5
HASHES = {"one": 1000, "twin": 1000, "slow": 1200}
EXECUTOR = """
import hashlib, json, sys
for line in sys.stdin:
    if line.startswith("{"):
        digest = b""
        for _ in range(int(sys.argv[1])):
            digest = hashlib.md5(digest).digest()
        print(json.dumps({"label": json.loads(line)["label"], "result": True}), flush=True)
"""


def main(folder: Path) -> None:
    def testdriver(*arguments: str) -> bytes:
        command = [sys.executable, "-m", "testdriver", *arguments]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

    start = f"{shlex.quote(sys.executable)} -S executor.py"
    tables = [f"[executors.{name}]\ncommand = {json.dumps(f'{start} {count}')}\n" for name, count in HASHES.items()]
    tests = [json.dumps({"label": str(number), "verify": True}) + "\n" for number in range(TESTS)]
    (folder / "executor.py").write_text(EXECUTOR, "utf-8")
    (folder / "work.jsonl").write_text("".join(tests), "utf-8")
    (folder / "testdriver.toml").write_text('data = "work.jsonl"\n' + "".join(tables), "utf-8")
    testdriver("run", "--out", "run")
    told_apart = called_equal = 0
    for _ in range(TRIES):
        (speed,) = json.loads(testdriver("bench", "run", "--seconds", str(SECONDS), "--json"))["speeds"]
        paces = {pace["identity"]["implementation"]: pace for pace in speed["paces"]}
        told_apart += paces["slow"]["verdict"] == "slower"
        called_equal += {paces["one"]["verdict"], paces["twin"]["verdict"]} == {"fastest", "same"}
        print(", ".join(f"{name} {pace['ratio']:.2f} {pace['verdict']}" for name, pace in paces.items()), flush=True)
    print(f"Of {TRIES} tries, {told_apart} told the slow one apart, and {called_equal} called the equal ones the same.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
