"""How a position looks, as data: a board, what stands on it, and the gesture that makes each move.

A built-in game gives its `BoardView` directly. A user's game may give a `Grid`, which is far
simpler, and otherwise `diagrams` works one out from its text drawing. Nothing here paints.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import NamedTuple, Self

GRID_STYLES = ("grid", "chess", "draughts", "go", "felt", "hex", "rack")
CHESSMEN = ("pawn", "knight", "bishop", "rook", "queen", "king")
PIECE_NAMES = (
    *(f"{colour} {kind}" for colour in ("white", "black") for kind in CHESSMEN),
    *(f"{colour} {kind}" for colour in ("white", "black") for kind in ("stone", "man", "crown")),
    "red disc", "yellow disc", "cross", "nought", "block", "poison",
)  # fmt: skip
"""The pieces that a `Grid` can ask for."""
EDGE_COLOURS = {"black": "#1c1c1e", "white": "#fbfaf5", "red": "#d23b32", "yellow": "#f2c230"}
_MAX_SIDE = len(ascii_lowercase)


class Piece(NamedTuple):
    """`art` names a drawing and `words` describe it. A `letter` is written on top."""

    art: str
    words: str
    side: int | None = None
    letter: str = ""

    @classmethod
    def named(cls, name: str, side: int | None = None) -> Self:
        """One of `PIECE_NAMES`."""
        return cls(name.replace(" ", "-"), name, side)


class Gesture(NamedTuple):
    """How a person makes a move: by touching `cells` in order, or with a button if there are none.

    Moves with the same cells are told apart by `choice`, the piece that each one leaves there.
    `jumped` has the cell of the piece that each step captures on its way, and `takes` the pieces
    that leave the game. `also` may be touched in place of the last cell, as the rook in castling.
    """

    cells: tuple[str, ...]
    words: str
    choice: Piece | None = None
    jumped: tuple[str, ...] = ()
    takes: tuple[Piece, ...] = ()
    also: str | None = None


@dataclass(frozen=True)
class BoardGeometry:
    """`cells` gives each cell's column and row from the top left, with side `home` below."""

    style: str
    columns: Sequence[str]
    rows: Sequence[str]
    cells: Mapping[str, tuple[float, float]]
    home: int = 0
    edges: Sequence[str] = ()  # as in a `Grid`

    def __hash__(self) -> int:
        return hash((self.style, len(self.columns), len(self.rows)))

    @classmethod
    def of(cls, style: str, columns: Sequence[str], rows: Sequence[str]) -> Self:
        """A full rectangle, each cell named by its column and then its row."""
        cells = {cell_name(c, r): (x, y) for y, r in enumerate(rows) for x, c in enumerate(columns)}
        return cls(style, columns, rows, cells)


@dataclass(frozen=True)
class BoardView:
    """All that is shown of one position.

    `gesture` takes a legal move, and `refusal` says why no piece may be put on an empty cell.
    The cells of the pieces in hand are named by `hand_cell`.
    """

    board: BoardGeometry
    pieces: Mapping[str, Piece]
    gesture: Callable[[str], Gesture]
    hands: Mapping[str, tuple[Piece, int]] = field(default_factory=dict)
    check: str | None = None
    placing: Piece | None = None  # what the side to move would put down
    winning: Sequence[str] = ()
    dead: Sequence[str] = ()
    territory: Mapping[str, int] = field(default_factory=dict)  # each point's side
    prisoners: tuple[int, int] | None = None  # taken by each side
    notes: Sequence[str] = ()
    text: str = ""  # the drawing, for a board that has no cells
    refusal: Callable[[str], str] | None = None


