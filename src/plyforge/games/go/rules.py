"""The rules of play: legal moves, captures, suicide, ko and superko.

Most kernels here are the hooks of the rules contract. `moves` applies the simple ko rule, and
`drop_repeats` then removes the moves that break positional or situational superko.
"""

from plyforge.games.go import board
from plyforge.games.go.board import BLACK, EDGE, EMPTY, Position, liberties_at, other
from plyforge.games.go.points import NOWHERE, PASS, POINTS, SIDEWAYS, STRIDE
from plyforge.rules import Array, Chance, below, kernel, mix

SIMPLE_KO, POSITIONAL_SUPERKO, SITUATIONAL_SUPERKO = range(3)
LEGAL, OFF_BOARD, OCCUPIED, KO, SUICIDE, SUPERKO = range(6)


@kernel
def to_move(pos: Position) -> int:
    return pos.mover - BLACK


@kernel
def key(pos: Position) -> int:
    """The hash of everything that affects the result: stones, turn, ko, settings and prisoners."""
    lead = pos.prisoners[BLACK] - pos.prisoners[other(BLACK)] if pos.counts_territory else 0
    terms = pos.size | pos.rule_set << 8 | int((pos.komi + pos.compensation) * 256) << 16
    turn = pos.mover | pos.passes << 2 | pos.ko << 4 | lead << 16
    return pos.stones_key ^ mix(mix(terms) + turn)


@kernel
def is_playable(pos: Position, point: int) -> bool:
    """Whether the mover may play on an empty point, superko aside."""
    return point != pos.ko and can_place(pos, point, pos.mover)


@kernel
def can_place(pos: Position, point: int, colour: int) -> bool:
    """Whether the rule on suicide allows a stone on an empty point.

    A lone stone's suicide would change nothing, so no rule set allows it.
    """
    if board.has_liberty_after(pos, point, colour):
        return True
    return pos.allows_suicide and board.count_beside(pos, point, colour) > 0


@kernel
def moves(pos: Position, out: Array[int]) -> int:
    count = 0
    for row in range(STRIDE, (pos.size + 1) * STRIDE, STRIDE):
        for point in range(row + 1, row + pos.size + 1):
            if pos.colour[point] == EMPTY and is_playable(pos, point):
                out[count] = point
                count += 1
    out[count] = PASS
    return count + 1


@kernel
def random_move(pos: Position, chance: Chance, out: Array[int]) -> int:
    while True:
        index = below(chance, pos.empty_count + 1)
        if index == pos.empty_count:
            return PASS
        if is_playable(pos, pos.empties[index]):
            return pos.empties[index]


@kernel
def rollout_limit(pos: Position) -> int:
    """Uniformly random players fill their own eyes, so their games may never end."""
    return 2 * pos.size * pos.size


@kernel
def play(pos: Position, move: int) -> None:
    pos.ko = NOWHERE
    if move == PASS:
        pos.passes = 1 - pos.passes if pos.resumes else pos.passes + 1
    else:
        pos.passes = 0
        _place(pos, move)
    pos.before_last, pos.last = pos.last, move
    pos.mover = other(pos.mover)


@kernel
def _place(pos: Position, point: int) -> None:
    if pos.agreed:
        pos.agreed = pos.is_unsure = False
        for stone in range(POINTS):
            pos.dead[stone] = pos.filled[stone] = 0
    enemy = other(pos.mover)
    board.add_stone(pos, point, pos.mover)
    taken = 0
    for step in SIDEWAYS:
        if (pos.colour[point + step] == enemy) & (liberties_at(pos, point + step) == 0):
            taken += board.remove_chain(pos, pos.head[point + step])
    pos.prisoners[pos.mover] += taken
    head = pos.head[point]
    if pos.liberties[head] == 0:
        pos.prisoners[enemy] += board.remove_chain(pos, head)
    elif taken == 1 and pos.stones[head] == 1 and pos.liberties[head] == 1:
        pos.ko = pos.liberty_xor[head]


@kernel
def trace(pos: Position) -> int:
    """The repetition key: the stones, and under situational superko the side to move too."""
    return _trace_of(pos, pos.stones_key, pos.mover)


@kernel
def _trace_of(pos: Position, stones_key: int, mover: int) -> int:
    return stones_key + (mover if pos.ko_rule == SITUATIONAL_SUPERKO else 0)


@kernel
def lookback(pos: Position) -> int:
    return 0 if pos.ko_rule == SIMPLE_KO else 1 << 30


@kernel
def drop_repeats(pos: Position, past: Array[int], out: Array[int], count: int) -> int:
    kept = 0
    for index in range(count):
        out[kept] = out[index]
        kept += not _breaks_superko(pos, past, out[index])
    return kept


@kernel(inline=True)
def _breaks_superko(pos: Position, past: Array[int], move: int) -> bool:
    if move == PASS or pos.ko_rule == SIMPLE_KO:
        return False
    # A stone that survives on a point where its colour has never been must make a new position.
    is_fresh = not pos.held[move] & pos.mover
    if is_fresh and (not pos.allows_suicide or board.has_liberty_after(pos, move, pos.mover)):
        return False
    return _recreates_position(pos, move, past)


@kernel(inline=False)
def _recreates_position(pos: Position, move: int, past: Array[int]) -> bool:
    reached = _trace_of(pos, board.stones_key_after(pos, move, pos.mover), other(pos.mover))
    matches = 0
    for index in range(len(past)):
        matches += past[index] == reached
    return matches > 0


@kernel
def violation(pos: Position, past: Array[int], move: int) -> int:
    """The rule that a move would break, or LEGAL."""
    if move == PASS:
        return LEGAL
    if pos.colour[move] != EMPTY:
        return OFF_BOARD if pos.colour[move] == EDGE else OCCUPIED
    if not is_playable(pos, move):
        return KO if move == pos.ko else SUICIDE
    return SUPERKO if _breaks_superko(pos, past, move) else LEGAL
