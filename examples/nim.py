"""Nim: take any number of stones from one heap, and take the last to win.

Try `plyforge play examples/nim.py` or `plyforge solve examples/nim.py:heaps=4`.
"""

from plyforge.rules import ONGOING, Grid, Record, field, option

HEAPS = option("heaps", 3, "heaps, of 3, 4, 5... stones", low=1, high=9)


class Position(Record):
    heaps = field(int, HEAPS)
    turn: int


def start(pos):
    for heap in range(HEAPS):
        pos.heaps[heap] = 3 + heap


def moves(pos):
    """A move is a number: 100 times the heap, plus the stones taken."""
    return [100 * heap + n for heap in range(HEAPS) for n in range(1, pos.heaps[heap] + 1)]


def play(pos, move):
    pos.heaps[move // 100] -= move % 100
    pos.turn = 1 - pos.turn


def to_move(pos):
    return pos.turn


def outcome(pos):
    return ONGOING  # until a side has no move, and so loses


# That is a whole game. The rest is for people.


def move_text(move):
    return f"{'abcdefghi'[move // 100]}{move % 100}"


def draw(pos):
    return "\n".join(f"{'abcdefghi'[heap]} {'|' * pos.heaps[heap]}" for heap in range(HEAPS))


def board_grid(pos):
    """In the web app, pressing a stone takes it and all the stones to its right."""
    rows = [("o" * stones).ljust(HEAPS + 2, ".") for stones in pos.heaps]
    clicks = {
        f"{name}{taken}": [f"{stones - taken + 1}{name}"]
        for name, stones in zip("abcdefghi", pos.heaps, strict=False)
        for taken in range(1, stones + 1)
    }
    columns, names = range(1, HEAPS + 3), "abcdefghi"[:HEAPS]
    return Grid(rows, columns, names, style="felt", pieces={"o": "white stone"}, moves=clicks)
