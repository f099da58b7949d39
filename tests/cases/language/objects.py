"""Enums, named tuples, dataclasses and the methods of a position."""
# ruff: noqa

import copy
from collections import namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from common import Mark, Position

Step = namedtuple("Step", "origin target jumped", defaults=[-1])


class Cell(NamedTuple):
    row: int
    column: int = 0

    def __add__(self, other):
        return Cell(self.row + other[0], self.column + other[1])

    @property
    def number(self):
        return 3 * self.row + self.column


@dataclass(frozen=True)
class Placement:
    cell: Cell
    mark: Mark = Mark.X

    def encode(self):
        return self.cell.number * 3 + self.mark

    @classmethod
    def decode(cls, code):
        return cls(Cell(*divmod(code // 3, 3)), mark=Mark(code % 3))


@dataclass
class Tally:
    points: int = 0
    last: int = 0
    cells: list = field(default_factory=list)

    def score(self, cell):
        self.points += 1
        self.last = cell.row
        self.cells.append(cell)


class Phase(Enum):
    PLACE = 0
    MOVE = auto()
    FLY = auto()

    def following(self):
        return Phase((self.value + 1) % 3)


class Direction(Enum):
    UP = (-1, 0)
    RIGHT = (0, 1)


class Settings:
    SIZE = 3

    def __init__(self, bonus):
        self.bonus = bonus

    def worth(self, n):
        return n * self.bonus + self.SIZE


SETTINGS = Settings(5)
OPENINGS = [Placement(Cell(1, 1)), Placement(Cell(0, 2), Mark.O), Placement(Cell(2))]
LIMITS = {Phase.PLACE: 9, Phase.MOVE: 4, Phase.FLY: 3}


def case_fields_start_at_their_defaults(pos, n):
    return [pos.last, pos.turn, pos.row[n], pos.board[0, n]]


def case_methods_of_a_position(pos, n):
    marks = [pos.board[0, c] for c in range(3)]
    return [pos.mover, pos.is_empty((n, 2)), pos.count(), pos.count(mark=n), marks.count(n)]


def after(pos, n):
    other = copy.deepcopy(pos)
    other.board[n, 1] = 1
    return other


def case_a_copy_of_a_position(pos, n):
    one, another = after(pos, n), after(pos, 0)
    return [one.count(), another.board[2, 1], pos.count(), len(list(one.empties()))]


def case_whole_number_enums(pos, n):
    pos.turn = pos.turn.other
    mark = Mark(n)
    return [mark is Mark.O, mark.value, pos.turn, len(Mark), *(m * n for m in Mark)]


def case_other_enums(pos, n):
    phase = Phase(n)
    out = [phase is Phase.FLY, phase == 0, bool(phase), LIMITS[phase.following()]]
    out += [phase in (Phase.PLACE, Phase.MOVE), Phase.FLY.value]
    match phase:
        case Phase.MOVE:
            out.append(7)
    return out + [direction.value[0] for direction in Direction]


def case_named_tuples(pos, n):
    step, cell = Step(n, target=pos.board[0, 0]), Cell(n) + (0, 1)
    row, _ = cell
    seen = {cell, Cell(0, 1)}
    moved = step._replace(jumped=4)
    return [step.jumped, moved[2], cell.number, row, pos.board[cell], len(seen), cell == (1, 1)]


def case_frozen_dataclasses(pos, n):
    placement = Placement.decode(13 + n % 2)
    out = [placement.encode(), placement == OPENINGS[n], placement in OPENINGS]
    match replace(OPENINGS[n], mark=Mark(n)):
        case Placement(Cell(1, column), mark=Mark.EMPTY):
            out.append(column)
        case Placement(cell):
            out.append(cell.number + 10)
    return out


def case_a_dataclass_that_changes(pos, n):
    tally = Tally(cells=[Cell(9)])
    same = tally
    for row in range(n + 1):
        same.score(Cell(row))
    pos.last += tally.last
    return [tally.points, len(tally.cells), pos.last]


def case_an_object_that_is_a_constant(pos, n):
    return [SETTINGS.worth(n), SETTINGS.bonus, Settings.SIZE]
