"""A verdict's label is the same in another run."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, cli_here
from support.monitors import PING, Checked, book, event, fee, info, message, prop, write_properties

from testdriver.repro.faults import same_failure


def labels(properties, stream):
    return {result.label: result.outcome for result in Checked(properties, stream).record.results()}


def test_a_key_names_its_verdict_whatever_the_order():
    paid = prop(event("order", x="id"), event("paid", "x == y", y="id"), key="x")
    good, bad = message("order", id="a") + message("paid", id="a"), message("order", id="b") + PING
    assert labels(paid, good + bad) == labels(paid, PING + bad + PING + good) == {"p[a]": "pass", "p[b]": "fail"}
    assert labels(paid, bad + bad) == {"p[b]": "fail", "p[b] (2)": "fail"}


def test_without_a_key_other_traffic_does_not_rename_a_failure():
    write_properties(fee())
    bad = book(3) + info(1) + PING
    for name, stream in {"old": bad, "new": PING + book(1) + info(50) + bad}.items():
        Path(f"{name}.xml").write_text(stream)
        assert cli_here("monitor", "local", "properties.xml", f"{name}.xml", "--out", name).returncode == 1
    done = cli_here("diff", "old", "new")
    assert done.returncode == 0, done.stdout
    assert "p (fail 1)" not in done.stdout


# As `accept` of the first release wrote it. The second message was too long, and ends in a digest.
@pytest.mark.parametrize(
    "known", sorted((Path(__file__).parent / "former_labels").glob("*.toml")), ids=lambda p: p.stem
)
def test_a_known_issue_with_a_message_number_still_excuses_that_failure(known):
    write_properties(fee())
    amount = "1" * 70 if known.stem == "long" else 1
    Path("in.xml").write_text(PING + book(amount) + info(amount) * 2 + book(3) + info(1) + PING)
    done = cli_here("monitor", "local", "properties.xml", "in.xml", "--known", known, "--json")
    summary = json.loads(done.stdout)
    assert (summary["known"], summary["unexpected"], summary["stale"]) == (1, 1, [])


def test_a_record_of_the_first_release_is_compared_by_its_message_numbers():
    shutil.copytree(ROOT / "tests/released/fixtures/47286e6/records/monitor", "old")
    write_properties(fee(name="fee"))
    Path("in.xml").write_text(book(1) + info(1) + PING)
    cli_here("monitor", "local", "properties.xml", "in.xml", "--out", "new")
    assert "1 newly failing" in cli_here("diff", "old", "new").stdout


def test_shrinking_keeps_any_failure_of_the_same_property():
    paid = prop(event("order", x="id"), event("paid"), key="x")
    (target,) = Checked(paid, message("order", id="a") + PING).record.results()
    assert same_failure(Checked(paid, message("order", id="b") + PING).record, target).label == "p[b]"
    assert same_failure(Checked(paid, message("order", id="a") + message("paid")).record, target) is None
    other = prop(event("order", x="id"), event("paid"), key="x", name="q")
    assert same_failure(Checked(other, message("order", id="a") + PING).record, target) is None
