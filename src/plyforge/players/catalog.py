"""Making a player from its spec."""

import pkgutil
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Number
from pathlib import Path, PurePath

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.limits import Limits
from plyforge.core.options import Option, Options, unknown
from plyforge.core.player import Player
from plyforge.core.specs import Spec, parse_spec
from plyforge.core.threads import MAX_THREADS
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.catalog import BUILT_IN, as_game
from plyforge.nets.installed import NO_NETWORK, rated_networks
from plyforge.players.base import PlayerConfig, take_caps


@dataclass(frozen=True)
class PlayerKind:
    about: str
    factory: str = ""
    """`module:function` in this package, imported when needed. It is empty for a kind that plays
    only one game, whose description names the factory."""
    plain_factory: str = ""
    """Replaces `factory` in a game whose rules are not compiled."""
    value: str = ""
    """What follows the colon in a spec, if anything does."""
    is_value_optional: bool = False
    has_book: bool = False
    """Whether it has an opening book of its own, which `book=on` and `book=off` then mean."""


KINDS = {
    "alphabeta": PlayerKind("alpha-beta search", "alphabeta:make", "reference:make_alphabeta"),
    "mcts": PlayerKind("Monte Carlo tree search", "mcts:make", "reference:ReferenceMcts"),
    "zero": PlayerKind(
        "search guided by a network", "zero:make", value="MODEL", is_value_optional=True
    ),
    "solver": PlayerKind("Connect Four's opening book and exact solver", has_book=True),
    "level": PlayerKind(
        "a level from 1, for a beginner, to 10", "levels:make", value="N", is_value_optional=True
    ),
    "amateur": PlayerKind("a club beginner, who says why it moved"),
    "random": PlayerKind("a random move", "baselines:RandomPlayer"),
    "first": PlayerKind("the first legal move", "baselines:FirstPlayer"),
    "tactician": PlayerKind(
        "takes a win, blocks a threat, else plays at random", "baselines:Tactician"
    ),
    "py": PlayerKind("a Python bot", "bots.player:make", value="FILE"),
    "uci": PlayerKind("a UCI chess engine", value="COMMAND"),
    "usi": PlayerKind("a USI shogi engine", value="COMMAND"),
    "gtp": PlayerKind("a GTP engine", "external:make_gtp", value="COMMAND"),
}
_STRONGEST = f"{__package__}.strongest:StrongestNetwork"
_FORGED = PlayerKind("the champion of a folder that `forge` made", f"{__package__}.forged:make")
FORGED_MANIFEST = "forged.json"


def player(spec: str, game: Game | str, /, **options: object) -> Player:
    """Make a player: `player("alphabeta:depth=4", game)` or `player("mcts", game, nodes=1000)`.

    Keyword options override the spec's, and those that are None are left out.
    """
    game = as_game(game)
    keywords = {name: value for name, value in options.items() if value is not None}
    kind, value, given = _read(parse_spec(spec), keywords, game)
    name = given.take("name", spec.strip(), "a label")
    caps = take_caps(given)
    seed = given.take("seed", secrets.randbits(62), "repeats random choices")
    threads = given.take("threads", 1, "search threads", low=1, high=MAX_THREADS)
    make: Callable[[PlayerConfig], Player] = pkgutil.resolve_name(kind.factory)
    book = _take_book(given, kind)
    made = make(PlayerConfig(game, value, given, seed, threads, player))
    given.refuse_rest()
    made.name, made._taken = name, given
    made.caps = caps if made.caps == Limits() else made.caps.within(caps)
    if book:
        from plyforge.players.books.library import open_book
        from plyforge.players.books.player import BookPlayer

        made = BookPlayer(made, open_book(game, None if book is True else book), seed)
    made._recipe = _recipe(parse_spec(spec), keywords)
    return made


def _read(spec: Spec, keywords: dict[str, object], game: Game) -> tuple[PlayerKind, str, Options]:
    """A spec's kind, with its whole `factory` for this game, and its value and options.

    `best` is `zero` if it names an installed network, or names none and has some to choose from.
    """
    if forged_folder(spec):
        return _FORGED, spec.value or "", Options("best", spec.options | keywords)
    network = (spec.options | keywords).get("network")
    chooses = spec.is_best and network is None and bool(rated_networks(game.name))
    if chooses or (spec.is_best and network not in (None, NO_NETWORK)):
        spec = replace(spec, kind="zero")
    wanted = _resolved(spec, game)
    given = Options(wanted.kind, wanted.options | keywords)
    if spec.is_best and network == NO_NETWORK:
        given.take("network", NO_NETWORK)
    factory = _STRONGEST if chooses else _factory(wanted.kind, game)
    return replace(KINDS[wanted.kind], factory=factory), wanted.value or "", given


def forged_folder(spec: Spec) -> Path | None:
    """The folder of `best:DIR`, if it is one that `forge` has made."""
    folder = user_path(spec.value) if spec.kind.lower() == "best" and spec.value else None
    return folder if folder and (folder / FORGED_MANIFEST).exists() else None


def _recipe(spec: Spec, keywords: dict[str, object]) -> tuple[Spec, dict[str, object]]:
    """The spec with all the keywords that can be written in it, and the other keywords."""
    texts = {k: str(v) for k, v in keywords.items() if isinstance(v, str | Number | PurePath)}
    others = {name: value for name, value in keywords.items() if name not in texts}
    return replace(spec, options=spec.options | texts), others


def _take_book(given: Options, kind: PlayerKind) -> bool | str:
    """A book's file, or whether to play from the one that ships for the game."""
    text = given.take("book", "off", "on, off, or the file of an opening book")
    is_on = Option("book", False).read(text)
    if is_on is None:
        del given.given["book"]
        return text
    return bool(is_on) and not kind.has_book


def player_kinds(game: Game) -> list[str]:
    """The kinds of player that can play a game."""
    return ["best", *(name for name in KINDS if _factory(name, game))]


def _factory(name: str, game: Game) -> str:
    """The `module:function` that makes a kind of player for a game, or "" if it cannot play it."""
    kind = KINDS[name]
    if not kind.factory:
        return game.description.players.get(name, "")
    is_plain = kind.plain_factory and not isinstance(game, CompiledGame)
    return f"{__package__}.{kind.plain_factory if is_plain else kind.factory}"


def _resolved(spec: Spec, game: Game) -> Spec:
    """A spec of one of KINDS, with `best` replaced by what it means in this game."""
    name = spec.kind.lower()
    if name == "best":
        best = parse_spec(game.best)
        name = best.kind
        if spec.value and name in KINDS and not KINDS[name].value:
            raise OptionError(
                f"best:DIR needs a folder that forge has made, and {spec.value} is not"
            )
        spec = Spec(name, spec.value or best.value, best.options | spec.options)
    if name not in KINDS:
        raise unknown("player", spec.kind, player_kinds(game))
    if name not in player_kinds(game):
        its_game = next(other for other in BUILT_IN if _factory(name, as_game(other)))
        raise OptionError(f"the player {name} plays {its_game}, not {game.name}")
    if (needs := KINDS[name].value) and not (spec.value or KINDS[name].is_value_optional):
        hint = ", with double quotes round one that has `=` in it" if spec.options else ""
        raise OptionError(f"the player {name} is written {name}:{needs}{hint}")
    if spec.value and not needs:
        raise OptionError(f"{name} takes options as key=value, not {spec.value!r}")
    return Spec(name, spec.value, spec.options)
