"""Positions and moves as plain Python values, and their SFEN and USI text.

A square is its name, such as "7g". A piece is its letter, such as "P" or "+r": a capital is
Black's. Nothing here knows whether a position is playable or a move legal.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from plyforge.errors import PositionError, UnreadableMoveError

FILES, RANKS = "123456789", "abcdefghi"
HAND_ORDER = "RBGSNLPrbgsnlp"
START = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1"

_CELL = re.compile(r"[1-9]|\+[PLNSBRplnsbr]|[PLNSBRGKplnsbrgk]")
_HELD = re.compile(f"([1-9][0-9]?)?([{HAND_ORDER}])")
_MOVE = re.compile(r"(?:([1-9][a-i])|([plnsgbr])\*)([1-9][a-i])(\+?)")


class ShogiMove(NamedTuple):
    """A move from `origin`, or if that is None the drop of `drop`, a capital for either side."""

    origin: str | None
    target: str
    promotes: bool = False
    drop: str | None = None

    @classmethod
    def from_usi(cls, text: str) -> Self:
        """Take apart any move but the declaration, `win`."""
        parts = _MOVE.fullmatch(text.lower())
        if parts is None or (parts[2] and parts[4]):
            raise UnreadableMoveError("a shogi move is written like P-7f, ７六歩, 7g7f or P*5e")
        return cls(parts[1], parts[3], bool(parts[4]), parts[2] and parts[2].upper())

    @property
    def usi(self) -> str:
        return f"{self.origin or f'{self.drop}*'}{self.target}{'+' * self.promotes}"


@dataclass
class ShogiSetup:
    """What an SFEN says: the piece on each occupied square, and how many of each are in hand."""

    board: dict[str, str] = field(default_factory=dict)
    hands: dict[str, int] = field(default_factory=dict)
    turn: Literal["b", "w"] = "b"
    number: int = 1

    @classmethod
    def from_sfen(cls, text: str) -> Self:
        """Read an SFEN, whose move number may be left out."""
        fields = text.split()
        if len(fields) not in (3, 4):
            raise PositionError(
                "an SFEN has the board, the side to move, the hands and the move number, "
                f"but this has {len(fields)} field{'s' * (len(fields) != 1)}"
            )
        board, turn, hands, number = (*fields, "1")[:4]
        if turn not in ("b", "w"):
            raise PositionError(f"the side to move is b or w, not {turn!r}")
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise PositionError(f"{number!r} is not a move number")
        side: Literal["b", "w"] = "b" if turn == "b" else "w"
        return cls(_read_board(board), _read_hands(hands), side, max(int(number), 1))

    @property
    def sfen(self) -> str:
        rows = ("".join(self.board.get(f + rank, ".") for f in FILES[::-1]) for rank in RANKS)
        board = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(rows))
        held = ((piece, self.hands.get(piece, 0)) for piece in HAND_ORDER)
        hands = "".join(f"{count if count > 1 else ''}{piece}" for piece, count in held if count)
        return f"{board} {self.turn} {hands or '-'} {self.number}"


def _read_board(text: str) -> dict[str, str]:
    rows = text.split("/")
    if len(rows) != len(RANKS):
        raise PositionError(f"the board has 9 ranks, not {len(rows)}")
    board: dict[str, str] = {}
    for rank, row in zip(RANKS, rows, strict=True):
        if stray := _CELL.sub("", row):
            raise PositionError(f"{stray!r} on rank {rank} is not a piece")
        cells = []
        for cell in _CELL.findall(row):
            cells += [""] * int(cell) if cell.isdigit() else [cell]
        if len(cells) != len(FILES):
            raise PositionError(f"rank {rank} has {len(cells)} squares, not 9")
        board |= {f + rank: piece for f, piece in zip(FILES[::-1], cells, strict=True) if piece}
    return board


def _read_hands(text: str) -> dict[str, int]:
    if text != "-" and _HELD.sub("", text):
        raise PositionError(f"the hands are '-' or written like 'R2Pb', not {text!r}")
    hands: dict[str, int] = {}
    for count, piece in _HELD.findall(text):
        hands[piece] = hands.get(piece, 0) + int(count or 1)
    return hands


def _start_without(squares: str) -> str:
    setup = ShogiSetup.from_sfen(START)
    for square in squares.split():
        del setup.board[square]
    setup.turn = "w"
    return setup.sfen


HANDICAPS = {
    "none": START,
    "lance": _start_without("1a"),
    "right-lance": _start_without("9a"),
    "bishop": _start_without("2b"),
    "rook": _start_without("8b"),
    "rook-lance": _start_without("8b 1a"),
    "2-piece": _start_without("8b 2b"),
    "3-piece": _start_without("8b 2b 1a"),
    "4-piece": _start_without("8b 2b 1a 9a"),
    "5-piece": _start_without("8b 2b 1a 9a 8a"),
    "left-5-piece": _start_without("8b 2b 1a 9a 2a"),
    "6-piece": _start_without("8b 2b 1a 9a 2a 8a"),
    "left-7-piece": _start_without("8b 2b 1a 9a 2a 8a 3a"),
    "right-7-piece": _start_without("8b 2b 1a 9a 2a 8a 7a"),
    "8-piece": _start_without("8b 2b 1a 9a 2a 8a 3a 7a"),
    "10-piece": _start_without("8b 2b 1a 9a 2a 8a 3a 7a 4a 6a"),
}
"""The starting SFEN of each handicap. White gives up the pieces, and moves first."""
