"""Which piece each mark in a user's grid stands for."""

from collections.abc import Set

from plyforge.core.board_view import CHESSMEN, Grid, Piece

_STONES = ("black stone", "white stone")
_CHESSMEN = [f"{colour} {kind}" for colour in ("white", "black") for kind in CHESSMEN]
_UNMISTAKABLE = {
    **dict(zip("♙♘♗♖♕♔♟♞♝♜♛♚", _CHESSMEN, strict=True)),
    **dict(zip("●○⚫⚪", _STONES * 2, strict=True)),
    **dict.fromkeys("#■█", "block"),
}
_CHEQUERED_SETS = (
    {"b": "black man", "w": "white man", "B": "black crown", "W": "white crown"},
    dict(zip("PNBRQKpnbrqk", _CHESSMEN, strict=True)),
)
_PAIRS_BY_STYLE = {"grid": ("cross", "nought"), "rack": ("red disc", "yellow disc")}


def pieces_for(grid: Grid, marks: Set[str]) -> dict[str, Piece]:
    """Letters are read as the one set that explains most of them, so no two come out alike.

    A mark that is still unknown becomes a counter that bears it.
    """
    sets = [
        *(_CHEQUERED_SETS if grid.style in ("chess", "draughts") else ()),
        *(
            dict(zip(p, _PAIRS_BY_STYLE.get(grid.style, _STONES), strict=True))
            for p in ("XO", "xo")
        ),
        *(dict(zip(pair, _STONES, strict=True)) for pair in ("BW", "bw")),
        dict(zip("RY", _PAIRS_BY_STYLE["rack"], strict=True)),
    ]
    likeliest = max(sets, key=lambda names: len(marks & names.keys()))
    names = {**_UNMISTAKABLE, **likeliest, **grid.pieces}
    return {mark: Piece.named(names[mark]) if mark in names else _counter(mark) for mark in marks}


def _counter(mark: str) -> Piece:
    return Piece("dark-counter" if mark.islower() else "light-counter", mark, letter=mark[:2])
