"""The schemas of the stored documents. Each is checked as it is read, so damage goes no further.

Their writers are `CasualGame.to_json`, `Study` and the operation `review.run`.
"""

import json
import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Outcome, Side
from plyforge.core.options import Value

Kind = Literal["game", "study"]
Part = Literal["tree", "review", "request"]
Json = dict[str, Any]

_Seconds = Annotated[float, Field(ge=0)]


class _Document(BaseModel, strict=True, extra="forbid"):
    pass


class _SummaryDocument(_Document):
    """A row of the home page."""

    game: Json
    names: tuple[str, str]
    plies: int
    outcome: Json | None


class _ParticipantDocument(_Document):
    name: str
    bot: str | None


class _GameDocument(_Document):
    game: str
    options: dict[str, Value]
    position: str | None
    seats: Annotated[dict[Side, _ParticipantDocument], Field(min_length=2)]
    control: TimeControl
    day: str
    moves: list[tuple[str, _Seconds]]
    dead: list[str] | None
    ending: Outcome | None
    thought: _Seconds


class _StudyDocument(_Document):
    game: str
    options: dict[str, Value]
    record: str


class _LineDocument(_Document, extra="allow"):
    move: str
    score: Json


class _MoveDocument(_LineDocument):
    best: _LineDocument


class _ViewDocument(_Document, extra="allow"):
    """What the page is sent. Only what the server itself reads again is named here."""

    analyst: str
    seconds: _Seconds
    moves: list[_MoveDocument]


class _ReviewDocument(_Document):
    line: list[str]
    view: _ViewDocument
    files: Annotated[dict[Literal["record", "report"], Json], Field(min_length=2)]


_SCHEMAS: dict[str, type[_Document]] = {
    "summary": _SummaryDocument,
    "game": _GameDocument,
    "study": _StudyDocument,
    "review": _ReviewDocument,
}


def document_in(text: object, kind: Kind | Part | Literal["summary"]) -> Json | None:
    """A stored document, or None if it is damaged."""
    try:
        _SCHEMAS[kind].model_validate_json(str(text))
        document: Json = json.loads(str(text), parse_float=_finite, parse_constant=_finite)
    except ValueError:
        return None
    return document


def _finite(text: str) -> float:
    """No other number can be sent to the page."""
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
