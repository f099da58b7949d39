"""Chomp: bite off a square and all beyond it, and leave the poisoned corner to the opponent.

These rules are unrestricted Python, in the methods of an ordinary class. Nothing is compiled, so
anything goes, and the searches are far slower.
"""

from plyforge.rules import ONGOING, option

WIDTH = option("width", 4, "columns", low=1, high=9)
HEIGHT = option("height", 3, "rows", low=1, high=9)
COLUMNS = "abcdefghi"[:WIDTH]
ROWS = "123456789"[:HEIGHT]


class Position:
    def __init__(self):
        self.squares = {column + row for column in COLUMNS for row in ROWS}
        self.turn = 0

    def moves(self):
        return sorted(self.squares - {"a1"})

    def play(self, move):
        self.squares = {name for name in self.squares if name[0] < move[0] or name[1] < move[1]}
        self.turn = 1 - self.turn

    def to_move(self):
        return self.turn

    def outcome(self):
        return ONGOING  # until a side has no move, and so loses

    def draw(self):
        marks = dict.fromkeys(self.squares, "#") | {"a1": "☠"}
        rows = [[row, *(marks.get(column + row, " ") for column in COLUMNS)] for row in ROWS]
        return "\n".join(" ".join(row) for row in [[" ", *COLUMNS], *rows])
