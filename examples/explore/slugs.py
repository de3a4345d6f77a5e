"""Two ways to make a title into the last part of a URL. Both pass slug.jsonl."""

import re


def by_pattern(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-")


def by_hand(title: str) -> str:
    letters = (c if c.isascii() and c.isalnum() else " " for c in title.lower())
    return "-".join("".join(letters).split())
