"""The board view of any state: the game's own, or the best guess for a user's game."""

import re
from collections.abc import Container, Mapping, Set
from dataclasses import replace
from functools import lru_cache

from plyforge.core.board_view import (
    CHESSMEN,
    BoardGeometry,
    BoardView,
    Gesture,
    Grid,
    Piece,
    cell_name,
)
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Game, Side, State
from plyforge.diagrams.text_boards import EMPTY_MARKS, TextBoard, parse_text_board

_Place = tuple[float, float]

# The pieces that the marks in a user's grid may stand for.
_STONES = ("black stone", "white stone")
_CHESSMEN = [f"{colour} {kind}" for colour in ("white", "black") for kind in CHESSMEN]
_UNMISTAKABLE = {
    **dict(zip("♙♘♗♖♕♔♟♞♝♜♛♚", _CHESSMEN, strict=True)),
    **dict(zip("●○⚫⚪", _STONES * 2, strict=True)),
    **dict.fromkeys("#■█", "block"),
    "☠": "poison",
}
_CHEQUERED_SETS = (
    {"b": "black man", "w": "white man", "B": "black crown", "W": "white crown"},
    dict(zip("PNBRQKpnbrqk", _CHESSMEN, strict=True)),
)
_PAIRS_BY_STYLE = {"grid": ("cross", "nought"), "rack": ("red disc", "yellow disc")}


def board_view_of(state: State) -> BoardView:
    view = _view_of(state)
    if state.is_chance:  # nobody touches a cell to choose an outcome
        return replace(view, gesture=lambda move: Gesture((), state.label(move)))
    return view


def _view_of(state: State) -> BoardView:
    given = state._board_view()
    if isinstance(given, BoardView):
        return given
    if given is not None:
        return _grid_view(state, given)
    style, drawing = _guess_style(state.game), _text_board_of(state)
    if style is None or drawing is None or (style == "dots" and not drawing.lines):
        board = BoardGeometry("text", (), (), {})
        return BoardView(board, {}, lambda move: Gesture((), state.label(move)), text=state.draw())
    if style == "dots":
        return _dots_view(state, drawing)
    return _grid_view(state, replace(drawing.grid, style=style))


def toggle_dead(state: State, cell: str) -> State:
    """A finished Go game with the chain on `cell` dead if it was alive, and alive if dead."""
    chain = board_view_of(state.agree([cell])).dead
    return state.agree(set(board_view_of(state).dead) ^ set(chain))


def _text_board_of(state: State) -> TextBoard | None:
    """Without a `draw`, a position's one table will do: 0 is empty, 1 is X, and 2 or -1 is O."""
    if not isinstance(state, CompiledState) or state.game.notation.has_drawing:
        return parse_text_board(state.draw())
    pos = state.record
    tables = [table for name in pos._fields if getattr(table := getattr(pos, name), "ndim", 0) == 2]
    if len(tables) != 1 or not set(tables[0].flat) <= {-1, 0, 1, 2}:
        return None
    return parse_text_board("\n".join("".join(".XO"[int(n)] for n in row) for row in tables[0]))


@lru_cache(maxsize=64)
def _guess_style(game: Game) -> str | None:
    """The kind of board that suits a game's first position; None if that shows no grid."""
    start = game.start().after_rolls(0)
    drawing = _text_board_of(start)
    if drawing is None:
        return None
    grid, moves = drawing.grid, start.legal_moves()
    marks = grid.marks
    is_empty = set(marks.values()) <= EMPTY_MARKS
    if grid.style == "hex":
        return "hex"
    if is_empty and len(grid.rows) > 1 and _only_the_bottom_row_is_open(start, grid):
        return "rack"
    if is_empty and drawing.lines and all(len(_cells_named(move, marks)) == 2 for move in moves):
        return "dots"
    if any(len(_cells_of(start, grid, marks, move)) > 1 for move in moves):
        return "chess"
    if {side.lower() for side in game.sides} == {"black", "white"}:
        return "go" if is_empty else "felt"
    return "grid"


def _only_the_bottom_row_is_open(start: State, grid: Grid) -> bool:
    marks = grid.marks
    bottom = {(cell_name(column, grid.row_names[-1]),) for column in grid.columns}
    return {_cells_of(start, grid, marks, move) for move in start.legal_moves()} == bottom


def _grid_view(state: State, grid: Grid) -> BoardView:
    marks = grid.marks
    blanks = EMPTY_MARKS - grid.pieces.keys()
    known = _pieces_for(grid, {*marks.values(), *_marks_at_start(state.game)} - blanks)
    pieces = {cell: known[mark] for cell, mark in marks.items() if mark in known}

    def gesture(move: str) -> Gesture:
        return Gesture(_cells_of(state, grid, marks, move), state.label(move))

    board = replace(BoardGeometry.of(grid.style, grid.columns, grid.row_names), edges=grid.edges)
    return BoardView(board, pieces, gesture, notes=grid.notes)


@lru_cache(maxsize=64)
def _marks_at_start(game: Game) -> frozenset[str]:
    grid = grid_of(game.start().after_rolls(0))
    return frozenset(grid.marks.values() if grid else ())


