"""Names as people type them: tidied, and searched in any order, whatever their case or accents."""

import re
import unicodedata

from plyforge.core.text import printable

# Letters that Unicode does not take apart into a plain one and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("’ʼ‘`", "'")
    | dict.fromkeys("–—‐", "-")
)


def cleaned_name(name: str) -> str:
    """One line of printable text, with single spaces."""
    return " ".join(printable(name).split())


def folded(text: str) -> str:
    """The form in which a text is searched."""
    if text.isascii():
        return text.lower().translate(_PLAIN_LETTERS)
    letters = unicodedata.normalize("NFKD", text).casefold()
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", plain).translate(_PLAIN_LETTERS)


def search_words(query: str) -> list[str]:
    """What a folded text must all contain. No character has a special meaning."""
    return sorted(set(re.findall(r"[^\s,]+", folded(query))))


def matches(query: str, text: str) -> bool:
    searched = folded(text)
    return all(word in searched for word in search_words(query))
