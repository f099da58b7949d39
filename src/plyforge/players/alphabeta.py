"""The `alphabeta` player: its options, and its use of endgame tables."""

from dataclasses import asdict, fields
from typing import Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player
from plyforge.nets.nnue.evaluation import find_evaluation
from plyforge.players.base import PlayerConfig
from plyforge.search.alphabeta import AlphaBeta, Techniques
from plyforge.search.alphabeta.engine import DEFAULT_MEGABYTES


def make(config: PlayerConfig) -> Player:
    assert isinstance(config.game, CompiledGame)
    take = config.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the hash size (TT) in MB", low=1, high=2**20)
    is_selective = take("selective", True, "forward pruning; if off, the value is plain minimax's")
    defaults = asdict(Techniques() if is_selective else Techniques.exact())
    switches = {
        f.name: take(f.name, defaults[f.name], f.metadata["about"]) for f in fields(Techniques)
    }
    about = "best, nnue, tuned, rules, or a file or folder"
    evaluation = take("evaluation", "best" if is_selective else "rules", about)
    settings: dict[str, Any] = {
        "evaluator": find_evaluation(config.game, evaluation).evaluator(),
        "threads": config.threads,
        "megabytes": megabytes,
        "techniques": Techniques(**switches),
    }
    if config.game.description.tablebase:
        from plyforge.solve.tablebase.catalog import endgames_for_player
        from plyforge.solve.tablebase.player import TablebaseAlphaBeta

        if tables := endgames_for_player(config.game, config.options, by_default=is_selective):
            return TablebaseAlphaBeta(config.game, tables, **settings)
    return AlphaBeta(config.game, **settings)
