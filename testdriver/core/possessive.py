"""Possessive repeats, which keep no state for going back, and so take no memory however long the text is."""


def any_number_of(item: str) -> str:
    """The pattern `(?:item)*+`, in a form that is also right in Python 3.11.0 to 3.11.4, such as Debian 12's.

    Those keep what the last, failed try had consumed. A last alternative that fails at once undoes that.
    """
    return f"(?:{item}|(?!))*+"
