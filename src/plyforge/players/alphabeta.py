"""The `alphabeta` player: its options, and its use of endgame tables."""

from __future__ import annotations

import os
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player
from plyforge.nets.nnue.evaluation import find_evaluation
from plyforge.players.base import PlayerConfig
from plyforge.search.alphabeta import AlphaBeta, Techniques
from plyforge.search.alphabeta.engine import DEFAULT_MEGABYTES

if TYPE_CHECKING:
    from plyforge.solve.tablebase import Endgames


def make(config: PlayerConfig) -> Player:
    assert isinstance(config.game, CompiledGame)
    take = config.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the table's size in MB", low=1, high=2**20)
    is_selective = take("selective", True, "off: the value is that of plain minimax")
    usual = asdict(Techniques() if is_selective else Techniques.exact())
    switches = {
        f.name: take(f.name, usual[f.name], f.metadata["about"]) for f in fields(Techniques)
    }
    about = "best, nnue, tuned, rules, or a file or folder"
    evaluation = take("evaluation", "best" if is_selective else "rules", about)
    settings: dict[str, Any] = {
        "evaluator": find_evaluation(config.game, evaluation).evaluator(),
        "threads": config.threads,
        "megabytes": megabytes,
        "techniques": Techniques(**switches),
    }
    tables = _endgames(config, is_selective)
    if tables is None:
        return AlphaBeta(config.game, **settings)
    from plyforge.solve.tablebase.player import TablebaseAlphaBeta

    return TablebaseAlphaBeta(config.game, tables, **settings)


def _endgames(config: PlayerConfig, by_default: bool) -> Endgames | None:
    game, take = config.game, config.options.take
    if game.description.tablebase is None:
        return None
    from plyforge.solve.tablebase.catalog import open_endgames, require_endgames
    from plyforge.solve.tablebase.chess.tables import ChessEndgames, is_chess

    choice = take("endgames", "auto" if by_default else "off", "a folder of tables, auto or off")
    about = f"folders of Syzygy tables, joined by {os.pathsep}"
    if is_chess(game) and (syzygy := take("syzygy", "", about)):
        folders = syzygy if choice in ("auto", "off") else choice + os.pathsep + syzygy
        return ChessEndgames(folders, with_shipped=choice != "off")
    if choice == "off":
        return None
    return open_endgames(game) if choice == "auto" else require_endgames(game, choice)
