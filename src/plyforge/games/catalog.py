"""Finding a game by its spec: built in, a user's file, or added by another package."""

import importlib.util
import os
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from plyforge.core.array_codec import ArrayCodec
from plyforge.core.compiled import CompiledGame
from plyforge.core.description import FullDescription
from plyforge.core.game import Game, Origin, State
from plyforge.core.options import Options, unknown
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError, RulesError
from plyforge.games.loader import UserGameLoader, load_built_in
from plyforge.games.user.error_location import located_error

BUILT_IN = ("tictactoe", "mnk", "connect4", "checkers", "chess", "shogi", "go")
BY_POPULARITY = ("chess", "go", "shogi", "checkers", "connect4", "tictactoe", "mnk")
"""The same games, in the order in which the web app offers them."""
ENTRY_POINT_GROUP = "plyforge.games"

_Key = tuple[str, frozenset[tuple[str, str]]]
# A user's game is kept with its loader, which knows whether its files have changed.
_cache: dict[_Key, tuple[Game, UserGameLoader | None]] = {}
_cache_lock = threading.RLock()


def game_names() -> list[str]:
    """The games that can be opened by name: those built in, then those of other packages."""
    return [*BUILT_IN, *_installed()]


def game(spec: str | os.PathLike[str], /, **options: object) -> Game:
    """Open a game: `game("chess")`, `game("go:size=9")`, `game("go", size=9)` or `game("my.py")`.

    A user's game is loaded again if its file, or one that it imports from beside it, has changed.
    """
    parsed = parse_spec(os.fspath(spec), kind_may_be_path=True)
    if parsed.value is not None:
        raise OptionError(f"{parsed.value!r} in {spec!r} is not of the form key=value")
    is_file = parsed.kind.lower().endswith(".py")
    source = str(_users_file(parsed.kind)) if is_file else parsed.kind.lower()
    given = Options(Path(source).name, parsed.options | options)
    key = (source, frozenset(given.given.items()))
    if (opened := _cached(key)) is not None:  # without waiting for another game to load
        return opened
    with _cache_lock:
        if (opened := _cached(key)) is not None:
            return opened
        loader = None
        if source in BUILT_IN:
            rules = load_built_in(_built_in_file(source), given)
            opened = CompiledGame(_origin(source, given, rules.DESCRIPTION), rules)
        else:
            path = Path(source)
            loader = UserGameLoader(path, given) if is_file else _load_installed(parsed.kind, given)
            opened = _open_users(source, given, loader)
        _cache[key] = opened, loader
        return opened


def _cached(key: _Key) -> Game | None:
    opened, loader = _cache.get(key, (None, None))
    return opened if loader is None or loader.is_current else None


def as_game(given: Game | str | os.PathLike[str]) -> Game:
    """Every public function that wants a game also takes its spec."""
    if not isinstance(given, Game | str | os.PathLike):
        raise OptionError(f"{given!r} is neither a game nor the spec of one")
    return given if isinstance(given, Game) else game(given)


def _origin(
    source: str, given: Options, description: FullDescription, revision: str = ""
) -> Origin:
    return Origin(
        name=given.owner,
        source=source,
        declared=tuple(given.declared.values()),
        options=given.values,
        description=description,
        reopen=game,
        svg=_svg,
        codec=_codec,
        board=_board,
        revision=revision,
    )


def _svg(state: State) -> str:
    from plyforge.diagrams import svg  # only a notebook needs it

    return svg(state)


def _codec(game: Game, encoding: str | None) -> ArrayCodec:
    from plyforge.games.array_codecs import codec_of  # few programs need it

    return codec_of(game, encoding)


def _board(state: State) -> Any:
    from plyforge.games.board_arrays import board_array  # few programs need it

    return board_array(state)


def _open_users(source: str, given: Options, loader: UserGameLoader) -> Game:
    from plyforge.games.user import chance, determinism, plain, validation  # slow to import

    rules = loader.module
    description = validation.validated_description(rules, given.owner)
    origin = _origin(source, given, description, loader.revision)
    origin = replace(origin, has_chance=chance.uses_chance(rules))
    opened: Game
    if plain.is_plain(rules):
        opened = plain.PlainGame(origin, rules)
    else:
        guarded = validation.validated(rules)
        if origin.has_chance:
            chance.guard_chance(guarded, rules)
        opened = CompiledGame(origin, guarded)
    determinism.require_deterministic(rules, loader.load_again)
    if isinstance(opened, plain.PlainGame):
        determinism.try_replaying(opened.start, rules)
    return opened


def _built_in_file(name: str) -> Path:
    folder = Path(__file__).parent
    return folder / "mnk" / "tictactoe.py" if name == "tictactoe" else folder / name / "game.py"


def _users_file(text: str) -> Path:
    try:
        path = Path(text).expanduser().absolute()
        path.open("rb").close()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OptionError(f"cannot read the game {text}: {cause}") from None
    return path.parent.resolve() / path.name


def _installed() -> dict[str, str]:
    """The module of each game that another package has added."""
    from importlib.metadata import entry_points  # slow to import

    found = {point.name.lower(): point.module for point in entry_points(group=ENTRY_POINT_GROUP)}
    return {name: found[name] for name in sorted(found) if name not in BUILT_IN}


def _load_installed(name: str, given: Options) -> UserGameLoader:
    module = _installed().get(name.lower())
    if module is None:
        if os.path.isfile(f"{name}.py"):  # noqa: PTH113 - Path raises on a name that is too long
            raise OptionError(f"unknown game {name!r}; for the file, write {name}.py")
        raise OptionError(f"{unknown('game', name, game_names())}, or give the path of a .py file")
    try:
        found = importlib.util.find_spec(module)
    except Exception as error:
        raise located_error(error, f"the game {name}, installed as {module}") from error
    if found is None or not (found.origin or "").endswith(".py"):
        raise RulesError(f"the game {name} is installed as {module}, which has no Python source")
    return UserGameLoader(Path(str(found.origin)), given, found.parent)
