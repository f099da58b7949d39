"""SVG elements as JSON-ready data, so that the page and a static diagram draw the same."""

from html import escape
from typing import NotRequired, TypedDict

UNIT = 100
"""The width of a cell. A piece is drawn around the origin, to fit a square this wide."""
SANS = "system-ui,'Segoe UI',Roboto,Helvetica,Arial,sans-serif"


class SvgElement(TypedDict):
    tag: str
    attributes: dict[str, str]
    text: NotRequired[str]


def shape(tag: str, **attributes: str | float) -> SvgElement:
    """An underscore in an attribute's name stands for a hyphen."""
    written = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
        for name, value in attributes.items()
    }
    return {"tag": tag, "attributes": written}


def label(text: str, x: float, y: float, size: float, fill: str) -> SvgElement:
    """Text centred on a point, given that an element above it anchors text in the middle."""
    return {**shape("text", x=x, y=y + 0.35 * size, font_size=size, fill=fill), "text": text}


def markup(*shapes: SvgElement) -> str:
    return "".join(map(_element, shapes))


def _element(drawn: SvgElement) -> str:
    attributes = "".join(f' {name}="{escape(v)}"' for name, v in drawn["attributes"].items())
    ending = f">{escape(drawn['text'])}</{drawn['tag']}>" if "text" in drawn else "/>"
    return f"<{drawn['tag']}{attributes}{ending}"
