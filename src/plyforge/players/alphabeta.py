"""The `alphabeta` player: its options, and its use of endgame tables."""

from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from typing import Any, cast

from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player
from plyforge.games.user.definitions import is_definition
from plyforge.nets.nnue.evaluation import find_evaluation
from plyforge.players.base import PlayerConfig
from plyforge.search.alphabeta import AlphaBeta, Margins, Techniques
from plyforge.search.alphabeta.engine import DEFAULT_MEGABYTES


def make(config: PlayerConfig) -> Player:
    game, take = cast(CompiledGame, config.game), config.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the hash size (TT) in MB", low=1, high=2**20)
    is_selective = take("selective", True, "forward pruning; if off, the value is plain minimax's")
    defaults = asdict(Techniques() if is_selective else Techniques.exact())
    switches = {
        f.name: take(f.name, defaults[f.name], f.metadata["about"]) for f in fields(Techniques)
    }
    usual = asdict(Margins())
    margins = {f.name: take(f.name, usual[f.name], **f.metadata) for f in fields(Margins)}
    about = "best, nnue, tuned, rules, a file or folder, or a script with evaluate(pos)"
    given = config.options.take_object("evaluation")
    name = take("evaluation", "best" if is_selective else "rules", about)
    settings: dict[str, Any] = {
        "threads": config.threads,
        "megabytes": megabytes,
        "techniques": Techniques(**switches),
        "margins": Margins(**margins),
    }
    search = _search_maker(config, is_selective)
    if callable(given) or is_definition(name):
        from plyforge.players import evaluations  # slow to import

        own = evaluations.UserEvaluation(game, given, config.options)
        return evaluations.EvaluatingPlayer(search(evaluator=own.evaluator(), **settings))
    evaluation = find_evaluation(game, name)
    return search(evaluator=None if game.has_chance else evaluation.evaluator(), **settings)


def _search_maker(config: PlayerConfig, is_selective: bool) -> Callable[..., AlphaBeta]:
    game = cast(CompiledGame, config.game)
    if game.description.tablebase:
        from plyforge.solve.tablebase.catalog import endgames_for_player
        from plyforge.solve.tablebase.player import TablebaseAlphaBeta

        if tables := endgames_for_player(game, config.options, by_default=is_selective):
            return partial(TablebaseAlphaBeta, game, tables)
    return partial(AlphaBeta, game)
