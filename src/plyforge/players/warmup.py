"""Compiling ahead of use."""

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.perft import perft
from plyforge.games.catalog import as_game
from plyforge.players.catalog import player
from plyforge.solve.proof.search import ProofSearch


def warmup(game: Game | str) -> None:
    """Compile a game's rules and searches, so that later runs start at once."""
    game = as_game(game)
    start = game.start()
    start.labels(start.legal_moves()[:1])
    perft(start, 1)
    specs = ["best", "alphabeta", "mcts", "level:1"]  # low levels may not search as `best` does
    specs += ["amateur"] if "amateur" in game.description.players else []
    for spec in specs:
        with player(spec, game) as searcher:
            searcher.prepare()
    if "usi" in game.description.players and isinstance(game, CompiledGame):
        ProofSearch(game, 1).prepare()  # for USI's `go mate`
