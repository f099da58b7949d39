"""SGF's markup properties: shapes and labels on points, and arrows and lines between them."""

from collections.abc import Mapping
from contextlib import suppress

from plyforge.core.game import State
from plyforge.errors import PositionError
from plyforge.games.go.points import read_sgf_points, sgf_values
from plyforge.records.model import Markup

PROPERTIES = {
    "circle": "CR", "triangle": "TR", "square": "SQ", "cross": "MA", "selected": "SL",
    "label": "LB", "arrow": "AR", "line": "LN",
}  # fmt: skip

_Properties = Mapping[str, list[str]]


def read(properties: _Properties, start: State) -> list[Markup]:
    found = []
    for shape, name in PROPERTIES.items():
        for value in properties.get(name, ()):
            with suppress(PositionError):
                found += _read_value(shape, value, int(start.board_options()["size"]))
    return list(dict.fromkeys(found))


def _read_value(shape: str, value: str, size: int) -> list[Markup]:
    """A colon leads to a label's text, an arrow's head, or the far corner of a block of points."""
    first, _, second = value.partition(":")
    if shape == "label":
        return [Markup(shape, (point,), text=second) for point in read_sgf_points([first], size)]
    if shape in ("arrow", "line"):
        ends = tuple(read_sgf_points([first, second], size))
        return [Markup(shape, ends)] if len(ends) == 2 else []
    return [Markup(shape, (point,)) for point in read_sgf_points([value], size)]


def replaced(properties: _Properties, start: State, markup: list[Markup]) -> dict[str, list[str]]:
    """A node's properties with other markup."""
    values = sgf_values(int(start.board_options()["size"]))
    written = {name: given for name, given in properties.items() if name not in PROPERTIES.values()}
    for each in markup:
        parts = [values[cell] for cell in each.cells] + [each.text] * (each.shape == "label")
        written.setdefault(PROPERTIES[each.shape], []).append(":".join(parts))
    return written
