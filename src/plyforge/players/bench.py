"""`bench`: a fixed piece of work for alpha-beta.

Its node count is the search's signature, which tells a change of behaviour from one of speed.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.errors import InputError
from plyforge.games.catalog import as_game
from plyforge.nets.nnue.evaluation import find_evaluation
from plyforge.search.alphabeta import AlphaBeta

DEFAULT_DEPTH = 12
_POSITIONS = 24
_PLIES_APART = 9
_LONGEST_GAME = 120
_MAX_NODES = 1_000_000


@dataclass(frozen=True)
class Bench:
    """With one thread `nodes` is the same on every machine, until the search itself changes."""

    positions: int
    nodes: int
    seconds: float

    @property
    def nodes_per_second(self) -> float:
        return self.nodes / self.seconds


def bench(game: Game | str, *, depth: int = DEFAULT_DEPTH, threads: int = 1) -> Bench:
    """Search positions from the engine's own quick games, each with an empty hash table."""
    game = as_game(game)
    if not isinstance(game, CompiledGame):
        raise InputError(f"bench measures the compiled search, and {game.name} is plain Python")
    states = list(itertools.islice(_positions(game), _POSITIONS))
    evaluator = find_evaluation(game, "best").evaluator()
    searcher = AlphaBeta(game, threads=threads, megabytes=16, evaluator=evaluator)
    nodes, seconds = 0, 0.0
    for state in states:
        searcher.new_game()
        analysis = searcher.analyze(state, depth=depth, nodes=_MAX_NODES)
        nodes, seconds = nodes + analysis.nodes, seconds + analysis.seconds
    return Bench(len(states), nodes, seconds)


def _positions(game: CompiledGame) -> Iterator[State]:
    """Every few plies of one game after each first move."""
    searcher = AlphaBeta(game, megabytes=1)
    dice = random.Random(0)
    yield (start := game.start().after_rolls(dice))
    for first_move in start.legal_moves()[::-1]:
        state = start.play(first_move)
        for ply in range(1, _LONGEST_GAME):
            state = state.after_rolls(dice)
            if state.outcome is not None:
                break
            if ply % _PLIES_APART == 0:
                yield state
            state = state.play(searcher.analyze(state, nodes=2000).move)
