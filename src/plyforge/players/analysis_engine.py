"""A network as KataGo's analysis engine, for KaTrain and other clients of that protocol."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import cast

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import NetworkEvaluator, raw_policy
from plyforge.core.limits import Limits
from plyforge.core.specs import parse_spec
from plyforge.core.threads import usable_cores
from plyforge.errors import OptionError
from plyforge.games.catalog import game
from plyforge.nets.installed import NO_NETWORK, human_style_networks, rated_networks
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network
from plyforge.players.catalog import player
from plyforge.players.network_choice import choose, is_open
from plyforge.players.zero import Zero
from plyforge.protocols.console import standard_streams
from plyforge.protocols.katago.queries import SearchSettings
from plyforge.protocols.katago.server import AnalysisServer, Judge
from plyforge.search.mcts.guided.pool import SearchPool

_log = logging.getLogger("plyforge")


def run_analysis_engine(
    spec: str = "best",
    settings: Mapping[str, object] | None = None,
    *,
    size: int = 19,
    threads: int | None = None,
    seed: int | None = None,
) -> None:
    """Answer queries on the standard streams until the input ends. `size` is the first board."""
    settings, threads = settings or {}, threads or usable_cores()
    if unknown := SearchSettings.read(settings).model_extra:
        raise OptionError(f"the analysis engine has no setting {next(iter(unknown))!r}")
    with standard_streams(None) as console:
        judges = ZeroJudges(spec, threads, size)
        server = AnalysisServer(console, judges.game, judges, settings, threads=threads, seed=seed)
        _log.info("The analysis engine is ready.")  # KaTrain looks for that last word
        server.serve()


class ZeroJudges:
    """A `zero` player's network for each size of board, made when it is first needed."""

    def __init__(self, spec: str, threads: int, size: int = 19) -> None:
        self.game, self._threads = cast(CompiledGame, game("go", size=size)), threads
        if (parsed := parse_spec(spec)).is_best:
            network = {"network": self._strongest()} if is_open(parsed, self.game) else {}
            spec = str(replace(parsed, kind="zero", options=parsed.options | network))
        if not isinstance(zero := player(spec, self.game), Zero):
            raise OptionError(f"the analysis engine needs a network, as in zero:FILE, not {spec}")
        self._zero = zero
        self._judges: dict[CompiledGame, Judge] = {}
        self._people: dict[CompiledGame, Network] = {}

    def _strongest(self) -> str:
        """The network for a second on all the threads. With no clock to beat, none is too slow."""
        if not (networks := rated_networks(self.game.name)):
            return NO_NETWORK
        chosen = choose(networks, self.game, Limits(time=self._threads))
        return (chosen or min(networks, key=lambda network: network.weights)).pin

    def judge_of(self, state: CompiledState) -> Judge:
        board = self._zero.hooks.game_of(state)
        if board not in self._judges:
            zero = other if isinstance(other := self._zero.delegate(board), Zero) else self._zero
            name = PurePath(zero.model.name).name
            _log.info("Analysing %s with the network %s.", board.spec, name)
            network: NetworkEvaluator
            if isinstance(zero.model, Model):
                network = Network(
                    zero.model, board, self._threads, zero.precision, profile=zero.profile
                )
            else:
                network = zero.network_for(state)
            zero.hooks.prepare()
            self._judges[board] = Judge(name, SearchPool(board, network, zero.params), zero.hooks)
        return self._judges[board]

    def human_policy(self, state: CompiledState, profile: str) -> dict[str, float]:
        board = self._zero.hooks.game_of(state)
        if board not in self._people:
            if not (installed := human_style_networks(board.name)):
                raise OptionError(
                    "humanSLProfile needs a human-style network; `plyforge networks` lists one"
                )
            self._people[board] = Network(read_model(installed[0].path), board, self._threads)
        return raw_policy(self._people[board].with_profile(profile), state)
