"""An executor steered by its arguments (habits) and by each test's `do` field (faults).

A sound test is answered with its `say` field. It starts quickly: run it with `python -SE`.
"""

import json
import os
import signal
import sys
import time

habits = set(sys.argv[1:])
held = []
answered = 0
poisoned = False


def log(variable, text):
    if path := os.environ.get(variable):
        with open(path, "a") as file:  # noqa: PTH123
            file.write(f"{text}\n")


def write(data):
    while data:
        data = data[os.write(1, data) :]


def flush():
    write(b"".join(held))
    held.clear()


def emit(line):
    held.append(line + (b"\r\n" if "crlf" in habits else b"\n"))
    if "flush-at-exit" not in habits and ("block-buffered" not in habits or len(held) >= 7):
        flush()


def start_child():
    """It holds our pipes open, and inherits an ignored SIGTERM."""
    import subprocess

    log("PID_LOG", subprocess.Popen([sys.executable, "-SEc", "import time; time.sleep(600)"]).pid)


def reply_to(test):
    """The lines that answer a test, after whatever else its fault does."""
    global poisoned
    label, do = test["label"], test.get("do")
    log("TEST_LOG", label)
    good = {"label": label, "result": test.get("say")}
    time.sleep(test.get("sleep", 0))
    if do == "exit" or (do == "victim" and poisoned):
        os.write(2, f"last words of {label}\n".encode())
        os._exit(test.get("status", 3))
    if do == "signal":
        os.kill(os.getpid(), 9)
    if do in ("child", "hang-with-child"):
        start_child()
    if do in ("hang", "hang-with-child") and "NO_HANGING" not in os.environ:
        time.sleep(600)
    if do == "endless":
        while True:
            write(b"x" * (1 << 20))
    if do == "log-line":
        emit(b'{"level": "warn", "error": "cache miss"}')
        time.sleep(1.5)
    if do == "skip-thrice" and len(os.listdir("skips")) < 3:  # noqa: PTH208
        os.mkdir(f"skips/{os.getpid()}")  # noqa: PTH102
        return []
    if do in ("exit-once", "wrong-once") and not os.path.exists(f"{label}.seen"):  # noqa: PTH110
        os.mkdir(f"{label}.seen")  # noqa: PTH102
        good["result"] = os._exit(9) if do == "exit-once" else "wrong"
    poisoned = poisoned or do == "poison"
    replies = {
        "skip": [],
        "only-diagnostic": [b"# BAD TEST"],
        "diagnostic": [b"! take care", good],
        "garbage": [b"<html>not json"],
        "twice": [good, good],
        "twice-differently": [good, {"label": label, "result": "second thoughts"}],
        "unlabelled": [{"result": test.get("say")}],
        "invalid-utf8": [b'{"label":"%b","result":"\xff"}' % label.encode()],
        "error": [{"label": label, "error": "it broke"}],
        "unsupported": [{"label": label, "unsupported": "not here"}],
        "raw": [test.get("line", "").encode()],
        "echo": [{"label": label, "result": test}],
        "env": [{"label": label, "result": os.environ.get("SETTING")}],
    }.get(do, [good])
    return [reply if isinstance(reply, bytes) else json.dumps(reply).encode() for reply in replies]


def serve():
    global answered
    postponed = None
    for raw in sys.stdin.buffer:
        line = raw.strip()
        if line == b"#VERSION":
            version = json.dumps({"platform": "scripted", "platformVersion": os.environ.get("VERSION", "1")}).encode()
            if "version-without-newline" in habits:
                write(version)
            elif "no-version" not in habits:
                emit(version)
            if "leave-after-version" in habits:
                time.sleep(0.1)
                break
        elif line == b"#EXIT":
            if "ignore-exit" not in habits:
                break
        else:
            log("WIRE_LOG", line.hex())
            if "flood-stderr" in habits:
                os.write(2, b"noise " * 20_000)
            lines = reply_to(json.loads(line))
            if "swap-pairs" in habits and postponed is None:
                postponed = lines
                continue
            for reply in lines + (postponed or []):
                emit(reply)
            postponed = None
            answered += 1
            if "one-shot" in habits:
                break
    else:
        while "spin-at-eof" in habits:
            write(b"! null\n")
    for reply in postponed or []:
        emit(reply)
    flush()
    while "never-exit" in habits:
        time.sleep(1)


def serve_and_drop_work_on_exit():
    """Like an executor with asynchronous output, which #EXIT cuts short."""
    import queue
    import threading

    lines = queue.Queue()

    def read():
        for line in os.fdopen(0, "rb"):
            if line.strip() == b"#EXIT":
                os._exit(0)
            lines.put(line)

    threading.Thread(target=read, daemon=True).start()
    sys.stdin = type("Lines", (), {"buffer": iter(lines.get, None)})
    time.sleep(0.05)
    serve()


log("PID_LOG", os.getpid())
if "ignore-sigterm" in habits:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if "banner" in habits:
    emit(b"Welcome to Scripted 1.0")
    emit(b'{"ready": true}')
serve_and_drop_work_on_exit() if "truncate-on-exit" in habits else serve()
