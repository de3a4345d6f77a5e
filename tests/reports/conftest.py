import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.tabs import visitor, visitor_of_module  # noqa: F401


# Playwright keeps an event loop running, which would break the asyncio tests that follow on this worker.
@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, timeout=300_000)


@pytest.fixture
def visit(browser):
    """Opens a report offline. No page may log an error, open a dialog or ask for another file."""
    context, faults = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]), []
    context.set_default_timeout(120_000)

    def open_page(path, fragment=""):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
        page.goto(path.as_uri() + fragment)
        page.wait_for_selector("#results:not([aria-busy])")
        return page

    yield open_page
    context.close()
    assert faults == []
