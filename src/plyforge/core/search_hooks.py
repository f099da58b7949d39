"""What a game adds to a network's search: a built-in game's module may define `counsel`.

The classes here add nothing. Go's know about komi, dead stones and passing.
"""

from dataclasses import dataclass
from typing import Protocol

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.options import Options


@dataclass(frozen=True)
class Impression:
    """What a network says of a position without any search, for the side to move."""

    score: Score
    ownership: dict[str, float] | None


class Eye(Protocol):
    """A network, as a game may consult it."""

    sees_owners: bool
    mix: float  # the share of a search's values and leads that comes from rollouts instead

    def look(self, state: CompiledState) -> Impression: ...


class SearchView:
    """One search. `state` is the one to search, which has the true state's moves."""

    def __init__(self, state: CompiledState) -> None:
        self.state = state
        self.excluded_moves: list[str] = []  # moves to leave out, in a search for the one best move

    def to_true_state(self, analysis: Analysis) -> Analysis:
        """An analysis of `state` as one of the true state."""
        return analysis

    def closing_move(self, analysis: Analysis) -> Line | None:
        """A move to play in place of the one that a reported analysis has chosen."""
        return None


class SearchHooks:
    """It takes from a player's `options` those that it knows.

    An imitator is a network that was taught from people's games, and not by self-play.
    """

    resign = 0.0
    """The winning chance below which a player resigns, unless it is told otherwise."""
    mix = 0.0
    """The same for a rollout's share of a leaf's value."""
    exploration: float | None = None
    """The same for the weight of the priors, if the search's own would not suit."""

    def __init__(self, game: CompiledGame, options: Options, is_imitator: bool = False) -> None:
        self.game = game

    def prepare(self) -> None:
        """Compile now what the other methods need."""

    def game_of(self, state: CompiledState) -> CompiledGame:
        """The game whose encodings fit a state, which need not be on its own game's board."""
        return self.game

    def view(self, state: CompiledState, eye: Eye, playing: bool) -> SearchView:
        """`playing` says that the move is for a game, and not for study."""
        return SearchView(state)

    def settle(self, state: CompiledState, eye: Eye) -> CompiledState:
        return state.settle()
