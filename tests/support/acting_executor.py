"""An executor that acts as the JSON file in its argument says: for each label, an act and whether to log first."""

import json
import os
import sys
import time
from pathlib import Path

acts = json.loads(Path(sys.argv[1]).read_text())
for line in sys.stdin:
    if line.startswith("#EXIT"):
        break
    if line.startswith("#VERSION"):
        print(json.dumps({"platform": "actor"}), flush=True)
        continue
    test = json.loads(line)
    act, logs = acts[test["label"]]
    if logs:
        print(json.dumps({"level": "warn", "error": "no config"}), flush=True)
    if act == "crashes":
        os._exit(139)
    if act == "hangs":
        time.sleep(600)
    reply = {
        "answers": {"result": 2 * test["n"]},
        "errs": {"result": -1},
        "throws": {"error": "it broke"},
        "rejects": {"rejected": "bad input"},
        "declines": {"unsupported": "not here"},
    }[act]
    print(json.dumps({"label": test["label"], **reply}), flush=True)
