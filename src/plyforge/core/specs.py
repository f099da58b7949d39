"""The text that names a game or a player: `KIND[:VALUE][,key=value...]`."""

import re
from dataclasses import dataclass

from plyforge.errors import OptionError

# One item between commas: an optional `key=`, then a quoted or a bare value. The quantifiers are
# possessive, since otherwise a long run of spaces would cause catastrophic backtracking.
_ITEM = re.compile(r'\s*+(?:([^",=]++)=\s*+)?(?:"((?:[^"]|"")*)"\s*+|([^,=]*+))(,|\Z)')
# A kind ends at a colon or a comma, except that a file's path runs up to its `.py`.
_KIND = re.compile(r"(.*?\.py|[^:,]*)(?:[:,](.*))?", re.DOTALL | re.IGNORECASE)
_PLAYER_KIND = re.compile(r"([^:,]*)(?:[:,](.*))?", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    """A parsed spec. `str` writes it again."""

    kind: str
    value: str | None
    options: dict[str, str]

    @property
    def is_best(self) -> bool:
        """Whether it is the player `best`, with any options."""
        return self.kind.lower() == "best" and not self.value

    def __str__(self) -> str:
        items = [] if self.value is None else [_quoted(self.value)]
        items += [f"{name}={_quoted(value)}" for name, value in self.options.items()]
        return f"{self.kind}:{','.join(items)}" if items else self.kind


def _quoted(value: str) -> str:
    is_bare = not re.search(r'[,=]|^[\s"]|\s$', value)
    return value if is_bare else '"' + value.replace('"', '""') + '"'


def parse_spec(text: str, *, kind_may_be_path: bool = False) -> Spec:
    """Split a spec. A value with `,` or `=` goes in double quotes, and doubles any inside them."""
    head = (_KIND if kind_may_be_path else _PLAYER_KIND).fullmatch(text.strip())
    assert head is not None
    kind, rest = head[1].strip(), head[2] or ""
    value: str | None = None
    options: dict[str, str] = {}
    offset = 0
    while offset < len(rest):
        item = _ITEM.match(rest, offset)
        if item is None:
            raise OptionError(
                f"cannot read {rest[offset:]!r} in {text!r}: write key=value, "
                "and put a value that contains ',' or '=' in double quotes"
            )
        name = item[1] and item[1].rstrip()
        given = item[3].strip() if item[2] is None else item[2].replace('""', '"')
        if name in options:
            raise OptionError(f"the option {name!r} is given twice in {text!r}")
        if name is not None:
            options[name] = given
        elif offset == 0:
            value = given
        else:
            raise OptionError(f"{given!r} in {text!r} is not of the form key=value")
        offset = item.end()
    return Spec(kind, value, options)
