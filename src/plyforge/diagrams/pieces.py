"""The drawings of all the pieces, and the paints that they and the boards use.

Each is an SVG definition with the id `pf-NAME`. A piece is drawn around the origin.
"""

import functools
import math
import re
from collections.abc import Iterable

from plyforge.core.appearance import BLUE, RED
from plyforge.diagrams.chessmen import CHESS_SET

NAMESPACE = "http://www.w3.org/2000/svg"

_MINCHO = "'Hiragino Mincho ProN','Yu Mincho','Noto Serif CJK JP','Noto Serif JP',serif"
_WEDGE = "M0-50L33-39 44 48H-44L-33-39z"
# Each shogi piece's character, its Latin letters, and its size beside a king's.
_SHOGI = {
    "king": ("王", "K", 1.0),
    "jewel": ("玉", "K", 1.0),
    "rook": ("飛", "R", 0.97),
    "bishop": ("角", "B", 0.97),
    "gold": ("金", "G", 0.94),
    "silver": ("銀", "S", 0.94),
    "knight": ("桂", "N", 0.91),
    "lance": ("香", "L", 0.88),
    "pawn": ("歩", "P", 0.85),
    "promoted-rook": ("龍", "+R", 0.97),
    "promoted-bishop": ("馬", "+B", 0.97),
    "promoted-silver": ("全", "+S", 0.94),
    "promoted-knight": ("圭", "+N", 0.91),
    "promoted-lance": ("杏", "+L", 0.88),
    "promoted-pawn": ("と", "+P", 0.85),
}


def _gradient(kind: str, geometry: str, *colours: str) -> tuple[str, str]:
    last = len(colours) - 1
    stops = (f'<stop offset="{n / last:.2f}" stop-color="{c}"/>' for n, c in enumerate(colours))
    return f"{kind}Gradient {geometry}", "".join(stops)


def _lit(*colours: str) -> tuple[str, str]:
    """The shading of something round, lit from the top left."""
    return _gradient("radial", 'cx=".36" cy=".3" r=".75"', *colours)


def _grain() -> str:
    """Faint streaks down a board, unevenly spaced, that join up when tiled."""
    streaks = []
    for n in range(40):
        x, sway = 12 + n * 17 + 7 * math.sin(n * n), 9 * math.sin(n / 3)
        width, strength = 1 + n * n % 7 * 0.6, 0.035 + n * 7 % 5 * 0.014
        path = f"M{x:.0f} 0q{sway:.0f} 400 0 800t0 800"
        streaks.append(f'<path d="{path}" stroke-width="{width:.1f}" opacity="{strength:.2f}"/>')
    return f'<g fill="none" stroke="#7a4a12">{"".join(streaks)}</g>'


_PAINTS = {
    "white-wood": _gradient("linear", "", "#fffdf6", "#fbf5e6", "#d9ccb0"),
    "black-wood": _gradient("linear", "", "#57534f", "#35322f", "#1e1c1a"),
    "wood": _gradient("linear", 'x2="1" y2=".6"', "#ebc681", "#e2b76b", "#e6bd74", "#d9aa5c"),
    "stand": _gradient("linear", "", "#b98a4b", "#c4975a", "#b08042"),
    "boxwood": _gradient("linear", 'x2=".5" y2="1"', "#fff4d4", "#fae6b4", "#efd08f"),
    "rack": _gradient("linear", 'x2=".3" y2="1"', "#3574e0", "#2056b8"),
    "slate": _lit("#6a6d72", "#2b2c30", "#151517", "#060607"),
    "shell": _lit("#fff", "#f8f7f3", "#e4e2db", "#b9b7b0"),
    "ebony": _lit("#56504c", "#322e2b", "#1d1a18"),
    "ivory": _lit("#fffefa", "#f5edda", "#dccfb0"),
    "red": _lit("#ff7362", "#e5392d", "#b81f1a"),
    "yellow": _lit("#ffec8a", "#fbcd2b", "#dfa408"),
    "alarm": _gradient("radial", "", "#f00", "#e80000d0", "#d0000060", "#c0000000"),
    "grain": ('pattern width="700" height="1600" patternUnits="userSpaceOnUse"', _grain()),
}


def _stone(paint: str) -> str:
    shadow = '<circle cx="2.5" cy="4" r="48" opacity=".13"/>'
    shadow += '<circle cx="1.5" cy="2.5" r="47.5" opacity=".2"/>'
    return f'{shadow}<circle r="47.5" fill="url(#pf-{paint})"/>'


def _disc(paint: str, ridge: str) -> str:
    rings = f'<g fill="none" stroke="{ridge}"><circle r="30" stroke-width="3" opacity=".55"/>'
    rings += '<circle cy="1.5" r="27.5" stroke="#fff" stroke-width="1.5" opacity=".3"/></g>'
    return f'<circle r="44" fill="url(#pf-{paint})"/>{rings}'


def _man(paint: str, edge: str, ridge: str, centre: str = "") -> str:
    """A turned draughtsman, seen from a little in front. Its `centre` is a ring unless given."""
    centre = centre or '<circle r="19"/><circle r="9"/>'
    return (
        '<circle cy="6" r="38.5" opacity=".25"/>'
        f'<g stroke="#1a1512" stroke-width="1.8"><circle cy="3" r="37" fill="{edge}"/>'
        f'<circle cy="-3" r="37" fill="url(#pf-{paint})"/></g>'
        f'<g transform="translate(0 -3)" fill="none" stroke="{ridge}" stroke-width="2">'
        f'<circle r="29"/>{centre}</g>'
    )


