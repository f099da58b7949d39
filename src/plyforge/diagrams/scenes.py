"""A state as JSON-ready data, from which a board can be shown and played with no rules known.

`web/static/board/types.js` describes each field.
"""

from functools import lru_cache
from typing import Any

from plyforge.core.board_view import BoardGeometry, BoardView, Gesture, Piece
from plyforge.core.dice import before_rolls, chooser, last_throw, throw_text
from plyforge.core.game import SIDES, State, other_side
from plyforge.core.text import counted
from plyforge.diagrams.backgrounds import Layout
from plyforge.diagrams.shapes import UNIT
from plyforge.diagrams.views import board_view_of

Json = dict[str, Any]

_MOST_REPLIES = 600  # no position of a built-in game has more


def scene(state: State, sides: tuple[str, str] | None = None) -> Json:
    """The board, what is on it, and the gesture for each legal move. `sides` renames those."""
    view = board_view_of(state)
    moves = [_gesture(move, view.gesture(move)) for move in state.legal_moves()]
    for gesture, probability in zip(moves, state.probabilities().values(), strict=False):
        gesture["probability"] = probability
    drawn = scene_without_moves(state, view, sides) | {"moves": moves}
    if view.refusal and moves:
        taken = view.pieces.keys() | {cell for move in moves for cell in move["cells"]}
        drawn["refusals"] = {cell: view.refusal(cell) for cell in view.board.cells.keys() - taken}
    return drawn


def premoves(state: State) -> list[Json]:
    """The gestures that the side which is waiting could have after some move of the other's."""
    found: dict[str, Json] = {}
    for reply in state.legal_moves()[:_MOST_REPLIES]:
        after = state.play(reply)
        new = [move for move in after.legal_moves() if move not in found]
        if new and chooser(after) == other_side(state.to_move):
            view = board_view_of(after)
            found |= {move: _gesture(move, view.gesture(move)) for move in new}
    return [gesture for gesture in found.values() if len(gesture["cells"]) > 1]


def pieces_taken(state: State, move: str) -> list[Json]:
    """The pieces that a legal move takes out of the game."""
    return [piece_json(piece) for piece in board_view_of(state).gesture(move).takes]


def scene_without_moves(
    state: State, view: BoardView, sides: tuple[str, str] | None = None
) -> Json:
    sides = sides or state.game.sides
    last, last_words = _last_move(before_rolls(state), view, sides)
    throw_words = throw_text(state, sides)
    dice = {"faces": last_throw(state), "words": throw_words, "isDue": state.is_chance}
    held = {
        cell: piece_json(piece) | {"count": count} for cell, (piece, count) in view.hands.items()
    }
    return {
        "board": _board(view),
        "pieces": {cell: piece_json(piece) for cell, piece in view.pieces.items()} | held,
        "sides": list(sides),
        "toMove": state.to_move,
        "key": f"{state.key & (2**64 - 1):x}",
        "last": last,
        "announcement": ". ".join(filter(None, [last_words, throw_words])),
        "dice": dice if state.game.has_chance else None,
        "check": view.check,
        "placing": view.placing and piece_json(view.placing),
        "winning": list(view.winning),
        "dead": list(view.dead),
        "territory": {cell: SIDES[side] for cell, side in view.territory.items()},
        "prisoners": view.prisoners and dict(zip(SIDES, view.prisoners, strict=True)),
        "notes": list(view.notes),
        "text": view.text,
    }


def _gesture(move: str, gesture: Gesture) -> Json:
    details = {
        "choice": gesture.choice and piece_json(gesture.choice),
        "jumped": list(gesture.jumped),
        "also": gesture.also,
    }
    known = {name: value for name, value in details.items() if value}
    return {"move": move, "cells": list(gesture.cells), "words": gesture.words, **known}


def piece_json(piece: Piece) -> Json:
    side = {} if piece.side is None else {"side": SIDES[piece.side]}
    letter = {"letter": piece.letter} if piece.letter else {}
    return {"art": piece.art, "words": piece.words, **side, **letter}


def _board(view: BoardView) -> Json:
    hands = tuple((cell, piece.side) for cell, (piece, _) in view.hands.items())
    return _drawn_board(view.board, hands)


@lru_cache(maxsize=64)
def _drawn_board(board: BoardGeometry, hands: tuple[tuple[str, int | None], ...]) -> Json:
    """Every scene on this board shares it, so it must not be changed."""
    layout = Layout(board)
    cells = {cell: list(layout.point(*place)) for cell, place in board.cells.items()}
    for side in 0, 1:
        hand = [cell for cell, owner in hands if owner == side]
        cells |= {c: list(layout.hand_point(side, n, len(hand))) for n, c in enumerate(hand)}
    # The gaps between dots interlock, so each has less room than a square.
    room = [UNIT / 2] * 2 if board.style == "dots" else [UNIT, layout.style.row_height]
    return {
        "style": board.style,
        "home": SIDES[board.home],
        "flips": layout.style.flips,
        "hasEnds": layout.style.has_ends,
        "hasWedges": layout.style.has_wedges,
        "marks": layout.style.marks,
        "size": list(layout.size),
        "cellSize": room,
        "cells": cells,
        "under": layout.under(),
        "over": layout.over(),
        "labels": layout.labels(False),
        "flippedLabels": layout.labels(True),
    }


def _last_move(state: State, view: BoardView, sides: tuple[str, str]) -> tuple[Json | None, str]:
    """The last move's gesture, and the move in words."""
    previous, move = state.previous, state.last_move
    if previous is None or move is None:
        return None, ""
    before = board_view_of(previous)
    gesture = before.gesture(move)
    words = f"{sides[SIDES.index(previous.to_move)]}: {gesture.words}"
    if captured := sum(view.prisoners or ()) - sum(before.prisoners or ()):
        words += f", capturing {counted(captured, 'stone')}"
    if view.board.cells and not gesture.cells and len(previous.legal_moves()) == 1:
        words += ", having no other move"
    if view.check:
        is_mate = state.outcome and state.outcome.reason == "checkmate"
        words += ", checkmate" if is_mate else ", check"
    return _gesture(move, gesture), words
