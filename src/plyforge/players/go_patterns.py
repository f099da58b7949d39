"""MCTS for Go with a pattern model's priors: `mcts:patterns=FILE`, or `zero:FILE`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.player import Player, SearchRequest
from plyforge.files import user_path
from plyforge.games.go import states
from plyforge.games.go.board import BLACK
from plyforge.games.go.life import status
from plyforge.games.go.patterns import storage
from plyforge.games.go.patterns.policy import move_probabilities, pattern_policy
from plyforge.games.go.points import board_points, name_of
from plyforge.jit import Record, announcing
from plyforge.players.base import PlayerConfig
from plyforge.players.mcts import take_search_options
from plyforge.search.mcts import Mcts, UctConfig

_DEFAULT_UCT = UctConfig(exploration=0.0, rave=1000, priors=100, expand=4)

# Ownership has rollouts of its own: about a fiftieth as many as the search, within these bounds.
_MIN_ROLLOUTS, _MAX_ROLLOUTS = 8, 200
_NODES_PER_ROLLOUT, _SECONDS_PER_ROLLOUT = 50, 0.012
_DEAD_OWNERSHIP = 0.7  # a chain is reported dead when the opponent's ownership of it reaches this


def make(config: PlayerConfig, path: Path | None = None) -> Player:
    """The model is at `path`, or else where the option `patterns` says."""
    take, game = config.options.take, cast(CompiledGame, config.game)
    model = _load_model(str(path or take("patterns", "", "a pattern model, or shipped")))
    chooser = take("rollouts", "game", "who picks their moves", choices=("game", "patterns"))
    options = take_search_options(config, _DEFAULT_UCT)
    return PatternPlayer(game, model, learnt_rollouts=chooser == "patterns", **options)


def rollout_policy(name: str) -> Record:
    return pattern_policy(_load_model(name))


def is_model_file(path: Path) -> bool:
    return storage.is_pattern_file(path)


def _load_model(name: str) -> storage.PatternModel:
    """`name` is a file, a run's folder, or the word `shipped`."""
    path = storage.SHIPPED if name == "shipped" else user_path(name)
    return storage.read_patterns(path / f"best{storage.SUFFIX}" if path.is_dir() else path)


class PatternPlayer(Mcts):
    """It also reports the model's policy and, when not on a clock, who owns each point."""

    review_nodes = 200

    def __init__(
        self,
        game: CompiledGame,
        patterns: storage.PatternModel,
        *,
        learnt_rollouts: bool,
        **options: Any,
    ) -> None:
        policy = pattern_policy(patterns, learnt_rollouts=learnt_rollouts)
        super().__init__(game, rollout_policy=policy, **options)
        self.patterns = patterns

    def prepare(self) -> None:
        if self._context is None:
            super().prepare()
            state = states.with_stones(self.game.start(), ["A1"])
            with announcing("the patterns of go"):
                move_probabilities(self.patterns, state)
                _stone_status(state, _MIN_ROLLOUTS)

    def search(self, request: SearchRequest) -> Analysis:
        assert isinstance(request.state, CompiledState)
        started, limits = time.perf_counter(), request.limits
        policy = move_probabilities(self.patterns, request.state)
        stones = _stone_status(request.state, _ownership_rollouts(request))
        spent = time.perf_counter() - started

        def annotated(analysis: Analysis) -> Analysis:
            lines = [replace(line, prior=policy[line.move]) for line in analysis.lines]
            seconds = analysis.seconds + spent
            return replace(analysis, lines=lines, seconds=seconds, policy=policy, **stones)

        if limits.time is not None:
            limits = replace(limits, time=max(limits.time - spent, limits.time / 2))
        update = request.on_update
        rest = replace(request, limits=limits, on_update=lambda it: update(annotated(it)))
        return annotated(super().search(rest))


def _ownership_rollouts(request: SearchRequest) -> int:
    limits = request.limits
    by_nodes = limits.nodes / _NODES_PER_ROLLOUT if limits.nodes else _MAX_ROLLOUTS
    by_time = limits.time / _SECONDS_PER_ROLLOUT if limits.time else _MAX_ROLLOUTS
    return 0 if limits.clock or limits.depth else int(min(by_nodes, by_time, _MAX_ROLLOUTS))


def _stone_status(state: CompiledState, rollouts: int) -> dict[str, Any]:
    """The fields `ownership`, `dead` and `ladders` of an Analysis."""
    if rollouts < _MIN_ROLLOUTS:
        return {}
    pos = state.record
    blacks = status.estimate_ownership(pos, rollouts).ownership
    movers = blacks if pos.mover == BLACK else -blacks
    return {
        "ownership": {name_of(p): round(float(movers[p]), 3) for p in board_points(pos.size)},
        "dead": status.dead_by_ownership(pos, blacks, _DEAD_OWNERSHIP),
        "ladders": status.laddered_stones(pos),
    }
