"""The games and players on offer. A browser names them by keys from here, and by nothing else."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

from plyforge.core.game import Game
from plyforge.core.limits import Limits
from plyforge.core.options import Option, Value, unknown
from plyforge.core.specs import Spec, parse_spec
from plyforge.errors import InputError, OptionError
from plyforge.games import catalog
from plyforge.nets.installed import NO_NETWORK
from plyforge.players.catalog import forged_folder, player
from plyforge.players.network_choice import pinned
from plyforge.players.strength import usual_strengths
from plyforge.web import limits, views
from plyforge.web.documents import Json
from plyforge.web.quotas import Quota

_Variant = tuple[str, frozenset[tuple[str, Value]]]
_TOO_MANY_VARIANTS = (
    "you have tried your share of unusual options until the server restarts; "
    "the usual ones and your saved games still open"
)


@dataclass(frozen=True)
class OfferedPlayer:
    """A player on offer. Its `spec` never leaves the server."""

    key: str
    name: str
    spec: str
    group: str = ""
    """The heading that a menu lists it under."""
    about: str = ""

    def pinned(self, game: Game, seconds: float) -> "OfferedPlayer":
        """With its network chosen now, so that a pool's idle players give way to a new one."""
        return replace(self, spec=pinned(self.spec, game, Limits(time=seconds)))

    def to_json(self) -> Json:
        details = {"group": self.group, "about": self.about}
        return {"key": self.key, "name": self.name} | {k: v for k, v in details.items() if v}


LEVELS = [OfferedPlayer(f"level-{n}", f"Level {n}", f"level:{n}") for n in range(1, 11)]
BEST = OfferedPlayer("best", "Strongest", "best")
NETWORK = OfferedPlayer("network", "Network", "zero")
_SEARCHES = [
    OfferedPlayer("alphabeta", "Alpha-beta", "alphabeta"),
    OfferedPlayer("mcts", "Plain MCTS", "mcts"),
]


