"""What the web app shows of a built-in game, apart from its board. The page gets it as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

BLACK, WHITE, RED, YELLOW, BLUE = "#3a3835", "#faf8f2", "#d9534a", "#f2c53d", "#3b7dc4"


class Cover(NamedTuple):
    """A small picture of a game, which can be drawn before any rules are compiled.

    `pieces` names the art for each mark in `rows`. `ground` and `ink` are SVG paints, and `pattern`
    is what the ink draws: dark squares, lines through the cells, borders between them, or a hole
    in each empty cell.
    """

    rows: Sequence[str]
    pieces: Mapping[str, str]
    pattern: Literal["squares", "lines", "borders", "holes"]
    ground: str = "url(#pf-wood)"
    ink: str = "#3b2a12"


class OptionalField(NamedTuple):
    """A numeric option whose field in the form may be left empty, and then shows `placeholder`."""

    placeholder: str
    is_derived: bool = False
    """Whether its default follows from the other options, so that the field starts empty."""
    step: float | None = None
    limit: float | None = None
    """The largest magnitude that a visitor may ask for, in multiples of `step`."""
    low: float | None = None
    """The least value to offer, if a lower one only stands for the empty field."""
    requires: str | None = None
    """A switch that must be on for the field to apply."""


@dataclass(frozen=True)
class Appearance:
    side_colours: tuple[str, str] = (RED, BLUE)
    side_names: tuple[str, str] | None = None
    """Replaces the game's `sides`, where those name the marks of its text drawing."""
    cover: Cover | None = None
    reasons: Mapping[str, str] = field(default_factory=dict)
    """The words for those of its outcomes' reasons that do not explain themselves. They may name
    the `{winner}` and the `{loser}`."""
    optional_fields: Mapping[str, OptionalField] = field(default_factory=dict)
    common_options: Sequence[Mapping[str, int]] = ()
    """Other boards that are often played on. A network is offered if it fits any of them."""
    position_pattern: str | None = None
    """A regular expression that tells a pasted position from other games'. Group 1 is its text."""
