"""Life-and-death problems as `solve --target` poses them: a state, a target chain and limits."""

import threading
import time as clock
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from plyforge.core.compiled import CompiledState
from plyforge.core.limits import Limits
from plyforge.errors import OptionError
from plyforge.games.go import states
from plyforge.games.go.life import status, tsumego
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.dfpn import BYTES_PER_NODE, ReadingQuery, read
from plyforge.games.go.life.zones import DEFENDER, Zone
from plyforge.games.go.points import name_of

MEGABYTES = 512
_MAX_EMPTY = 24  # points in an enclosure; no more could be read in any case
_FIRST_NODE_LIMIT, _GROWTH = 1 << 13, 4
_ROLLOUTS = 100
_SURELY_DEAD = 0.5  # the opponent's ownership of a chain that is no wall


@dataclass(frozen=True)
class LifeResult:
    """`status` is None if nothing was proven, and `why` then gives the reason.

    `move` achieves the status, and is None if the side to move has no move that does.
    """

    target: str
    status: tsumego.Status | None
    move: str | None = None
    why: str | None = None

    def to_json(self) -> dict[str, object]:
        return asdict(self)


def solve_life(
    state: CompiledState,
    target: str,
    *,
    time: float | None = None,
    nodes: int | None = None,
    memory: int | None = None,
    stop: threading.Event | None = None,
) -> LifeResult:
    """The status of the chain on a point, with the side to move playing first.

    `nodes` and `memory`, in megabytes, limit each of the few searches that a status takes.
    """
    if memory is not None and memory < 1:
        raise OptionError(f"memory is at least 1 MB, not {memory}")
    state = states.with_turn(state, state.to_move)
    [stone] = states.read_points([target], state.record.size)
    states.chains_at(state.record, [target])  # refuses an empty point
    status.prepare(state.game)
    read(Zone(), ReadingQuery(DEFENDER, DEFENDER), nodes=1)  # compile before the clock starts
    deadline = clock.perf_counter() + Limits(time=time, nodes=nodes).budget()[1]
    capacity = (memory or MEGABYTES) * 2**20 // BYTES_PER_NODE
    max_nodes, stopped = min(nodes or capacity, capacity), stop or threading.Event()

    def solved(state: CompiledState, stone: int) -> tuple[LifeResult, int | None]:
        return _solve(state, stone, _node_limits(max_nodes, deadline, stopped))

    life, outer = solved(state, stone)
    if life.status != "dead" or outer is None:
        return life
    # Stones inside an eye can always be taken. They are dead only if the taker then lives.
    taker = solved(state.play(life.move) if life.move else state, outer)[0]
    if taker.status == "alive":
        return life
    taker = solved(state, outer)[0] if life.move else taker
    if taker.status == "seki" and _is_largest_beside(state, stone, outer):
        return LifeResult(life.target, "seki", taker.move)
    return LifeResult(life.target, None, why=f"it depends on the chain at {taker.target}")


def _solve(
    state: CompiledState, stone: int, node_limits: Iterator[int]
) -> tuple[LifeResult, int | None]:
    """Whether a chain can be captured or live, and the group in whose eye it may lie."""
    pos, target = state.record, name_of(stone)
    chains = Chains(pos)
    if stone in chains.pass_alive:
        return LifeResult(target, "alive"), None
    # The defender may rely on no doubtful stone. The attacker may rely on any not surely dead.
    ownership = status.estimate_ownership(pos, _ROLLOUTS).ownership
    doubtful, surely_dead = (
        states.read_points(status.dead_by_ownership(pos, ownership, threshold), pos.size)
        for threshold in (-_SURELY_DEAD, _SURELY_DEAD)
    )
    own = {point for point in doubtful if chains.colours[point] == chains.colours[stone]}
    chains.dead = frozenset(own.union(surely_dead))
    enclosure = tsumego.enclose(chains, chains.heads[stone], _MAX_EMPTY)
    if enclosure is None:
        return LifeResult(target, None, why="the chain is not enclosed in a small space"), None
    result = tsumego.solve(chains, stone, enclosure, node_limits)
    if result is None:
        why = "a limit was reached, or a gap in the wall matters"
        return LifeResult(target, None, why=why), None
    move = None if result.move is None else name_of(result.move)
    if move is None or move in state.legal_moves():
        return LifeResult(target, result.status, move), enclosure.outer
    if result.status == "ko":  # a ko threat must come first
        return LifeResult(target, "ko"), None
    return LifeResult(target, None, why=f"{move} would repeat an earlier position"), None


def _is_largest_beside(state: CompiledState, stone: int, outer: int) -> bool:
    """Whether a chain is the partner of a group in seki: the largest inside the group's region."""
    chains = Chains(state.record)
    region = tsumego.region_of(chains, outer)
    inner = [h for h in chains.on(chains.beside(region) - region) if chains.liberties(h) <= region]
    return chains.heads[stone] == max(inner, key=lambda h: len(chains.stones(h)), default=None)


def _node_limits(max_nodes: int, deadline: float, stop: threading.Event) -> Iterator[int]:
    """Growing node limits. A search cannot be interrupted, so the last is cut to the time left."""
    before, nodes = 0, min(_FIRST_NODE_LIMIT, max_nodes)
    while nodes > before and not stop.is_set():
        started = clock.perf_counter()
        yield nodes
        ended = clock.perf_counter()
        affordable = nodes * (deadline - ended) / (ended - started)
        before, nodes = nodes, int(min(nodes * _GROWTH, max_nodes, affordable))
