"""How the HTML report bears many failures: a page with 50,000 of them against a page with 500, in Chromium.

Both runs have 435,000 made-up tests, each with a random hash as in DDT's data. The pages take turns, and each
figure is the median of five rounds. Opening lasts until the list of tests is there. An action is timed in the
page, from its event until the layout is done. The first search also builds the text that is searched.
"""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import median

from playwright.sync_api import Page, sync_playwright

from testdriver.core.results import Case, Outcome
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.reports.files import ReportFiles
from testdriver.reports.finished import FinishedRun

TESTS, FEW, MANY, ROUNDS = 435_000, 500, 50_000, 5
ACTIONS = {
    "First search": ("q", "pm"),
    "Next keystroke": ("q", "pm 12"),
    "Filter by outcome": ("outcome", "fail"),
}
TIMED_INPUT = """async ([name, value]) => {
  const control = document.forms.filters.elements[name];
  const start = performance.now();
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
  while (document.querySelector("[aria-busy]")) await new Promise((next) => setTimeout(next));
  document.body.getBoundingClientRect();
  return performance.now() - start;
}"""


def write_page(folder: Path, failures: int) -> Path:
    random = Random(0)
    texts = [f"{number % 997}:{number % 60:02}\u202fPM" for number in range(TESTS)]
    cases = [Case(str(n), {"text": text, "hexhash": random.randbytes(20).hex()}, text) for n, text in enumerate(texts)]
    failing = sorted(random.sample(range(TESTS), failures))
    with RecordWriter.create(folder, "run") as record:
        section = record.add_cases("echo", "time", cases)
        section.passed(sorted(set(range(TESTS)).difference(failing)))
        section.actuals(Outcome.FAIL, failing, [texts[index].replace("\u202f", " ") for index in failing])
    ReportFiles({"html": folder / "report.html"}).write(FinishedRun(Record(folder)))
    return folder / "report.html"


def milliseconds(page: Page, path: Path) -> dict[str, float]:
    page.goto(path.as_uri())
    opened = page.wait_for_function("!document.querySelector('[aria-busy]') && performance.now()").json_value()
    return {"Open": opened} | {name: page.evaluate(TIMED_INPUT, action) for name, action in ACTIONS.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        paths = {failures: write_page(Path(folder, str(failures)), failures) for failures in (FEW, MANY)}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times: dict[tuple[str, int], list[float]] = defaultdict(list)
        for _ in range(ROUNDS):
            for failures, path in paths.items():
                with browser.new_page() as page:
                    for name, took in milliseconds(page, path).items():
                        times[name, failures].append(took)
        print(f"| | {FEW:,} failures | {MANY:,} failures | Ratio |\n|---|--:|--:|--:|")
        few, many = (path.stat().st_size / 1e6 for path in paths.values())
        print(f"| Size | {few:.2f} MB | {many:.2f} MB | {many / few:.1f} |")
        for name in ("Open", *ACTIONS):
            few, many = median(times[name, FEW]), median(times[name, MANY])
            print(f"| {name} | {few:.0f} ms | {many:.0f} ms | {many / few:.1f} |")


if __name__ == "__main__":
    main()
