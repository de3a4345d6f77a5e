"""An ordinary pytest suite. It starts the bank on a free port, and knows nothing of testdriver."""

import threading
from collections.abc import Iterator
from functools import partial

import pytest
from bank import keep_account
from customer import AMOUNT, DEPOSITS, pay_in
from websockets.sync.server import serve


@pytest.fixture
def bank_url() -> Iterator[str]:
    with serve(partial(keep_account, is_fixed=False), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def test_each_deposit_is_booked_once(bank_url: str) -> None:
    assert pay_in(bank_url) == DEPOSITS * AMOUNT
