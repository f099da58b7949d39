"""The UCI options that plyforge declares as an engine, and what setting each does to its player."""

import plyforge
from plyforge.core.options import Option, Value, unknown
from plyforge.core.specs import Spec, parse_spec
from plyforge.core.threads import MAX_THREADS
from plyforge.errors import OptionError
from plyforge.protocols.server import MAX_LAG_SECONDS
from plyforge.protocols.session import EngineSession
from plyforge.protocols.uci.chess import HIGHEST_ELO, LOWEST_ELO
from plyforge.protocols.uci.messages import Dialect, UciOption

_PLAYER_OPTIONS = {"hash": "memory", "threads": "threads", "seed": "seed", "syzygypath": "syzygy"}
_KEPT_AT_ANY_STRENGTH = ("book", "seed", "threads")


class EngineOptions:
    """The options' values, by `UciOption.key`. A value that is refused changes nothing."""

    def __init__(self, session: EngineSession, dialect: Dialect, lag: float) -> None:
        self._session, self._dialect = session, dialect
        declarations = _shared_options(session, dialect, lag)
        declarations += [] if dialect.is_usi else _uci_only_options(session)
        self.declared = {option.key: option for option in declarations}
        self._values: dict[str, Value] = {
            key: int(option.default) if option.kind == "spin" else option.value(option.default)
            for key, option in self.declared.items()
            if option.kind != "button"
        }

    def __getitem__(self, key: str) -> Value:
        return self._values[key]

    @property
    def shows_wdl(self) -> bool:
        return bool(self._values.get("ucishowwdl")) and self._has_default_evaluation

    @property
    def _has_default_evaluation(self) -> bool:
        """Whether the player's centipawns are those that the model of `wdl` was fitted to."""
        spec = parse_spec(self._session.player_spec)
        is_alphabeta = spec.kind.lower() in ("best", "alphabeta", "level")
        return is_alphabeta and not spec.options.keys() & {"evaluation", "selective"}

    def set(self, name: str, text: str) -> None:
        """Obey `setoption`. Raises InputError, also if the value is kept but has no effect."""
        option = self.declared.get(UciOption.key_of(name))
        if option is None:
            raise unknown("option", name[:40], (known.name for known in self.declared.values()))
        if option.kind == "button":
            self._session.player.new_game()
        else:
            self._change(option.key, option.value(text))
        if self._values.get(option.key) and (cause := self._why_ignored(option.key)):
            raise OptionError(f"{option.name} has no effect: {cause}")

    def _change(self, key: str, value: Value) -> None:
        values = self._values | {key: value}
        if key in _PLAYER_OPTIONS:  # a seed of 0 is none
            self._session.change(options={_PLAYER_OPTIONS[key]: None if value == 0 else value})
        elif key in ("player", "ucilimitstrength", "ucielo"):
            self._session.change(spec=self._spec(values))
        elif key == "ucichess960" and value != self._values[key]:
            self._session.change(game=plyforge.game(self._dialect.game, chess960=value))
        self._values = values
        if key in ("ownbook", "bookfile"):
            self._change_book()

    def _spec(self, values: dict[str, Value]) -> str:
        chosen = str(values["player"]) or self.declared["player"].default
        if not values.get("ucilimitstrength"):
            return chosen
        spec = parse_spec(chosen)
        kept = {k: v for k, v in spec.options.items() if k in _KEPT_AT_ANY_STRENGTH}
        if spec.options.get("network") == "shipped":  # any other network has its own strength
            kept["network"] = "shipped"
        return str(Spec("level", None, {"elo": str(values["ucielo"])} | kept))

    def _change_book(self) -> None:
        """The two options may come in either order, so each is kept even if the book is refused."""
        own = _own_book(self._session)
        if self["ownbook"]:
            self._session.change(options={"book": self["bookfile"] or own or "on"})
        elif own or self._session.options.get("book"):
            self._session.change(options={"book": "off"})

    def _why_ignored(self, key: str) -> str | None:
        """Why an option has no effect on the present player, or None if it has one."""
        if key == "ucishowwdl" and not self._has_default_evaluation:
            return "chances are measured only for alpha-beta's usual evaluation"
        return self._session.ignored.get(_PLAYER_OPTIONS.get(key, ""))


def _shared_options(session: EngineSession, dialect: Dialect, lag: float) -> list[UciOption]:
    space = "" if dialect.is_usi else " "
    has_book = _own_book(session) is not None
    overhead, megabytes = str(round(1000 * lag)), _initial_number(session, "memory", 64)
    return [
        UciOption(f"{dialect.prefix}Hash", "spin", megabytes, 1, 2**20),
        UciOption(f"Clear{space}Hash", "button"),
        UciOption("Threads", "spin", _initial_number(session, "threads", 1), 1, MAX_THREADS),
        UciOption("MultiPV", "spin", "1", 1, 600),
        UciOption(f"{dialect.prefix}Ponder", "check", "false"),
        UciOption(f"Move{space}Overhead", "spin", overhead, 0, 1000 * MAX_LAG_SECONDS),
        UciOption("BookFile", "filename" if dialect.is_usi else "string"),
        UciOption(f"{dialect.prefix}OwnBook", "check", str(has_book).lower()),
        UciOption("Player", "string", session.player_spec),
        UciOption("Seed", "spin", _initial_number(session, "seed", 0), 0, 2**31 - 1),
    ]


def _uci_only_options(session: EngineSession) -> list[UciOption]:
    asked = parse_spec(session.game_spec).options
    is_chess960 = "start" in asked or Option("chess960", False).read(asked.get("chess960", "off"))
    return [
        UciOption("SyzygyPath", "string", _initial_value(session, "syzygy")),
        UciOption("UCI_Chess960", "check", str(bool(is_chess960)).lower()),
        UciOption("UCI_LimitStrength", "check", "false"),
        UciOption("UCI_Elo", "spin", "1500", LOWEST_ELO, HIGHEST_ELO),
        UciOption("UCI_ShowWDL", "check", "false"),
    ]


def _initial_value(session: EngineSession, option: str) -> str:
    """A value from the command line or the player's spec. A bad one is refused elsewhere."""
    in_spec = parse_spec(session.player_spec).options.get(option, "")
    return str(session.options.get(option) or in_spec)


def _initial_number(session: EngineSession, option: str, default: int) -> str:
    return given if (given := _initial_value(session, option)).isdecimal() else str(default)


def _own_book(session: EngineSession) -> str | None:
    """The book that the player's spec asks for, if any."""
    book = parse_spec(session.player_spec).options.get("book", "off")
    return None if Option("book", False).read(book) is False else book
