"""Shogi's search hooks: in check, gives check, MVV-LVA, SEE, history slots and the pawn key."""

from plyforge.games.shogi import bitboards as bb
from plyforge.games.shogi import board, pieces
from plyforge.games.shogi.bitboards import Bitboard
from plyforge.games.shogi.board import Position
from plyforge.games.shogi.evaluation import piece_value
from plyforge.games.shogi.movegen import board_moves, moves_to
from plyforge.games.shogi.pieces import DECLARE, KING, PROMOTED, kind_of, origin_of, target_of
from plyforge.games.shogi.weights import DEFAULT_WEIGHTS, IN_HAND, ON_BOARD
from plyforge.rules import Array, kernel, mix, scratch, table

_KING_VALUE = 20_000
# By kind. A capture counts twice: one side loses the piece, and the other gets it in hand.
_CAPTURE_VALUES = table(
    [_KING_VALUE if k == KING else ON_BOARD[k] + IN_HAND[k % PROMOTED] for k in range(16)]
)
# By kind: whether it keeps all its moves when it promotes, so that there is no reason not to.
_ALWAYS_PROMOTES = table([kind in (pieces.PAWN, pieces.BISHOP, pieces.ROOK) for kind in range(16)])
_MAX_MVV_LVA = 30_000
_MAX_MOVES_TO_A_SQUARE = 32  # ten pieces can reach it, each with promotion or without
_DECLINED_PROMOTION_BIAS = -100_000
_CHECK_BIAS, _DROP_BIAS = 3000, -1500

threatened = board.in_check


@kernel
def threatens(pos: Position, move: int) -> bool:
    return move != DECLARE and board.gives_direct_check(pos, move)


@kernel
def can_pass(pos: Position) -> bool:
    """Null-move pruning is safe: with drops, zugzwang hardly ever arises."""
    return not board.in_check(pos)


@kernel(inline=True)
def _material_gain(pos: Position, move: int) -> int:
    """The material that a move gains before any reply."""
    gain: int = _CAPTURE_VALUES[kind_of(pos.board[target_of(move)])]
    if move & pieces.PROMOTION:
        kind = kind_of(pos.board[origin_of(move)])
        gain += ON_BOARD[kind + PROMOTED] - ON_BOARD[kind]
    return gain


@kernel(inline=True)
def _declines_promotion(pos: Position, move: int) -> bool:
    if pieces.dropped_kind(move) or move & pieces.PROMOTION:
        return False
    piece = pos.board[origin_of(move)]
    allowed = pieces.CAN_PROMOTE_AT[piece]
    may_promote = allowed[origin_of(move)] | allowed[target_of(move)]
    return bool(may_promote & _ALWAYS_PROMOTES[kind_of(piece)])


@kernel
def noise(pos: Position, move: int) -> int:
    """MVV-LVA for captures and the promotions that matter, and 0 for a quiet move."""
    if move == DECLARE:
        return _MAX_MVV_LVA
    if pieces.dropped_kind(move) or _declines_promotion(pos, move):
        return 0
    kind = kind_of(pos.board[origin_of(move)])
    if pos.board[target_of(move)] or (move & pieces.PROMOTION and _ALWAYS_PROMOTES[kind]):
        return int(8 * _material_gain(pos, move) - (_CAPTURE_VALUES[kind] >> 6))
    return 0


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    zone, enemies = bb.zone(pos.turn), board.pieces_of(pos, 1 - pos.turn)
    inside = bb.both(board.pieces_of(pos, pos.turn), zone)
    may_promote_anywhere = bb.some(bb.both(inside, board.majors(pos)))
    targets = bb.ALL if may_promote_anywhere else bb.either(enemies, zone)
    count = 0
    for index in range(board_moves(pos, targets, out)):
        move = out[count] = out[index]
        count += noise(pos, move) != 0
    out[count] = DECLARE
    return count + board.can_declare(pos)


@kernel(inline=False)
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Static exchange evaluation (SEE). It ignores pins, and promotion by a recapturing piece."""
    if move == DECLARE:
        return True
    square, side = target_of(move), pos.turn
    occupancy = board.occupied(pos)
    if not pieces.dropped_kind(move):
        occupancy = bb.without(occupancy, bb.square_bb(origin_of(move)))
    # `side` has just captured and is `balance` above its goal, with `next_victim` on the square.
    balance = _material_gain(pos, move) - threshold
    next_victim = _CAPTURE_VALUES[kind_of(board.piece_after(pos, move))]
    if balance < 0:
        return False
    while balance < next_victim:
        own_attackers = bb.both(board.attackers(pos, 1 - side, square, occupancy), occupancy)
        if not bb.some(own_attackers):
            break
        origin = _least_valuable(pos, own_attackers)
        occupancy = bb.without(occupancy, bb.square_bb(origin))
        side, balance = 1 - side, next_victim - balance - 1
        next_victim = _CAPTURE_VALUES[kind_of(pos.board[origin])]
    return side == pos.turn


@kernel(inline=True)
def _least_valuable(pos: Position, squares: Bitboard) -> int:
    cheapest, squares = bb.pop_lsb(squares)
    while bb.some(squares):
        square, squares = bb.pop_lsb(squares)
        value = _CAPTURE_VALUES[kind_of(pos.board[square])]
        if value < _CAPTURE_VALUES[kind_of(pos.board[cheapest])]:
            cheapest = square
    return cheapest


@kernel(inline=False)
def surely_legal(pos: Position, move: int) -> bool:
    """Only the moves to its square are generated, or only the drops of its kind there."""
    if target_of(move) >= bb.NO_SQUARE or origin_of(move) >= bb.NO_SQUARE + KING:
        return False
    found = scratch(_MAX_MOVES_TO_A_SQUARE)
    for index in range(moves_to(pos, target_of(move), pieces.dropped_kind(move), found)):
        if found[index] == move:
            return True
    return False


@kernel
def move_slot(pos: Position, move: int) -> int:
    """History is indexed by the kind that arrives and its square, with drops kept apart."""
    kind = kind_of(board.piece_after(pos, move))
    return (kind + 16 * (pieces.dropped_kind(move) > 0)) * 81 + target_of(move)


@kernel
def move_bias(pos: Position, move: int) -> int:
    """Checks, and moves that put a piece on a better square."""
    if move == DECLARE:
        return 0
    if _declines_promotion(pos, move):
        return _DECLINED_PROMOTION_BIAS
    bias = _CHECK_BIAS * board.gives_direct_check(pos, move)
    after = piece_value(DEFAULT_WEIGHTS, pos, board.piece_after(pos, move), target_of(move))
    if pieces.dropped_kind(move):
        return int(bias + _DROP_BIAS + 16 * (after - ON_BOARD[pieces.dropped_kind(move)]))
    origin = origin_of(move)
    return bias + 16 * (after - piece_value(DEFAULT_WEIGHTS, pos, pos.board[origin], origin))


@kernel
def skeleton(pos: Position) -> int:
    """The pawn key, which indexes correction history."""
    low, high = board.moving_like(pos, pieces.PAWN)
    return mix(mix(low) + high)
