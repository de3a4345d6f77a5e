"""The words with which people and spreadsheets say yes and no."""

# The second line of each has what spreadsheets save for a boolean in other languages.
_YES = """
    true t yes y on 1 1.0 1,0 x ✓ ✔ ja j oui sí si sì sim tak да
    wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz doğru истина
"""
_NO = """
    false f no n off 0 0.0 0,0 - none null nein non nee nej nei não nie нет
    falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanlış yanliş ложь
"""
_WORDS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def yes_or_no(text: str) -> bool | None:
    """What the text says, in any letter case. None if it is not one of these words."""
    return _WORDS.get(text.strip().lower())
