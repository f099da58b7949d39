"""How self-play games are played, and the games that come of it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledState
from plyforge.core.contract import DRAW, FIRST_WINS
from plyforge.search.mcts.guided.method import PuctConfig

Ending = Literal["rules", "resignation", "length"]
NOBODY = -1


@dataclass(frozen=True)
class SelfPlayConfig:
    search: PuctConfig = PuctConfig()  # noqa: RUF009
    simulations: int = 100
    """The new simulations of a full search, on top of those kept from the move before."""
    fast_simulations: int = 0
    """The visits, kept ones included, of the other searches. They have no noise and no target."""
    full_share: float = 1.0
    temperature: float = 1.0
    """Moves are drawn by their targets to the power 1 / this. Zero plays the best."""
    temperature_plies: int = 30
    late_temperature: float = 0.0
    opening_plies: int = 0
    """A game opens with from none to this many moves drawn from the policy, without a search."""
    resign: float = 0.0
    """A side resigns when it expects to score less than this, of 1."""
    play_out_share: float = 0.1
    """The share of games in which nobody resigns, to count the resignations that would be false."""
    settled: float = 0.0
    """Once the mean size of the ownership forecasts is this, searches are fast. Zero is never.

    The games that are played out are exempt."""
    max_plies: int = 1000


@dataclass(frozen=True, eq=False)
class Episode:
    """One game. `codes`, `movers`, `values` and `full` have an item for each move.

    The policy target of move `i` is `weights[offsets[i] : offsets[i + 1]]`, at the same part of
    `indices` in the policy. It lists every legal move if the search was `full`, and else none.
    """

    number: int
    start: CompiledState
    codes: NDArray[np.int64]
    movers: NDArray[np.int8]
    values: NDArray[np.float32]
    """What the search expected for the mover, from -1 to 1."""
    full: NDArray[np.bool_]
    offsets: NDArray[np.int32]
    indices: NDArray[np.int32]
    weights: NDArray[np.float32]
    result: int
    ending: Ending = "rules"
    would_resign: int = NOBODY
    """In a game that is played out, the side that would have resigned first."""

    @property
    def false_resignation(self) -> bool:
        return self.would_resign != NOBODY and self.result in (DRAW, FIRST_WINS + self.would_resign)

    def final(self) -> CompiledState:
        state = self.start
        for code in self.codes.tolist():
            state = state.play_code(code)
        return state
