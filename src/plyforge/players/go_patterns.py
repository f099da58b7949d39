"""MCTS for Go with a pattern model's priors: `mcts:patterns=FILE`, or `zero:FILE`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.go import states
from plyforge.games.go.board import BLACK
from plyforge.games.go.life import status
from plyforge.games.go.patterns.policy import move_probabilities, pattern_policy
from plyforge.games.go.patterns.storage import SHIPPED, SUFFIX, PatternModel, read_patterns
from plyforge.games.go.points import board_points, name_of
from plyforge.jit import Record, announcing
from plyforge.players.base import PlayerConfig
from plyforge.players.mcts import search_options
from plyforge.search.mcts import Mcts, UctConfig

METHOD = UctConfig(exploration=0.0, rave=1000, priors=100, expand=4)

# Ownership has rollouts of its own: about a fiftieth as many as the search, within these bounds.
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 200
_NODES_A_SAMPLE, _SECONDS_A_SAMPLE = 50, 0.012
_SURELY_DEAD = 0.7  # the opponent's ownership of a chain


def make(config: PlayerConfig, path: Path | None = None) -> Player:
    """Without a `path`, the option `patterns` gives it."""
    game, take = config.game, config.options.take
    model = _model_for(game, str(path or take("patterns", "", "a pattern model, or shipped")))
    assert isinstance(game, CompiledGame)
    rollouts = take("rollouts", "game", "who picks their moves", choices=("game", "patterns"))
    policy = pattern_policy(model, learnt_rollouts=rollouts == "patterns")
    return PatternPlayer(game, model, policy=policy, **search_options(config, METHOD))


def learnt_rollouts(game: Game, name: str) -> Record:
    """The rollout policy of a pattern model's file. The bare word patterns is the shipped one's."""
    return pattern_policy(_model_for(game, "shipped" if name == "patterns" else name))


def _model_for(game: Game, name: str) -> PatternModel:
    if game.origin.source != "go":
        raise OptionError(f"a pattern model plays go, not {game.name}")
    path = SHIPPED if name == "shipped" else user_path(name)
    return read_patterns(path / f"best{SUFFIX}" if path.is_dir() else path)


class PatternPlayer(Mcts):
    """It also reports the model's policy and, when not on a clock, who owns each point."""

    def __init__(self, game: CompiledGame, patterns: PatternModel, **options: Any) -> None:
        super().__init__(game, **options)
        self.patterns = patterns

    def prepare(self) -> None:
        if self._resources is None:
            super().prepare()
            state = states.with_stones(self.game.start(), ["A1"])
            with announcing("the patterns of go"):
                move_probabilities(self.patterns, state)
                _insights(state, _FEWEST_SAMPLES)

    def search(self, request: SearchRequest) -> Analysis:
        assert isinstance(request.state, CompiledState)
        started, limits = time.perf_counter(), request.limits
        chances = move_probabilities(self.patterns, request.state)
        insights = _insights(request.state, _samples_for(request))
        spent = time.perf_counter() - started

        def with_insights(analysis: Analysis) -> Analysis:
            lines = [replace(line, prior=chances[line.move]) for line in analysis.lines]
            seconds = analysis.seconds + spent
            return replace(analysis, lines=lines, seconds=seconds, policy=chances, **insights)

        if limits.time is not None:
            limits = replace(limits, time=max(limits.time - spent, limits.time / 2))
        update = request.on_update
        rest = replace(request, limits=limits, on_update=lambda it: update(with_insights(it)))
        return with_insights(super().search(rest))


def _samples_for(request: SearchRequest) -> int:
    limits = request.limits
    by_nodes = limits.nodes / _NODES_A_SAMPLE if limits.nodes else _MOST_SAMPLES
    by_time = limits.time / _SECONDS_A_SAMPLE if limits.time else _MOST_SAMPLES
    return 0 if limits.clock or limits.depth else int(min(by_nodes, by_time, _MOST_SAMPLES))


def _insights(state: CompiledState, samples: int) -> dict[str, Any]:
    if samples < _FEWEST_SAMPLES:
        return {}
    pos = state.record
    blacks = status.estimate_ownership(pos, samples).ownership
    movers = blacks if pos.mover == BLACK else -blacks
    return {
        "ownership": {name_of(p): round(float(movers[p]), 3) for p in board_points(pos.size)},
        "dead": status.dead_by_ownership(pos, blacks, _SURELY_DEAD),
        "ladders": status.laddered_stones(pos),
    }
