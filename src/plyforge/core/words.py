"""Text for people to read."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """One line, with a space for each character that could steer a terminal or is not text."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
