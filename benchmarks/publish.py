"""What a site costs: 34 executors of 487,585 tests, then 100 more runs.

The executors are seven implementations in up to five versions, and each comes in a run of its own, as from a job
of CI. The tests are made up, in suites of the sizes of DDT's, each with a random hash as in DDT's data. About 0.3%
fail. The later runs repeat the executors in turn, and every tenth has new failures. Times are CPU times, since
they depend less on other work. Opening lasts until the page has loaded and is laid out; it is a median of five.
"""

import shutil
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

from playwright.sync_api import sync_playwright

from testdriver.core.block import BLOCK_TESTS, Block, pack_cases
from testdriver.core.identity import Identity
from testdriver.core.metadata import SectionInfo, SuiteInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.record.writer import RecordWriter
from testdriver.site.publish import PublishRequest, publish

SIZES = [435_495, 17_150, 12_936, 7_340, 6_403, 5_406, 2_173, 363, 259, 60]
EXECUTORS = [Identity(f"library{number % 7}", f"7{number // 7}.1") for number in range(34)]
LATER_RUNS, FAILING_SHARE = 100, 0.003


def made_up_suite(size: int) -> list[Block]:
    random = Random(size)
    cases = [
        Case(
            f"{n:06}", {"hour": n % 24, "hexhash": random.randbytes(20).hex()}, f"{n % 24}:00", tags=(f"part{n % 12}",)
        )
        for n in range(size)
    ]
    return [pack_cases(cases[start : start + BLOCK_TESTS], "time") for start in range(0, size, BLOCK_TESTS)]


def write_run(folder: Path, suites: list[list[Block]], identity: Identity, seed: int) -> None:
    random = Random(seed)
    with RecordWriter.create(folder, "run") as record:
        for number, (size, blocks) in enumerate(zip(SIZES, suites, strict=True)):
            suite = record.add_suite(f"suite{number}", blocks, SuiteInfo(digest=f"{size:08}"))
            section = record.add_section(str(identity), suite, SectionInfo(identity=identity))
            failing = sorted(random.sample(range(size), round(size * FAILING_SHARE)))
            section.passed(range(size))
            section.verdicts((index, Verdict(Outcome.FAIL, f"{index % 24}.00")) for index in failing)


def size_of(site: Path) -> int:
    return sum(path.stat().st_size for path in site.rglob("*") if path.is_file())


def seconds_to_open(addresses: list[str]) -> list[float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def once(address: str) -> float:
            with browser.new_page() as page:
                page.goto(address)
                page.wait_for_selector("[aria-busy]", state="detached")
                return float(page.evaluate("document.body.offsetHeight, performance.now() / 1000"))

        return [median(once(address) for _ in range(5)) for address in addresses]


def main(folder: Path) -> None:
    suites, site = [made_up_suite(size) for size in SIZES], folder / "site"

    def publish_run(identity: Identity, seed: int) -> tuple[float, float, int]:
        """CPU seconds, wall seconds, and bytes added."""
        write_run(folder / "run", suites, identity, seed)
        cpu, wall, size = time.process_time(), time.perf_counter(), size_of(site)
        assert publish(PublishRequest([folder / "run"], site)) == 1
        return time.process_time() - cpu, time.perf_counter() - wall, size_of(site) - size

    def show(name: str, costs: list[tuple[float, float, int]]) -> None:
        cpu, wall, added = zip(*costs, strict=True)
        print(f"| {name} | {median(cpu):.2f} s | {median(wall):.2f} s | {max(added) / 1000:,.1f} kB |", flush=True)

    seeds = {identity: number for number, identity in enumerate(EXECUTORS)}
    print("| Publish | CPU | Wall | Most added |\n|---|--:|--:|--:|")
    show("The first executor, with the tests", [publish_run(EXECUTORS[0], 0)])
    show("Each of the other 33", [publish_run(identity, seeds[identity]) for identity in EXECUTORS[1:]])
    changed, unchanged = [], []
    for number in range(LATER_RUNS):
        identity = EXECUTORS[number % len(EXECUTORS)]
        if number % 10 == 9:
            seeds[identity] += 100
            changed.append(publish_run(identity, seeds[identity]))
        else:
            unchanged.append(publish_run(identity, seeds[identity]))
    show("A later run with new failures", changed)
    show("The first 10 runs without a change", unchanged[:10])
    show("The last 10 runs without a change", unchanged[-10:])
    index, test = seconds_to_open(
        [f"{site.as_uri()}/{p}" for p in ("index.html", "tests.html#suite=suite0&label=400000")]
    )
    print(f"\nindex.html has {(site / 'index.html').stat().st_size / 1000:.0f} kB and opens in {index:.2f} s.")
    print(f"A test with 34 answers opens in {test:.2f} s. The site has {size_of(site) / 1e6:.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
