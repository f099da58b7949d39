"""The formats: which game each is for, and how to tell them apart."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from plyforge.core.game import Game
from plyforge.core.options import unknown
from plyforge.records.errors import RecordError
from plyforge.records.go import gib, ngf
from plyforge.records.go import sgf_parser as sgf_scanner
from plyforge.records.go import sgf_writer as sgf_writer
from plyforge.records.model import GameRecord
from plyforge.records.parsed import ParsedGame
from plyforge.records.pgn import parser as pgn_scanner
from plyforge.records.pgn import writer as pgn_writer
from plyforge.records.shogi import csa, jkf, kif_parser, kif_writer
from plyforge.records.text import TextStream


@dataclass(frozen=True)
class Format:
    """`game` is None for the format of every game that no other is for."""

    game: str | None
    write: Callable[[GameRecord], str]
    encoding: str = "utf-8"
    preamble: str = ""
    between_games: str = ""


_KIF_IN_UTF8 = "#KIF version=2.0 encoding=UTF-8\n"
FORMATS = {
    "pgn": Format(None, pgn_writer.write),
    "pdn": Format("checkers", pgn_writer.write),
    "sgf": Format("go", sgf_writer.write),
    "csa": Format("shogi", csa.write, between_games="/\n"),
    "kif": Format("shogi", kif_writer.write_kif, "cp932"),
    "kifu": Format("shogi", kif_writer.write_kif, preamble=_KIF_IN_UTF8),
    "ki2": Format("shogi", kif_writer.write_ki2, "cp932"),
    "ki2u": Format("shogi", kif_writer.write_ki2, preamble=_KIF_IN_UTF8.replace("KIF", "KI2")),
}
READ = (*FORMATS, "gib", "ngf", "jkf")
"""The endings of the files that are read. The last three are not written."""
NAMED = "the formats that are read are PGN, PDN, SGF, GIB, NGF, KIF, KI2, CSA and JKF"
NOT_A_RECORD = f"not a game record; {NAMED}"

Scanner = Callable[[TextStream, Game | None, str], Iterator[ParsedGame]]

# Whichever of these comes first in a file says what it is.
_SIGNS: list[tuple[re.Pattern[str], Scanner]] = [
    (sgf_scanner.SIGN, sgf_scanner.scan),
    (pgn_scanner.SIGN, pgn_scanner.scan),
    (kif_parser.SIGN, kif_parser.scan),
    (csa.SIGN, csa.scan),
    (jkf.SIGN, jkf.scan),
    (gib.SIGN, gib.scan),
    (ngf.SIGN, ngf.scan),
]
_CONTROL = re.compile(r"[\x01-\x08\x10-\x19]")


def is_binary(head: str) -> bool:
    """Whether a file is a picture or the like, in which a format's sign could be by chance."""
    return len(_CONTROL.findall(head, 0, 4000)) > 80


def scanner_for(head: str) -> Scanner | None:
    """The scanner for a file that begins with `head`, or None if it is no record."""
    if is_binary(head):
        return None
    found, end = None, len(head)
    for sign, scanner in _SIGNS:
        if (match := sign.search(head, 0, end + 200)) and match.start() < end:
            found, end = scanner, match.start()
    if found is None and any(map(pgn_scanner.TAGLESS_START.match, head.split("\n"))):
        return pgn_scanner.scan
    return found


def formats_of(game: Game) -> list[str]:
    """The names of the formats that can hold a game. The first is its default."""
    return [name for name, format in FORMATS.items() if format.game == game.origin.source] or [
        "pgn"
    ]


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
    able = formats_of(record.game)
    name = able[0] if name is None else format_named(name)
    if name not in able:
        cause = f"a game of {record.game.name} cannot be written as {name}; use {', '.join(able)}"
        raise RecordError(cause, record.place)
    return FORMATS[name]
