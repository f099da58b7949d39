"""Area scoring and territory scoring.

Stones are alive unless they were agreed to be dead. After such an agreement, the dame and teire in
`pos.filled` are played too. An empty region belongs to a colour if it borders only that colour, and
is otherwise dame (neutral). Territory scoring gives nothing for eyes in seki.
"""

from plyforge.games.go import board
from plyforge.games.go.board import BLACK, EDGE, EMPTY, WHITE, Position, captures, is_stone, other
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
    final = clone(pos)
    if pos.agreed:
        remove_dead(final)
        for point in range(POINTS):
            if pos.filled[point] != EMPTY:
                board.add_stone(final, point, pos.filled[point])
    find_owners(final, owners)
    if pos.counts_territory or wants_seki:
        _mark_seki(final, owners)
    lead = final.prisoners[BLACK] - final.prisoners[WHITE] if pos.counts_territory else 0
    for point in range(POINTS):
        owner = owners[point]
        if not pos.counts_territory:
            owner &= ~IN_SEKI
        elif final.colour[point] != EMPTY:
            continue
        lead += int(owner == BLACK) - int(owner == WHITE)
    return lead - pos.komi - pos.compensation


@kernel
def area_komi(pos: Position) -> float:
    """What to take from Black's lead in area to get the score.

    Territory is area minus the stones played, so under territory scoring this corrects for those.
    """
    komi = pos.komi + pos.compensation
    if pos.counts_territory:
        komi += pos.prisoners[WHITE] - pos.prisoners[BLACK] + black_minus_white(pos.colour)
    return komi


@kernel
def black_minus_white(colours: Array[int]) -> int:
    """How many more points are BLACK than WHITE."""
    surplus = 0
    for point in range(POINTS):
        surplus += int(colours[point] == BLACK) - int(colours[point] == WHITE)
    return surplus


@kernel
def remove_dead(pos: Position) -> None:
    for point in range(POINTS):
        if pos.dead[point] and is_stone(pos.colour[point]):
            captor = other(pos.colour[point])
            pos.prisoners[captor] += board.remove_chain(pos, pos.head[point])


@kernel
def find_owners(pos: Position, owners: Array[int]) -> None:
    """Give each stone to its colour, and each empty region to the one colour around it or DAME."""
    for point in range(POINTS):
        owners[point] = pos.colour[point]
    region = scratch(POINTS)
    for index in range(pos.empty_count):
        if owners[pos.empties[index]] == EMPTY:
            size = flood(owners, pos.empties[index], DAME, region)
            borders = 0
            for point in region[:size]:
                for step in SIDEWAYS:
                    beside = pos.colour[point + step]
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
def _mark_seki(pos: Position, owners: Array[int]) -> None:
    """A group is in seki if it has little eye space and touches dame that neither side can fill."""
    filled = clone(pos)
    _shrink_eyes(filled, owners)
    _fill_dame(filled, owners)
    for point in filled.empties[: filled.empty_count]:
        is_dame = owners[point] == DAME
        if is_dame and not (captures(filled, point, BLACK) or captures(filled, point, WHITE)):
            for step in SIDEWAYS:
                if is_stone(owners[point + step]):
                    _mark_group(pos, owners, point + step)


@kernel
def _shrink_eyes(pos: Position, owners: Array[int]) -> None:
    """Fill half of each two-point eye: its second liberty does not make a group safe."""
    labels, region = scratch(POINTS), scratch(POINTS)
    for point in range(POINTS):
        labels[point] = pos.colour[point]
    for point in range(POINTS):
        if labels[point] == EMPTY and owners[point] != DAME:
            is_pair = flood(labels, point, EDGE, region) == 2
            if is_pair and board.has_liberty_after(pos, point, owners[point]):
                board.add_stone(pos, point, owners[point])


@kernel
def _fill_dame(pos: Position, owners: Array[int]) -> None:
    """Let either side fill each dame, as long as it neither captures nor walks into atari."""
    before = -1
    while pos.empty_count != before:
        before = pos.empty_count
        for point in range(POINTS):
            for colour in range(BLACK, WHITE + 1):
                is_open = owners[point] == DAME and pos.colour[point] == EMPTY
                is_safe = is_open and board.keeps_two_liberties(pos, point, colour)
                if is_safe and not captures(pos, point, colour):
                    board.add_stone(pos, point, colour)


@kernel
def _mark_group(pos: Position, owners: Array[int], stone: int) -> None:
    colour, group = owners[stone], scratch(POINTS)
    size = flood(owners, stone, colour + IN_SEKI, group)
    eye_space = 0
    for point in group[:size]:
        eye_space += pos.colour[point] == EMPTY
    if eye_space > _MAX_SEKI_EYE_SPACE:
        flood(owners, stone, colour, group)
