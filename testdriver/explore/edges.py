"""Values at which programs tend to go wrong, whatever they are about."""

_POWERS = [2**n for n in (4, 5, 6, 7, 8, 10, 15, 16, 24, 31, 32, 53, 63, 64)]
_POWERS += [10**n for n in (1, 2, 3, 4, 5, 6, 7, 9, 12, 15, 18, 21)]

SMALL_INTEGERS = [0, 0, 0, 1, 1, -1, -1, 2, -2, *range(3, 14), 20, 21, 24, 60, 111, 360, 400]
INTEGERS = [sign * (power + step) for power in _POWERS for step in (0, 0, -1, 1) for sign in (1, 1, -1)]
FRACTIONS = [
    sign + digits
    for digits in (
        *("0.0", "0.0", "0.5", "1.5", "2.5", "0.25", "0.125", "0.05", "0.005", "0.0005", "0.1", "0.4", "0.001"),
        *("1.0", "1.10", "1.005", "2.675", "0.9", "0.99", "0.999", "0.9999999", "9.5", "9.995", "99.5", "999.5"),
        *("999.999", "999999.5", "0.000001", "0.0000001", "0.30000000000000004", "1234567.891", "4503599627370496.5"),
    )
    for sign in ("", "", "-")
]
LENGTHS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 17, 20, 32, 33, 50, 64, 65, 100, 101, 128, 129, 255, 256, 257]
LONG = [1000, 1025, 4097]

SPACES = [" ", " ", " ", "  ", "\t", "\n", "\r\n", "\r", "\n\n", "    ", "\u00a0", "\u3000", "\u2028", "\x0c"]
# No lone surrogate: many executors could not even read the request.
CHARACTERS = [
    *"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
    *"aAzZ019",
    *"\x00\x1b\x7f\x85\u00ad\u200b\u200d\u200f\u202e\ufeff\ufffd\uffff",
    *"éÉßİıſǅΣςﬁÅЖ中あ한ก٣Ａ²€’",
    *("e\u0301", "\u0301", "\u0308", "a\u0323\u0307", "\u1100\u1161", "क्षि"),
    *("😀", "😀", "𝒜", "𐐀", "𠀀", "\U0010ffff", "👩\u200d👩\u200d👧", "🇩🇪", "❤\ufe0f"),
    *("א", "שלום", "ع", "مرحبا"),
]
WORDS = ["null", "true", "false", "NaN", "0", "-0", "007", "1e3", "1.5", "__proto__", "constructor", "%s", "{0}", "$&"]
# The ends of the ranges of integers and floats in either byte order, and UTF-8 that is cut off or not allowed.
BYTES = [
    *(first + rest * size for first, rest in ("\0\0", "\xff\xff", "\x7f\xff", "\x80\0") for size in (0, 1, 3, 7)),
    *("\xff\x7f", "\0\x80", "\xff\xff\xff\x7f", "\0\0\0\x80", "\x7f\x80\0\0", "\x7f\xf8\0\0\0\0\0\0"),
    *("\xc3", "\xc0\x80", "\xed\xa0\x80", "\xef\xbb\xbf", "\xf4\x90\x80\x80"),
]
SCALARS: list[object] = [None, True, False, 0, 1, -1, 0.5, "", "a", [], {}]
