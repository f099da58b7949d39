"""What shogi tells alpha-beta about its moves: which are noisy, which check, and what they win."""

from plyforge.games.shogi.bitboards import (
    ALL,
    Squares,
    both,
    either,
    only,
    pop,
    some,
    without,
    zone,
)
from plyforge.games.shogi.board import (
    Position,
    arriving,
    attackers,
    can_declare,
    checks_directly,
    in_check,
    majors,
    occupied,
    owned,
    with_gait,
)
from plyforge.games.shogi.evaluation import standing
from plyforge.games.shogi.movegen import board_moves
from plyforge.games.shogi.pieces import (
    BISHOP,
    DECLARE,
    KING,
    PAWN,
    PROMOTED,
    PROMOTES_AT,
    PROMOTION,
    ROOK,
    dropped,
    kind_of,
    origin_of,
    target_of,
)
from plyforge.games.shogi.weights import IN_HAND, JUDGED, ON_BOARD
from plyforge.rules import Array, kernel, mix, table

_KING_VALUE = 20_000
# By kind. A capture counts twice: one side loses the piece, and the other gets it in hand.
_CAPTURE_VALUES = table(
    [_KING_VALUE if k == KING else ON_BOARD[k] + IN_HAND[k % PROMOTED] for k in range(16)]
)
# By kind: whether it keeps all its moves when it promotes, so that there is no reason not to.
_ALWAYS_PROMOTES = table([kind in (PAWN, BISHOP, ROOK) for kind in range(16)])
_LOUDEST = 30_000
_HOPELESS = -100_000
_CHECK_BIAS, _DROP_BIAS = 3000, -1500


@kernel
def threatened(pos: Position) -> bool:
    return in_check(pos)


@kernel
def threatens(pos: Position, move: int) -> bool:
    return move != DECLARE and checks_directly(pos, move)


@kernel
def can_pass(pos: Position) -> bool:
    """There is nearly always a useful move or drop."""
    return not in_check(pos)


@kernel(inline=True)
def _booty(pos: Position, move: int) -> int:
    """The material that a move gains before any reply."""
    booty: int = _CAPTURE_VALUES[kind_of(pos.board[target_of(move)])]
    if move & PROMOTION:
        kind = kind_of(pos.board[origin_of(move)])
        booty += ON_BOARD[kind + PROMOTED] - ON_BOARD[kind]
    return booty


@kernel(inline=True)
def _spurns_promotion(pos: Position, move: int) -> bool:
    if dropped(move) or move & PROMOTION:
        return False
    piece = pos.board[origin_of(move)]
    could = PROMOTES_AT[piece][origin_of(move)] | PROMOTES_AT[piece][target_of(move)]
    return bool(could & _ALWAYS_PROMOTES[kind_of(piece)])


@kernel
def noise(pos: Position, move: int) -> int:
    """Captures and the promotions that matter: the most gained first, by the cheapest piece."""
    if move == DECLARE:
        return _LOUDEST
    if dropped(move) or _spurns_promotion(pos, move):
        return 0
    kind = kind_of(pos.board[origin_of(move)])
    if pos.board[target_of(move)] or (move & PROMOTION and _ALWAYS_PROMOTES[kind]):
        return int(8 * _booty(pos, move) - (_CAPTURE_VALUES[kind] >> 6))
    return 0


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    inside = both(owned(pos, pos.turn), zone(pos.turn))
    may_promote_anywhere = some(both(inside, majors(pos)))
    targets = ALL if may_promote_anywhere else either(owned(pos, 1 - pos.turn), zone(pos.turn))
    count = 0
    for index in range(board_moves(pos, targets, out)):
        move = out[count] = out[index]
        count += noise(pos, move) != 0
    out[count] = DECLARE
    return count + can_declare(pos)


@kernel(inline=False)
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Static exchange on the target, blind to pins and to promotion by a recapturing piece."""
    if move == DECLARE:
        return True
    square, side = target_of(move), pos.turn
    obstacles = occupied(pos) if dropped(move) else without(occupied(pos), only(origin_of(move)))
    # `side` has just captured and is `surplus` above its goal, with `at_stake` on the square.
    surplus = _booty(pos, move) - threshold
    at_stake = _CAPTURE_VALUES[kind_of(arriving(pos, move))]
    if surplus < 0:
        return False
    while surplus < at_stake:
        ready = both(attackers(pos, 1 - side, square, obstacles), obstacles)
        if not some(ready):
            break
        origin = _cheapest(pos, ready)
        obstacles = without(obstacles, only(origin))
        side, surplus = 1 - side, at_stake - surplus - 1
        at_stake = _CAPTURE_VALUES[kind_of(pos.board[origin])]
    return side == pos.turn


@kernel(inline=True)
def _cheapest(pos: Position, squares: Squares) -> int:
    cheapest, squares = pop(squares)
    while some(squares):
        square, squares = pop(squares)
        value = _CAPTURE_VALUES[kind_of(pos.board[square])]
        if value < _CAPTURE_VALUES[kind_of(pos.board[cheapest])]:
            cheapest = square
    return cheapest


@kernel
def move_slot(pos: Position, move: int) -> int:
    """By the kind that arrives and its square. Drops are kept apart."""
    return (kind_of(arriving(pos, move)) + 16 * (dropped(move) > 0)) * 81 + target_of(move)


@kernel
def move_bias(pos: Position, move: int) -> int:
    """Checks, and moves that put a piece on a better square."""
    if move == DECLARE:
        return 0
    if _spurns_promotion(pos, move):
        return _HOPELESS
    bias = _CHECK_BIAS * checks_directly(pos, move)
    after = standing(JUDGED, pos, arriving(pos, move), target_of(move))
    if dropped(move):
        return int(bias + _DROP_BIAS + 16 * (after - ON_BOARD[dropped(move)]))
    before = standing(JUDGED, pos, pos.board[origin_of(move)], origin_of(move))
    return bias + 16 * (after - before)


@kernel
def skeleton(pos: Position) -> int:
    low, high = with_gait(pos, PAWN)
    return mix(mix(low) + high)