_CROWN = (
    '<path d="M-15 9L-20-11-9-2 0-18 9-2 20-11 15 9zM-15 12h30v4.5h-30z" fill="#f2bc30" '
    'stroke="#7a5307" stroke-width="1.6" stroke-linejoin="round"/>'
)


def _wedge(text: str, scale: float, font: str, size: int, is_promoted: bool) -> str:
    ink = "#b8140f" if is_promoted else "#1b1510"
    return (
        f'<g transform="scale({scale})"><use href="#pf-wedge"/><text y="{8 + size * 0.35:.0f}" '
        f'font-family="{font}" font-size="{size}" font-weight="700" text-anchor="middle" '
        f'fill="{ink}">{text}</text></g>'
    )


def _shogi_set() -> dict[str, str]:
    pieces = {}
    for name, (kanji, letters, scale) in _SHOGI.items():
        promoted = name.startswith("promoted")
        pieces[f"shogi-{name}"] = _wedge(kanji, scale, _MINCHO, 60, promoted)
        size = 42 if promoted else 58
        pieces[f"shogi-{name}-latin"] = _wedge(letters, scale, "Georgia,serif", size, promoted)
    return pieces


def _stroke(path: str, colour: str, width: float) -> str:
    style = f'fill="none" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"'
    return f'<path d="{path}" {style}/>'


def _box(colour: str) -> str:
    return f'<rect x="-43" y="-43" width="86" height="86" rx="5" fill="{colour}" opacity=".6"/>'


_PIECES = {
    **CHESS_SET,
    **_shogi_set(),
    "wedge": (
        f'<g stroke-linejoin="round">'
        f'<path d="{_WEDGE}" stroke="#000" stroke-width="7" opacity=".14"/>'
        f'<path d="{_WEDGE}" fill="url(#pf-boxwood)" stroke="#6b4a1c" stroke-width="2"/>'
        '<path d="M-42.4 43H42.4l.5 4H-42.9z" fill="#c79b52"/></g>'
    ),
    "black-stone": _stone("slate"),
    "white-stone": _stone("shell"),
    "red-disc": _disc("red", "#8d120f"),
    "yellow-disc": _disc("yellow", "#b07c00"),
    "black-man": _man("ebony", "#191614", "#6f6863"),
    "white-man": _man("ivory", "#bfae88", "#bba982"),
    "black-crown": _man("ebony", "#191614", "#d9a92c", _CROWN),
    "white-crown": _man("ivory", "#bfae88", "#c4921a", _CROWN),
    "cross": _stroke("M-25-25L25 25M25-25L-25 25", "#d2453a", 11),
    "nought": _stroke("M-27 0a27 27 0 1 0 54 0a27 27 0 1 0-54 0", "#2b6cc4", 10.5),
    "light-counter": '<circle r="39" fill="url(#pf-ivory)" stroke="#26211c" stroke-width="2.5"/>',
    "dark-counter": '<circle r="39" fill="url(#pf-ebony)" stroke="#0c0b0a" stroke-width="2.5"/>',
    "block": (
        '<rect x="-45" y="-45" width="90" height="90" rx="7" fill="#5b3620"/>'
        '<path d="M-42-42H42L32-32H-32V32L-42 42z" fill="#94613d"/>'
        '<path d="M-32-32H32V32H-32z" fill="#774a2c"/>'
    ),
    "poison": (
        '<rect x="-45" y="-45" width="90" height="90" rx="7" fill="#2f6b22"/>'
        + _stroke("M-29 16L29 35M29 16L-29 35", "#f4f1e4", 7)
        + '<path d="M-13 16V6a24 22 0 1 1 26 0v10z" fill="#f4f1e4"/>'
        + _stroke("M-9-13h0M9-13h0", "#2f6b22", 13)
        + _stroke("M-4 9v7M4 9v7", "#2f6b22", 2.5)
    ),
    "first-box": _box(RED),
    "second-box": _box(BLUE),
    "line-across": _stroke("M-50 0H50", "#34373d", 8),
    "line-down": _stroke("M0-50V50", "#34373d", 8),
}

_DEFINITIONS = {
    **{name: f'<g id="pf-{name}">{drawing}</g>' for name, drawing in _PIECES.items()},
    **{
        name: f'<{opening} id="pf-{name}">{inside}</{opening.split()[0]}>'
        for name, (opening, inside) in _PAINTS.items()
    },
}


@functools.cache
def art() -> str:
    """An SVG document that defines every piece and paint."""
    return _sheet("".join(_DEFINITIONS.values()))


def definitions(diagrams: Iterable[str]) -> str:
    """An invisible SVG element with what these diagrams use, for the page that holds them."""
    return _sheet(needed_by("".join(diagrams)))


def needed_by(drawing: str) -> str:
    """The definitions that some markup refers to, and those that they do."""
    names = _references(drawing)
    for name in names:
        names += [other for other in _references(_DEFINITIONS[name]) if other not in names]
    return "".join(_DEFINITIONS[name] for name in names)


def _references(drawing: str) -> list[str]:
    return sorted(_DEFINITIONS.keys() & re.findall(r"#pf-([a-z-]+)", drawing))


def _sheet(defined: str) -> str:
    # Not `display="none"`, under which browsers leave gradients unpainted.
    hidden = 'width="0" height="0" display="block" aria-hidden="true"'
    return f'<svg xmlns="{NAMESPACE}" {hidden}><defs>{defined}</defs></svg>'
