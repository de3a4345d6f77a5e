"""Seeded damage to sample texts, for the parsers of scenarios, monitors and adapters."""

import random
import re

ODD = ["\0", "\r", "\u2028", "\x1c", "\ufeff", "é", "😀", "²", "٣", "\\", "\\u", "9" * 5000, "-", "..", "/", " ", "\n"]


def mutations(samples, words, count, seed=1):
    """Yields `count` texts. Each is a sample with some tokens dropped, repeated, moved, or replaced by other words."""
    chance = random.Random(seed)
    for _ in range(count):
        tokens = re.findall(r"\w+|\s+|.", chance.choice(samples), re.DOTALL)
        for _ in range(chance.choice([1, 1, 2, 3, 8])):
            at = chance.randrange(len(tokens) + 1)
            span = slice(at, at + chance.choice([0, 1, 1, 2, 12]))
            other = chance.randrange(len(tokens) + 1)
            choices = [[], tokens[span] * 2, tokens[span] * 300, tokens[other : other + 4], [chance.choice(ODD)]]
            tokens[span] = chance.choice(choices) if chance.random() < 0.5 else [chance.choice(words)]
        yield "".join(tokens)
