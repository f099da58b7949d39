"""The piece letters of other languages, which only a whole game's moves can tell apart.

R is a rook in English and a king in French; S is a knight in German and a bishop in Czech. So the
languages that know the most of a game's letters are each tried, and the one that plays the most
moves is taken.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from plyforge.core.game import State
from plyforge.errors import AmbiguousMoveError, MoveError, brief
from plyforge.games.chess.san import MARK

ENGLISH, _FRENCH = "English", "French"
# King, queen, rook, bishop and knight. A letter that stands for none of them is left in English.
_LETTERS = {
    name: {
        letter: piece
        for spellings, piece in zip(letters.split(), "KQRBN", strict=True)
        for letter in spellings.split("/")
    }
    for name, letters in {
        ENGLISH: "K Q R B N",
        "German or Scandinavian": "K D T L S",
        _FRENCH: "R D T F C",
        "Spanish or Italian": "R D T A C",
        "Portuguese": "R D T B C",
        "Dutch": "K D T L P",
        "Russian": "Кр/Кp/Kp Ф Л С/C К/K",  # often typed with the Latin letters that look the same
        "Ukrainian": "Кр Ф Т С К",
        "Polish": "K H W G S",
        "Czech or Slovak": "K D V S J",
        "Hungarian": "K V B F H",
        "Romanian": "R D T N C",
        "Turkish": "Ş V K F A",
    }.items()
}
_ALL_LETTERS = set[str]().union(*_LETTERS.values())
_LETTER = "|".join(sorted(_ALL_LETTERS, reverse=True))
# Before a square, or after one in a promotion. The Cyrillic а, с, е and х pass for Latin.
_PIECE = re.compile(
    rf"^(?:{_LETTER})(?=[a-hасе]?[1-8]?[-–—xх×:]?[a-hасе][1-8])"
    rf"|(?<=[18a-h=/(])(?:{_LETTER})(?!\w)"
)
_FOREIGN_LETTER = re.compile("|".join(sorted(_ALL_LETTERS - set("KQRBN"))))
_ENGLISH_LETTER = re.compile("[KQBN]")
_NO_MOVE = re.compile(rf"[0-9]+[.…]+|…|(?:{MARK}){{1,4}}")
_MOVE_NUMBER = re.compile(r"^[0-9]+[.…]+")

Replay = Callable[[list[str]], Sequence[str]]


def in_english(texts: Sequence[str], replay: Replay) -> tuple[str, list[str]]:
    """The language of a game's moves, and the moves with English letters.

    `replay` tries such a list, and returns the printed forms of the moves that could be played.
    Raises AmbiguousMoveError if two languages make different games, and neither is better.
    """
    readings: dict[tuple[str, ...], str] = {}
    for language in _candidates(texts):
        readings.setdefault(tuple(_translated(texts, language)), language)
    if len(readings) > 1:
        played = {reading: list(replay(list(reading))) for reading in readings}
        longest = max(map(len, played.values()))
        readings = {r: language for r, language in readings.items() if len(played[r]) == longest}
        (best, language), *alternatives = readings.items()
        for alternative, other in alternatives:
            if played[alternative] != played[best] and (language, other) != (ENGLISH, _FRENCH):
                text, one, two = next(
                    t for t in zip(texts, best, alternative, strict=True) if t[1] != t[2]
                )
                raise AmbiguousMoveError(
                    f"the moves do not show their language: {brief(text)} is {one} in {language} "
                    f"and {two} in {other}. Write them with English letters"
                )
    best, language = next(iter(readings.items()))
    return language, list(best)


def _candidates(texts: Sequence[str]) -> list[str]:
    """The languages that know the most of the letters used."""
    whole = " ".join(texts)
    if not _FOREIGN_LETTER.search(whole):
        # A lone R that no rook can play is far likelier a slip than a French king.
        may_be_kings = whole.count("R") > 1 and not _ENGLISH_LETTER.search(whole)
        return [ENGLISH, _FRENCH] if may_be_kings else [ENGLISH]
    used = [letter for text in texts for letter in _PIECE.findall(text)]
    known = {name: sum(letter in letters for letter in used) for name, letters in _LETTERS.items()}
    known[ENGLISH] += used.count("P")  # a pawn, if not a Dutch knight
    return [name for name, count in known.items() if count == max(known.values())]


def _translated(texts: Sequence[str], language: str) -> Sequence[str]:
    if language == ENGLISH:
        return texts
    letters = _LETTERS[language]
    return [_PIECE.sub(lambda found: letters.get(found[0], found[0]), text) for text in texts]


def read_line(state: State, typed: list[str]) -> list[str]:
    """A typed line's moves in English, without move numbers or marks that stand alone."""
    texts = [_MOVE_NUMBER.sub("", text) for text in typed if not _NO_MOVE.fullmatch(text)]
    return in_english(texts, partial(_replay, state))[1]


def _replay(state: State, texts: list[str]) -> list[str]:
    played = []
    with suppress(MoveError):
        for text in texts:
            state = state.play(text)
            played.append(str(state.last_move))
    return played
