"""A property that does not fit the traffic gives a doubt, and one that fits a healthy run gives none."""

from pathlib import Path

import pytest
from support import cli_here
from support.monitors import PING, Checked, event, message, prop, write_properties

from testdriver.monitor.spelling import is_slip

ORDER = message("order", id=1)
NAMESPACED = '<message name="quote" xmlns:m="urn:m"><m:price>500</m:price></message>'
TOO_DEAR = event("quote", "p > 100", p="price")


def forbid(consequence, context=None):
    return prop(context or event("order"), consequence, type="negative")


@pytest.mark.parametrize("piece", [None, 7])
@pytest.mark.parametrize(
    ("text", "second", "cause"),
    [
        (forbid(TOO_DEAR), NAMESPACED, "reads price, which no quote had; one had price in the namespace urn:m"),
        (forbid(event("quote", "p", p="price")), NAMESPACED, "one had price in the namespace urn:m"),
        (forbid(TOO_DEAR), message("quote", Price=500), "one had Price"),
        (forbid(TOO_DEAR), message("quote", {"price": 500}), "one had the attribute @price"),
        (forbid(TOO_DEAR), message("quote", body="<price>500</price>"), "one had body/price"),
        (forbid(TOO_DEAR), message("quote", cost=500), "reads price, which no quote had"),
        (forbid(event("quote", "i", i="item[price > 100]")), message("quote", item="<cost/>"), "reads item/price"),
        (forbid(event("quote", "p > 1", p="sum(price)")), message("quote", cost=500), "reads price"),
        (forbid(TOO_DEAR), message("quote", price="1,500"), 'takes price for a number, but a message has "1,500"'),
        (forbid(TOO_DEAR), message("Quote", price=500), 'found no quote, but message 2 has the name "Quote"'),
        (forbid(TOO_DEAR), message("m:quote", price=500), 'has the name "m:quote"'),
        (forbid(TOO_DEAR), message(None, type="quote"), "message 2 has no name"),
        (forbid(event("quote", header={"source": "shop"})), message("quote", {"source": "Shop"}), 'the source "Shop"'),
        (forbid(event("quote", header={"source": "shop"})), message("quote"), "message 2 has no source"),
        (forbid(event("quote", "r == i", r="id"), event("order", i="number")), message("quote", id=1), "reads number"),
        (prop(event("order"), event("quote", "not(p > 100)", p="price")), NAMESPACED, "reads price"),
        (prop(event("Order"), event("quote")), message("quote"), 'found no Order, but message 1 has the name "order"'),
    ],
)
def test_a_property_that_could_not_have_failed(text, second, cause, piece):
    checked = Checked(text, ORDER + second + PING, piece)
    (doubt,) = checked.doubts
    assert doubt.startswith("properties.xml:") and cause in doubt
    assert "<broken>" in checked.text


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (forbid(event("error")), PING),
        (forbid(event("orders")), PING),
        (forbid(TOO_DEAR), PING),
        (forbid(TOO_DEAR), message("quote") + message("quote", price="") + message("quote", price=" 1e1 ")),
        (forbid(event("quote", "e or n > 0", e="error", n="count(warning)")), message("quote", price=5)),
        (forbid(event("quote", "i", i="item[price > 100]")), message("quote", item="<price>5</price>")),
        (forbid(event("quote", "number(p) > 100", p="price")), message("quote", price="free")),
        (forbid(event("quote", 'p != "free" and p > 100', p="price")), message("quote", price="free")),
        (forbid(event("quote", "p > 100", {"optional": "true"}, p="price")), message("quote", prize=5)),
        (forbid(event("quote", header={"source": "guest"})), message("quote", {"source": "shop"})),
        (prop(event("order"), event("quote", "p > 100 or c", p="price", c="cost")), message("quote", cost=5)),
    ],
)
def test_a_healthy_run(text, rest):
    checked = Checked(text, ORDER + rest)
    assert (checked.verdicts, checked.doubts) == (["pass@1"], [])


def test_a_positive_property_fails_for_a_missing_field_without_a_doubt():
    checked = Checked(prop(event("order"), TOO_DEAR), ORDER + NAMESPACED)
    assert (checked.verdicts, checked.doubts) == (["fail@1"], [])


def test_the_doubt_gives_status_2():
    Path("trace.xml").write_text(ORDER + NAMESPACED)
    done = cli_here("monitor", "local", write_properties(forbid(TOO_DEAR)), "trace.xml")
    assert done.returncode == 2
    assert "properties.xml:4: 'p' reads price" in done.stderr


def test_a_run_that_shows_its_properties_nothing_is_not_green():
    Path("a.feature").write_text("Uses: Chorus Context\nFeature: F\nScenario: S\nGiven the context is empty")
    done = cli_here("scenarios", "a.feature", "--properties", write_properties(forbid(TOO_DEAR)))
    assert done.returncode == 2
    assert "properties.xml: no message was observed" in done.stdout + done.stderr


@pytest.mark.parametrize("seen", ["getPrice", "GET-PRICE", "api/get_price", "get_prcie", "get_pric", "get_prices"])
def test_slips(seen):
    assert is_slip("get_price", seen)


@pytest.mark.parametrize("pair", ["lock unlock", "ack nack", "step1 step2", "login logout", "a.failed b.failed2"])
def test_names_that_are_simply_different(pair):
    assert not is_slip(*pair.split())
