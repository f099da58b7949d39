"""Opening the endgame tables of whichever game has them."""

import os

from plyforge.core.game import Game
from plyforge.errors import InputError
from plyforge.games.catalog import as_game
from plyforge.solve.tablebase.checkers import storage
from plyforge.solve.tablebase.checkers.indexing import MAX_PIECES
from plyforge.solve.tablebase.checkers.material import tabled
from plyforge.solve.tablebase.checkers.storage import Folder
from plyforge.solve.tablebase.checkers.tables import CheckersEndgames, is_checkers
from plyforge.solve.tablebase.chess.tables import ChessEndgames, is_chess
from plyforge.solve.tablebase.endgames import Endgames


def require_tabled(game: Game) -> None:
    if not (is_checkers(game) or is_chess(game)):
        raise InputError(f"there are endgame tables only for checkers and chess, not {game.name}")


def open_endgames(game: Game | str, folder: Folder = None) -> Endgames | None:
    """A game's tables, or None if there are none.

    In chess they are those that ship, and the Syzygy tables in `folder`, which may be several
    joined by `os.pathsep`. In checkers they are for as many pieces as the folder has them all for,
    and without a folder it is the one that PLYFORGE_ENDGAMES names, or else the user's own.
    """
    game = as_game(game)
    if is_chess(game):
        return ChessEndgames(os.fspath(folder or ""))
    if not is_checkers(game):
        return None
    place, pieces = storage.chosen_folder(folder), 1
    while pieces < MAX_PIECES and all(storage.is_present(place, m) for m in tabled(pieces + 1)):
        pieces += 1
    return CheckersEndgames(place, pieces) if pieces > 1 else None


def require_endgames(game: Game, folder: Folder = None) -> Endgames:
    """Open the tables, or raise an InputError that says why there are none."""
    require_tabled(game)
    if (tables := open_endgames(game, folder)) is None:
        where = f" --dir {folder}" if folder else ""
        raise InputError(
            f"there are no endgame tables in {storage.chosen_folder(folder)}; "
            f"`plyforge endgames checkers --pieces 4{where}` builds some"
        )
    return tables