@dataclass(frozen=True)
class Grid:
    """A board for the web app and for diagrams, as a game's `board_grid` returns it.

    `rows` run from the top, with a mark for each cell: "." if it is empty. A cell is named by its
    column and row, which are a, b, c... and ...3, 2, 1 unless given. `pieces` says which piece a
    mark stands for, and `moves` which cells are clicked for a move's printed form; both are
    guessed where they are silent. `notes` are lines of text to show beside the board. On a board of
    hexagons, `edges` names the colour of the top and bottom edges, and that of the other two.
    """

    rows: Sequence[Sequence[str]]
    columns: Sequence[str] = ()
    row_names: Sequence[str] = ()
    style: str = "grid"
    pieces: Mapping[str, str] = field(default_factory=dict)
    moves: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    edges: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.rows, str) or isinstance(self.notes, str):
            raise ValueError("a grid's rows and its notes are lists, not one string")
        rows = [[str(mark) for mark in row] for row in self.rows]
        width, height = max(map(len, rows), default=0), len(rows)
        if not (width > 0 and max(width, height) <= _MAX_SIDE):
            raise ValueError(f"a grid has from 1 to {_MAX_SIDE} rows and columns")
        normalised = {
            "rows": [row + ["."] * (width - len(row)) for row in rows],
            "columns": _names(self.columns, ascii_lowercase[:width], "columns"),
            "row_names": _names(self.row_names, range(height, 0, -1), "rows"),
            "pieces": {str(mark): name for mark, name in self.pieces.items()},
            "moves": {str(move): cells for move, cells in self.moves.items()},
            "notes": [str(note) for note in self.notes],
        }
        vars(self).update(normalised)
        self._check_names()

    def _check_names(self) -> None:
        if self.style not in GRID_STYLES:
            raise ValueError(f"the style is one of {', '.join(GRID_STYLES)}, not {self.style!r}")
        if unknown := [name for name in self.pieces.values() if name not in PIECE_NAMES]:
            raise ValueError(f"{unknown[0]!r} is none of the pieces: {', '.join(PIECE_NAMES)}")
        are_colours = len(self.edges) == 2 and set(self.edges) <= EDGE_COLOURS.keys()
        if self.edges and not (are_colours and self.style == "hex"):
            raise ValueError(
                f"edges go with the style hex, and are two of {', '.join(EDGE_COLOURS)}"
            )
        cells = self.marks
        if len(cells) < len(self.columns) * len(self.rows):
            raise ValueError("two of the grid's cells have the same name")
        for move, clicked in self.moves.items():
            if isinstance(clicked, str) or not set(clicked) <= cells.keys():
                raise ValueError(f"the move {move} needs a list of the grid's cells: {clicked!r}")

    @property
    def marks(self) -> dict[str, str]:
        """The mark on each cell."""
        return {
            cell_name(column, name): mark
            for name, row in zip(self.row_names, self.rows, strict=True)
            for column, mark in zip(self.columns, row, strict=True)
        }


def _names(given: Sequence[object], usual: Sequence[object], what: str) -> list[str]:
    if len(given) not in (0, len(usual)):
        raise ValueError(f"the grid has {len(usual)} {what}, but {len(given)} names for them")
    return [str(name) for name in (given if len(given) else usual)]


def cell_name(column: str, row: str) -> str:
    """Such as `e4` or `7g`; two numbers are kept apart, as in `4,2`."""
    return f"{column},{row}" if column.isdigit() and row.isdigit() else column + row


def hand_cell(side: int, kind: str) -> str:
    return f"{('first', 'second')[side]}:{kind}"


def descending_rows(height: int) -> list[str]:
    """The names of rows that are numbered from the bottom, top first."""
    return [str(row) for row in range(height, 0, -1)]


def winning_line(board: BoardGeometry, pieces: Mapping[str, Piece], length: int) -> list[str]:
    """The cells, in order, of a row of at least `length` like pieces; empty if there is none."""
    named = {place: cell for cell, place in board.cells.items() if cell in pieces}
    for (x, y), first in named.items():
        for across, down in (1, 0), (0, 1), (1, 1), (-1, 1):
            line = [first]
            while (cell := named.get((x + across * len(line), y + down * len(line)))) is not None:
                if pieces[cell] != pieces[first]:
                    break
                line.append(cell)
            if len(line) >= length:
                return line
    return []
