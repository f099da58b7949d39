"""Lines of Action: bring all your checkers together.

A checker moves exactly as far as there are checkers on its line. It may jump friends, but not
enemies. The game is drawn when a board comes up again, or after a thousand moves.
"""

from plyforge.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS, Record, field

N = 8
MAX_PLIES = 1000
PASS = 0  # a1 to a1
COMPASS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if (dx, dy) != (0, 0)]


class Position(Record):
    board = field(int, N * N)  # 1 for Black, -1 for White
    earlier = field(int, MAX_PLIES)  # fingerprints of the boards so far
    ply: int


def inside(x, y):
    return 0 <= x < N and 0 <= y < N


def at(pos, x, y):
    return pos.board[y * N + x]


def side(pos):
    return 1 if pos.ply % 2 == 0 else -1


def checkers(pos, colour):
    return [(x, y) for y in range(N) for x in range(N) if at(pos, x, y) == colour]


def fingerprint(pos):
    value = 0
    for piece in pos.board:
        value = (value * 3 + piece + 1) % (2**61 - 1)
    return value


def count_line(pos, x, y, dx, dy):
    return sum(
        1
        for k in range(-N + 1, N)
        if inside(x + k * dx, y + k * dy) and at(pos, x + k * dx, y + k * dy) != 0
    )


def connected(pos, colour):
    pieces = checkers(pos, colour)
    seen = {pieces[0]}
    stack = [pieces[0]]
    while stack:
        x, y = stack.pop()
        for dx, dy in COMPASS:
            neighbour = (x + dx, y + dy)
            if neighbour in pieces and neighbour not in seen:
                seen.add(neighbour)
                stack.append(neighbour)
    return len(seen) == len(pieces)


def start(pos):
    for i in range(1, N - 1):
        pos.board[i] = pos.board[(N - 1) * N + i] = 1
        pos.board[i * N] = pos.board[i * N + N - 1] = -1


def moves(pos):
    me = side(pos)
    legal = []
    for x, y in checkers(pos, me):
        for dx, dy in COMPASS:
            distance = count_line(pos, x, y, dx, dy)
            to_x, to_y = x + dx * distance, y + dy * distance
            if not inside(to_x, to_y) or at(pos, to_x, to_y) == me:
                continue
            if any(at(pos, x + dx * k, y + dy * k) == -me for k in range(1, distance)):
                continue
            legal.append((y * N + x) * N * N + to_y * N + to_x)
    return legal or [PASS]


def play(pos, move):
    pos.earlier[pos.ply] = fingerprint(pos)
    if move != PASS:
        origin, target = divmod(move, N * N)
        pos.board[target] = side(pos)
        pos.board[origin] = 0
    pos.ply += 1


def to_move(pos):
    return pos.ply % 2


def outcome(pos):
    just_moved = -side(pos)
    for colour in (just_moved, -just_moved):
        if connected(pos, colour):
            return FIRST_WINS if colour == 1 else SECOND_WINS
    if pos.ply >= MAX_PLIES or fingerprint(pos) in pos.earlier[: pos.ply]:
        return DRAW
    return ONGOING


def move_text(move):
    if move == PASS:
        return "pass"
    return "".join("abcdefgh"[cell % N] + str(cell // N + 1) for cell in divmod(move, N * N))
