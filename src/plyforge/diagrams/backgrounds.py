"""The empty boards: where each cell lies, what is painted under and over the pieces, and labels.

Every board looks the same turned half way round, apart from its labels. So a board is flipped by
moving each cell to the opposite point, and choosing the other set of labels.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from plyforge.core.board_view import EDGE_COLOURS, BoardGeometry
from plyforge.diagrams.shapes import UNIT, SvgElement, label, shape

_INK = "#3b2a12"
_PAPER, _PENCIL = "#faf6ec", "#8a8372"
_SQUARES = {"chess": ("#efdcb9", "#b38660"), "draughts": ("#efe6cb", "#5f8a62")}
_HAND_HEIGHT = 116


class Style(NamedTuple):
    """`marks` says whether a cell is highlighted as a "square" or as a "round" spot."""

    under: Callable[["Layout"], Iterable[SvgElement]]
    margin: tuple[float, float]
    marks: str = "round"
    ink: str = _INK
    row_height: float = UNIT
    flips: bool = True
    has_ends: bool = False
    """Whether each side has an end of the board, which faces its player."""
    has_wedges: bool = False
    """Whether the pieces bear writing, and point away from their owner."""


@dataclass(frozen=True)
class Layout:
    board: BoardGeometry

    @property
    def style(self) -> Style:
        return _STYLES[self.board.style]

    @property
    def columns(self) -> int:
        return len(self.board.columns)

    @property
    def rows(self) -> int:
        return len(self.board.rows)

    @property
    def size(self) -> tuple[float, float]:
        x, y = self.point(self.columns - 1, self.rows - 1)
        left, top = self.point(0, 0)
        return x + left, y + top

    def point(self, column: float, row: float) -> tuple[float, float]:
        """The centre of a cell."""
        left, top = self.style.margin
        slant = row / 2 if self.board.style == "hex" else 0
        return left + (column + slant + 0.5) * UNIT, top + (row + 0.5) * self.style.row_height

    def hand_point(self, side: int, slot: int, slots: int) -> tuple[float, float]:
        """The centre of a place in a hand. Each hand lies on its owner's side of the board."""
        width, height = self.size
        x, y = width / 2 + (slot - (slots - 1) / 2) * 1.2 * UNIT, height - _HAND_HEIGHT / 2
        return (x, y) if side == self.board.home else (width - x, height - y)

    def under(self) -> list[SvgElement]:
        return list(self.style.under(self))

    def over(self) -> list[SvgElement]:
        return list(_rack_face(self)) if self.board.style == "rack" else []

    def labels(self, flipped: bool) -> list[SvgElement]:
        if self.board.style not in _SQUARES:
            return list(_labels_around(self, flipped))
        has_names = any(self.board.columns)
        return list((_labels_inside if has_names else _square_numbers)(self, flipped))


def _ground(layout: Layout, fill: str, inset: float = 0) -> SvgElement:
    width, height = layout.size
    return shape("rect", y=inset, width=width, height=height - 2 * inset, rx=10, fill=fill)


def _lines(layout: Layout, reach: float, colour: str, width: float) -> Iterator[SvgElement]:
    """Ruled lines in a frame: through the cells' centres, or with a reach of 0.5 around them."""
    left, top = layout.point(-reach, -reach)
    right, bottom = layout.point(layout.columns - 1 + reach, layout.rows - 1 + reach)
    xs = (layout.point(column - reach, 0)[0] for column in range(1, layout.columns))
    ys = (layout.point(0, row - reach)[1] for row in range(1, layout.rows))
    inner = "".join(
        [*(f"M{x:g} {top:g}V{bottom:g}" for x in xs), *(f"M{left:g} {y:g}H{right:g}" for y in ys)]
    )
    yield shape("path", d=inner, stroke=colour, stroke_width=width)
    frame = f"M{left:g} {top:g}H{right:g}V{bottom:g}H{left:g}Z"
    yield shape("path", d=frame, fill="none", stroke=colour, stroke_width=2 * width)


def _dots(points: Iterable[tuple[float, float]], colour: str, width: float) -> SvgElement:
    path = "".join(f"M{x:g} {y:g}h0" for x, y in points)
    return shape("path", d=path, stroke=colour, stroke_width=width, stroke_linecap="round")