def grid_of(state: State) -> Grid | None:
    if isinstance(given := state._board_view(), Grid):
        return given
    drawing = _text_board_of(state)
    return drawing.grid if drawing else None


def _cells_of(state: State, grid: Grid, marks: Mapping[str, str], move: str) -> tuple[str, ...]:
    """The cells of a move: as the game says, or as its text names them, or as it changes them."""
    if move in grid.moves:
        return tuple(grid.moves[move])
    if named := _cells_named(move, marks):
        return named
    after = grid_of(state.play(move))
    return _cells_changed(marks, after.marks) if after else ()


def _cells_named(move: str, marks: Container[str]) -> tuple[str, ...]:
    """The cells in text such as `d3`, `a2a4`, `c3xe5xg7` or `a7a8q`."""
    for pattern in r"[a-z]\d+", r"\d+[a-z]":
        named = re.findall(pattern, move, re.IGNORECASE)
        for cells in named, [name.swapcase() for name in named]:
            if cells and all(cell in marks for cell in cells):
                return tuple(cells)
    return ()


def _cells_changed(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[str, ...]:
    """Where the one new piece lands, or where the one that moves leaves and lands."""
    changed = [cell for cell in before if after.get(cell, before[cell]) != before[cell]]
    landed = [cell for cell in changed if after[cell] not in EMPTY_MARKS]
    if len(landed) > 1:
        landed = [cell for cell in landed if before[cell] in EMPTY_MARKS]
    if len(landed) != 1:
        return tuple(changed) if len(changed) == 1 else ()
    left = [cell for cell in changed if before[cell] == after[landed[0]]]
    return (*left, *landed) if len(left) == 1 else tuple(landed)


def _pieces_for(grid: Grid, marks: Set[str]) -> dict[str, Piece]:
    """The piece that each mark stands for.

    Letters are all read as the one set of pieces that explains most of them, so that no two are
    drawn alike. A mark that is still unknown becomes a counter with the mark written on it.
    """
    pair = _PAIRS_BY_STYLE.get(grid.style, _STONES)
    meanings = {"XO": pair, "xo": pair, "BW": _STONES, "bw": _STONES, "RY": _PAIRS_BY_STYLE["rack"]}
    sets = list(_CHEQUERED_SETS) if grid.style in ("chess", "draughts") else []
    sets += [dict(zip(letters, names, strict=True)) for letters, names in meanings.items()]
    likeliest = max(sets, key=lambda names: len(marks & names.keys()))
    names = {**_UNMISTAKABLE, **likeliest, **grid.pieces}
    return {mark: Piece.named(names[mark]) if mark in names else _counter(mark) for mark in marks}


def _counter(mark: str) -> Piece:
    return Piece("dark-counter" if mark.islower() else "light-counter", mark, letter=mark[:2])


def _dots_view(state: State, drawing: TextBoard) -> BoardView:
    """A lattice whose cells are the gaps between its dots, each named by the two that it joins."""
    grid = drawing.grid
    dots = BoardGeometry.of("dots", grid.columns, grid.row_names).cells
    named = {place: dot for dot, place in dots.items()}
    gaps: dict[str, _Place] = {}
    pieces = {}
    for (x, y), dot in named.items():
        for across, down, art in (1, 0, "line-across"), (0, 1, "line-down"):
            if other := named.get((x + across, y + down)):
                gaps[dot + other] = (x + across / 2, y + down / 2)
                if drawing.mark_between(*gaps[dot + other]):
                    pieces[dot + other] = Piece(art, "line")

    def gaps_of(move: str) -> tuple[str, ...]:
        ends = _cells_named(move, dots.keys())
        return tuple(gaps.keys() & {"".join(ends), "".join(ends[::-1])})

    def gesture(move: str) -> Gesture:
        return Gesture(gaps_of(move), state.label(move))

    boxes = {
        f"box {dot}": (x + 0.5, y + 0.5) for (x, y), dot in named.items() if (x + 1, y + 1) in named
    }
    drawn_by = {
        gaps[gap]: before.to_move
        for before, move in zip(state.history(), state.moves, strict=False)
        for gap in gaps_of(move)
        if gap in pieces
    }
    pieces |= _closed_boxes(state.game, boxes, drawn_by)
    board = BoardGeometry("dots", grid.columns, grid.row_names, gaps | boxes)
    return BoardView(board, pieces, gesture, notes=grid.notes)


def _closed_boxes(
    game: Game, boxes: Mapping[str, _Place], drawn_by: Mapping[_Place, Side]
) -> dict[str, Piece]:
    """A box belongs to the side that drew its fourth line. `drawn_by` is in the order of play."""
    closed = {}
    for box, (x, y) in boxes.items():
        around = {(x - 0.5, y), (x + 0.5, y), (x, y - 0.5), (x, y + 0.5)}
        sides = [side for place, side in drawn_by.items() if place in around]
        if len(sides) == len(around):
            owner, name = sides[-1], game.side_name(sides[-1])
            closed[box] = Piece(f"{owner}-box", f"won by {name}", SIDES.index(owner), name[:1])
    return closed
