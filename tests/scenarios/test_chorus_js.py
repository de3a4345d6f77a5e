"""The published npm package, unmodified, under Node and in Chromium."""

import json
import subprocess
from pathlib import Path

import pytest
from support import cli, needs, results_of
from support.frameworks import TOOLS

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parent / "chorus_js"
MODULES = TOOLS / "chorus" / "node_modules"
CLIENTS = f"require({json.dumps(str(FIXTURES / 'clients.cjs'))})"


def under_node():
    Path("main.cjs").write_text(
        f"globalThis.window = {{WebSocket: require('ws')}}; {CLIENTS}(process.env.TESTDRIVER_URL)"
    )
    return "node main.cjs"


def in_a_page():
    Path("main.cjs").write_text(f"{CLIENTS}(new URLSearchParams(location.search).get('TESTDRIVER_URL'))")
    subprocess.run([MODULES / ".bin/esbuild", "main.cjs", "--bundle", "--outfile=bundle.js"], check=True)
    Path("page.html").write_text('<meta charset="utf-8"><script src="bundle.js"></script>')
    return "chromium:page.html"


@needs("node")
@pytest.mark.skipif(not MODULES.exists(), reason="needs .ci/setup.d/scenarios.sh")
@pytest.mark.parametrize(
    ("host", "prepare"), [("node", under_node), pytest.param("page", in_a_page, marks=needs("chromium"))]
)
def test_chorus_js(host, prepare, monkeypatch):
    monkeypatch.setenv("NODE_PATH", str(MODULES))
    done = cli("scenarios", FIXTURES, "--client", prepare(), "--port=0", "--timeout=5", "--out=run", "--json")
    assert (done.returncode, json.loads(done.stdout)["total"]) == (1, 8), done.stderr
    results = {result["label"]: result for result in results_of("run")}
    steps = {label: result["details"]["steps"] for label, result in results.items()}
    assert {label: [results[label]["outcome"], *(step["status"] for step in steps[label])] for label in results} == {
        "pass": ["pass", "passed"],
        "async": ["error", "unawaited", "skipped"],
        "fail": ["fail", "failed", "skipped"],
        "retry succeeds": ["pass", "passed"],
        "retry expires": ["fail", "failed"],
        "context both ways": ["pass", "passed", "passed", "passed"],
        "two clients": ["pass", "passed", "passed", "passed"],
        "timeout": ["timeout", "timeout", "skipped"],
    }
    assert steps["pass"][0]["message"] == host
    assert "chorus-js does not wait for an async step" in results["async"]["reason"]
    assert results["fail"]["reason"] == "Check it fails: as it must"
    assert steps["retry succeeds"][0]["attempts"] == 3
    assert steps["retry expires"][0]["message"] == f"try {steps['retry expires'][0]['attempts']}"
    assert [(step["client"], step["message"]) for step in steps["two clients"]] == [
        ("calculator", "5"),
        ("echo", "5 é😀"),
        ("echo", '{"lastResult":"5 é😀"}'),
    ]
