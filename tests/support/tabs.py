"""One way to drive a page in Chromium and in Firefox."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from support.firefox import firefox_tab

_PATIENCE = 120_000


class _ChromiumTab:
    """The methods of Firefox's `Tab`, on Playwright."""

    def __init__(self, page):
        self._page, self.logged = page, []
        page.set_default_timeout(_PATIENCE)
        page.on("console", lambda message: self.logged.append(message.text))
        page.on("pageerror", self.logged.append)
        self.open, self.reload = page.goto, page.reload

    def evaluate(self, expression):
        return self._page.evaluate(f"async () => (await ({expression})) ?? null")

    def type(self, text):
        self._page.keyboard.type(text)

    def press(self, *keys):
        self._page.keyboard.press("+".join(keys))


class Visitor:
    """Someone at a keyboard. Each step waits until the list of tests is drawn."""

    def __init__(self, tab):
        self._tab, self.evaluate, self.logged = tab, tab.evaluate, tab.logged

    def wait_for(self, condition):
        again = "Date.now() > end ? fail(new Error('timed out')) : setTimeout(poll, 5, done, fail)"
        poll = f"({condition}) ? done() : {again}"
        self.evaluate(f"(end => new Promise(function poll(done, fail) {{ {poll}; }}))(Date.now() + {_PATIENCE})")

    def _settle(self):
        self.wait_for("!document.querySelector('[aria-busy]')")

    def open(self, path, fragment=""):
        self._tab.open("about:blank")
        self._tab.open(Path(path).resolve().as_uri() + fragment)
        self._settle()

    def reload(self):
        self._tab.reload()
        self._settle()

    def go(self, fragment):
        """Changes the address within the page."""
        self.evaluate(f"location.hash = {json.dumps(fragment)}")
        self._settle()

    def back(self):
        self.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back(); })")
        self._settle()

    def type(self, text):
        self._tab.type(text)
        self._settle()

    def press(self, *keys):
        self._tab.press(*keys)
        self._settle()

    def each(self, selector, expression):
        return self.evaluate(f"Array.from(document.querySelectorAll({json.dumps(selector)}), e => {expression})")

    def texts(self, selector):
        """As they are drawn."""
        return [text.strip() for text in self.each(selector, "e.innerText")]

    def words(self, selector):
        return " ".join(" ".join(self.texts(selector)).split())

    def labels(self):
        return self.texts(".title strong")

    def _first(self, selector, text):
        every = f"Array.from(document.querySelectorAll({json.dumps(selector)}))"
        return f"{every}.find(e => e.textContent.includes({json.dumps(text)}))"

    def address_of(self, selector, text=""):
        return self.evaluate(f"{self._first(selector, text)}.hash")

    def use(self, selector, text=""):
        """Presses Enter on the first such element that has the text."""
        self.evaluate(f"{self._first(selector, text)}.focus()")
        self.press("Enter")

    def field(self, name):
        """The selector of a field of the open row."""
        self.wait_for("document.querySelector('.detail')")
        names = self.each(".detail > dt", "e.textContent")
        return f".detail > dd:nth-of-type({names.index(name) + 1})"

    def clipboard(self):
        self.evaluate("""(() => {
          const box = document.body.appendChild(document.createElement("textarea"));
          delete window.pasted;
          box.onpaste = (event) => { window.pasted = event.clipboardData.getData("text/plain"); box.remove(); };
          box.focus();
        })()""")
        self.press("Control", "v")
        self.wait_for("window.pasted !== undefined")
        return self.evaluate("window.pasted")

    def copy_selected(self, selector):
        self.evaluate(f"getSelection().selectAllChildren(document.querySelector({json.dumps(selector)}))")
        self.press("Control", "c")
        return self.clipboard()


@contextlib.contextmanager
def visitor_in(name, folder):
    if not (program := shutil.which(name)):
        pytest.skip(f"needs {name}")
    if name == "chromium":
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program, timeout=300_000)
            yield Visitor(_ChromiumTab(browser.new_page(viewport={"width": 1280, "height": 800})))
    else:
        with firefox_tab(program, folder / "profile") as tab:
            yield Visitor(tab)


# Playwright keeps an event loop running, which would break the asyncio tests that follow on this worker.
@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def visitor_of_module(request, tmp_path_factory):
    with visitor_in(request.param, tmp_path_factory.mktemp("browser")) as found:
        yield found


@pytest.fixture
def visitor(visitor_of_module):
    """No page may log an error."""
    visitor_of_module.logged.clear()
    yield visitor_of_module
    assert visitor_of_module.logged == []
