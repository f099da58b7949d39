"""The settings that are fixed before a game: board size, rule set, handicap and komi."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.errors import PositionError
from plyforge.games.go.board import BLACK, EDGE, EMPTY, Position, replace_board
from plyforge.games.go.points import MAX_SIZE, MIN_SIZE, POINTS, board_points, name_of, point_at
from plyforge.games.go.rules import POSITIONAL_SUPERKO, SIMPLE_KO, SITUATIONAL_SUPERKO
from plyforge.jit import announcing

MAX_KOMI = 1000
HANDICAP_KOMI = 0.5


@dataclass(frozen=True)
class RuleSet:
    sgf_name: str
    komi: float
    ko_rule: int
    counts_territory: bool = False
    allows_suicide: bool = False
    # White gets a point for each handicap stone beyond this many.
    free_stones: int = MAX_SIZE**2


RULE_SETS = {
    "chinese": RuleSet("Chinese", 7.5, POSITIONAL_SUPERKO, free_stones=0),
    "japanese": RuleSet("Japanese", 6.5, SIMPLE_KO, counts_territory=True),
    "aga": RuleSet("AGA", 7.5, SITUATIONAL_SUPERKO, free_stones=1),
    "tromp-taylor": RuleSet("Tromp-Taylor", 7.5, POSITIONAL_SUPERKO, allows_suicide=True),
}


def is_even_game(handicap: int, komi: float) -> bool:
    """Whether there are no handicap stones, and the komi is within a move's worth of the usual."""
    return handicap < 2 and 0 <= komi <= 14


def usual_komi(rules: str, handicap: int) -> float:
    return HANDICAP_KOMI if handicap else RULE_SETS[rules].komi


@dataclass(frozen=True)
class GoSettings:
    """`handicap` counts Black's handicap stones; it does not place them. Raises PositionError."""

    size: int = MAX_SIZE
    rules: str = "chinese"
    handicap: int = 0
    komi: float = 7.5

    def __post_init__(self) -> None:
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            raise PositionError(f"the size must be from {MIN_SIZE} to {MAX_SIZE}, not {self.size}")
        if self.rules not in RULE_SETS:
            raise PositionError(f"the rules are one of {', '.join(RULE_SETS)}, not {self.rules!r}")
        if not 0 <= self.handicap < self.size**2:
            raise PositionError(f"a handicap of {self.handicap} does not fit the board")
        if not abs(self.komi) <= MAX_KOMI:
            raise PositionError(f"komi must be from -{MAX_KOMI} to {MAX_KOMI}, not {self.komi}")

    @classmethod
    def of(cls, pos: Position) -> "GoSettings":
        return cls(pos.size, list(RULE_SETS)[pos.rule_set], pos.handicap, pos.komi)

    @property
    def terms(self) -> str:
        """The rules, komi and handicap compensation, in words."""
        terms = f"{RULE_SETS[self.rules].sgf_name} rules, komi {self.komi:g}"
        return f"{terms} and {self.compensation} for the handicap" if self.compensation else terms

    @property
    def compensation(self) -> int:
        return max(self.handicap - RULE_SETS[self.rules].free_stones, 0)

    def apply(self, pos: Position) -> None:
        """Write every setting but the size into a position."""
        rule_set = RULE_SETS[self.rules]
        pos.rule_set = list(RULE_SETS).index(self.rules)
        pos.ko_rule = rule_set.ko_rule
        pos.counts_territory = rule_set.counts_territory
        pos.allows_suicide = rule_set.allows_suicide
        pos.komi, pos.handicap = self.komi, self.handicap
        pos.compensation = self.compensation

    def begin(self, pos: Position) -> None:
        """Initialise a new position as the empty board, with Black to move."""
        self.apply(pos)
        pos.size, pos.mover = self.size, BLACK
        colours = np.full(POINTS, EDGE, np.int8)
        colours[list(board_points(self.size))] = EMPTY
        set_board(pos, colours)


def set_board(pos: Position, colours: Any) -> None:
    """Replace the board with a colour for each point."""
    with announcing("the rules of go"):
        without_liberty = replace_board(pos, colours)
    if without_liberty:
        raise PositionError(f"the chain at {name_of(without_liberty)} has no liberty")


def most_fixed_handicap(size: int) -> int:
    return 0 if size < 7 else 9 if size % 2 and size > 7 else 4


def fixed_handicap(size: int, count: int) -> list[str]:
    """The points of a fixed handicap, as the GTP specification places them."""
    most = most_fixed_handicap(size)
    if not 2 <= count <= most:
        allowed = f"is from 2 to {most} stones, not {count}" if most else "needs at least 7x7"
        raise PositionError(f"on {size}x{size} a fixed handicap {allowed}")
    near = 4 if size >= 13 else 3
    middle, far = (size + 1) // 2, size + 1 - near
    corners = [(near, near), (far, far), (far, near), (near, far)]
    sides = [(middle, near), (middle, far), (near, middle), (far, middle)]
    centre = [(middle, middle)] if count > 4 and count % 2 else []
    places = (corners + sides)[: count - len(centre)] + centre
    return [name_of(point_at(row, column)) for row, column in places]


def free_handicap(size: int, count: int) -> list[str]:
    """Points for a free handicap: the fixed ones, then each as far as can be from the rest."""
    if not 2 <= count < size * size:
        raise PositionError(f"a handicap is from 2 to {size * size - 1} stones, not {count}")
    fixed = min(count, most_fixed_handicap(size))
    chosen = fixed_handicap(size, fixed) if fixed else []
    names = [name_of(point) for point in board_points(size)]
    rows, columns = np.divmod(np.arange(size * size), size)
    height = np.minimum.reduce([rows, columns, size - 1 - rows, size - 1 - columns])
    clearance = np.where(height >= 2, size**2, height + 1) ** 2
    for number in range(count):
        if number == len(chosen):
            chosen.append(names[clearance.argmax()])
        row, column = divmod(names.index(chosen[number]), size)
        clearance = np.minimum(clearance, (rows - row) ** 2 + (columns - column) ** 2)
    return chosen
