"""The starting position of a KIF or KI2 file: the name of a handicap, or a drawn board."""

import re
import unicodedata

from plyforge.errors import PositionError
from plyforge.games.shogi.japanese import KANJI, NUMERALS, PIECE_NAMED, WIDE_DIGITS, owned
from plyforge.games.shogi.sfen import FILES, HAND_ORDER, HANDICAPS, RANKS, ShogiSetup
from plyforge.records.errors import excerpt

HANDICAP_NAMES = {
    "平手": "none", "香落ち": "lance", "右香落ち": "right-lance", "角落ち": "bishop",
    "飛車落ち": "rook", "飛香落ち": "rook-lance", "二枚落ち": "2-piece", "三枚落ち": "3-piece",
    "四枚落ち": "4-piece", "五枚落ち": "5-piece", "左五枚落ち": "left-5-piece",
    "六枚落ち": "6-piece", "左七枚落ち": "left-7-piece", "右七枚落ち": "right-7-piece",
    "八枚落ち": "8-piece", "十枚落ち": "10-piece",
}  # fmt: skip
TURN_OF = {"先": "b", "下": "b", "後": "w", "上": "w"}
FULL_SET = {"R": 2, "B": 2, "G": 4, "S": 4, "N": 4, "L": 4, "P": 18}

_FRAME = re.compile(r"\+-{5,}\+|(?:[1-9] *){9}")
_CELL = re.compile(rf"([vV^]?) ?({'|'.join(PIECE_NAMED)})|[・·.]")
_HELD = re.compile(rf"([歩香桂銀金角飛]) ?(?:([0-9]{{1,2}})|(十?)([{NUMERALS}]?))")
_HAND = re.compile(r"([先後下上])手の持ち?駒 ?:(.*)")
_TURN = re.compile(r"([先後下上])手番")
_MOVES_BEFORE = re.compile(r"手数 ?= ?([0-9]{1,6})")


class StartDiagram:
    """Gathers the lines that say where a game starts."""

    def __init__(self) -> None:
        self.handicap = ""
        self.number = 1
        self._rows: list[str] = []
        self._hands: dict[str, str] = {}
        self._turn: str | None = None

    def feed(self, line: str) -> bool:
        """Take a line, in NFKC form, if it is about the start. Returns whether it was."""
        if line.startswith("|"):
            self._rows.append(line[1:].partition("|")[0])
        elif hand := _HAND.match(line):
            self._hands[TURN_OF[hand[1]]] = hand[2].strip()
        elif turn := _TURN.fullmatch(line):
            self._turn = TURN_OF[turn[1]]
        elif before := _MOVES_BEFORE.match(line):
            self.number = int(before[1]) + 1
        elif re.match("手合割? ?:", line):
            self.handicap = line.partition(":")[2].strip()
        else:
            return bool(_FRAME.fullmatch(line))
        return True

    @property
    def is_turn_unstated(self) -> bool:
        return bool(self._rows) and self._turn is None

    def setup(self) -> ShogiSetup:
        setup = _read_rows(self._rows) if self._rows else _handicap_named(self.handicap)
        setup.number = self.number
        setup.turn = "w" if (self._turn or setup.turn) == "w" else "b"
        for turn, text in sorted(self._hands.items(), key=lambda hand: "残" in hand[1]):
            held = unused_pieces(setup) if "残" in text else _read_hand(text)
            setup.hands |= {owned(piece, turn): count for piece, count in held.items()}
        return setup


def unused_pieces(setup: ShogiSetup) -> dict[str, int]:
    """What is left in the box, kings aside. A mating problem's defender holds all of it."""
    left = dict(FULL_SET, K=2)
    for piece, count in (*((piece, 1) for piece in setup.board.values()), *setup.hands.items()):
        left[piece[-1].upper()] -= count
    return {piece: count for piece, count in left.items() if count > 0 and piece != "K"}


def _handicap_named(text: str) -> ShogiSetup:
    name = re.sub("落$", "落ち", text).replace("飛落", "飛車落").replace("左香", "香") or "平手"
    name = re.sub("10|[2-8]", lambda digits: (NUMERALS + "十")[int(digits[0]) - 1], name)
    if name not in HANDICAP_NAMES:
        raise PositionError(f"the handicap {excerpt(text)} is unknown, and no board is drawn")
    return ShogiSetup.from_sfen(HANDICAPS[HANDICAP_NAMES[name]])


def _read_rows(rows: list[str]) -> ShogiSetup:
    if len(rows) != len(RANKS):
        raise PositionError(f"the drawn board has {len(rows)} ranks, not 9")
    setup = ShogiSetup()
    for rank, row in zip(RANKS, rows, strict=True):
        cells = _CELL.findall(row)
        if len(cells) != len(FILES) or _CELL.sub("", row).strip():
            raise PositionError(f"{excerpt(row)} is not a rank of nine squares")
        for file, (mark, name) in zip(reversed(FILES), cells, strict=True):
            if name:
                owner = "w" if mark in ("v", "V") else "b"
                setup.board[file + rank] = owned(PIECE_NAMED[name], owner)
    return setup


def _read_hand(text: str) -> dict[str, int]:
    if _HELD.sub("", text).strip(" 、,") not in ("", "なし", "無し"):
        raise PositionError(f"{excerpt(text)} is not a list of pieces in hand")
    held: dict[str, int] = {}
    for name, digits, ten, units in _HELD.findall(text):
        count = int(digits or 0) + 10 * len(ten) + (NUMERALS.index(units) + 1 if units else 0)
        held[PIECE_NAMED[name]] = held.get(PIECE_NAMED[name], 0) + (count or 1)
    return held


def handicap_of(setup: ShogiSetup) -> str | None:
    """The Japanese name of a position, if it has one."""
    return next((jp for jp, name in HANDICAP_NAMES.items() if HANDICAPS[name] == setup.sfen), None)


def drawn(setup: ShogiSetup) -> list[str]:
    def cell(square: str) -> str:
        piece = setup.board.get(square)
        return " ・" if piece is None else " v"[piece.islower()] + KANJI[piece.upper()]

    frame = "+" + "-" * 27 + "+"
    rows = (
        f"|{''.join(cell(file + rank) for file in reversed(FILES))}|{numeral}"
        for rank, numeral in zip(RANKS, NUMERALS, strict=True)
    )
    return [
        f"後手の持駒：{_hand_text(setup, 'w')}",
        "  " + " ".join(reversed(WIDE_DIGITS)),
        frame,
        *rows,
        frame,
        f"先手の持駒：{_hand_text(setup, 'b')}",
        *[f"手数＝{setup.number - 1}"] * (setup.number > 1),
        *["後手番"] * (setup.turn == "w"),
    ]


def _hand_text(setup: ShogiSetup, turn: str) -> str:
    def counted(count: int) -> str:
        tens, units = divmod(count, 10)
        return "十" * tens + (NUMERALS[units - 1] if units and count > 1 else "")

    held = ((p, setup.hands.get(owned(p, turn), 0)) for p in HAND_ORDER if p.isupper())
    return "".join(f"{KANJI[piece]}{counted(count)}　" for piece, count in held if count) or "なし"


def normalized(line: str) -> str:
    return unicodedata.normalize("NFKC", line).strip()
