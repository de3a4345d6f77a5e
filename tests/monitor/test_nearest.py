"""A context that never occurs is explained by the nearest message."""

import pytest
from support.monitors import PING, Checked, book, event, fee, info, message, prop

TO_HOTEL = prop(event("book", header={"destination": "hotel"}), event("info"))
TWO_EVENTS = prop(event("book") + event("info"), event("ping"))


@pytest.mark.parametrize(
    ("properties", "stream", "nearest"),
    [
        (fee(), PING + message("Book", nights=2) + info(1), 'message 2, Book: its name is "Book", not "book"'),
        (fee(), PING * 500 + book(0), 'message 501, book: x > 0 is false, where x = "0"'),
        (fee(), message("book", night=2), "message 1, book: x > 0 is false, where x is missing"),
        (TO_HOTEL, PING + book(1, destination="inn"), 'message 2, book: its destination is "inn", not "hotel"'),
        (
            TWO_EVENTS,
            info(1) + book(1) + PING + info(1),
            'message 3, ping, which follows a match of book: its name is "ping", not "info"',
        ),
    ],
)
@pytest.mark.parametrize("piece", [None, 30])
def test_the_nearest_message_and_how_it_differs(properties, stream, nearest, piece):
    (result,) = Checked(properties, stream, piece).record.results()
    assert (result.outcome, result.reason) == ("inconclusive", f"the context never occurred\nthe nearest is {nearest}")