class Library:
    """`games` and `players` are specs from the command line; `players` is keyed by game.

    A game's key is its name, which for a user's game is that of its file, without the folder.
    """

    def __init__(self, games: Iterable[str], players: Mapping[str, Iterable[str]]) -> None:
        self.own_games: dict[str, Game] = {}
        """The games that the command line named."""
        for game in map(catalog.game, games):
            if self.own_games.setdefault(game.name, game) != game:
                raise OptionError(f"two games are called {game.name}; rename or leave out one")
        self.keys = list(
            dict.fromkeys([*self.own_games, *catalog.BY_POPULARITY, *catalog.game_names()])
        )
        self._variants: set[_Variant] = set()
        self._impossible: dict[_Variant, str] = {}
        self._variant_quota = Quota(limits.VARIANTS, _TOO_MANY_VARIANTS)
        self._named: dict[str, list[OfferedPlayer]] = {}
        self._forged: dict[str, list[Spec]] = {}
        for name, specs in players.items():
            key = name if name in self.keys else f"{name}.py"
            self._require_key(key if key in self.keys else name)
            for spec in [specs] if isinstance(specs, str) else specs:
                self._add_player(key, spec)
        self.checkpoint_players: Callable[[Game], list[OfferedPlayer]] = lambda game: []
        """Further opponents, which come and go: the checkpoints of training runs."""

    def _require_key(self, key: str) -> None:
        if key not in self.keys:
            raise unknown("game", key[:40], self.keys)

    def _add_player(self, key: str, spec: str) -> None:
        """It is enough that the player fits one common board, since a network may fit only one."""
        boards = self.game(key).description.appearance.common_options
        refusals = [_why_unplayable(spec, self.game(key, options)) for options in (None, *boards)]
        if all(refusals):
            raise OptionError(refusals[0])
        parsed = parse_spec(spec)
        if forged_folder(parsed) and not parsed.options:
            self._forged.setdefault(key, []).append(parsed)
            return
        value = PurePath((parsed.value or "").partition(" -")[0]).name
        name = parsed.options.get("name") or f"{parsed.kind} {value}".strip()
        bots = self._named.setdefault(key, [])
        if any(bot.name == name for bot in bots):
            raise OptionError(f"two players of {key} are called {name}; give one another name=")
        bots.append(OfferedPlayer(f"named-{name}", name, spec))

    def game(
        self, key: str, options: Mapping[str, Value] | None = None, *, is_saved: bool = False
    ) -> Game:
        """A game on offer. Only bounded numbers, switches and listed words may be changed.

        Rules are never unloaded, so unusual ones count against the asker's quota, unless they are
        those of something that `is_saved`.
        """
        self._require_key(key)
        usual = self.own_games.get(key) or catalog.game(key)
        offered = {option.name: option for option in _offered(usual)}
        changed = {}
        for name, given in (options or {}).items():
            if name in offered:
                changed[name] = _checked(offered[name], given, usual)
            elif given != usual.options.get(name):
                raise unknown(f"{key} option", name[:40], offered)
        if all(usual.origin.options[name] == value for name, value in changed.items()):
            return usual
        variant = (key, frozenset(changed.items()))
        if not (variant in self._variants or is_saved or _is_common(usual, changed)):
            self._variant_quota.take(1)
        self._variants.add(variant)
        if variant not in self._impossible:
            try:
                return catalog.game(usual.spec, **usual.display | changed)
            except OptionError as error:
                # The command line's "mnk: a line of k=5" means nothing to a visitor.
                self._impossible[variant] = re.sub(r"^\S+: |\b\w+=", "", str(error))
        raise OptionError(self._impossible[variant])

    def move_count(self, key: str, plies: int) -> int:
        """A game's length as its players give it. In chess a move is one by each side."""
        is_paired = key in self.keys and self.game(key).description.numbering != "plies"
        return -(-plies // 2) if is_paired else plies

    def opponents(self, game: Game) -> list[OfferedPlayer]:
        own = [*self._named_for(game), *self.checkpoint_players(game)]
        if best := self._forged_for(game):
            levels = [
                replace(bot, spec=f"{best.spec},level={n}") for n, bot in enumerate(LEVELS, 1)
            ]
            return [*levels, best, *own]
        return [*LEVELS, *own, *_by_strength(game)]

    def _forged_for(self, game: Game) -> OfferedPlayer | None:
        """The champion of a folder from `forge`, which takes the place of `best` and the levels."""
        specs = map(str, self._forged.get(game.name, []))
        return next((replace(BEST, spec=s) for s in specs if not _why_unplayable(s, game)), None)

    def _named_for(self, game: Game) -> list[OfferedPlayer]:
        return [
            bot for bot in self._named.get(game.name, []) if not _why_unplayable(bot.spec, game)
        ]

    def analysts(self, game: Game) -> list[OfferedPlayer]:
        """The first is the default: one from the command line, or else the strongest."""
        is_other = parse_spec(game.best).kind != NETWORK.spec and not _why_unplayable(
            NETWORK.spec, game
        )
        return [
            *self._named_for(game),
            self._forged_for(game) or BEST,
            *[NETWORK] * is_other,
            *_SEARCHES,
        ]

    def describe(self, key: str, options: Mapping[str, Value] | None = None) -> Json:
        game = self.game(key, options)
        cover = game.description.appearance.cover
        return views.game_json(game) | {
            "about": game.about,
            "canSetUp": game.description.board_editor is not None,
            "cover": cover and cover._asdict(),
            "options": [_option_json(option, game) for option in _offered(game)],
            "opponents": [bot.to_json() for bot in self.opponents(game)],
        }


def _by_strength(game: Game) -> Iterator[OfferedPlayer]:
    """Each spec names its network, so that no idle player from before an install is reused."""
    for scale, value, opponent in usual_strengths(game):
        name, group = (f"Rated {value}", "By rating") if scale == "elo" else (value, "By rank")
        network = opponent.network.pin if opponent.network else NO_NETWORK
        spec = Spec("level", None, {scale: value, "network": network})
        about = f"{name} uses {opponent.about}."
        yield OfferedPlayer(f"{scale}-{value}", name, str(spec), group, about)


def find_player(bots: list[OfferedPlayer], key: str) -> OfferedPlayer:
    by_key = {bot.key: bot for bot in bots}
    if key not in by_key:
        raise unknown("player", key[:40], by_key)
    return by_key[key]


@functools.lru_cache(maxsize=1024)
def _why_unplayable(spec: str, game: Game) -> str:
    """Why a player cannot play a game, or "" if it can."""
    try:
        player(spec, game).close()
    except InputError as error:
        return str(error)
    return ""


def _is_common(usual: Game, options: Mapping[str, Value]) -> bool:
    """Whether they give one of the common boards, with at most one other choice from a list."""
    changed = {name: v for name, v in options.items() if v != usual.origin.options[name]}
    numbers = {name: v for name, v in changed.items() if not isinstance(v, bool | str)}
    boards = ({}, *usual.description.appearance.common_options)
    return numbers in boards and len(changed) <= len(numbers) + 1


def _offered(game: Game) -> list[Option]:
    """Free text could be a path, and a number without bounds could be any size of board."""
    return [
        option
        for option in game.origin.declared
        if isinstance(option.default, bool)
        or option.choices
        or (option.low is not None and option.high is not None)
    ]


def _checked(option: Option, given: Value, game: Game) -> Value:
    value = option.read(str(given))
    if value is None:
        raise OptionError(f"{option.name} must be {option.accepts}, not {str(given)[:40]!r}")
    field = game.description.appearance.optional_fields.get(option.name)
    if field and (step := field.step) and (limit := field.limit):
        is_allowed = abs(float(value)) <= limit and not float(value) % step
        if not is_allowed:
            raise OptionError(
                f"{option.name} must be a multiple of {step} from -{limit} to {limit}"
            )
    return value


def _option_json(option: Option, game: Game) -> Json:
    optional = game.description.appearance.optional_fields.get(option.name)
    limit = optional and optional.limit
    return {
        "name": option.name,
        "about": option.about,
        "value": game.origin.options[option.name],
        "whole": isinstance(option.default, int),
        "optional": optional and optional._asdict(),
        "low": -limit if limit else option.low,
        "high": limit or option.high,
        "choices": list(option.choices),
    }
