"""The formats: which game each is for, and how to tell them apart."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from plyforge.core.game import Game, Outcome, Side
from plyforge.core.options import unknown
from plyforge.records.errors import RecordError
from plyforge.records.go import gib, ngf, sgf_parser, sgf_writer
from plyforge.records.model import GameRecord, Node
from plyforge.records.parsed import ParsedGame
from plyforge.records.pgn import parser as pgn_parser
from plyforge.records.pgn import writer as pgn_writer
from plyforge.records.shogi import csa, endings, jkf, kif_parser, kif_writer
from plyforge.records.text import TextStream


@dataclass(frozen=True)
class Format:
    """A format that is written. It holds the games whose `record_format` is its `family`."""

    family: str
    write: Callable[[GameRecord], str]
    encoding: str = "utf-8"
    preamble: str = ""
    between_games: str = ""
    holds_variations: bool = True


_KIF_IN_UTF8 = "#KIF version=2.0 encoding=UTF-8\n"
FORMATS = {
    "pgn": Format("pgn", pgn_writer.write),
    "pdn": Format("pdn", pgn_writer.write),
    "sgf": Format("sgf", sgf_writer.write),
    "csa": Format("csa", csa.write, between_games="/\n", holds_variations=False),
    "kif": Format("csa", kif_writer.write_kif, encoding="cp932"),
    "kifu": Format("csa", kif_writer.write_kif, preamble=_KIF_IN_UTF8),
    "ki2": Format("csa", kif_writer.write_ki2, encoding="cp932"),
    "ki2u": Format("csa", kif_writer.write_ki2, preamble=_KIF_IN_UTF8.replace("KIF", "KI2")),
}
READABLE = (*FORMATS, "gib", "ngf", "jkf")
"""The endings of the files that are read. The last three are not written."""
READABLE_IN_WORDS = "the formats that are read are PGN, PDN, SGF, GIB, NGF, KIF, KI2, CSA and JKF"
NOT_A_RECORD = f"not a game record; {READABLE_IN_WORDS}"

Parser = Callable[[TextStream, Game | None, str], Iterator[ParsedGame]]

# Whichever of these comes first in a file says what it is.
_SIGNATURES: list[tuple[re.Pattern[str], Parser]] = [
    (sgf_parser.SIGNATURE, sgf_parser.parse),
    (pgn_parser.SIGNATURE, pgn_parser.parse),
    (kif_parser.SIGNATURE, kif_parser.parse),
    (csa.SIGNATURE, csa.parse),
    (jkf.SIGNATURE, jkf.parse),
    (gib.SIGNATURE, gib.parse),
    (ngf.SIGNATURE, ngf.parse),
]
_CONTROL = re.compile(r"[\x01-\x08\x10-\x19]")


def is_binary(head: str) -> bool:
    """Whether a file is a picture or the like, which may hold a signature by chance."""
    return len(_CONTROL.findall(head, 0, 4000)) > 80


def parser_for(head: str) -> Parser | None:
    """The parser for a file that begins with `head`, or None if it is no record."""
    if is_binary(head):
        return None
    found, end = None, len(head)
    for signature, parser in _SIGNATURES:
        if (match := signature.search(head, 0, end + 200)) and match.start() < end:
            found, end = parser, match.start()
    if found is None and any(map(pgn_parser.TAGLESS_START.match, head.split("\n"))):
        return pgn_parser.parse
    return found


def formats_of(game: Game) -> list[str]:
    """The names of the formats that can hold a game. The first is its default."""
    family = game.description.record_format or "pgn"
    return [name for name, format in FORMATS.items() if format.family == family]


def lossless_format(game: Game) -> str:
    """The first of a game's formats that can hold variations and any character."""
    formats = ((name, FORMATS[name]) for name in formats_of(game))
    return next(name for name, f in formats if f.holds_variations and f.encoding == "utf-8")


def stated_ending(node: Node, to_move: Side) -> Outcome | None:
    """The outcome of a node that only says how its line ended, in a format that has such."""
    word = None if node.move else endings.word_of(node)
    return endings.outcome_of(word, to_move) if word in endings.ENDINGS else None


def record_suffix(game: Game) -> str:
    """The usual ending of a file of this game's records, such as ".pgn"."""
    return "." + formats_of(game)[0]


def format_named(name: str) -> str:
    name = name.lower().lstrip(".")
    if name not in FORMATS:
        raise unknown("format", name, FORMATS)
    return name


def format_for(record: GameRecord, name: str | None) -> Format:
    """The named format, or the game's own, provided that it can hold the record."""
    usable = formats_of(record.game)
    name = usable[0] if name is None else format_named(name)
    if name not in usable:
        cause = f"a game of {record.game.name} cannot be written as {name}; use {', '.join(usable)}"
        raise RecordError(cause, record.place)
    return FORMATS[name]
