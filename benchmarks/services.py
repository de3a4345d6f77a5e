"""An `http` executor beside scripts that keep one connection alive: python benchmarks/services.py

Each puts the same tests to one Node server, which does next to nothing, and checks every answer.
Needs Linux, Node and `pip install requests`.
"""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from measuring import Case, in_turns, scratch_folder, testdriver, timed

SERVER = """
const server = require("http").createServer((request, response) => {
  const parts = [];
  request.on("data", (part) => parts.push(part)).on("end", () => {
    const { text, times } = JSON.parse(Buffer.concat(parts));
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(text.repeat(times)));
  });
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
"""
LOOP = """
import json, sys
{start}
for line in open("repeat.jsonl"):
    test = json.loads(line)
    assert ask({{"text": test["text"], "times": test["times"]}}) == test["verify"]
"""
CLIENTS = {
    "A script with requests": """
import requests
session = requests.Session()
def ask(fields):
    return session.post(f"http://127.0.0.1:{sys.argv[1]}/", json=fields).json()
""",
    "A script with http.client": """
import http.client
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
def ask(fields):
    connection.request("POST", "/", json.dumps(fields).encode(), {"Content-Type": "application/json"})
    return json.load(connection.getresponse())
""",
}


def cases_for(count: int, port: str) -> dict[str, Case]:
    tests = ({"label": str(n), "text": f"word {n} ", "times": 3, "verify": f"word {n} " * 3} for n in range(count))
    Path("repeat.jsonl").write_text("".join(f"{json.dumps(test)}\n" for test in tests), encoding="utf-8")
    config = f'data = "repeat.jsonl"\n[executors.node]\nhttp = "POST http://127.0.0.1:{port}/"\n'
    Path("testdriver.toml").write_text(config, encoding="utf-8")
    scripts = {name: [sys.executable, "-c", LOOP.format(start=start), port] for name, start in CLIENTS.items()}
    cases: dict[str, Case] = {name: partial(timed, words) for name, words in scripts.items()}
    return cases | {"testdriver": lambda: testdriver("run", "--out", "run")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, nargs="+", default=[100, 5000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with scratch_folder(), subprocess.Popen(["node", "-e", SERVER], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        port = server.stdout.readline().strip()
        try:
            rounds = {count: in_turns(cases_for(count, port), options.rounds) for count in options.tests}
        finally:
            server.terminate()
    print("| Tests | Client | Seconds | Times testdriver's | CPU seconds |\n|--:|---|--:|--:|--:|")
    for count, samples in rounds.items():
        for name, sample in samples.items():
            ratio = sample.seconds / samples["testdriver"].seconds
            print(f"| {count:,} | {name} | {sample.seconds:.2f} | {ratio:.2f} | {sample.cpu_seconds:.2f} |")


if __name__ == "__main__":
    main()
