"""The final score as players would count it, and whether it is certain.

Start at `count`. Every step is seeded or exact, so a position always gets the same count.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Side
from plyforge.games.go import states
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.counting import dame, territory
from plyforge.games.go.counting.final_status import FinalStatus, final_status
from plyforge.games.go.life import reading, status
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.points import name_of
from plyforge.games.go.settings import GoSettings

_MIN_TERRITORY_OWNERSHIP = 0.1  # territory with less ownership in playouts is in doubt
_DAME_PER_POINT_OF_DOUBT = 15


@dataclass(frozen=True)
class FinalScore:
    """`state` has the dead stones agreed and the dame filled, and so the result."""

    state: CompiledState
    unclear: list[list[str]]
    """The chains whose status is unclear, each as its stones."""
    doubt: int = 0
    """The possible error of the lead in points, if every status is right."""
    is_finished: bool = True

    @property
    def lead(self) -> float:
        """Black's, with komi."""
        return states.score(self.state)

    @property
    def winner(self) -> Side | None:
        return "first" if self.lead > 0 else "second" if self.lead < 0 else None

    @property
    def sure(self) -> bool:
        """Whether every status is clear, and the lead is greater than its possible error."""
        is_close = self.doubt > 0 and abs(self.lead) <= self.doubt
        return self.is_finished and not self.unclear and not is_close

    @property
    def dead(self) -> list[str]:
        return states.names_where(self.state.record.dead)

    @property
    def question(self) -> str | None:
        """What keeps the count from being sure, in a sentence."""
        if not self.is_finished:
            return "The game is not finished: its borders are still open."
        if self.unclear:
            chains = ", ".join(stones[0] for stones in self.unclear)
            return f"It is unclear whether the stones at {chains} are dead."
        if not self.sure:
            points = f"{self.doubt} point{'s' * (self.doubt > 1)}"
            return f"What is left to play may change the count by {points}, and so the winner."
        return None

    @property
    def terms(self) -> str:
        return states.settings_of(self.state).terms

    def to_json(self) -> dict[str, Any]:
        pos, settings = self.state.record, states.settings_of(self.state)
        return {
            "winner": self.winner,
            "margin": abs(self.lead),
            "result": states.score_text(self.lead),
            "sure": self.sure,
            "question": self.question,
            "dead": self.dead,
            "seki": status.seki_stones(self.state),
            "unclear": self.unclear,
            "filled": {
                side: states.names_where(np.asarray(pos.filled) == colour)
                for side, colour in states.COLOURS.items()
            },
            "rules": settings.rules,
            "komi": settings.komi,
            "compensation": pos.compensation,
        }


def count(state: CompiledState, ownership: Any = None) -> FinalScore:
    """Count a position as if both sides had just passed. Stones already agreed dead stay so.

    `ownership` is Black's ownership by point, such as a network's, to use in place of playouts.
    """
    pos = state.record
    if not pos.agreed and not status.removes_dead_stones(pos):
        return FinalScore(state, [])
    if pos.agreed:
        statuses = FinalStatus(Chains(pos).dead)
    else:
        ownership = status.estimate_ownership(pos).ownership if ownership is None else ownership
        statuses = final_status(pos, status.with_pass_alive(pos, ownership))
    filling = _agree(pos, statuses.dead)
    chains, unclear, doubt = Chains(pos), statuses.unclear, statuses.doubt
    if filling is not None:
        unclear |= set() if state.record.agreed else filling.capturable
        doubt += _doubt_of_filling(filling) + _insecure_territory(pos, ownership)
    names = [[name_of(stone) for stone in sorted(chains.stones(h))] for h in chains.on(unclear)]
    counted = FinalScore(state.edited(pos), names, doubt, is_finished=filling is not None)
    pos.is_unsure = not state.record.agreed and not counted.sure
    return replace(counted, state=state.edited(pos))


def _doubt_of_filling(filling: dame.DameFilling) -> int:
    """Players may read a teire differently, and the more dame are open the likelier that is."""
    dame_open = len(filling.moves) + filling.dame_left
    return math.ceil(dame_open / _DAME_PER_POINT_OF_DOUBT) + filling.dame_left


def _insecure_territory(pos: Position, ownership: Any) -> int:
    """The number of points counted for a side that `ownership` does not expect it to keep."""
    if ownership is None:
        return 0
    owners, is_open = states.count(pos)[1], np.asarray(pos.colour) + pos.filled == EMPTY
    own_share = np.select([owners == BLACK, owners == WHITE], [ownership, -ownership], 1)
    return int((is_open & (own_share < _MIN_TERRITORY_OWNERSHIP)).sum())


def settle(state: CompiledState, ownership: Any = None) -> CompiledState:
    """The state with its count agreed, if the rules have such a step."""
    return state if state.record.agreed else count(state, ownership).state


def agree(pos: Position, dead: Sequence[str]) -> None:
    """Mark the chains on these points dead and fill the dame, replacing any earlier agreement."""
    _agree(pos, states.chains_at(pos, dead))


def _agree(pos: Position, dead: Iterable[int]) -> dame.DameFilling | None:
    states.mark_dead(pos, dead)
    filling = _filling(bytes(pos))
    for point, colour in filling.moves if filling else ():
        pos.filled[point] = colour
    return filling


@functools.lru_cache(maxsize=32)
def _filling(memory: bytes) -> dame.DameFilling | None:
    """One position is often counted again: for its score, its statuses and its picture."""
    return dame.fill(Position(bytearray(memory)))


def prepare(game: CompiledGame) -> None:
    """Compile now what counting needs."""
    status.prepare(game)
    reading.prepare()
    board = states.empty_board(game, GoSettings(3))
    count(states.with_stones(board, ["A1", "A2", "A3"], ["C1", "C2", "C3"]))
    territory.prepare()
