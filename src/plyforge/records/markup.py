"""Arrows and marks on the board, and the other commands that a comment may hold.

SGF has properties for markup. In every other format it goes in the comment, as Lichess and
ChessBase write it: `[%cal Ge2e4]` is a green arrow, and `[%csl Rd5]` a red circle. Unless both
names of an arrow's cells have two characters, a colon comes between them: `[%cal G9:13]`.
"""

import re
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from plyforge.core.game import Game, State
from plyforge.records.go import markup as sgf
from plyforge.records.model import Markup, Node

_COLOURS = {"G": "green", "R": "red", "Y": "yellow", "B": "blue"}
_SHAPES = {"csl": "circle", "cal": "arrow"}
_COMMAND = re.compile(r"\[%(\w{1,20})(?:\s([^\[\]]*+))?\] ?")


class Palette(NamedTuple):
    """What a game's records can hold. The first shape and the first colour are the usual ones."""

    shapes: tuple[str, ...]
    colours: tuple[str, ...]


def palette_of(game: Game) -> Palette:
    if _is_sgf(game):
        return Palette(tuple(sgf.PROPERTIES), ())
    return Palette(tuple(_SHAPES.values()), tuple(_COLOURS.values()))


def markup_of(node: Node, start: State) -> list[Markup]:
    """What is drawn on the position after a node. What cannot be understood is left out."""
    if _is_sgf(start.game):
        return sgf.read(node.extras or {}, start)
    return [
        markup
        for name, values in _COMMAND.findall(node.comment)
        if name in _SHAPES
        for value in values.split(",")
        if (markup := _read(_SHAPES[name], value.strip()))
    ]


def with_markup(node: Node, start: State, markup: list[Markup]) -> Node:
    """A copy of a node with this markup in place of its own."""
    if _is_sgf(start.game):
        return replace(node, extras=sgf.replaced(node.extras or {}, start, markup) or None)
    commands = ""
    for name, shape in _SHAPES.items():
        values = ",".join(_written(each) for each in markup if each.shape == shape)
        commands += f"[%{name} {values}] " if values else ""
    rest = _COMMAND.sub(lambda found: "" if found[1] in _SHAPES else found[0], node.comment)
    return replace(node, comment=(commands + rest).strip())


def command_in(comment: str, name: str) -> str | None:
    """What follows a command's name, such as the `0.31` of `[%eval 0.31]`."""
    return next((value.strip() for key, value in _COMMAND.findall(comment) if key == name), None)


def prose_of(comment: str) -> str:
    """A comment without its commands."""
    return _COMMAND.sub("", comment).strip()


def commands_of(comment: str) -> list[str]:
    """A comment's commands, each as it is written."""
    return [found[0].strip() for found in _COMMAND.finditer(comment)]


def _is_sgf(game: Game) -> bool:
    return game.description.record_format == "sgf"


def _read(shape: str, value: str) -> Markup | None:
    colour, place = _COLOURS.get(value[:1]), value[1:]
    if colour is None or not place:
        return None
    if shape == "circle":
        return Markup(shape, (unquote(place),), colour)
    tail, head = place.split(":", 1) if ":" in place else (place[:2], place[2:])
    if tail == head:  # as python-chess takes it
        return Markup("circle", (unquote(tail),), colour)
    return Markup(shape, (unquote(tail), unquote(head)), colour) if head else None


def _written(markup: Markup) -> str:
    cells = [quote(cell, safe="") for cell in markup.cells]
    between = "" if all(len(cell) == 2 for cell in cells) else ":"
    return markup.colour[0].upper() + between.join(cells)
