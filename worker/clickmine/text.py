"""Keeping users' text text."""


def printable(text: str) -> str:
    """Text that can't move a terminal's cursor or change its colours."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
