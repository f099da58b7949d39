"""Text for people to read."""

_JOINERS = "\u200c\u200d"  # unseen, but part of the spelling of Persian names and of emoji


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """One line, with a space for each character that could steer a terminal or is not text."""
    return "".join(c if c.isprintable() or c in _JOINERS else " " for c in text)
