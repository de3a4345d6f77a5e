"""One local tester on the messages of several links."""

from pathlib import Path

from lxml import etree
from support import cli, wait_until
from support.monitors import PING, book, fee, info, message, started, verdicts_in, write_properties

from testdriver.monitor.merging import Lane, Merger
from testdriver.monitor.messages import Broken


def test_files_are_merged_by_time():
    write_properties(fee(distance=1))
    Path("in.xml").write_text("".join(book(1, time=2 * n) for n in range(3000)))
    Path("out.xml").write_text("".join(info(1 if n == 2000 else 50, time=2 * n + 1) for n in range(3000)))
    done = cli("monitor", "local", "properties.xml", "out.xml", "in.xml")
    verdicts = verdicts_in(done.stdout)
    assert (done.returncode, len(verdicts)) == (1, 3000)
    assert [verdict for verdict in verdicts if not verdict.startswith("pass")] == ["fail@4001"]


def test_a_file_without_times_is_refused():
    write_properties(fee())
    Path("in.xml").write_text(book(1, time=1))
    Path("out.xml").write_text(PING)
    done = cli("monitor", "local", "properties.xml", "in.xml", "out.xml")
    assert done.returncode == 2 and "out.xml: a message has no time" in done.stderr


def test_a_live_source_gets_its_verdicts_before_it_ends():
    write_properties(fee(distance=1))
    Path("in.xml").write_text(book(1, time=1))
    with started("monitor", "local", "properties.xml", "-", "in.xml") as running:
        running.process.stdin.write(info(50, time=2).encode())
        running.process.stdin.flush()
        wait_until(lambda: ">pass<" in running.output)
        running.process.stdin.close()
        assert running.process.wait(60) == 0


def test_a_message_waits_for_a_quiet_source_and_a_latecomer_is_not_passed_over():
    first, second = Lane("first", True), Lane("second", True)
    merger = Merger([first, second])

    def released(now):
        return [batch if isinstance(batch, Broken) else batch[0].get("name") for _, batch in merger.release(now)]

    first.add([[etree.fromstring(message("a", {"time": 5}))]], 100)
    assert released(200) == [], "the second has not been heard from"
    second.add([], 200)
    assert (released(200.5), released(202)) == ([], ["a"])
    second.add([[etree.fromstring(message("b", {"time": 4}))]], 203)
    gap, late = released(205)
    assert ("came after later messages" in gap.problem, late) == (True, "b")
