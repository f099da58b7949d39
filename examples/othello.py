"""Othello: trap lines of discs to turn them over, and end with the most."""

import numpy as np

from plyforge.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS, GameDescription, Record, field

DESCRIPTION = GameDescription(title="Othello", numbering="plies", phases=(20, 44))
SIDES = ("Black", "White")
MAX_MOVES = 64
PIECE_FEATURES = FEATURE_INPUTS = 200

# A cell is 10 * row + column, both from 1 to 8, so a border of empty cells surrounds the board.
CELLS = [10 * row + column for row in range(1, 9) for column in range(1, 9)]
STEPS = (-11, -10, -9, -1, 1, 9, 10, 11)
PASS = 0
BLACK, EMPTY, WHITE = 1, 0, -1


class Position(Record):
    board = field(np.int8, 100)
    colour: int  # of the side to move


def start(pos):
    pos.board[45] = pos.board[54] = BLACK
    pos.board[44] = pos.board[55] = WHITE
    pos.colour = BLACK


def trapped(pos, cell, step, colour):
    """How many discs a new one on `cell` would turn over in one direction."""
    count = 0
    while pos.board[cell + (count + 1) * step] == -colour:
        count += 1
    return count if pos.board[cell + (count + 1) * step] == colour else 0


def is_legal(pos, cell, colour):
    return pos.board[cell] == EMPTY and any(trapped(pos, cell, step, colour) for step in STEPS)


def moves(pos):
    found = [cell for cell in CELLS if is_legal(pos, cell, pos.colour)]
    if not found and any(is_legal(pos, cell, -pos.colour) for cell in CELLS):
        found.append(PASS)
    return found


def play(pos, move):
    if move != PASS:
        for step in STEPS:
            for distance in range(1 + trapped(pos, move, step, pos.colour)):
                pos.board[move + distance * step] = pos.colour
    pos.colour = -pos.colour


def to_move(pos):
    return 0 if pos.colour == BLACK else 1


def outcome(pos):
    return ONGOING  # until neither side can move


def no_moves(pos):
    lead = pos.board.sum()
    return FIRST_WINS if lead > 0 else SECOND_WINS if lead < 0 else DRAW


def piece_features(pos):
    """For `plyforge nnue`: a black disc is its cell, and a white one is 100 more."""
    for cell in CELLS:
        if pos.board[cell] != EMPTY:
            yield cell + 100 * (pos.board[cell] == WHITE)


def feature_input(pos, view, feature):
    """White sees the colours exchanged, so what one side learns serves the other."""
    return (feature + 100 * view) % 200


def margin(pos):
    return abs(int(pos.board.sum()))


def move_text(move):
    return "pass" if move == PASS else f"{' abcdefgh'[move % 10]}{move // 10}"


def draw(pos):
    rows = [" ".join("·XO"[disc] for disc in row[1:9]) for row in pos.board.reshape(10, 10)]
    count = f"Discs: Black {(pos.board == BLACK).sum()}, White {(pos.board == WHITE).sum()}"
    return "\n".join(["  a b c d e f g h", *(f"{row} {rows[row]}" for row in range(1, 9)), count])


# What a network sees. Without these, it would get planes worked out from the Position's fields.

PLANE_SHAPE = (3, 8, 8)
MOVE_INDICES = 65
SYMMETRY = "square"


def features(pos, planes):
    for cell in CELLS:
        row, column = cell // 10 - 1, cell % 10 - 1
        planes[0, row, column] = pos.board[cell] == pos.colour
        planes[1, row, column] = pos.board[cell] == -pos.colour
        planes[2, row, column] = is_legal(pos, cell, pos.colour)


def move_index(pos, move):
    return 64 if move == PASS else 8 * (move // 10 - 1) + move % 10 - 1
