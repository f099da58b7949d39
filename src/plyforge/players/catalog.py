"""Making a player from its spec."""

import pkgutil
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.limits import Limits
from plyforge.core.options import Option, Options, unknown
from plyforge.core.player import Player
from plyforge.core.specs import Spec, parse_spec
from plyforge.core.threads import MAX_THREADS
from plyforge.errors import OptionError
from plyforge.games.catalog import as_game
from plyforge.players.base import PlayerConfig


@dataclass(frozen=True)
class PlayerKind:
    maker: str  # `module:function` in this package, imported when needed
    about: str
    value: str = ""  # what must follow the colon, if anything
    may_omit: bool = False  # whether that has a default
    only_in: str = ""  # the one game that it plays, if not all
    plain_maker: str = ""  # replaces `maker` in a game whose rules are not compiled
    has_book: bool = False  # of its own, which `book=on` and `book=off` then mean


KINDS = {
    "alphabeta": PlayerKind(
        "alphabeta:make", "alpha-beta search", plain_maker="reference:make_alphabeta"
    ),
    "mcts": PlayerKind("mcts:make", "Monte Carlo tree search", plain_maker="reference:make_mcts"),
    "zero": PlayerKind("zero:make", "search guided by a network", "MODEL", may_omit=True),
    "solver": PlayerKind(
        "connect4:SolvingPlayer",
        "Connect Four's opening book and exact solver",
        only_in="connect4",
        has_book=True,
    ),
    "level": PlayerKind("levels:make", "a level from 1, for a beginner, to 10", "N", may_omit=True),
    "amateur": PlayerKind(
        "chess_amateur:make", "a club beginner, who says why it moved", only_in="chess"
    ),
    "random": PlayerKind("baselines:RandomPlayer", "a random move"),
    "first": PlayerKind("baselines:FirstPlayer", "the first legal move"),
    "tactician": PlayerKind(
        "baselines:Tactician", "takes a win, blocks a threat, else plays at random"
    ),
    "py": PlayerKind("bots:make", "a Python bot", "FILE"),
    "uci": PlayerKind("external:make_uci", "a UCI chess engine", "COMMAND", only_in="chess"),
    "usi": PlayerKind("external:make_usi", "a USI shogi engine", "COMMAND", only_in="shogi"),
    "gtp": PlayerKind("external:make_gtp", "a GTP engine", "COMMAND"),
}


def player(spec: str, game: Game | str, /, **options: object) -> Player:
    """Make a player: `player("alphabeta:depth=4", game)` or `player("mcts", game, nodes=1000)`.

    Keyword options override the spec's, and those that are None are left out.
    """
    game = as_game(game)
    wanted = _resolved(parse_spec(spec), game)
    kind = KINDS[wanted.kind]
    keywords = {name: value for name, value in options.items() if value is not None}
    given = Options(wanted.kind, wanted.options | keywords)
    name = given.take("name", spec.strip(), "a label")
    caps = Limits(
        given.take_if_given("time", float, "most seconds a move"),
        given.take_if_given("depth", int, "most plies deep"),
        given.take_if_given("nodes", int, "most nodes a move"),
    )
    seed = given.take("seed", secrets.randbits(62), "repeats random choices")
    threads = given.take("threads", 1, "search threads", low=1, high=MAX_THREADS)
    maker = kind.maker if isinstance(game, CompiledGame) else kind.plain_maker or kind.maker
    make: Callable[[PlayerConfig], Player] = pkgutil.resolve_name(f"{__package__}.{maker}")
    book = _take_book(given, kind)
    made = make(PlayerConfig(game, wanted.value or "", given, seed, threads, player))
    given.refuse_rest()
    made.name = name
    made.caps = caps if made.caps == Limits() else made.caps.within(caps)
    if book:
        from plyforge.players.books.library import open_book
        from plyforge.players.books.player import BookPlayer

        return BookPlayer(made, open_book(game, None if book is True else book), seed)
    return made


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
    return ["best", *(name for name, kind in KINDS.items() if kind.only_in in ("", game.name))]


def _resolved(spec: Spec, game: Game) -> Spec:
    """A spec of one of KINDS, with `best` replaced by what it means in this game."""
    name = spec.kind.lower()
    if name == "best":
        best = parse_spec(game.best)
        name = best.kind
        spec = Spec(name, spec.value or best.value, best.options | spec.options)
    if name not in KINDS:
        raise unknown("player", spec.kind, player_kinds(game))
    if name not in player_kinds(game):
        raise OptionError(f"the player {name} plays {KINDS[name].only_in}, not {game.name}")
    if (needs := KINDS[name].value) and not (spec.value or KINDS[name].may_omit):
        hint = ", with double quotes round one that has `=` in it" if spec.options else ""
        raise OptionError(f"the player {name} is written {name}:{needs}{hint}")
    if spec.value and not needs:
        raise OptionError(f"{name} takes options as key=value, not {spec.value!r}")
    return Spec(name, spec.value, spec.options)
