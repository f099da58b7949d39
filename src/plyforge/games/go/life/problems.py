"""Life-and-death problems as users pose them: a state, a target and limits."""

import threading
import time as clock
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from plyforge.core.compiled import CompiledState
from plyforge.core.limits import Limits
from plyforge.errors import OptionError
from plyforge.games.go import states
from plyforge.games.go.counting import final_score
from plyforge.games.go.life import status, tsumego
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.dfpn import BYTES_A_NODE
from plyforge.games.go.points import name_of

MEGABYTES = 512
_MOST_EMPTY = 24  # points in an enclosure; no more could be read in any case
_FIRST_EFFORT, _GROWTH = 1 << 13, 4
_ROLLOUTS = 100
_SURELY_DEAD = 0.5  # the opponent's ownership of a chain that is no wall


@dataclass(frozen=True)
class LifeResult:
    """`status` is None if nothing was proven, and `why` then says what stood in the way.

    `move` brings the status about, and is None if the side to move has none that does.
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
    final_score.prepare(state.game)
    deadline = clock.perf_counter() + Limits(time=time, nodes=nodes).budget()[1]
    room = (memory or MEGABYTES) * 2**20 // BYTES_A_NODE
    most, stopped = min(nodes or room, room), stop or threading.Event()

    def solved(state: CompiledState, stone: int) -> tuple[LifeResult, int | None]:
        return _solve(state, stone, _efforts(most, deadline, stopped))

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
    state: CompiledState, stone: int, efforts: Iterator[int]
) -> tuple[LifeResult, int | None]:
    """Whether a chain can be captured or live, and the group in whose eye it may lie."""
    pos, target = state.record, name_of(stone)
    chains = Chains(pos)
    if stone in chains.pass_alive:
        return LifeResult(target, "alive"), None
    # The defender can count on no stone that is in doubt, and the attacker on all but the hopeless.
    ownership = status.estimate_ownership(pos, _ROLLOUTS).ownership
    doubtful, hopeless = (
        states.read_points(status.dead_by_ownership(pos, ownership, firmness), pos.size)
        for firmness in (-_SURELY_DEAD, _SURELY_DEAD)
    )
    own = {point for point in doubtful if chains.colours[point] == chains.colours[stone]}
    chains.dead = frozenset(own.union(hopeless))
    enclosure = tsumego.enclose(chains, chains.heads[stone], _MOST_EMPTY)
    if enclosure is None:
        return LifeResult(target, None, why="the chain is not enclosed in a small space"), None
    verdict = tsumego.solve(chains, stone, enclosure, efforts)
    if verdict is None:
        return LifeResult(
            target, None, why="a limit was reached, or a gap in the wall matters"
        ), None
    move = None if verdict.move is None else name_of(verdict.move)
    if move is None or move in state.legal_moves():
        return LifeResult(target, verdict.status, move), enclosure.outer
    if verdict.status == "ko":  # a ko threat must come first
        return LifeResult(target, "ko"), None
    return LifeResult(target, None, why=f"{move} would repeat an earlier position"), None


def _is_largest_beside(state: CompiledState, stone: int, outer: int) -> bool:
    """Of the chains that a group in seki touches inside its room, the largest is its partner."""
    chains = Chains(state.record)
    room = tsumego.room_of(chains, outer)
    inner = [h for h in chains.on(chains.beside(room) - room) if chains.liberties(h) <= room]
    return chains.heads[stone] == max(inner, key=lambda h: len(chains.stones(h)), default=None)


def _efforts(most: int, deadline: float, stop: threading.Event) -> Iterator[int]:
    """Ever more nodes. A search cannot be interrupted, so the last is cut to the time left."""
    before, nodes = 0, min(_FIRST_EFFORT, most)
    while nodes > before and not stop.is_set():
        started = clock.perf_counter()
        yield nodes
        ended = clock.perf_counter()
        affordable = nodes * (deadline - ended) / (ended - started)
        before, nodes = nodes, int(min(nodes * _GROWTH, most, affordable))
