"""The `alphabeta` player: its options, and its use of endgame tables."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player, Request
from plyforge.nets.nnue.evaluation import find_evaluation
from plyforge.players.catalog import Setting
from plyforge.search.alphabeta import AlphaBeta, Techniques
from plyforge.search.alphabeta.engine import DEFAULT_MEGABYTES

if TYPE_CHECKING:
    from plyforge.solve.endgames import Endgames


def make(setting: Setting) -> Player:
    assert isinstance(setting.game, CompiledGame)
    take = setting.options.take
    megabytes = take("memory", DEFAULT_MEGABYTES, "the table's size in MB", low=1, high=2**20)
    is_selective = take("selective", True, "off: the value is that of plain minimax")
    usual = (Techniques() if is_selective else Techniques.exact()).switches()
    switches = {
        f.name: take(f.name, usual[f.name], f.metadata["about"]) for f in fields(Techniques)
    }
    about = "best, nnue, tuned, rules, or a file or folder"
    evaluation = take("evaluation", "best" if is_selective else "rules", about)
    settings: dict[str, Any] = {
        "evaluator": find_evaluation(setting.game, evaluation).evaluator(),
        "threads": setting.threads,
        "megabytes": megabytes,
        "techniques": Techniques(**switches),
    }
    tables = _endgames(setting, is_selective)
    if tables is None:
        return AlphaBeta(setting.game, **settings)
    return _WithEndgames(setting.game, tables, **settings)


def _endgames(setting: Setting, by_default: bool) -> Endgames | None:
    if setting.game.name != "checkers":
        return None
    from plyforge.solve.endgames.tables import open_endgames, require_endgames

    usual = "auto" if by_default else "off"
    folder = setting.options.take("endgames", usual, "a folder of tables, auto or off")
    if folder == "off":
        return None
    return (
        open_endgames(setting.game) if folder == "auto" else require_endgames(setting.game, folder)
    )


class _WithEndgames(AlphaBeta):
    """Searches only as far as the tables, and within them plays their proven line."""

    def __init__(self, game: CompiledGame, tables: Endgames, **settings: Any) -> None:
        from plyforge.solve.endgames.recall import with_tables

        super().__init__(game, **settings)
        self.evaluator = with_tables(self.evaluator, tables._evaluator())
        self.tables = tables

    def prepare(self) -> None:
        super().prepare()
        self.tables.prepare()

    def search(self, request: Request) -> Analysis:
        verdict = self.tables.verdict(request.state) if request.multipv == 1 else None
        if verdict is not None and len(request.moves) == len(request.state.legal_moves()):
            return verdict
        return super().search(request)
