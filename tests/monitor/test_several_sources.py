"""One local tester on the messages of several links."""

import sys
from pathlib import Path

import pytest
from lxml import etree
from support import cli, cli_here, outcomes_of, wait_until
from support.monitors import PING, book, event, fee, info, message, prop, started, verdicts_in, write_properties
from support.servers import websocket_server

from testdriver.monitor.testers.merging import Lane, Merger
from testdriver.monitor.traffic.messages import Broken

SHOP = """
import json, os
from websockets.sync.client import connect
from testdriver.steps import StepClient

client = StepClient("shop")

@client.step(r"(\\w+) hears of order (\\d)")
def tell(link, order):
    with connect(os.environ[f"TESTDRIVER_LINK_{link.upper()}"], proxy=None) as socket:
        socket.send(json.dumps({"type": "order", "id": order}))
        socket.recv()

client.run()
"""


@pytest.mark.slow
def test_a_scenario_run_checks_a_property_across_its_links():
    Path("shop.py").write_text(SHOP)
    steps = ["front hears of order 1", "bank hears of order 1", "front hears of order 2", "front hears of order 3"]
    Path("a.feature").write_text("Feature: F\nScenario: S\n" + "".join(f"When {step}\n" for step in steps))
    ordered = event("order", header={"destination": "front"}, a="id")
    write_properties(prop(ordered, event("order", "a == b", {"destination": "bank"}, b="id"), distance=4, key="a"))
    with websocket_server() as url:
        Path("testdriver.toml").write_text(f'[links.front]\nto = "{url}"\n[links.bank]\nto = "{url}"')
        options = ("--port=0", "--properties=properties.xml", "--out=run")
        done = cli("scenarios", "a.feature", "--client", f"{sys.executable} shop.py", *options)
    assert outcomes_of("run") == {"S": "pass", "p[1]": "pass", "p[2]": "fail", "p[3]": "inconclusive"}, done.stderr


def test_files_are_merged_by_time():
    write_properties(fee(distance=1))
    Path("in.xml").write_text("".join(book(1, time=2 * n) for n in range(3000)))
    Path("out.xml").write_text("".join(info(1 if n == 2000 else 50, time=2 * n + 1) for n in range(3000)))
    done = cli_here("monitor", "local", "properties.xml", "out.xml", "in.xml")
    verdicts = verdicts_in(done.stdout)
    assert (done.returncode, len(verdicts)) == (1, 3000)
    assert [verdict for verdict in verdicts if not verdict.startswith("pass")] == ["fail@4001"]


def test_a_file_without_times_is_refused():
    write_properties(fee())
    Path("in.xml").write_text(book(1, time=1))
    Path("out.xml").write_text(PING)
    done = cli_here("monitor", "local", "properties.xml", "in.xml", "out.xml")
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
