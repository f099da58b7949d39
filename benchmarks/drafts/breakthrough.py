"""Breakthrough: race a pawn to the other side's home row."""

from plyforge.rules import FIRST_WINS, ONGOING, SECOND_WINS, Record, field, option

ROWS = option("rows", 8, "rows of the board", low=6, high=12)
COLUMNS = option("columns", 8, "columns of the board", low=2, high=12)
SQUARES = ROWS * COLUMNS
EMPTY, BLACK, WHITE = 0, 1, 2  # Black starts at the top, and moves first


class Position(Record):
    board = field(int, SQUARES)
    turn: int


def square(row, column):
    return row * COLUMNS + column


def on_board(row, column):
    return 0 <= row < ROWS and 0 <= column < COLUMNS


def opponent(colour):
    return WHITE if colour == BLACK else BLACK


def start(pos):
    for column in range(COLUMNS):
        for row in (0, 1):
            pos.board[square(row, column)] = BLACK
            pos.board[square(ROWS - 1 - row, column)] = WHITE
    pos.turn = BLACK


def moves(pos):
    forward = 1 if pos.turn == BLACK else -1
    result = []
    for origin, piece in enumerate(pos.board):
        if piece != pos.turn:
            continue
        row, column = divmod(origin, COLUMNS)
        for step in [-1, 0, 1]:
            if not on_board(row + forward, column + step):
                continue
            target = square(row + forward, column + step)
            there = pos.board[target]
            if there == EMPTY or (step != 0 and there == opponent(piece)):
                result.append(origin * SQUARES + target)
    return result


def play(pos, move):
    origin, target = divmod(move, SQUARES)
    pos.board[target] = pos.board[origin]
    pos.board[origin] = EMPTY
    pos.turn = opponent(pos.turn)


def to_move(pos):
    return pos.turn - 1


def outcome(pos):
    if BLACK in pos.board[-COLUMNS:] or WHITE not in pos.board:
        return FIRST_WINS
    if WHITE in pos.board[:COLUMNS] or BLACK not in pos.board:
        return SECOND_WINS
    return ONGOING


def move_text(move):
    return "".join(
        f"{'abcdefghijkl'[cell % COLUMNS]}{ROWS - cell // COLUMNS}"
        for cell in divmod(move, SQUARES)
    )
