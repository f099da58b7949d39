"""The weights of checkers' evaluation, fitted to its own games; `plyforge tune` starts from them.

Each is a pair: its value with all 24 pieces on the board, and with none. The terms overlap, so one
weight says little by itself. Squares are Black's.
"""

from plyforge.core.evaluator import Terms

COUNTED = {
    "king": (135, 150),
    "first_king": (6, 19),  # once, for having any
    "central_king": (18, -1),
    "edge_king": (6, -6),
    "sheltered_king": (-6, -4),  # in a double corner, when behind
    "trapped_king": (-21, 4),  # with no safe step
    "king_beside_man": (10, 2),  # enemy men next to a king
    "advanced_against_kings": (3, 9),  # men in the far half, if the enemy has a king
    "safe_man_step": (0, 5),  # steps after which the piece cannot be taken at once
    "safe_king_step": (9, -3),
    "no_safe_step": (-21, -91),  # once
    "few_safe_steps": (-8, -12),  # once, for two or fewer
    "runaway": (-4, 7),  # men that no enemy man can get in front of
    "runaway_for_first_king": (32, -16),  # those in the far half, for a side with no king
    "supported_man": (2, -11),  # with two men behind it
    "linked_men": (-6, 13),  # pairs on neighbouring squares
    "lone_man": (-3, 4),  # with no neighbour of its own side
    "lopsidedness": (-2, -1),  # the difference in men between the wings
    "stuck_on_edge": (9, -13),  # men on the far half's edge, next to an enemy man
    "lead": (-36, -8),  # once, for having more pieces
    "has_move": (0, 4),
    "opposition": (-1, 3),  # 1 or -1 for the mover, with equal numbers
    "threat": (6, 39),  # once, if a piece could capture
    "double_threat": (48, 29),  # once, if two could
}

# The men on squares 1 to 4, taken together: square 1 is the lowest bit of the index.
_BACK_ROW = [
    (-22, 11), (112, 115), (134, 110), (251, 238),
    (118, 121), (232, 269), (259, 233), (372, 369),
    (76, 124), (225, 222), (241, 223), (364, 347),
    (234, 220), (350, 372), (363, 356), (483, 461),
]  # fmt: skip

# The piece-square table of a man, for squares 5 to 28.
_MEN = [
    [(108, 116), (123, 105), (125, 107), (115, 96)],
    [(111, 99), (119, 101), (111, 101), (108, 118)],
    [(98, 126), (102, 112), (108, 116), (97, 111)],
    [(77, 126), (86, 118), (88, 116), (89, 126)],
    [(93, 125), (79, 135), (86, 130), (78, 130)],
    [(129, 119), (128, 121), (124, 122), (100, 125)],
]

TERMS = Terms()
FIRST_COUNTED = min(TERMS.add(name, weight) for name, weight in COUNTED.items())
BACK_ROW = TERMS.add("back_row", _BACK_ROW)
MEN = TERMS.add("men", _MEN)
DEFAULT_WEIGHTS = TERMS.table()