def _is_dark(layout: Layout, column: float, row: float) -> bool:
    """The square at the bottom left is dark."""
    return (column + layout.rows - row) % 2 == 1


def _chequered(layout: Layout) -> Iterator[SvgElement]:
    light, dark = _SQUARES[layout.board.style]
    width, height = layout.size
    squares = "".join(
        f"M{column * UNIT} {row * UNIT}h{UNIT}v{UNIT}h-{UNIT}z"
        for row in range(layout.rows)
        for column in range(layout.columns)
        if _is_dark(layout, column, row)
    )
    yield shape("rect", width=width, height=height, fill=light)
    yield shape("path", d=squares, fill=dark)


def _wood(layout: Layout, inset: float = 0) -> Iterator[SvgElement]:
    yield _ground(layout, "url(#pf-wood)", inset)
    yield _ground(layout, "url(#pf-grain)", inset)


def _star_points(size: int) -> list[tuple[int, int]]:
    near, middle = 3 if size >= 12 else 2, size // 2
    lines = [near, size - 1 - near] if size >= 7 else []
    if size % 2 and size >= 15:
        lines.append(middle)
    centre = [(middle, middle)] if size % 2 and 5 <= size < 15 else []
    return [(x, y) for x in lines for y in lines] + centre


def _goban(layout: Layout) -> Iterator[SvgElement]:
    yield from _wood(layout)
    yield from _lines(layout, 0, _INK, 1.4 + layout.columns / 12)
    stars = _star_points(layout.columns) if layout.columns == layout.rows else []
    yield _dots((layout.point(*star) for star in stars), _INK, 13 + layout.columns / 2.5)


def _shogiban(layout: Layout) -> Iterator[SvgElement]:
    width, height = layout.size
    for y in 0, height - _HAND_HEIGHT:
        yield shape("rect", y=y, width=width, height=_HAND_HEIGHT, rx=10, fill="url(#pf-stand)")
    yield from _wood(layout, _HAND_HEIGHT + 8)
    yield from _lines(layout, 0.5, _INK, 2)
    yield _dots((layout.point(x, y) for x in (2.5, 5.5) for y in (2.5, 5.5)), _INK, 12)


def _paper(layout: Layout) -> Iterator[SvgElement]:
    yield _ground(layout, _PAPER)
    yield from _lines(layout, 0.5, "#bdb5a0", 1 + max(layout.columns, layout.rows) / 8)


def _felt(layout: Layout) -> Iterator[SvgElement]:
    yield _ground(layout, "#23302a")
    (left, top), (width, height) = layout.style.margin, layout.size
    yield shape(
        "rect", x=left, y=top, width=width - 2 * left, height=height - 2 * top, fill="#2f8a57"
    )
    yield from _lines(layout, 0.5, "#17452c", 2.5)


def _hexagons(layout: Layout) -> Iterator[SvgElement]:
    yield from _wood(layout)
    corners = (layout.point(*place) for place in layout.board.cells.values())
    path = "".join(f"M{x:g} {y - 58:g}l50 29v58l-50 29l-50-29v-58z" for x, y in corners)
    yield shape("path", d=path, fill="#fff", fill_opacity=0.22, stroke=_INK, stroke_width=3)
    yield from _goal_edges(layout)


