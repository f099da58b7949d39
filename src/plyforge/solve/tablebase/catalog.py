"""Opening and building the tablebases of whichever game's description names some."""

import pkgutil
import tempfile
from contextlib import suppress
from pathlib import Path

from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.games.catalog import as_game
from plyforge.solve.tablebase.endgames import Endgames, Folder, NoTablesError, OnProgress


def open_endgames(game: Game | str, folder: Folder = None) -> Endgames | None:
    """A game's tables, or None if there are none.

    In chess they are those that ship, and the Syzygy tables in `folder`, which may be several
    joined by `os.pathsep`. In checkers they are for as many pieces as the folder has them all for,
    and without a folder it is the one that PLYFORGE_ENDGAMES names, or else the user's own.
    """
    with suppress(NoTablesError):
        return require_endgames(as_game(game), folder)
    return None


def require_endgames(game: Game, folder: Folder = None) -> Endgames:
    """Open the tables, or raise an InputError that says why there are none."""
    return _tables_class(game)._open(folder)


def endgames_for_player(game: Game, options: Options, by_default: bool) -> Endgames | None:
    """The tables that a player's options ask for, in a game that can have some."""
    default = "auto" if by_default else "off"
    choice = options.take("endgames", default, "a folder of tables, auto or off")
    return _tables_class(game)._for_player(choice, options)


def build_endgames(
    game: Game | str,
    pieces: int,
    folder: Folder = None,
    *,
    threads: int | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> Endgames:
    """Make the tables for up to `pieces` pieces, keeping those in the folder that are sound.

    It uses every core unless `threads` says otherwise. `on_progress` is told now and then how much
    work is done, and how much there is in all.
    """
    game = as_game(game)
    game.require_no_chance("an endgame tablebase")
    tables_class = _tables_class(game)
    threads = min(usable_cores(), MAX_THREADS) if threads is None else threads
    if not 1 <= threads <= MAX_THREADS:
        raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return tables_class._build(pieces, folder, threads, on_progress)


def prepare_folder(folder: Path, pattern: str) -> None:
    """Make a writable folder, and delete the tables like `pattern` that were left half written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is not a folder" if folder.is_file() else error.strerror
        raise InputError(f"cannot keep tables in {folder}: {cause}") from None
    for partial in folder.glob(f".{pattern}.*.part"):
        with suppress(OSError):
            partial.unlink()


def _tables_class(game: Game) -> type[Endgames]:
    if game.description.tablebase is None:
        modules = pkgutil.iter_modules([str(Path(__file__).parent)])
        games = " and ".join(module.name for module in modules if module.ispkg)
        raise NoTablesError(f"there are endgame tables only for {games}, not {game.name}")
    tables_class: type[Endgames] = pkgutil.resolve_name(game.description.tablebase)
    return tables_class
