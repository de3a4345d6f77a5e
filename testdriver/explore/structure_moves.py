"""Moves that change a text along the structure that the suite's texts show, so that it mostly stays well-formed."""

from testdriver.core.characters import tokens_of
from testdriver.explore.chance import Chance
from testdriver.explore.constructs import LETTERS, constructs_in
from testdriver.explore.fields import Field

_LINE_ENDS = (" ", "  ", "\t", "\\", "\r", "\n", "\n\n")


def _some_place(text: str, chance: Chance) -> tuple[str, str, str]:
    """The text before a few tokens, those tokens, and the text after them."""
    tokens = tokens_of(text)
    start, end = chance.stretch(len(tokens), chance.pick((1, 1, 3, 8)))
    return "".join(tokens[:start]), "".join(tokens[start:end]), "".join(tokens[end:])


def wrap(text: str, field: Field, chance: Chance) -> str:
    """Puts a construct of the suite around some tokens, or in their place."""
    before, middle, after = _some_place(text, chance)
    opener, content, closer = chance.pick(field.grammar.delimited)
    new = chance.pick((opener + middle + closer, opener + content + closer, middle + opener + content + closer))
    return before + new + after


def change_construct(text: str, field: Field, chance: Chance) -> str:
    """One construct is emptied, doubled, nested, opened up, or given other content."""
    if not (constructs := constructs_in(text)):
        return wrap(text, field, chance)
    start, inside, closer_at, end = chance.pick(constructs)
    opener, content, closer = text[start:inside], text[inside:closer_at], text[closer_at:end]
    whole, draw = text[start:end], chance.random()
    sign = chance.pick(field.grammar.signs)
    if draw < 0.15:
        new = opener + chance.pick(("", "", " ", sign)) + closer
    elif draw < 0.3:
        new = whole + chance.pick(("", " ", ",", sign)) + whole
    elif draw < 0.4:
        new = opener + chance.pick((whole, text[:200].strip(), content + whole)) + closer
    elif draw < 0.5:
        new = chance.pick((content, opener + content, content + closer, ""))
    elif draw < 0.65:
        new = opener + chance.pick((content + sign, sign + content, sign + content + sign)) + closer
    elif draw < 0.85:
        new = opener + chance.pick(field.grammar.contents.get(opener) or [""]) + closer
    else:
        other = chance.pick(("".join(chance.pick(field.grammar.delimited)), chance.pick(field.grammar.lines)))
        new = opener + chance.pick((other, content + other, other + content)) + closer
    return text[:start] + new + text[end:]


def cross_over(text: str, field: Field, chance: Chance) -> str:
    """Goes on after some token as another text does after the same token, and comes back at a token that both have."""
    tokens = tokens_of(text) or [""]
    place = chance.below(len(tokens)) + 1
    donor, start = chance.pick(field.grammar.after.get(tokens[place - 1]) or [(["a"], 0)])
    taken, rest = list(donor[start : start + 1 + chance.below(12)]), tokens[place:]
    if taken and taken[-1] in rest:
        rest = rest[rest.index(taken[-1]) + 1 :]
    elif chance.random() < 0.5:
        taken, rest = list(donor[start : start + 60]), []
    return "".join(tokens[:place] + taken + rest)


def change_lines(text: str, field: Field, chance: Chance) -> str:
    """Gives lines the start that some line of the suite has, or another end, or adds a line of the suite."""
    grammar = field.grammar
    if not grammar.has_lines:
        return cross_over(text, field, chance)
    lines = text.split("\n")
    start, end = chance.stretch(len(lines), chance.pick((1, 3, 20)))
    chosen, draw = lines[start:end], chance.random()
    if draw < 0.45:
        first = chance.pick(grammar.line_starts)
        later = chance.pick((first, " " * len(first)))
        chosen = [first + chosen[0], *(later + line for line in chosen[1:])]
    elif draw < 0.6:
        chosen[0] += chance.pick(_LINE_ENDS)
    elif draw < 0.7:
        chosen[0] = chance.pick((chosen[0].lstrip(), ""))
    else:
        chosen.insert(chance.below(2), chance.pick(grammar.lines))
    return "\n".join(lines[:start] + chosen + lines[end:])


def few_lines(text: str, field: Field, chance: Chance) -> str:
    """A short text is quick to answer, and one wrong line cannot spoil it."""
    lines = text.splitlines(keepends=True)
    start, end = chance.stretch(len(lines), 3)
    return "".join(lines[start:end])


def join(text: str, field: Field, chance: Chance) -> str:
    """Puts one or two of the field's more usual texts before or after this one."""
    parts = [text]
    for _ in range(chance.pick((1, 1, 2))):
        parts.insert(chance.below(len(parts) + 1), str(chance.pick_early(field.values)))
    return "".join(parts)


def nest(text: str, field: Field, chance: Chance) -> str:
    """A word gives way to the text itself or to another, so that `[a](b)` becomes `[[a](b)](b)`."""
    if not (words := list(LETTERS.finditer(text))):
        return join(text, field, chance)
    old, new = chance.pick(words), text if chance.random() < 0.25 else str(chance.pick_early(field.values))
    return text[: old.start()] + new.strip() + text[old.end() :]


def change_name(text: str, field: Field, chance: Chance) -> str:
    """One use of a word becomes another word of the text, so that two things get one name, or a new word."""
    if not (words := list(LETTERS.finditer(text))):
        return change_sign(text, field, chance)
    old, new = chance.pick(words), chance.pick(words)[0]
    return text[: old.start()] + (new if new != old[0] else "b") + text[old.end() :]


def add_items(text: str, field: Field, chance: Chance) -> str:
    """A construct gets two contents, as if it were a list. The new ones are those of others like it, or lines."""
    if not (constructs := constructs_in(text)):
        return wrap(text, field, chance)
    start, inside, closer_at, _ = chance.pick(constructs)
    others = chance.pick((field.grammar.contents.get(text[start:inside]) or [""], field.grammar.lines))
    items = [chance.pick_early(others).strip() for _ in range(chance.pick((1, 2)))]
    if len(items) == 1:
        items.insert(chance.below(2), text[inside:closer_at])
    return text[:inside] + chance.pick((",", ", ", " ")).join(items) + text[closer_at:]


def change_sign(text: str, field: Field, chance: Chance) -> str:
    """One of the suite's signs goes in, or takes the place of another or of a few tokens, such as an escape."""
    before, middle, after = _some_place(text, chance)
    sign, draw = chance.pick(field.grammar.signs), chance.random()
    if draw < 0.15 and middle:
        return text.replace(middle[0], chance.pick((sign, middle[0] * 2)))
    return before + sign + (middle if draw < 0.65 else middle[1:] if draw < 0.85 else "") + after


def use_source(text: str, field: Field, chance: Chance) -> str:
    """A piece of the library's source goes in, or takes the place of a word. Without any source, a sign does."""
    lexicon = field.lexicon
    if not lexicon:
        return change_sign(text, field, chance)
    tokens, draw = tokens_of(text) or [""], chance.random()
    words = [token for token in tokens if token.isalpha()]
    named = [word for word in words if len(word) > 1 and word in lexicon]
    if named and draw < 0.4:
        old = chance.pick(named)
        return text.replace(old, lexicon.beside(old, chance))
    if words and draw < 0.6:
        return text.replace(chance.pick(words), lexicon.draw(chance), 1)
    place = chance.below(len(tokens) + 1)
    return "".join([*tokens[:place], lexicon.draw(chance), *tokens[place + chance.below(2) :]])
