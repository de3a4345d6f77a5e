"""`Uses: Selenium` in a real Chromium, on a page with the unmodified npm package chorus-js."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from support import needs
from support.chorus import Run, write_feature
from support.frameworks import TOOLS

from testdriver.scenarios import server
from testdriver.transport.chromium import find_browser
from testdriver.transport.page_server import PageServer

pytestmark = [pytest.mark.slow, needs("chromium")]

MODULES = TOOLS / "chorus" / "node_modules"
PAGE = """\
const client = require('chorus-js').default('page', 'a page');
client.open('ws://127.0.0.1:PORT').then(() => {
  client.connect();
  client.publishStep('the title is (.*)', ([title]) => {
    if (document.title !== title) throw new Error(`it is ${document.title}`);
  });
  client.stepsAligned();
});
"""


@pytest.fixture
def site():
    pages = PageServer(Path.cwd())
    yield f"http://{pages.authority}"
    pages.close()


@needs("node")
@pytest.mark.skipif(not MODULES.exists(), reason="needs .ci/setup.d/scenarios.sh")
def test_a_feature_steers_a_page_with_chorus_js(site):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    Path("main.cjs").write_text(PAGE.replace("PORT", str(port)))
    bundle = [MODULES / ".bin/esbuild", "main.cjs", "--bundle", "--outfile=bundle.js"]
    subprocess.run(bundle, check=True, env=os.environ | {"NODE_PATH": str(MODULES)})
    Path("index.html").write_text('<title>fresh</title><script src="bundle.js"></script>')
    Path("broken.html").write_text("<script>missing()</script>")
    Path("rename.js").write_text("alert('hello'); document.title = 'renamed'; // no line end")
    Path("is-fresh.js").write_text("return document.title === 'fresh'")
    Path("throws.js").write_text("throw new Error('no luck')")
    Path("test.properties").write_text(
        f"websockets.default.port={port}\nselenium.grid.driverType=REMOTE_WEB_DRIVER\n"
        "selenium.grid.remoteWebDriver.URL=http://grid.invalid/wd/hub"
    )
    body = f"""
        Feature-Start:
          Given I start a web socket server
          And I open the grid browser
        Scenario: page
          When I navigate to {site}
          And I wait for the web socket client page
          Then the url is {site}
          And the title is fresh
          When I execute the script rename.js in the browser
          Then the title is renamed
          When I refresh the page in the grid browser
          Then I execute the script is-fresh.js in the grid browser
        Scenario: false
          When I execute the script rename.js in the browser
          Then I execute the script is-fresh.js in the browser
        Scenario: script throws
          When I execute the script throws.js in the browser
        Scenario: other url
          Then the url in the grid browser is {site}/other
        Scenario: page throws
          When I navigate the grid browser to {site}/broken.html
          And I wait for the web socket client another
        Scenario: no such page
          When I navigate to {Path("absent.html").absolute().as_uri()}
        Scenario: closed
          When I close the browser
          And I refresh the page
        """
    running = Run(write_feature(body, uses=("Web Sockets", "Selenium")), port=None)
    results = running.finish()
    assert results["page"].outcome == "pass", results["page"].reason
    assert results["false"].reason.endswith("the script returned false")
    assert "the script threw Error: no luck" in results["script throws"].reason
    assert results["other url"].reason.endswith(f'the url is "{site}/"')
    assert 'a page threw "Uncaught ReferenceError: missing is not defined' in results["page throws"].reason
    assert "ERR_FILE_NOT_FOUND" in results["no such page"].reason
    assert results["closed"].reason.endswith("no browser is open")
    assert "test.properties:2" in running.doubts and "the steps ran in the local Chromium" in running.doubts


def test_a_browser_whose_temporary_folder_is_private(monkeypatch):
    """As with a snap, nothing that the browser writes appears in the profile folder that we gave it."""
    moved = f'"${{@/#--user-data-dir=*/--user-data-dir={Path.cwd()}/private}}"'
    Path("snap").write_text(f"#!/bin/bash\nexec {find_browser()[0]} {moved}\n")
    Path("snap").chmod(0o755)
    monkeypatch.setenv("TESTDRIVER_BROWSER", str(Path("snap").absolute()))
    feature = write_feature("Scenario: S\nGiven I open Chrome\nThen the url is about:blank", uses=("Selenium",))
    assert Run(feature).finish()["S"].outcome == "pass"
    assert Path("private/Default").exists()


def test_a_client_page_that_throws_at_load_fails_the_wait_at_once(monkeypatch):
    monkeypatch.setattr(server, "_SECONDS_AFTER_A_THROW", 3600)
    Path("broken.html").write_text("<script>missing()</script>")
    result = Run(write_feature("Scenario: S\nGiven x", "page"), clients=["chromium:broken.html"]).finish()["S"]
    assert 'waited for page, but a page threw "Uncaught ReferenceError: missing is not defined' in result.reason


def test_a_page_that_throws_but_is_connecting_is_waited_for(monkeypatch):
    monkeypatch.setattr(server, "_SECONDS_AFTER_A_THROW", 3600)
    Path("noisy.html").write_text("""<script>missing()</script><script>
        const socket = new WebSocket(new URLSearchParams(location.search).get("TESTDRIVER_URL"));
        const send = (type) => socket.send(JSON.stringify({ type, chorusClientId: "page" }));
        socket.onopen = () => setTimeout(() => ["CONNECT", "STEPS_ALIGNED"].forEach(send), 700);
        </script>""")
    feature = write_feature("Scenario: S\nThen the web socket client page is connected", "page")
    result = Run(feature, clients=["chromium:noisy.html"]).finish()["S"]
    assert result.outcome == "pass", result.reason
