"""The `option` line, by which an engine declares an option, and the values that it then takes."""

import re
from dataclasses import dataclass

from plyforge.core.options import Option, Value
from plyforge.errors import OptionError

_DECLARATION = re.compile(r"option name (.+?) type (\w+)(.*)")
_EMPTY = "<empty>"


@dataclass(frozen=True)
class UciOption:
    name: str
    kind: str  # check, spin, combo, button, string or filename
    default: str = ""
    low: int | None = None
    high: int | None = None
    choices: tuple[str, ...] = ()

    @staticmethod
    def key_of(name: str) -> str:
        """Names are the same whatever their case and spacing, and with `USI_` or without."""
        return re.sub(r"^usi_|[\s_]", "", name.lower())

    @property
    def key(self) -> str:
        return self.key_of(self.name)

    @classmethod
    def read(cls, line: str) -> "UciOption | None":
        found = _DECLARATION.fullmatch(line)
        if found is None:
            return None
        name, kind, rest = found.groups()
        bounds = {word: int(n) for word, n in re.findall(r" (min|max) (-?\d{1,19})\b", rest)}
        choices = tuple(rest.split(" var ")[1:]) if kind == "combo" else ()
        return cls(name, kind, "", bounds.get("min"), bounds.get("max"), choices)

    def __str__(self) -> str:
        default = "" if self.kind == "button" else f" default {self.default or _EMPTY}"
        bounds = f" min {self.low} max {self.high}" if self.kind == "spin" else ""
        return f"option name {self.name} type {self.kind}{default}{bounds}"

    def value(self, text: str) -> Value:
        """What `text` stands for. Raises OptionError if the option does not take it."""
        examples: dict[str, Value] = {"check": False, "spin": 0}
        option = Option(
            self.name, examples.get(self.kind, ""), "", self.low, self.high, self.choices
        )
        value = option.read("" if text == _EMPTY else text)
        if value is None or not text.isprintable():
            raise OptionError(f"{self.name} must be {option.accepts}, not {text!r}")
        return value

    def command(self, text: str) -> str:
        """The line that sets the option."""
        if self.kind == "button":
            return f"setoption name {self.name}"
        value = self.value(text)
        written = str(value).lower() if isinstance(value, bool) else str(value)
        return f"setoption name {self.name} value {written or _EMPTY}"
