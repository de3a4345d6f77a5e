"""Looks for a text in files, also inside the compressed parts of records, pages and sites."""

import base64
import gzip
import io
import re
from pathlib import Path

import zstandard

# Answers every test with all the variables whose names hold "CANARY", in the way that the test's `how` asks for.
LEAKING_EXECUTOR = """
import json, os, sys, traceback
secrets = " ".join([*(value for name, value in sorted(os.environ.items()) if "CANARY" in name), *sys.argv[1:]])
for line in sys.stdin:
    if line.startswith("#VERSION"):
        print(json.dumps({"platform": "leaker", "platformVersion": "1", "built with": secrets}), flush=True)
    if not line.startswith("{"):
        continue
    test = json.loads(line)
    told = f"{secrets} in {os.path.abspath(__file__)}"
    reply = {"result": {"pass": 1, "answer": told, "nested": {told: [json.dumps(told)]}}.get(test["how"])}
    print(told, file=sys.stderr, flush=True)
    if test["how"] == "crash":
        raise SystemExit(3)
    if test["how"] in ("error", "unsupported"):
        print("about to fail with", told, flush=True)
        reply = {test["how"]: told, "traceback": told}
    print(json.dumps({"label": test["label"], **reply}), flush=True)
"""
LEAKING_TESTS = [
    {"label": how, "how": how, "verify": 1} for how in ("pass", "answer", "nested", "error", "unsupported", "crash")
]


def unpacked(path):
    data = path.read_bytes()
    if path.name == "tests.bin":
        return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read()
    packed = re.findall(rb"H4sI[A-Za-z0-9+/]+=*", data)
    return b"\n".join([data, *(gzip.decompress(base64.b64decode(part)) for part in packed)])


def leaks(texts, *folders, besides=()):
    """Each file that holds one of the texts, with the first such place."""
    found = {}
    for path in (path for folder in folders for path in Path(folder).rglob("*") if path.is_file()):
        if path.name not in besides:
            data = str(path.name).encode() + unpacked(path)
            if places := [place for text in texts if (place := data.find(str(text).encode())) >= 0]:
                found[str(path)] = data[max(0, places[0] - 60) : places[0] + 60]
    return found
