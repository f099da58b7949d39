"""A diagram as SVG: the root on the left, and a row for each leaf."""

from html import escape

from plyforge.explain.diagram import Box, Kind, TreeDiagram

_MARGIN, _HEADER = 16, 86
_BOX_HEIGHT, _ROW, _GAP = 34, 40, 36
_LETTER, _SMALL_LETTER = 8.0, 6.2  # the widths of the two monospaced sizes
_STYLES: dict[Kind, tuple[str, str]] = {
    "proof": ("proof", 'fill="#d3eedb" stroke="#1e7a3c" stroke-width="2"'),
    "forecast": ("forecast", 'fill="#ffffff" stroke="#59636e"'),
    "bound": ("bound", 'fill="#fdf0cf" stroke="#a8770a"'),
    "table": ("table hit", 'fill="#dbe9fb" stroke="#1f5fb0"'),
    "cut": ("left out", 'fill="#f6f6f6" stroke="#8b8b8b" stroke-dasharray="4 3"'),
}


def as_svg(diagram: TreeDiagram) -> str:
    drawing = _Drawing(diagram.root)
    drawing.place(diagram.root, 0)
    caption = max(len(diagram.title) * _LETTER, len(diagram.legend) * _SMALL_LETTER)
    width = round(max(drawing.lefts[-1] - _GAP, _MARGIN + caption) + _MARGIN)
    height = _HEADER + drawing.rows * _ROW + _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="DejaVu Sans Mono, Menlo, monospace">',
        f"<title>{escape(diagram.title)}</title>",
        '<rect width="100%" height="100%" fill="#ffffff"/>',
        _text(_MARGIN, 26, diagram.title),
        _text(_MARGIN, 44, diagram.legend, is_small=True),
        *_key({box.kind for box in diagram.root.walk()}),
        *drawing.parts,
        "</svg>\n",
    ]
    return "\n".join(parts)


class _Drawing:
    def __init__(self, root: Box) -> None:
        self.parts: list[str] = []
        self.rows = 0
        self.lefts = [float(_MARGIN)]  # of each column, and of the one after the last
        column = [root]
        while column:
            self.lefts.append(self.lefts[-1] + max(map(_width, column)) + _GAP)
            column = [child for box in column for child in box.children]

    def place(self, box: Box, level: int) -> float:
        """Draw a box level with the middle of its children, and return the height of its centre."""
        centres = [self.place(child, level + 1) for child in box.children]
        y = (centres[0] + centres[-1]) / 2 if centres else _HEADER + (self.rows + 0.5) * _ROW
        self.rows += not centres
        x, right = self.lefts[level], self.lefts[level + 1] - _GAP
        edges = zip(box.children, centres, strict=True)
        for child, centre in sorted(edges, key=lambda edge: edge[0].is_best):  # the bold on top
            self.parts.append(_edge(right, y, centre, child))
        self.parts.append(_rectangle(x, y - _BOX_HEIGHT / 2, right - x, _BOX_HEIGHT, box.kind))
        heading = f"* {box.heading}" if box.is_best and level else box.heading
        self.parts.append(_text(x + 7, y - 2 if box.note else y + 4.5, heading))
        if box.note:
            self.parts.append(_text(x + 7, y + 11, box.note, is_small=True))
        return y


def _width(box: Box) -> float:
    return max((len(box.heading) + 2) * _LETTER, len(box.note) * _SMALL_LETTER) + 14


def _edge(x: float, y: float, child_y: float, child: Box) -> str:
    style = 'stroke="#1f2328" stroke-width="2.5"' if child.is_best else 'stroke="#9aa3ad"'
    dashes = ' stroke-dasharray="4 3"' if child.kind == "cut" else ""
    path = f"M{x:.1f} {y:.1f} h{_GAP / 2} V{child_y:.1f} h{_GAP / 2}"
    return f'<path d="{path}" fill="none" {style}{dashes}/>'


def _rectangle(x: float, y: float, width: float, height: float, kind: Kind) -> str:
    size = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}"'
    return f'<rect class="{kind}" {size} rx="4" {_STYLES[kind][1]}/>'


def _text(x: float, y: float, text: str, is_small: bool = False) -> str:
    style = 'font-size="10" fill="#4b535d"' if is_small else 'font-size="13" fill="#1f2328"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style} xml:space="preserve">{escape(text)}</text>'


def _key(kinds: set[Kind]) -> list[str]:
    parts = []
    for place, kind in enumerate(kind for kind in _STYLES if kind in kinds):
        x = _MARGIN + 100 * place
        parts += [_rectangle(x, 56, 22, 14, kind), _text(x + 28, 67, _STYLES[kind][0], True)]
    return parts
