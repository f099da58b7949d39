"""`best`, where networks are installed: each search goes to the strongest within its limits."""

import logging
from typing import cast

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledState
from plyforge.core.game import Game, State
from plyforge.core.inference import NetworkEvaluator
from plyforge.core.limits import Limits
from plyforge.core.player import Player, SearchRequest
from plyforge.nets.installed import NO_NETWORK, InstalledNetwork, rated_networks
from plyforge.players.base import PlayerConfig
from plyforge.players.network_choice import SHORTEST_SECONDS, board_of, choose
from plyforge.players.zero import Zero
from plyforge.search.mcts.tree import GrowsTree, MctsTree

_log = logging.getLogger("plyforge")


class StrongestNetwork(Player):
    """It keeps to the networks that were installed when it was made.

    Its options are those of `zero`. Where every network is too slow, the player that ships moves.
    """

    def __init__(self, config: PlayerConfig) -> None:
        super().__init__(config.game)
        self._config, self._options = config, config.options.take_rest()
        self._networks = rated_networks(config.game.name)
        self._players: dict[InstalledNetwork | None, Player] = {}
        self._prepared: set[Game] = set()
        self._announced = ""
        self._searcher: Player | None = None
        self._latest = cast(Zero, self.player_for(Limits()))  # refuses any bad option now

    def player_for(self, limits: Limits, effort: float = 1.0) -> Player:
        """The arguments are those of `choose`."""
        return self._player(choose(self._networks, self.game, limits, effort))

    def _player(self, network: InstalledNetwork | None) -> Player:
        if network not in self._players:
            config, options = self._config, self._options
            if network is None:  # it may be another kind of player, with other options
                options = {name: value for name, value in options.items() if name == "memory"}
            self._players[network] = config.make_player(
                "best",
                self.game,
                network=network.pin if network else NO_NETWORK,
                seed=config.seed,
                threads=config.threads,
                **options,
            )
        return self._players[network]

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare_for(self.game.start())

    def _prepare_for(self, state: State) -> None:
        """Make ready every player that some limit would choose on a state's board."""
        if (board := board_of(state)) in self._prepared:
            return
        quickest = choose(self._networks, board, Limits(time=SHORTEST_SECONDS))
        for player in map(self._player, [*self._networks, quickest]):
            player.prepare()
            if isinstance(player, Zero):
                player.network_for(state)
        self._prepared.add(board)

    def network_for(self, state: State) -> NetworkEvaluator:
        """The installed network that searched last, on a state's own board."""
        self._prepare_for(state)
        return self._latest.network_for(state)

    def search(self, request: SearchRequest) -> Analysis:
        chosen = choose(self._networks, board_of(request.state), request.limits)
        self._announce(
            f"the network {chosen.name}" if chosen else "no installed network, for speed"
        )
        player = self._searcher = self._player(chosen)
        if chosen is not None:
            self._latest = cast(Zero, player)
        player.update_seconds = self.update_seconds
        player.prepare()
        return player.search(request)

    def _announce(self, choice: str) -> None:
        if choice != self._announced:
            self._announced = choice
            _log.info("%s uses %s.", self.name, choice)

    def last_tree(self) -> tuple[MctsTree, CompiledState] | None:
        return self._searcher.last_tree() if isinstance(self._searcher, GrowsTree) else None

    def settle(self, state: State) -> State:
        return self.player_for(Limits()).settle(state)

    def new_game(self) -> None:
        for player in self._players.values():
            player.new_game()

    def close(self) -> None:
        self._prepared.clear()
        for player in self._players.values():
            player.close()
