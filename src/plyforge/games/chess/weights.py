"""The weights of the chess evaluation, in centipawns.

The numbers here are set by judgement, and `plyforge tune` starts from them. Most come in pairs, one
for the middlegame and one for the endgame. The quoted names are keys in evaluation files.
"""

from typing import Any

import numpy as np

from plyforge.core.evaluator import Terms, pair
from plyforge.games.chess.board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK
from plyforge.rules import kernel, table

MAX_PHASE = 24
MOBILITY_SIZE = 28  # one more than a queen can reach

# [side][square]: the square as that side sees it, with the kingside mirrored onto the queenside.
_MIRRORED = table(
    [[4 * ((s ^ flip) // 8) + min(s % 8, 7 - s % 8) for s in range(64)] for flip in (0, 56)],
    np.int8,
)


def _square_bonus(piece: int, rank: int, edge_file: int) -> tuple[float, float]:
    """The piece-square table (PSQT) for White. `edge_file` counts files from the nearer edge."""
    edge_rank = min(rank, 7 - rank)
    central = edge_file + edge_rank
    if piece == PAWN:
        holds_centre = (0, 0, 6, 14)[edge_file] * (0, -0.7, 0.5, 1.5, 1.8, 1.8, 1, 0)[rank]
        return holds_centre + (0, 0, 0, 0, 5, 18, 35, 0)[rank], (0, 0, 0, 3, 9, 20, 30, 0)[rank]
    if piece == KNIGHT:
        advanced = (-14, -4, 0, 5, 11, 15, 4, -22)[rank]
        return (-22, -4, 5, 10)[edge_file] + advanced + 3 * edge_rank, 8 * central - 26
    if piece == BISHOP:
        on_long_diagonal = 8 * (edge_file == edge_rank)
        return 2 * central + on_long_diagonal - 14 * (rank == 0) - 4, 4 * central - 12
    if piece == ROOK:
        return 4 * edge_file - 6 + 16 * (rank == 6), 4 * (rank >= 4) + 10 * (rank == 6)
    if piece == QUEEN:
        return edge_file * 2 - 3, 7 * central - 20
    sheltered = (22, 35, 1, -12)[edge_file] - (0, 16, 42, 62, 76, 84, 90, 90)[rank]
    return sheltered, 13 * central + 3 * min(rank, 5) - 48


def _mobility(typical: int, middlegame: float, endgame: float) -> Any:
    """By the number of safe squares: zero at the typical number, and flattening above it."""
    curve = np.sqrt(np.arange(MOBILITY_SIZE) + 1) - (typical + 1) ** 0.5
    return np.outer(curve, (middlegame, endgame))


_PSQT = np.array(
    [[_square_bonus(piece, *divmod(n, 4)) for n in range(32)] for piece in range(PAWN, KING + 1)]
)
# [piece][square], for White.
MIDDLEGAME_PSQT = table([np.zeros(64), *_PSQT[:, _MIRRORED[0], 0]], np.int16)

TERMS = Terms()
TEMPO = TERMS.add("tempo", (14, 14))
# By piece.
MATERIAL = TERMS.add(
    "material", [(0, 0), (82, 105), (330, 325), (345, 345), (470, 575), (1010, 1060)]
)
PIECE_SQUARE = TERMS.add("placement", _PSQT)
# [piece, from the knight][safe squares]
MOBILITY = TERMS.add(
    "mobility",
    [_mobility(4, 24, 28), _mobility(6, 24, 30), _mobility(6, 14, 30), _mobility(12, 11, 28)],
)
BISHOP_PAIR = TERMS.add("bishop_pair", (28, 52))
PAWN_ON_BISHOPS_COLOUR = TERMS.add("pawn_on_bishops_colour", (0, 0))
OUTPOST = TERMS.add("outpost", (22, 12))
ROOK_ON_OPEN_FILE = TERMS.add("rook_on_open_file", (30, 8))
ROOK_ON_HALF_OPEN_FILE = TERMS.add("rook_on_half_open_file", (13, 8))

DOUBLED_PAWN = TERMS.add("doubled_pawn", (-9, -20))
ISOLATED_PAWN = TERMS.add("isolated_pawn", (-9, -11))
DEFENDED_PAWN = TERMS.add("defended_pawn", (9, 8))
PHALANX_PAWN = TERMS.add("pawn_abreast", (5, 4))
# By the rank of a passed pawn, counted from its own side. A step is one away from the pawn.
_KING_STEP = np.outer((0, 0, 1, 2, 4, 7, 9), (0, 1))
PASSED_PAWN = TERMS.add("passed_pawn", [(m, 1.5 * m + 8) for m in (0, 0, 2, 8, 24, 52, 84)])
PASSED_PAWN_UNBLOCKED = TERMS.add("passed_pawn_unblocked", np.zeros((7, 2)))
PASSED_PAWN_FREE = TERMS.add("passed_pawn_free", [(e / 4, e) for e in (0, 0, 2, 8, 20, 42, 75)])
OWN_KING_STEP = TERMS.add("own_king_step", -_KING_STEP)
OTHER_KING_STEP = TERMS.add("other_king_step", 2 * _KING_STEP)

# By whether the attacker is to move.
ATTACKED_BY_PAWN = TERMS.add("attacked_by_pawn", [(48, 38)] * 2)
ATTACKED_BY_LESSER = TERMS.add("attacked_by_lesser", [(34, 28)] * 2)
ATTACKED_BY_PUSH = TERMS.add("attacked_by_push", [(0, 0)] * 2)
WEAK_PIECE = TERMS.add("pressed", [(0, 0)] * 2)  # attacked by a piece, and guarded by no pawn
HANGING = TERMS.add("hanging", [(18, 16)] * 2)

SHELTER_PAWN = TERMS.add("shelter_pawn", (15, 0))
FAR_SHELTER_PAWN = TERMS.add("far_shelter_pawn", (8, 0))
OPEN_FILE_BY_KING = TERMS.add("open_file_by_king", (-16, 0))
# Units of danger to the king, not in pairs. By piece: for each square near the king that it
# attacks, and for a safe check. The last is by whether the attacker's queen bears on any square.
DANGER_PER_ATTACK = TERMS.add("danger_per_attack", [0, 0, 56, 48, 56, 64])
DANGER_PER_CHECK = TERMS.add("danger_per_check", [0, 0, 192, 112, 208, 144])
DANGER_PER_WEAK_SQUARE = TERMS.add("danger_per_weak_square", 64)
DANGER_BY_QUEENS = TERMS.add("danger_by_queens", [-320, 0])

DEFAULT_WEIGHTS = TERMS.table()


@kernel(inline=True)
def piece_square(weights: Any, side: int, piece: int, square: int) -> int:
    return pair(weights, PIECE_SQUARE, 32 * (piece - PAWN) + _MIRRORED[side][square])
