"""Moves in Japanese: `７六歩(77)` as KIF has them, and `▲５七銀右` as KI2 and books do.

Without an origin, like pieces that reach one square are told apart by how they move (上 up, 引
back, 寄 sideways) and where they stand (左 left, 右 right, 直 straight behind), as their owner
sees it.
"""

import re
from dataclasses import replace
from typing import Literal

from plyforge.core.compiled import CompiledState
from plyforge.core.game import State
from plyforge.errors import AmbiguousMoveError, IllegalMoveError, UnreadableMoveError
from plyforge.games.shogi.pieces import LETTERS, SLIDE_OFFSETS, STEP_OFFSETS
from plyforge.games.shogi.sfen import FILES, RANKS, ShogiMove, ShogiSetup
from plyforge.games.shogi.text import setup_of

NUMERALS = "一二三四五六七八九"
WIDE_DIGITS = "１２３４５６７８９"
KANJI = dict(zip(("P", "L", "N", "S", "G", "B", "R", "K"), "歩香桂銀金角飛玉", strict=True))
KANJI |= dict(zip(("+P", "+L", "+N", "+S", "+B", "+R"), "と杏圭全馬龍", strict=True))
"""The one character that a diagram has for each piece."""
_IN_MOVES = KANJI | {"+L": "成香", "+N": "成桂", "+S": "成銀"}
PIECE_NAMED = {name: piece for names in (KANJI, _IN_MOVES) for piece, name in names.items()}
PIECE_NAMED |= {"王": "K", "竜": "+R", "个": "+P"}
TURN_MARKS = {"▲": "b", "▼": "b", "☗": "b", "△": "w", "▽": "w", "☖": "w"}

MOVE = re.compile(
    rf"(?P<turn>[{''.join(TURN_MARKS)}])? ?(?:(?P<file>[1-9{NUMERALS}])(?P<rank>[1-9{NUMERALS}]))?"
    rf"(?P<same>[同仝])? *(?P<piece>{'|'.join(PIECE_NAMED)})(?P<side>[左右直])?"
    r"(?P<motion>[上引寄行入])?(?P<action>不成|生|成|打)?(?: ?\((?P<origin>[1-9][1-9]|00)\))?"
)
"""For text in Unicode's NFKC form, in which digits, brackets and spaces are ASCII."""


def board_of(state: State) -> ShogiSetup:
    assert isinstance(state, CompiledState)
    return setup_of(state.record)


def square_at(file: str, rank: str) -> str:
    """The name of a square, such as "7f", from two digits or numerals."""
    numbers = (NUMERALS.index(c) if c in NUMERALS else int(c) - 1 for c in (file, rank))
    return "".join(names[n] for names, n in zip((FILES, RANKS), numbers, strict=True))


def digits_of(square: str) -> str:
    return f"{square[0]}{RANKS.index(square[1]) + 1}"


def owned(piece: str, turn: str) -> str:
    return piece if turn == "b" else piece.lower()


def read(state: State, text: str) -> str:
    """A move's USI, which may yet be illegal. Raises MoveError with just the cause."""
    parts = MOVE.fullmatch(text)
    if parts is None or not (parts["file"] or parts["same"]):
        raise UnreadableMoveError("a move is written like ７六歩(77) or ▲７六歩")
    setup, piece = board_of(state), PIECE_NAMED[parts["piece"]]
    if TURN_MARKS.get(parts["turn"], setup.turn) != setup.turn:
        raise IllegalMoveError("it is the other side's turn")
    target = square_at(parts["file"], parts["rank"]) if parts["file"] else _last_target(state)
    if target is None:
        raise UnreadableMoveError("同 needs a move before it")
    drop, promotes = ShogiMove(None, target, drop=piece).usi, parts["action"] == "成"
    if parts["action"] == "打" or parts["origin"] == "00":
        return drop
    if parts["origin"]:
        origin = square_at(*parts["origin"])
        if setup.board.get(origin) != owned(piece, setup.turn):
            raise IllegalMoveError(f"the mover has no {parts['piece']} on {parts['origin']}")
        return ShogiMove(origin, target, promotes).usi
    origins = _disambiguated(reaching(setup, piece, target), target, setup.turn, parts)
    matches = [ShogiMove(origin, target, promotes).usi for origin in origins]
    if not (parts["side"] or parts["motion"] or parts["action"]):
        matches.append(drop)
    legal = [move for move in matches if move in state.legal_moves()]
    if len(set(legal) - {drop}) > 1:
        choices = " or ".join(f"{without_origin(state, m)} ({m})" for m in legal if m != drop)
        raise AmbiguousMoveError(f"it could be {choices}")
    if not legal and not origins and owned(piece, setup.turn) not in setup.hands:
        raise IllegalMoveError(f"no {parts['piece']} can move there")
    return next(iter(legal or matches), drop)


