"""A state as one SVG picture, with no scripts, styles or outside references."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape

from plyforge.core.game import Side, State
from plyforge.core.text import printable
from plyforge.diagrams.figures import NumberedBoard, Picture, numbered_figure, region_named
from plyforge.diagrams.pieces import NAMESPACE, needed_by
from plyforge.diagrams.scenes import Json, scene_without_moves
from plyforge.diagrams.shapes import SANS, SvgElement, label, markup, shape
from plyforge.diagrams.views import board_view_of
from plyforge.errors import OptionError

_PLAYED, _BETTER, _LAST = "#d63a2f", "#1a8f42", "#e8d531"
_STONE_COLOURS = {"first": "#151517", "second": "#fbfaf6"}
_PENS = {"green": _BETTER, "red": _PLAYED, "yellow": "#e09a00", "blue": "#1f5fbf"}
_OUTLINES = {
    "triangle": "M0-30L26 15H-26z",
    "square": "M-23-23H23V23H-23z",
    "cross": "M-22-22L22 22M22-22L-22 22",
    "selected": "M0-28L28 0 0 28-28 0z",
    "circle": "M-25 0a25 25 0 1 0 50 0a25 25 0 1 0-50 0",
}
_DEFAULT_WIDTH = 400
_LINE_HEIGHT, _LETTER_WIDTH = 26, 12.1

Point = tuple[float, float]
Mark = tuple[str, tuple[str, ...], str, str]


def svg(
    state: State,
    *,
    played: str | None = None,
    better: str | None = None,
    bottom: Side | None = None,
    latin: bool = False,
    marks: Iterable[Mark] = (),
    numbered_from: int | None = None,
    renumber: bool = False,
    crop: str | None = None,
    caption: str = "",
    standalone: bool = True,
) -> str:
    """A picture of a state, with the legal moves `played` in red and `better` in green.

    `bottom` is the side nearest the reader, and `latin` asks for shogi pieces with letters.
    Each of `marks` is a shape, its cells, a colour and a label's text, as a record has them.
    The stones played from move `numbered_from` on bear their numbers, which start again at 1 if
    `renumber`. `crop` is "auto", a corner such as "top-left", or two points such as "A1:G6".
    Unless it is `standalone`, it leaves out the pieces' drawings: see `definitions`.
    """
    view = board_view_of(state)
    figure = NumberedBoard(view, {}, {})
    if numbered_from is not None:
        figure = numbered_figure(state, numbered_from, renumber=renumber)
    elif renumber:
        raise OptionError("to renumber the stones, also give the move to number them from")
    scene = scene_without_moves(state, figure.view)
    board = scene["board"]
    nearest = board["home"] if bottom is None else state.game.side_named(bottom)
    viewport = _Viewport(scene, board["flips"] and nearest != board["home"], latin, figure.numbers)
    moves = [
        (view.gesture(state.read_move(move)).cells, colour)
        for move, colour in ((played, _PLAYED), (better, _BETTER))
        if move is not None
    ]
    drawn = [each for each in marks if each[1] and view.board.cells.keys() >= set(each[1])]
    if figure.numbers or (drawn and board["marks"] == "round"):
        scene["last"] = None  # its ring would pass for a mark
    if board["style"] == "text":
        picture = _text(scene["text"])
    else:
        on_top = [part for cells, colour in moves for part in viewport.move(cells, colour)]
        on_top += [part for each in drawn for part in viewport.mark(*each)]
        width, height = board["size"]
        picture = Picture(width, height, markup(*viewport.position(), *on_top))
    shown = list(view.board.cells)
    if crop is not None:
        occupied = [*figure.view.pieces, *(cell for cells, _ in moves for cell in cells)]
        occupied += [cell for _, cells, _, _ in drawn for cell in cells]
        region = region_named(crop, view.board, occupied)
        picture = picture.cropped(*region.box(view.board), flipped=viewport.flipped)
        shown = region.cells(view.board)
    throw = [scene["dice"]["words"]] if scene["dice"] and scene["dice"]["faces"] else []
    width, height, body = picture.captioned(caption, [*throw, *figure.footnotes(shown)])
    words = caption or f"{state.game.name}: {state._status()}"
    return (
        f'<svg xmlns="{NAMESPACE}" class="diagram" viewBox="0 0 {width:g} {height:g}" '
        f'width="{_DEFAULT_WIDTH}" role="img" aria-label="{escape(printable(words))}" '
        f'font-family="{SANS}" font-weight="600" text-anchor="middle">'
        f"{f'<defs>{needed_by(body)}</defs>' if standalone else ''}{body}</svg>"
    )


def _text(drawing: str) -> Picture:
    lines = drawing.expandtabs().splitlines() or [""]
    width = max(max(map(len, lines)), 24) * _LETTER_WIDTH + _LINE_HEIGHT
    height = (len(lines) + 1) * _LINE_HEIGHT
    rows: list[SvgElement] = [
        {**shape("text", x=13, y=(n + 1.25) * _LINE_HEIGHT), "text": line.replace(" ", "\xa0")}
        for n, line in enumerate(lines)
    ]
    paper = markup(shape("rect", width=width, height=height, rx=6, fill="#faf6ec"))
    font = 'font-family="monospace" font-size="20" font-weight="400" text-anchor="start"'
    return Picture(width, height, f'{paper}<g {font} fill="#26211c">{markup(*rows)}</g>')


@dataclass(frozen=True)
class _Viewport:
    scene: Json
    flipped: bool
    latin: bool
    numbers: dict[str, int]

    def point(self, cell: str) -> Point:
        (x, y), (width, height) = self.scene["board"]["cells"][cell], self.scene["board"]["size"]
        return (width - x, height - y) if self.flipped else (x, y)

    def position(self) -> Iterator[SvgElement]:
        scene, board = self.scene, self.scene["board"]
        last = scene["last"]["cells"] if scene["last"] else []
        yield from board["under"]
        if board["marks"] == "square":
            yield from (self._square(cell, board["cellSize"], _LAST, 0.45) for cell in last)
        if scene["check"]:
            x, y = self.point(scene["check"])
            yield shape("circle", cx=x, cy=y, r=58, fill="url(#pf-alarm)")
        for cell, piece in scene["pieces"].items():
            yield from self._piece(cell, piece)
        yield from board["over"]
        yield from board["flippedLabels" if self.flipped else "labels"]
        for cell, number in self.numbers.items():
            yield from self._number(cell, number)
        if board["marks"] == "round" and last:
            is_black = "black" in scene["pieces"].get(last[-1], {}).get("art", "black")
            yield self._ring(last[-1], board["cellSize"][0] * 0.22, "#fff" if is_black else "#222")
        for cell, side in scene["territory"].items():
            yield self._square(cell, (36, 36), _STONE_COLOURS[side], 1)
        if line := scene["winning"]:
            yield self._line([self.point(line[0]), self.point(line[-1])], "#1d2430", 9)

    def _piece(self, cell: str, piece: Json) -> Iterator[SvgElement]:
        (x, y), board = self.point(cell), self.scene["board"]
        is_wedge = board["hasWedges"]
        suffix = "-latin" if is_wedge and self.latin else ""
        drawn = shape("use", href=f"#pf-{piece['art']}{suffix}", x=x, y=y)
        if is_wedge and (piece["side"] == board["home"]) == self.flipped:
            drawn["attributes"]["transform"] = f"rotate(180 {x:g} {y:g})"
        if piece.get("count") == 0 or cell in self.scene["dead"]:
            drawn["attributes"]["opacity"] = ".45" if cell in self.scene["dead"] else ".14"
        yield drawn
        if "letter" in piece:
            yield label(piece["letter"], x, y, 40, "#fff" if "dark" in piece["art"] else "#222")
        if piece.get("count", 0) > 1:
            yield shape("circle", cx=x + 38, cy=y + 30, r=19, fill="#2a2118")
            yield label(str(piece["count"]), x + 38, y + 30, 25, "#fff")

    def _number(self, cell: str, number: int) -> Iterator[SvgElement]:
        (x, y), art = self.point(cell), self.scene["pieces"][cell]["art"]
        if art in ("cross", "nought"):  # which have no face to write on
            yield label(str(number), x + 32, y + 38, 22, "#222")
        else:
            yield label(str(number), x, y, 52 if number < 100 else 41, self._ink(cell))

    def _ink(self, cell: str) -> str:
        """A colour that shows on what stands on a cell."""
        art = self.scene["pieces"].get(cell, {}).get("art", "")
        return "#fff" if art.startswith(("black", "dark", "red")) else "#111"

    def mark(
        self, kind: str, cells: tuple[str, ...], colour: str, text: str
    ) -> Iterator[SvgElement]:
        """A stone's number takes the place of any mark on it."""
        (x, y), pen = self.point(cells[0]), _PENS.get(colour)
        if kind == "arrow":
            yield from self.move(cells, pen or _PENS["blue"])
        elif kind == "line":
            yield self._line(list(map(self.point, cells)), pen or _PENS["blue"], 9)
        elif pen is not None:
            yield self._ring(cells[0], self.scene["board"]["cellSize"][0] * 0.45, pen)
        elif cells[0] in self.numbers:
            return
        elif kind == "label":
            if cells[0] not in self.scene["pieces"]:  # the lines would cross it
                yield shape("circle", cx=x, cy=y, r=36, fill="#e5bb72")
            words = printable(text)[:4]
            yield label(words, x, y, min(58, 124 / max(len(words), 1)), self._ink(cells[0]))
        elif kind in _OUTLINES:
            pen, place = self._ink(cells[0]), f"translate({x:g} {y:g})"
            yield shape(
                "path", d=_OUTLINES[kind], transform=place, fill="none", stroke=pen, stroke_width=7
            )

    def move(self, cells: tuple[str, ...], colour: str) -> Iterator[SvgElement]:
        """An arrow along a move's cells, or a spot on its only one."""
        if len(cells) == 1:
            spot = self._ring(cells[0], self.scene["board"]["cellSize"][0] * 0.38, "#fff")
            spot["attributes"] |= {"fill": colour, "stroke-width": "5", "opacity": ".9"}
            yield spot
        elif cells:
            *points, (x, y) = map(self.point, cells)
            angle = math.atan2(y - points[-1][1], x - points[-1][0])
            neck = (x - 40 * math.cos(angle), y - 40 * math.sin(angle))
            yield self._line([*points, neck], colour, 17, "butt")
            place = f"translate({x:g} {y:g})rotate({math.degrees(angle):.1f})"
            yield shape("path", d="M0 0L-40 25V-25z", transform=place, fill=colour, opacity=0.8)

    def _square(self, cell: str, size: Point, colour: str, opacity: float) -> SvgElement:
        (x, y), (width, height) = self.point(cell), size
        left, top = x - width / 2, y - height / 2
        return shape(
            "rect", x=left, y=top, width=width, height=height, fill=colour, opacity=opacity
        )

    def _ring(self, cell: str, radius: float, colour: str) -> SvgElement:
        x, y = self.point(cell)
        return shape("circle", cx=x, cy=y, r=radius, fill="none", stroke=colour, stroke_width=7)

    @staticmethod
    def _line(points: list[Point], colour: str, width: float, cap: str = "round") -> SvgElement:
        return shape(
            "polyline",
            points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points),
            fill="none",
            stroke=colour,
            stroke_width=width,
            stroke_linecap=cap,
            stroke_linejoin="round",
            opacity=0.8,
        )
