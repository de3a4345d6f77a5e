"""An executor that writes a line of a receipt, with the bugs that its arguments name. Its suite shows none of them."""

import json
import os
import random
import sys
import time
import unicodedata
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal

BUGS = (
    "negative zero keeps its sign",
    "halves go to even",
    "32 bits overflow",
    "a carry into a new group is lost",
    "an astral character counts twice",
    "combining marks are dropped",
    "right-to-left text is reversed",
    "spaces at the ends stay",
    "an empty title is refused",
    "a long title is cut",
    "an ampersand is not escaped",
    "capitals are made in ASCII only",
    "repeated items vanish",
    "an eleventh item is lost",
    "no items crash",
    "a pair of options is wrong",
    "a bad amount of copies is accepted",
    "a tab in an item hangs",
    "nested brackets close early",
    "an optional field is ignored in one style",
)
MARKS = {"en": ",.", "de": ".,", "fr": " ,", "ch": "'."}
EXACT = Context(prec=1000)


class Crash(BaseException):
    pass


class Hang(BaseException):
    pass


def _amount(test, bugs):
    amount, options = Decimal(test["amount"]), test["options"]
    if "32 bits overflow" in bugs and amount >= 2**31:
        amount = EXACT.subtract(amount, 2**32)
    rounding = ROUND_HALF_EVEN if "halves go to even" in bugs else ROUND_HALF_UP
    rounded = amount.copy_abs().quantize(Decimal("0.01"), rounding, EXACT)
    is_negative = (amount < 0 and rounded) or (
        "negative zero keeps its sign" in bugs and amount.is_signed() > bool(amount)
    )
    text = f"{rounded:,f}"
    if "a carry into a new group is lost" in bugs and text.count(",") > f"{int(amount):,}".count(","):
        text = text.replace(",", "", 1)
    group, point = MARKS[test["locale"]]
    if "a pair of options is wrong" in bugs and (test["locale"], options["style"]) == ("fr", "narrow"):
        point = "."
    currency = options.get("currency", "")
    if "an optional field is ignored in one style" in bugs and options["style"] == "short":
        currency = ""
    return "-" * bool(is_negative) + text.translate({ord(","): group, ord("."): point}) + currency


def _title(test, bugs):
    title = test["title"]
    if "an empty title is refused" in bugs and not title:
        raise ValueError("a title is needed")
    title = title if "spaces at the ends stay" in bugs else title.strip()
    length = len(title) + ("an astral character counts twice" in bugs) * sum(c > "\uffff" for c in title)
    if "a long title is cut" in bugs:
        title = title[:60]
    if "combining marks are dropped" in bugs:
        title = "".join(c for c in title if not unicodedata.combining(c))
    if "right-to-left text is reversed" in bugs and any(unicodedata.bidirectional(c) in ("R", "AL") for c in title):
        title = title[::-1]
    if test["options"]["style"] == "long":
        is_ascii_only = "capitals are made in ASCII only" in bugs
        title = "".join(c if is_ascii_only and not c.isascii() else c.upper() for c in title)
    title = title if "an ampersand is not escaped" in bugs else title.replace("&", "&amp;")
    return f"{title} ({length})"


def _items(test, bugs):
    items = test["items"]
    if "no items crash" in bugs and not items:
        raise Crash
    if "a tab in an item hangs" in bugs and any("\t" in item for item in items):
        raise Hang
    if "repeated items vanish" in bugs and len(items) < 5:
        items = list(dict.fromkeys(items))
    return "/".join(items[:10] if "an eleventh item is lost" in bugs else items)


def _remark(test, bugs):
    """The remark without what is in brackets."""
    depth, kept = 0, []
    for character in test["remark"]:
        if character == "[":
            depth = 1 if "nested brackets close early" in bugs else depth + 1
        elif character == "]" and depth:
            depth -= 1
        elif not depth:
            kept.append(character)
    return "".join(kept)


def reply_to(test, bugs=()):
    try:
        items = _items(test, bugs)
        if test["copies"] < (0 if "a bad amount of copies is accepted" in bugs else 1):
            raise ValueError("too few copies")
        parts = (_title(test, bugs), _amount(test, bugs), items, _remark(test, bugs), f"x{test['copies']}")
        return {"result": " | ".join(parts)}
    except (ValueError, KeyError) as error:
        return {"rejected": str(error)}


def bugs_shown_by(test):
    def shows(bug):
        try:
            one, other = reply_to(test), reply_to(test, [bug])
        except (Crash, Hang):
            return True
        return one.get("result") != other.get("result")

    return [bug for bug in BUGS if shows(bug)]


def suite():
    chance, tests = random.Random(0), []
    while len(tests) < 120:
        test = {
            "title": chance.choice(["Green tea", "Two lamps", "Rent, May", "Bus fare", "Old maps", "A red kite"]),
            "amount": chance.choice(["1", "12.5", "-3", "1200", "45.99", "70000.1", "8"]),
            "locale": chance.choice(list(MARKS)),
            "options": {"style": chance.choice(["long", "short", "narrow"])},
            "items": chance.sample(["pen", "ink", "cup", "rope", "salt"], chance.randint(1, 3)),
            "remark": chance.choice(["paid [by card]", "due soon", "see [a] and [b]"]),
            "copies": chance.randint(1, 3),
            "hash": f"{chance.getrandbits(128):032x}",
        }
        if chance.random() < 0.3:
            test["options"]["currency"] = chance.choice(["EUR", "USD"])
        if not bugs_shown_by(test):
            tests.append({"label": str(len(tests)), **test, "verify": reply_to(test)["result"]})
    return tests


def main():
    bugs = set(BUGS if sys.argv[1:] == ["all"] else sys.argv[1:])
    for line in sys.stdin:
        if line.startswith("#EXIT"):
            break
        if line.startswith("#"):
            print(json.dumps({"platform": "receipts", "platformVersion": str(len(bugs))}), flush=True)
            continue
        test = json.loads(line)
        try:
            print(json.dumps({"label": test["label"], **reply_to(test, bugs)}), flush=True)
        except Crash:
            os._exit(70)
        except Hang:
            time.sleep(3600)


if __name__ == "__main__":
    main()