def may_be_played(text: str, setup: ShogiSetup, turn: Literal["b", "w"]) -> bool:
    """Whether a side has the piece for a move, in a position that may not be its turn."""
    parts = MOVE.fullmatch(text)
    if parts is None or not parts["file"] or TURN_MARKS.get(parts["turn"], turn) != turn:
        return False
    piece, target = PIECE_NAMED[parts["piece"]], square_at(parts["file"], parts["rank"])
    origins = [] if parts["action"] == "打" else reaching(replace(setup, turn=turn), piece, target)
    if parts["origin"] not in (None, "00"):
        return square_at(*parts["origin"]) in origins
    return bool(origins) or owned(piece, turn) in setup.hands


def _last_target(state: State) -> str | None:
    return state.last_move and state.last_move[2:4]


def _step(origin: str, target: str, turn: str) -> tuple[int, int]:
    """A move as (to the right, forwards), as its owner sees it."""
    sign = 1 if turn == "b" else -1
    return sign * (ord(origin[0]) - ord(target[0])), sign * (ord(origin[1]) - ord(target[1]))


def reaching(setup: ShogiSetup, piece: str, target: str) -> list[str]:
    """The squares of the mover's pieces of one kind that attack `target`, even if pinned."""
    sign, found = 1 if setup.turn == "b" else -1, []
    steps, slides = STEP_OFFSETS[LETTERS.index(piece)], SLIDE_OFFSETS[LETTERS.index(piece)]
    for right, forwards in sorted((files, -ranks) for files, ranks in steps | slides):
        for distance in range(1, 9 if (right, -forwards) in slides else 2):
            file, rank = (ord(target[n]) + sign * distance * (right, forwards)[n] for n in (0, 1))
            if there := setup.board.get(chr(file) + chr(rank)):
                found += [chr(file) + chr(rank)] * (there == owned(piece, setup.turn))
                break
    return found


def _motion(step: tuple[int, int]) -> str:
    return "上" if step[1] > 0 else "引" if step[1] < 0 else "寄"


def _disambiguated(origins: list[str], target: str, turn: str, parts: re.Match[str]) -> list[str]:
    steps = {origin: _step(origin, target, turn) for origin in origins}
    if motion := parts["motion"]:
        motion = "上" if motion in "行入" else motion
        steps = {origin: step for origin, step in steps.items() if _motion(step) == motion}
    if parts["side"] == "直":
        return [origin for origin, (right, ahead) in steps.items() if right == 0 and ahead > 0]
    if parts["side"] and steps:
        # The piece furthest to the left moves furthest to the right.
        extreme = (max if parts["side"] == "左" else min)(right for right, _ in steps.values())
        return [origin for origin, (right, _) in steps.items() if right == extreme]
    return list(steps)


def _target_and_piece(state: State, move: ShogiMove, setup: ShogiSetup, is_padded: bool) -> str:
    name = _IN_MOVES[move.drop or setup.board[str(move.origin)].upper()]
    if move.target == _last_target(state):
        return f"同{'　' * is_padded}{name}"
    return WIDE_DIGITS[int(move.target[0]) - 1] + NUMERALS[RANKS.index(move.target[1])] + name


def with_origin(state: State, usi: str) -> str:
    """A legal move as KIF writes it."""
    move = ShogiMove.from_usi(usi)
    text = _target_and_piece(state, move, board_of(state), True)
    return f"{text}{'成' * move.promotes}({digits_of(move.origin)})" if move.origin else f"{text}打"


def without_origin(state: State, usi: str) -> str:
    """A legal move as KI2 writes it."""
    move, setup = ShogiMove.from_usi(usi), board_of(state)
    piece = move.drop or setup.board[str(move.origin)].upper()
    others = [origin for origin in reaching(setup, piece, move.target) if origin != move.origin]
    if move.origin is None:
        ending = "打" if others else ""
    else:
        action = "成" if move.promotes else "不成" if f"{usi}+" in state.legal_moves() else ""
        steps = [_step(origin, move.target, setup.turn) for origin in (move.origin, *others)]
        ending = (_disambiguation(piece, steps[0], steps[1:]) if others else "") + action
    is_short = not ending and len(_IN_MOVES[piece]) == 1
    return "▲△"[setup.turn == "w"] + _target_and_piece(state, move, setup, is_short) + ending


def _disambiguation(piece: str, step: tuple[int, int], others: list[tuple[int, int]]) -> str:
    if _motion(step) not in map(_motion, others):
        return _motion(step)
    if SLIDE_OFFSETS[LETTERS.index(piece)]:
        return "左" if step[0] > others[0][0] else "右"
    if step[0] == 0:
        return "直"
    shares_side = any(right == step[0] for right, _ in others)
    return ("左" if step[0] > 0 else "右") + (_motion(step) if shares_side else "")
