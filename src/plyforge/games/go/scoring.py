"""Area scoring and territory scoring.

Stones are alive unless they were agreed to be dead. After such an agreement, the dame and teire in
`pos.filled` are played too. An empty region belongs to a colour if it borders only that colour, and
is otherwise dame (neutral). Territory scoring gives nothing for eyes in seki.
"""

from plyforge.games.go.board import (
    BLACK,
    EDGE,
    EMPTY,
    WHITE,
    Position,
    add_stone,
    captures,
    has_liberty_after,
    is_stone,
    keeps_two_liberties,
    other,
    remove_chain,
)
from plyforge.games.go.points import POINTS, SIDEWAYS
from plyforge.rules import DRAW, FIRST_WINS, ONGOING, SECOND_WINS, Array, clone, kernel, scratch

POINT = 10  # in evaluation units
DAME = EDGE
IN_SEKI = 4  # added to the owner of the stones and eyes of a group in seki

# A group that surrounds more points than this can make two eyes, so it needs no seki to live.
_MAX_SEKI_EYE_SPACE = 6


@kernel
def outcome(pos: Position) -> int:
    return ONGOING if pos.passes < 2 else unfinished(pos)


@kernel(inline=False)
def unfinished(pos: Position) -> int:
    """The result of scoring the board as it stands."""
    return result_of(black_lead(pos, scratch(POINTS), False))


@kernel
def evaluate(pos: Position) -> int:
    """The mover's lead as the board stands. It is a poor guide until the game is nearly over."""
    lead = int(black_lead(pos, scratch(POINTS), False) * POINT)
    return lead if pos.mover == BLACK else -lead


@kernel
def result_of(lead: float) -> int:
    """The result of a game in which Black leads by this much."""
    return DRAW if lead == 0 else FIRST_WINS if lead > 0 else SECOND_WINS


@kernel
def black_lead(pos: Position, owners: Array[int], wants_seki: bool) -> float:
    """Black's points minus White's, komi included.

    `owners` receives BLACK, WHITE or DAME for each point. IN_SEKI is added there if the rules need
    it or the caller `wants_seki`.
    """
    board = clone(pos)
    if pos.agreed:
        remove_dead(board)
        for point in range(POINTS):
            if pos.filled[point] != EMPTY:
                add_stone(board, point, pos.filled[point])
    find_owners(board, owners)
    if pos.counts_territory or wants_seki:
        _mark_seki(board, owners)
    lead = board.prisoners[BLACK] - board.prisoners[WHITE] if pos.counts_territory else 0
    for point in range(POINTS):
        owner = owners[point]
        if not pos.counts_territory:
            owner &= ~IN_SEKI
        elif board.colour[point] != EMPTY:
            continue
        lead += int(owner == BLACK) - int(owner == WHITE)
    return lead - pos.komi - pos.compensation


@kernel
def remove_dead(board: Position) -> None:
    for point in range(POINTS):
        if board.dead[point] and is_stone(board.colour[point]):
            captor = other(board.colour[point])
            board.prisoners[captor] += remove_chain(board, board.head[point])


@kernel
def find_owners(board: Position, owners: Array[int]) -> None:
    """Give each stone to its colour, and each empty region to the one colour around it or DAME."""
    for point in range(POINTS):
        owners[point] = board.colour[point]
    region = scratch(POINTS)
    for index in range(board.empty_count):
        if owners[board.empties[index]] == EMPTY:
            size = flood(owners, board.empties[index], DAME, region)
            borders = 0
            for point in region[:size]:
                for step in SIDEWAYS:
                    beside = board.colour[point + step]
                    borders |= beside if beside != EDGE else 0
            for point in region[:size]:
                owners[point] = borders if borders != 0 else DAME


@kernel
def flood(labels: Array[int], first: int, label: int, region: Array[int]) -> int:
    """Flood-fill from `first` with `label`. List the points in `region` and return their number."""
    old = labels[first]
    labels[first], region[0] = label, first
    done, size = 0, 1
    while done < size:
        for step in SIDEWAYS:
            point = region[done] + step
            if labels[point] == old:
                labels[point], region[size] = label, point
                size += 1
        done += 1
    return size


@kernel
def _mark_seki(board: Position, owners: Array[int]) -> None:
    """A group is in seki if it has little eye space and touches dame that neither side can fill."""
    filled = clone(board)
    _shrink_eyes(filled, owners)
    _fill_dame(filled, owners)
    for point in filled.empties[: filled.empty_count]:
        if owners[point] == DAME and not (
            captures(filled, point, BLACK) or captures(filled, point, WHITE)
        ):
            for step in SIDEWAYS:
                if is_stone(owners[point + step]):
                    _mark_group(board, owners, point + step)


@kernel
def _shrink_eyes(board: Position, owners: Array[int]) -> None:
    """Fill half of each two-point eye: its second liberty does not make a group safe."""
    labels, region = scratch(POINTS), scratch(POINTS)
    for point in range(POINTS):
        labels[point] = board.colour[point]
    for point in range(POINTS):
        if labels[point] == EMPTY and owners[point] != DAME:
            is_pair = flood(labels, point, EDGE, region) == 2
            if is_pair and has_liberty_after(board, point, owners[point]):
                add_stone(board, point, owners[point])


@kernel
def _fill_dame(board: Position, owners: Array[int]) -> None:
    """Let either side fill each dame, as long as it neither captures nor walks into atari."""
    before = -1
    while board.empty_count != before:
        before = board.empty_count
        for point in range(POINTS):
            for colour in range(BLACK, WHITE + 1):
                is_open = owners[point] == DAME and board.colour[point] == EMPTY
                is_safe = is_open and keeps_two_liberties(board, point, colour)
                if is_safe and not captures(board, point, colour):
                    add_stone(board, point, colour)


@kernel
def _mark_group(board: Position, owners: Array[int], stone: int) -> None:
    colour, group = owners[stone], scratch(POINTS)
    size = flood(owners, stone, colour + IN_SEKI, group)
    eye_space = 0
    for point in group[:size]:
        eye_space += board.colour[point] == EMPTY
    if eye_space > _MAX_SEKI_EYE_SPACE:
        flood(owners, stone, colour, group)