def _goal_edges(layout: Layout) -> Iterator[SvgElement]:
    """Zigzags along the outside of the hexagons: the top and the left, and each turned round."""
    (x, y), (width, height) = layout.point(0, 0), layout.size
    top = [(x + 50 * (n - 1), y - 29 * (1 + n % 2)) for n in range(2 * layout.columns)]
    left = [
        (x + 50 * (n // 2 - 1), y + 87 * (n // 2) + 58 * (n % 2) - 29)
        for n in range(2 * layout.rows)
    ]
    # Two edges share a corner cell, and meet half way along one of its sides.
    top.append((top[-1][0] + 25, top[-1][1] + 14.5))
    left.append((left[-1][0] + 25, left[-1][1] + 14.5))
    for colour, points in zip(layout.board.edges, (top, left), strict=False):
        turned = [(width - x, height - y) for x, y in points]
        path = "".join("M" + "L".join(f"{x:g} {y:g}" for x, y in line) for line in (points, turned))
        yield shape(
            "path",
            d=path,
            fill="none",
            stroke=EDGE_COLOURS[colour],
            stroke_width=14,
            stroke_linejoin="round",
        )


def _lattice(layout: Layout) -> Iterator[SvgElement]:
    yield _ground(layout, _PAPER)
    places = ((x, y) for x in range(layout.columns) for y in range(layout.rows))
    yield _dots((layout.point(*place) for place in places), "#34373d", 17)


def _rack_back(layout: Layout) -> Iterator[SvgElement]:
    width, height = layout.size
    yield shape("rect", width=width, height=height, rx=26, fill="#12264d")


def _rack_face(layout: Layout) -> Iterator[SvgElement]:
    width, height = layout.size
    centres = (layout.point(*place) for place in layout.board.cells.values())
    holes = "".join(f"M{x - 41:g} {y:g}a41 41 0 1 0 82 0a41 41 0 1 0-82 0" for x, y in centres)
    face = (
        f"M24 0H{width - 24:g}q24 0 24 24V{height - 24:g}q0 24-24 24H24q-24 0-24-24V24q0-24 24-24z"
    )
    yield shape("path", d=face + holes, fill="url(#pf-rack)", fill_rule="evenodd")
    yield shape("path", d=holes, fill="none", stroke="#17418f", stroke_width=4)


def _labels_around(layout: Layout, flipped: bool) -> Iterator[SvgElement]:
    """Names in the margin. Shogi has them at the top and right, and Go on all four sides."""
    name, ink = layout.board.style, layout.style.ink
    order = slice(None, None, -1 if flipped else 1)
    size = 21 if name in ("shogi", "rack") else min(34, 6 + 1.6 * max(layout.columns, layout.rows))
    reach = {"dots": 0.3, "go": 0.8, "hex": 0.9}.get(name, 0.5 + layout.style.margin[0] / UNIT / 2)
    before, after = -reach, reach - 1
    rows = {"go": (before, layout.rows + after), "shogi": (before,), "dots": (before,)}
    columns = {
        "go": (before, layout.columns + after),
        "shogi": (layout.columns + after,),
        "rack": (),
    }
    for row in rows.get(name, (layout.rows + after + 0.06 * (name == "rack"),)):
        for column, text in enumerate(layout.board.columns[order]):
            yield label(text, *layout.point(column, row), size, ink)
    for edge in columns.get(name, (before,)):
        for row, text in enumerate(layout.board.rows[order]):
            yield label(text, *layout.point(edge, row), size, ink)


def _labels_inside(layout: Layout, flipped: bool) -> Iterator[SvgElement]:
    """Names in the corners of the outer squares, each in the other squares' colour."""
    colours = _SQUARES[layout.board.style][::-1]
    order, last = slice(None, None, -1 if flipped else 1), layout.rows - 1
    for column, text in enumerate(layout.board.columns[order]):
        colour = colours[_is_dark(layout, column, last)]
        yield label(text, *layout.point(column + 0.4, last + 0.37), 18, colour)
    for row, text in enumerate(layout.board.rows[order]):
        yield label(text, *layout.point(-0.4, row - 0.37), 18, colours[_is_dark(layout, 0, row)])


def _square_numbers(layout: Layout, flipped: bool) -> Iterator[SvgElement]:
    for text, (column, row) in layout.board.cells.items():
        if flipped:
            column, row = layout.columns - 1 - column, layout.rows - 1 - row
        yield label(text, *layout.point(column - 0.38, row - 0.39), 15, _SQUARES["draughts"][0])


_STYLES = {
    "chess": Style(_chequered, (0, 0), "square", has_ends=True),
    "draughts": Style(_chequered, (0, 0), "square", has_ends=True),
    "shogi": Style(
        _shogiban, (34, _HAND_HEIGHT + 44), "square", row_height=108, has_ends=True, has_wedges=True
    ),
    "go": Style(_goban, (66, 66)),
    "grid": Style(_paper, (42, 42), "square", _PENCIL),
    "felt": Style(_felt, (36, 36), ink="#cfdcd3"),
    "hex": Style(_hexagons, (70, 70), row_height=87),
    "dots": Style(_lattice, (0, 0), ink=_PENCIL),
    "rack": Style(_rack_back, (22, 36), ink="#d5e3ff", flips=False),
    "text": Style(lambda layout: (), (0, 0), flips=False),
}
