"""An executor for sequences: a stack. With the argument `buggy` it has two faults that take several steps."""

import json
import os
import random
import sys

is_buggy = sys.argv[1:] == ["buggy"]
stack, seen, named = [], [], {}
for line in sys.stdin:
    if line.startswith("#VERSION"):
        print('{"platform": "stack", "platformVersion": "1"}', flush=True)
    if not line.startswith("{"):
        continue
    test = json.loads(line)
    op, item, result = test["op"], test.get("item"), None
    if op == "push":
        stack.append(item)
    elif op == "clear":
        # The fault: a stack that was once locked is never emptied.
        stack = stack if is_buggy and "lock" in seen else []
    elif op == "size":
        result = len(stack)
    elif op == "name":
        result = {"id": random.randrange(10**9), "size": len(stack)}
        named[result["id"]] = item
    elif op == "look up":
        result = named.get(item)
    elif op == "fire" and is_buggy and "load" in seen and "aim" in seen:
        os._exit(3)
    seen.append(op)
    print(json.dumps({"label": test["label"], "result": result}), flush=True)
