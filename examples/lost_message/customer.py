"""Makes 20 deposits at the bank in TESTDRIVER_URL, repeats those without a receipt, and checks the balance."""

import json
import os
import sys
import time
from contextlib import suppress
from itertools import count

from websockets.sync.client import ClientConnection, connect

DEPOSITS, AMOUNT = 20, 10


def ask_for_statement(bank: ClientConnection, number: int, unconfirmed: set[int]) -> int:
    """Replies keep their order, so a receipt that has not come by the statement is not just late."""
    while True:
        bank.send(json.dumps({"statement": number}))
        with suppress(TimeoutError):
            while True:
                reply = json.loads(bank.recv(timeout=0.1))
                if reply.get("statement") == number:
                    return int(reply["balance"])
                unconfirmed.discard(reply.get("receipt"))


def pay_in(url: str) -> int:
    """Returns the balance once every deposit has its receipt."""
    unconfirmed, statements, balance = set(range(1, DEPOSITS + 1)), count(1), 0
    with connect(url, proxy=None) as bank:
        while unconfirmed:
            for number in sorted(unconfirmed):
                bank.send(json.dumps({"deposit": number, "amount": AMOUNT}))
                time.sleep(0.005)
            balance = ask_for_statement(bank, next(statements), unconfirmed)
    return balance


def main() -> None:
    balance = pay_in(os.environ["TESTDRIVER_URL"])
    if balance != DEPOSITS * AMOUNT:
        sys.exit(f"paid in {DEPOSITS * AMOUNT}, but the balance is {balance}")


if __name__ == "__main__":
    main()
