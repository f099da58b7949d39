"""What the kinds of player share: their config, and a base class for those that wrap another."""

from collections.abc import Callable
from dataclasses import dataclass

from plyforge.core.analysis import Analysis
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest


@dataclass(frozen=True)
class PlayerConfig:
    """What a kind of player is made from. It takes from `options` those that it knows."""

    game: Game
    value: str
    """What follows the colon in the spec, such as the 3 of `level:3`."""
    options: Options
    seed: int
    threads: int
    make_player: Callable[..., Player]
    """`plyforge.player`, for a player that is built on another."""


def take_caps(options: Options) -> Limits:
    """The limits that a spec may give any player."""
    return Limits(
        options.take_if_given("time", float, "most seconds a move"),
        options.take_if_given("depth", int, "most plies deep"),
        options.take_if_given("nodes", int, "most nodes a move"),
    )


class PlayerWrapper(Player):
    """Forwards every call to another player. A subclass overrides those that it changes."""

    def __init__(self, searcher: Player) -> None:
        super().__init__(searcher.game)
        self.searcher = searcher

    def search(self, request: SearchRequest) -> Analysis:
        self.searcher.update_seconds = self.update_seconds
        return self.searcher.search(request)

    def prepare(self) -> None:
        self.searcher.prepare()

    def new_game(self) -> None:
        self.searcher.new_game()

    def settle(self, state: State) -> State:
        return self.searcher.settle(state)

    def close(self) -> None:
        self.searcher.close()
