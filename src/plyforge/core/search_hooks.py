"""What a game adds to a network-guided search, through `search_hooks` in its description.

The classes here only apply `may_resign`. Go's subclasses know about komi, dead stones and passing.
"""

from dataclasses import replace

from plyforge.core.analysis import Analysis, Line
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import NetworkEvaluator
from plyforge.core.options import Options


class SearchView:
    """How one search sees the game. It searches `state`, which has the true state's legal moves."""

    def __init__(self, state: CompiledState) -> None:
        self.state = state
        self.excluded_moves: list[str] = []  # left out when only the best move is wanted

    def to_true_state(self, analysis: Analysis) -> Analysis:
        """Convert an analysis of `state` into one of the true state."""
        is_too_early = analysis.resign and not self.state.game.description.may_resign(self.state)
        return replace(analysis, resign=False) if is_too_early else analysis

    def closing_move(self, analysis: Analysis) -> Line | None:
        """A move that ends the game, to play in place of the one that the analysis has chosen."""
        return None


class SearchHooks:
    """It takes those of a player's `options` that it knows.

    An imitator is a network that was trained on people's games, and not by self-play.
    """

    resign = 0.0
    """The default of the option `resign`: the winning chance below which the player resigns."""
    mix = 0.0
    """The default of the option `mix`: a rollout's share of a leaf's value."""
    exploration: float | None = None
    """The default cpuct, if the search's own would not suit."""

    def __init__(
        self,
        game: CompiledGame,
        options: Options,
        is_imitator: bool = False,
        is_distilled: bool = False,
    ) -> None:
        self.game = game

    def prepare(self) -> None:
        """Compile now what the other methods need."""

    def game_of(self, state: CompiledState) -> CompiledGame:
        """The game whose encodings fit a state, which need not be on its own game's board."""
        return self.game

    def view(
        self, state: CompiledState, network: NetworkEvaluator, *, playing: bool, mix: float
    ) -> SearchView:
        """`playing` says that the move is for a game and not for study. `mix` is the search's."""
        return SearchView(state)

    def settle(self, state: CompiledState, network: NetworkEvaluator) -> CompiledState:
        return state.settle()
