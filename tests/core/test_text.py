import unicodedata

from testdriver.core.text import has_invisible, visible


def test_what_is_invisible_follows_the_unicode_database():
    fillers = "\u034f\u115f\u1160\u2800\u3164\uffa0"
    for character in map(chr, [*range(0x21, 0x20000), *range(0xE0000, 0xE1000)]):
        is_selector = "VARIATION SELECTOR" in unicodedata.name(character, "")
        draws_nothing = unicodedata.category(character)[0] in "CZ" or is_selector or character in fillers
        assert has_invisible(character) == draws_nothing, hex(ord(character))


def test_only_the_invisible_characters_of_a_text_are_spelled():
    assert visible("Straße 画像") == "Straße 画像"
    assert visible("é\u202f❤\ufe0f\x7f\t\ud800 ok") == "é<U+202F>❤<U+FE0F><U+007F><U+0009><U+D800> ok"
