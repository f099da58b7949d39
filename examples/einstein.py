"""EinStein würfelt nicht: the die says which cube moves, in a race to the opposite corner.

Each side has six numbered cubes, which are set up at random. The cube that is rolled steps towards
the far corner, straight or diagonally, and takes any cube that it lands on, of either side. If it
is gone, the next higher or the next lower one moves. Taking all the opponent's cubes wins too.
The game is by Ingo Althöfer.
"""

import numpy as np

from plyforge.rules import CHANCE, ONGOING, GameDescription, Grid, Record, field, win_for

DESCRIPTION = GameDescription(
    title="EinStein würfelt nicht",
    numbering="plies",
    training={"blocks": 3, "random_plies": 2, "horizon": 4, "halving_steps": 2000},
)
SIDES = ("White", "Black")
MAX_MOVES = 6

# Squares are numbered by rows from the top left. White runs towards 0, and Black towards 24.
HOME = (14, 18, 19, 22, 23, 24, 0, 1, 2, 5, 6, 10)  # in the order in which they are filled
GONE = -1


class Position(Record):
    squares = field(np.int8, 2, 7)  # [side][cube], for the cubes 1 to 6
    placed: int  # how many cubes have been set up
    turn: int
    die: int  # 0 until it is rolled
    result: int


def start(pos):
    pos.squares[:] = GONE
    pos.result = ONGOING


def to_move(pos):
    return CHANCE if pos.die == 0 else pos.turn


def seen_by(side, square):
    """A square as White would see it in that side's place, so the goal is always 0."""
    return 24 - square if side else square


def nearest_cube(pos, side, die, step):
    """The first cube on the board, counting up or down from the die; or 0."""
    while 1 <= die <= 6 and pos.squares[side, die] == GONE:
        die += step
    return die % 7


def moves(pos):
    """An outcome is a number from 1 to 6, and a move is 100 * (origin + 1) + target."""
    if pos.die == 0:
        for number in range(1, 7):
            if pos.placed == 12 or pos.squares[pos.placed // 6, number] == GONE:
                yield number
        return
    lower = nearest_cube(pos, pos.turn, pos.die, -1)
    higher = nearest_cube(pos, pos.turn, pos.die, 1)
    for cube in (lower, higher if higher != lower else 0):
        if cube:
            square = int(pos.squares[pos.turn, cube])
            row, column = divmod(seen_by(pos.turn, square), 5)
            for up, left in ((1, 0), (1, 1), (0, 1)):
                if row >= up and column >= left:
                    yield 100 * (square + 1) + seen_by(pos.turn, 5 * (row - up) + column - left)


def play(pos, move):
    if pos.placed < 12:
        pos.squares[pos.placed // 6, move] = HOME[pos.placed]
        pos.placed += 1
    elif pos.die == 0:
        pos.die = move
    else:
        move_cube(pos, move // 100 - 1, move % 100)


def move_cube(pos, origin, target):
    for side in range(2):
        for cube in range(1, 7):
            if pos.squares[side, cube] == target:
                pos.squares[side, cube] = GONE
            elif pos.squares[side, cube] == origin:
                pos.squares[side, cube] = target
    if seen_by(pos.turn, target) == 0 or nearest_cube(pos, 1 - pos.turn, 1, 1) == 0:
        pos.result = win_for(pos.turn)
    pos.turn, pos.die = 1 - pos.turn, 0


def outcome(pos):
    return pos.result


# That is the whole game. Alpha-beta also wants an evaluation.


def faces(pos, side, cube):
    """How many faces of the die let a cube move."""
    lower = nearest_cube(pos, side, cube - 1, -1)
    higher = nearest_cube(pos, side, cube + 1, 1) or 7
    return higher - lower - 1


def steps_to_goal(square):
    return max(square // 5, square % 5)


def progress(pos, side):
    """A cube is worth the faces that move it, and twice as much with each step that it takes."""
    total = 0
    for cube in range(1, 7):
        if pos.squares[side, cube] != GONE:
            steps = steps_to_goal(seen_by(side, pos.squares[side, cube]))
            total += faces(pos, side, cube) << (4 - steps)
    return total


def evaluate(pos):
    return 10 * (progress(pos, pos.turn) - progress(pos, 1 - pos.turn))


# For people


def square_name(square):
    return f"{'abcde'[square % 5]}{5 - square // 5}"


def move_text(move):
    return str(move) if move <= 6 else square_name(move // 100 - 1) + square_name(move % 100)


def rows_of(pos):
    marks = ["."] * 25
    for (side, cube), square in np.ndenumerate(pos.squares):
        if square != GONE:
            marks[square] = f"{'Wb'[side]}{cube}"
    return [marks[first : first + 5] for first in range(0, 25, 5)]


def notes_on(pos):
    return [f"{SIDES[pos.turn]} has rolled a {pos.die}"] if pos.die else []


def draw(pos):
    rows = [" ".join(f"{mark:>2}" for mark in row) for row in rows_of(pos)]
    named = [f"{5 - number} {row}" for number, row in enumerate(rows)]
    return "\n".join([*named, "   a  b  c  d  e", *notes_on(pos)])


def board_grid(pos):
    outcomes = {str(number): [] for number in range(1, 7)}  # no cell is clicked for these
    return Grid(rows_of(pos), moves=outcomes, notes=notes_on(pos))


# What a network sees. It is never shown a position in which the die is still to be rolled.

PLANE_SHAPE = (20, 5, 5)
MOVE_INDICES = 50
SYMMETRY = "diagonal"


def features(pos, planes):
    """For each side its cubes, their faces, their progress and their numbers; and what may move."""
    for side in range(2):
        first = 0 if side == pos.turn else 9
        for cube in range(1, 7):
            square = pos.squares[side, cube]
            if square != GONE:
                row, column = divmod(seen_by(pos.turn, square), 5)
                planes[first, row, column] = 1
                planes[first + 1, row, column] = faces(pos, side, cube) / 3
                planes[first + 2, row, column] = 2 / steps_to_goal(seen_by(side, square))
                planes[first + 2 + cube, row, column] = 1
    for plane, step in ((18, -1), (19, 1)):
        cube = nearest_cube(pos, pos.turn, pos.die, step)
        if cube:
            row, column = divmod(seen_by(pos.turn, pos.squares[pos.turn, cube]), 5)
            planes[plane, row, column] = 1


def move_index(pos, move):
    """The square that is reached, on one plane for the lower cube and another for the higher."""
    is_higher = move // 100 - 1 == pos.squares[pos.turn, nearest_cube(pos, pos.turn, pos.die, 1)]
    return 25 * is_higher + seen_by(pos.turn, move % 100)
