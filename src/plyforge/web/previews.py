"""A line that tells a saved item from others with the same players."""

from collections.abc import Sequence

from plyforge.core.game import State
from plyforge.core.text import printable
from plyforge.web.documents import Json

_OPENING_PLIES = 4
_MOST_LETTERS = 120


def preview(start: State, rows: Sequence[Json]) -> str:
    """The first few and the last of some `views.move_row`s, or with none the position."""
    rows = [row for row in rows if row["side"] is not None]
    if not rows:
        is_usual = start.key == start.game.start().key
        return "The starting position" if is_usual else printable(start.position[:_MOST_LETTERS])
    opening = [
        row["label"] if row["isReply"] and ply else _numbered(row)
        for ply, row in enumerate(rows[:_OPENING_PLIES])
    ]
    ending = [f"⋯ {_numbered(rows[-1])}"] if len(rows) > _OPENING_PLIES else []
    return printable(" ".join(opening + ending)[:_MOST_LETTERS])


def _numbered(row: Json) -> str:
    return f"{row['number']}{'…' if row['isReply'] else '.'} {row['label']}"
