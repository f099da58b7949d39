"""Options of games and players: declared where they are used, and checked as they are read."""

import difflib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from plyforge.errors import OptionError

Value = bool | int | float | str
V = TypeVar("V", bool, int, float, str)

_SWITCH_WORDS = {
    **dict.fromkeys(("true", "on", "yes", "1"), True),
    **dict.fromkeys(("false", "off", "no", "0"), False),
}
_TYPE_NAMES = {bool: "on or off", int: "a whole number", float: "a number", str: "text"}


def unknown(what: str, name: str, known: Iterable[str]) -> OptionError:
    """The error for a name that is not among the `known` ones."""
    known = list(known)
    close = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    choices = f"choose from {', '.join(known)}" if known else "there are none"
    return OptionError(f"unknown {what} {name!r}{hint}; {choices}")


@dataclass(frozen=True)
class Option:
    """One option. Its type is that of its default."""

    name: str
    default: Value
    about: str = ""
    low: float | None = None
    high: float | None = None
    choices: Sequence[str] = ()
    display: bool = False
    """Whether it changes only how a game is shown, and so does not make it another game."""
    is_given: bool = field(default=False, compare=False)
    """Whether the user named it, even if only to ask for the default."""

    @property
    def accepts(self) -> str:
        """The values it takes, in words."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        kind = _TYPE_NAMES[type(self.default)]
        if self.low is not None and self.high is not None:
            return f"{kind} from {self.low} to {self.high}"
        if self.low is not None:
            return f"{kind}, at least {self.low}"
        return kind if self.high is None else f"{kind}, at most {self.high}"

    def read(self, text: str) -> Value | None:
        """The value that `text` stands for, or None if the option does not take it."""
        if isinstance(self.default, bool):
            return _SWITCH_WORDS.get(text.lower())
        if isinstance(self.default, str):
            chosen = (choice for choice in self.choices if choice.lower() == text.lower())
            return next(chosen, None) if self.choices else text
        try:
            number = float(text) if isinstance(self.default, float) else _whole_number(text)
        except ValueError:
            return None
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return number if low <= number <= high and abs(number) < 2**63 else None


def _whole_number(text: str) -> int:
    """Like `int`, but a million may also be written 1e6."""
    with suppress(ValueError):
        return int(text)
    if not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


class Options:
    """The options given to one game or player.

    Its code calls `take` for each option that it knows, and then `refuse_rest` for the others.
    """

    def __init__(self, owner: str, given: Mapping[str, object]) -> None:
        self.owner = owner
        self.given = {name: str(value) for name, value in given.items()}
        self._objects = dict(given)
        self.declared: dict[str, Option] = {}
        self.values: dict[str, Value] = {}

    def take(self, name: str, default: V, about: str = "", **bounds: Any) -> V:
        """Declare an option, with `low`, `high` or `choices` if it has them, and get its value."""
        declared = Option(name, default, about, is_given=name in self.given, **bounds)
        self.declared[name] = declared
        value = declared.read(self.given[name]) if name in self.given else default
        if value is None:
            raise OptionError(
                f"{self.owner}: {name} must be {declared.accepts}, not {self.given[name]!r}"
            )
        self.values[name] = value
        return type(default)(value)

    def take_if_given(self, name: str, kind: type[V], about: str = "", **bounds: Any) -> V | None:
        """Like `take`, for an option that has no default."""
        value = self.take(name, kind(), about, **bounds)
        return value if name in self.given else None

    def take_object(self, name: str, about: str = "") -> object:
        """An option as Python gave it, such as a function. It is None if it was not given."""
        self.take(name, "", about)
        return self._objects.get(name)

    def take_rest(self) -> dict[str, str]:
        """Take all that were given and not yet taken."""
        rest = {name: text for name, text in self.given.items() if name not in self.declared}
        for name in rest:
            self.take(name, "")
        return rest

    def numeric(self) -> dict[str, Option]:
        """The declared options that are numbers, each with the value that it got as its default."""
        numbers = {
            name: value for name, value in self.values.items() if type(value) in (int, float)
        }
        return {
            name: replace(self.declared[name], default=value) for name, value in numbers.items()
        }

    def refuse_rest(self) -> None:
        """Raise an OptionError if any option was given and not taken."""
        for name in self.given:
            if name not in self.declared:
                raise unknown(f"{self.owner} option", name, self.declared)


_loading_options: ContextVar[Options | None] = ContextVar("options", default=None)


@contextmanager
def providing_options(options: Options) -> Iterator[None]:
    """Let `option` take from these options while a game's module runs."""
    token = _loading_options.set(options)
    try:
        yield
    finally:
        _loading_options.reset(token)


def option(name: str, default: V, about: str = "", **bounds: Any) -> V:
    """At the top level of a game's module: declare an option and get the value it was given.

    `low` and `high` bound a number, and `choices` lists the words that a text option takes.
    """
    options = _loading_options.get()
    return default if options is None else options.take(name, default, about, **bounds)
