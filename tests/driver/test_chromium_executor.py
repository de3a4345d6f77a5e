"""Executors in a real headless browser."""

import contextlib
import json
import os
import re
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support import ROOT, cli, is_running, needs, results_of, write_suite

pytestmark = [pytest.mark.slow, needs("chromium")]

PAGE = """<meta charset="utf-8"><script type="module">
import { Rejected, serve, Unsupported } from "/testdriver.js";
serve({
  async echo({ text, action, url }) {
    if (action === "throw") throw new RangeError("no");
    if (action === "refuse") throw new Unsupported("not here");
    if (action === "reject") throw new Rejected("E1");
    if (action === "bigint") return 1n;
    if (action === "nan") return [NaN];
    if (action === "hang") for (console.log("about to hang");;);
    // A page can outlive its browser for a moment, and must not answer then.
    if (action === "fetch") await fetch(url, { mode: "no-cors" }).catch(() => new Promise(() => {}));
    return text;
  },
}, { version: { libraryVersion: "1.2" } });
</script>"""


@pytest.fixture
def browsers(own_folder, monkeypatch):
    """The ids of the browsers that the run starts, through the setting that names the browser."""
    Path("page.html").write_text(PAGE)
    Path("browser.sh").write_text(f'echo $$ >> {Path.cwd()}/pids; exec chromium "$@"')
    monkeypatch.setenv("TESTDRIVER_BROWSER", f"sh {Path.cwd()}/browser.sh")
    return lambda: list(map(int, Path("pids").read_text().split()))


def echo(label, text="x", **fields):
    return {"label": label, "text": text, "verify": text, **fields}


@needs("node")
def test_the_node_handlers_run_in_the_browser_which_names_its_version():
    done = cli("--exec", "node", "chromium", "--type", "list_fmt", "--out=run")
    version = re.search(r"\d+(\.\d+){3}", subprocess.check_output(["chromium", "--version"], text=True))[0]
    assert done.returncode == 0 and f"chromium: Chromium {version}" in done.stdout, done.stderr
    outcomes = [(result["executor"], result["outcome"]) for result in results_of("run")]
    assert outcomes.count(("chromium", "pass")) == outcomes.count(("node", "pass")) > 0


def test_the_example_page():
    example = ROOT / "examples" / "page_executor"
    done = cli("--exec", f"chromium:{example}/index.html", "--data", example, "--json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 4), done.stderr


def test_a_page_rejects_and_a_result_that_it_cannot_encode_is_no_expected_error(browsers):
    tests = [
        echo("reject", "E1", action="reject", compare="rejected"),
        echo("bigint", "", action="bigint", compare="error"),
        echo("nan", [None], action="nan"),
    ]
    write_suite("echo.jsonl", tests)
    cli("--exec=chromium:page.html", "--data=echo.jsonl", "--out=run")
    assert [result["outcome"] for result in results_of("run")] == ["pass", "error", "error"]


def test_a_page_gives_every_outcome_and_a_hang_costs_one_test(browsers):
    tests = [echo(action, action=action) for action in ("hang", "throw", "refuse")]
    tests += [echo("wrong", verify="y"), echo("odd text", "\u2028\ud800\n😀"), echo("large", "x" * 2_000_000)]
    write_suite("echo.jsonl", tests)
    cli("--exec=chromium:page.html", "--data=echo.jsonl", "--timeout=4", "--out=run")
    results = {result["label"]: result for result in results_of("run")}
    assert [result["outcome"] for result in results.values()] == [
        "timeout",
        "error",
        "unsupported",
        "fail",
        "pass",
        "pass",
    ]
    assert "about to hang" in results["hang"]["stderr"] and "token" not in results["hang"]["stderr"]
    assert '"libraryVersion":"1.2"' in Path("run/run.jsonl").read_text()
    assert not any(map(is_running, browsers()))


def test_killing_the_browser_in_mid_run_loses_no_test(browsers):
    killed = []

    class KillOnce(BaseHTTPRequestHandler):
        def do_GET(self):
            if not killed:
                killed.append(browsers()[-1])
                os.kill(killed[0], signal.SIGKILL)
                return
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), KillOnce) as server, contextlib.ExitStack() as stack:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        tests = [echo(str(number), str(number)) for number in range(3000)]
        tests[1500] |= {"action": "fetch", "url": f"http://127.0.0.1:{server.server_port}"}
        write_suite("echo.jsonl", tests)
        done = cli("--exec=chromium:page.html", "--data=echo.jsonl", "--timeout=60", "--retries=1", "--json")
    assert killed and "was killed by SIGKILL" in done.stderr
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 3000)
