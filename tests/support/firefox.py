"""Debian's Firefox, driven over WebDriver BiDi. Playwright drives only its own build."""

import contextlib
import itertools
import json
import re
import subprocess

from websockets.sync.client import connect

_KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Control": "\ue009"}


class Tab:
    """`logged` has what the page wrote to its console, and its errors."""

    def __init__(self, socket):
        self._socket, self._ids, self.logged = socket, itertools.count(), []
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send("session.subscribe", events=["log.entryAdded"], contexts=[self._context])

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            self.logged.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        script = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        done = self._send("script.evaluate", expression=script, target={"context": self._context}, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def reload(self):
        self._send("browsingContext.reload", context=self._context, wait="complete")

    def _keys(self, steps):
        actions = [{"type": action, "value": _KEYS.get(key, key)} for action, key in steps]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._send("input.performActions", context=self._context, actions=[keyboard])

    def type(self, text):
        self._keys((action, key) for key in text for action in ("keyDown", "keyUp"))

    def press(self, *keys):
        """Holds the keys down together."""
        self._keys([*(("keyDown", key) for key in keys), *(("keyUp", key) for key in reversed(keys))])

    def quit(self):
        self._send("browser.close")


@contextlib.contextmanager
def firefox_tab(program, profile):
    profile.mkdir()
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    log = profile / "stderr.txt"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            while not (found := re.search(r"BiDi listening on (ws://\S+)\n", log.read_text())):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
                assert process.returncode is None, log.read_text()
            with connect(f"{found[1]}/session", proxy=None, open_timeout=120, ping_interval=None) as socket:
                tab = Tab(socket)
                yield tab
                tab.quit()
        finally:
            process.terminate()
