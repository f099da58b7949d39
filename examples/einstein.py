"""EinStein würfelt nicht: the die says which cube moves, in a race to the opposite corner.

Each side has six numbered cubes, which are set up at random. The cube that is rolled steps towards
the far corner, straight or diagonally, and takes any cube that it lands on, of either side. If it
is gone, the next higher or the next lower one moves. Taking all the opponent's cubes wins too.
The game is by Ingo Althöfer.
"""

import numpy as np

from plyforge.rules import (
    CHANCE,
    ONGOING,
    GameDescription,
    Grid,
    Record,
    field,
    highest_bit,
    lowest_bit,
    win_for,
)

DESCRIPTION = GameDescription(
    title="EinStein würfelt nicht",
    numbering="plies",
    training={"blocks": 3, "random_plies": 2, "horizon": 4, "halving_steps": 2000},
)
SIDES = ("White", "Black")
MAX_MOVES = 6

# Squares are numbered by rows from the top left. White runs towards 0, and Black towards 24.
HOME = (14, 18, 19, 22, 23, 24, 0, 1, 2, 5, 6, 10)  # in the order in which they are filled
CUBES = range(1, 7)


def seen_by(side, square):
    """A square as White would see it in that side's place, so the goal is always 0."""
    return 24 - square if side else square


def steps_from(side, square):
    """A square's three moves, each as 100 * (origin + 1) + target, or 0 if off the board."""
    row, column = divmod(seen_by(side, square), 5)
    targets = [(row - 1, column), (row - 1, column - 1), (row, column - 1)]
    origin = 100 * (square + 1)
    return [origin + seen_by(side, 5 * r + c) if min(r, c) >= 0 else 0 for r, c in targets]


STEPS = np.array([[steps_from(side, square) for square in range(25)] for side in range(2)])


class Position(Record):
    board = field(np.int8, 25)  # 8 * side + cube, or 0
    squares = field(np.int8, 2, 8)  # [side][cube]: where it stands, if it is still in play
    in_play: int  # bit 8 * side + cube is set for each cube on the board
    placed: int  # how many cubes have been set up
    turn: int
    die: int  # 0 until it is rolled
    result: int


def start(pos):
    pos.result = ONGOING


def to_move(pos):
    return CHANCE if pos.die == 0 else pos.turn


def cubes_of(pos, side):
    """A bit for each of a side's cubes."""
    return pos.in_play >> 8 * side & 0b1111110


def has_cube(pos, side, cube):
    return cubes_of(pos, side) >> cube & 1


def nearest_cubes(cubes, die):
    """The cube that is rolled, twice; or else the next lower, or 0, and the next higher, or 7."""
    ends = cubes | 0b10000001
    return highest_bit(ends % (2 << die)), die + lowest_bit(ends >> die)


def moves(pos):
    """The outcomes of a roll are the numbers 1 to 6: of the next cube to set up, or of the die."""
    if pos.placed < 12:
        return [cube for cube in CUBES if not has_cube(pos, pos.placed // 6, cube)]
    if pos.die == 0:
        return [1, 2, 3, 4, 5, 6]
    lower, higher = nearest_cubes(cubes_of(pos, pos.turn), pos.die)
    found = []
    if lower > 0:
        found += [step for step in STEPS[pos.turn, pos.squares[pos.turn, lower]] if step]
    if lower < higher < 7:
        found += [step for step in STEPS[pos.turn, pos.squares[pos.turn, higher]] if step]
    return found


def play(pos, move):
    if pos.placed < 12:
        put(pos, 8 * (pos.placed // 6) + move, HOME[pos.placed])
        pos.placed += 1
    elif pos.die == 0:
        pos.die = move
    else:
        origin, target = move // 100 - 1, move % 100
        put(pos, pos.board[origin], target)
        pos.board[origin] = 0
        if seen_by(pos.turn, target) == 0 or cubes_of(pos, 1 - pos.turn) == 0:
            pos.result = win_for(pos.turn)
        pos.turn, pos.die = 1 - pos.turn, 0


def put(pos, piece, square):
    """Put a cube on a square, in place of any that stands there."""
    taken = pos.board[square]
    pos.in_play = pos.in_play & ~(1 << taken) | 1 << piece
    pos.squares[taken // 8, taken % 8] = 0
    pos.squares[piece // 8, piece % 8], pos.board[square] = square, piece


def outcome(pos):
    return pos.result


# That is the whole game. Alpha-beta also wants an evaluation.


def faces(pos, side, cube):
    """How many faces of the die let a cube move."""
    lower, higher = nearest_cubes(cubes_of(pos, side) - (1 << cube), cube)
    return higher - lower - 1


def steps_to_goal(square):
    return max(square // 5, square % 5)


def progress(pos, side):
    """A cube is worth the faces that move it, and twice as much with each step that it takes."""
    total = 0
    for cube in CUBES:
        if has_cube(pos, side, cube):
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
    marks = [f"{'Wb'[piece // 8]}{piece % 8}" if piece else "." for piece in pos.board]
    return [marks[first : first + 5] for first in range(0, 25, 5)]


def notes_on(pos):
    return [f"{SIDES[pos.turn]} has rolled a {pos.die}"] if pos.die else []


def draw(pos):
    rows = [" ".join(f"{mark:>2}" for mark in row) for row in rows_of(pos)]
    named = [f"{5 - number} {row}" for number, row in enumerate(rows)]
    return "\n".join([*named, "   a  b  c  d  e", *notes_on(pos)])


def board_grid(pos):
    return Grid(rows_of(pos), notes=notes_on(pos))


# What a network sees. It is never shown a position in which the die is still to be rolled.

PLANE_SHAPE = (20, 5, 5)
MOVE_INDICES = 50
SYMMETRY = "diagonal"


def features(pos, planes):
    """For each side its cubes, their faces, their progress and their numbers; and what may move."""
    for side in range(2):
        first = 0 if side == pos.turn else 9
        for cube in CUBES:
            if has_cube(pos, side, cube):
                square = pos.squares[side, cube]
                row, column = divmod(seen_by(pos.turn, square), 5)
                planes[first, row, column] = 1
                planes[first + 1, row, column] = faces(pos, side, cube) / 3
                planes[first + 2, row, column] = 2 / steps_to_goal(seen_by(side, square))
                planes[first + 2 + cube, row, column] = 1
    for plane, cube in enumerate(nearest_cubes(cubes_of(pos, pos.turn), pos.die), 18):
        if 0 < cube < 7:
            row, column = divmod(seen_by(pos.turn, pos.squares[pos.turn, cube]), 5)
            planes[plane, row, column] = 1


def move_index(pos, move):
    """The square that is reached, on one plane for the lower cube and another for the higher."""
    is_higher = pos.board[move // 100 - 1] % 8 >= pos.die
    return 25 * is_higher + seen_by(pos.turn, move % 100)
