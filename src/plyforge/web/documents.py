"""The schemas of the stored documents. Each is checked as it is read, so damage goes no further.

Their writers are `CasualGame.to_json`, `study.opened_body`, `Study.to_json` and `ReviewQueue`.
"""

import json
import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Outcome, Side
from plyforge.core.options import Value

Kind = Literal["game", "study", "puzzles"]
Part = Literal["tree", "review", "request", "dismissal", "drill"]
OfferKind = Literal["draw", "undo", "count", "rematch"]
Json = dict[str, Any]

_Seconds = Annotated[float, Field(ge=0)]


class _Document(BaseModel, strict=True, extra="forbid"):
    pass


class _RulesDocument(_Document, extra="allow"):
    key: str
    title: str


class _ResultDocument(_Document, extra="allow"):
    text: str


class _SummaryDocument(_Document):
    """A row of the home page."""

    game: _RulesDocument
    names: tuple[str, str]
    plies: int
    outcome: _ResultDocument | None
    event: str = ""
    preview: str = ""
    digest: str = ""  # these two are for a set of puzzles
    progress: Json = {}


class _ParticipantDocument(_Document):
    name: str
    bot: str | None
    owner: str | None = None


class _OfferDocument(_Document):
    kind: OfferKind
    side: Side


class _ProgressDocument(_Document):
    moves: list[tuple[str, _Seconds]]
    dead: list[str] | None
    ending: Outcome | None
    thought: _Seconds


class _GameDocument(_ProgressDocument):
    game: str
    options: dict[str, Value]
    position: str | None
    seats: Annotated[dict[Side, _ParticipantDocument], Field(min_length=2)]
    control: TimeControl
    day: str
    paused: bool = False
    invitation: str | None = None
    offer: _OfferDocument | None = None
    taken_back: list[_ProgressDocument] = []
    rematch: str | None = None
    dice: str | None = None
    free_moves: Literal[1, 2] = 2
    counted_with: str | None = None


class _StudyDocument(_Document):
    game: str
    options: dict[str, Value]
    record: str
    notices: list[str] = []


class _NodeDocument(_Document):
    parent: int | None = None
    rank: int = 0
    move: str | None = None
    comment: str = ""
    preface: str = ""
    marks: list[int] = []
    clock: _Seconds | None = None
    spent: _Seconds | None = None
    extras: dict[str, Annotated[list[str], Field(min_length=1)]] | None = None
    result: dict[str, str] | None = None
    is_suggested: bool = False


class _MoveTreeDocument(_Document):
    nodes: list[tuple[int, _NodeDocument]]
    end: int
    review: float | None
    unused: int


class _StepDocument(_Document):
    name: str
    origin: int
    target: int
    changes: list[tuple[int, _NodeDocument | None]]
    end: int
    review: float | None


class _EditsDocument(_Document):
    tree: _MoveTreeDocument
    history: Annotated[dict[Literal["back", "forward"], list[_StepDocument]], Field(min_length=2)]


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
    network: str | None = None


class _FileDocument(_Document):
    name: str
    base64: str


class _ReviewDocument(_Document):
    """Version 1 kept the downloads as `files`. They are now made from the `findings`."""

    line: list[str]
    view: _ViewDocument
    made: float = 0.0
    findings: Json = {}
    files: dict[Literal["record", "report"], _FileDocument] = {}

    @model_validator(mode="after")
    def _require_downloads(self) -> Self:
        if not self.findings and len(self.files) < 2:
            raise ValueError("a review has findings or files")
        return self


class _RequestDocument(_Document):
    analyst: str
    seconds: _Seconds
    searched: Json
    network: str | None = None


class _PuzzlesDocument(_Document):
    puzzles: Annotated[list[_StudyDocument], Field(min_length=1)]
    notices: list[str]


class _CardDocument(_Document):
    box: Annotated[int, Field(ge=0)]
    due: float | None


class _DrillDocument(_Document):
    cards: dict[Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], _CardDocument]
    current: Annotated[int, Field(ge=0)] | None
    turn: int
    is_repeat: bool
    wrong: str | None
    is_missed: bool
    is_over: bool


_SCHEMAS: dict[str, type[_Document]] = {
    "summary": _SummaryDocument,
    "game": _GameDocument,
    "study": _StudyDocument,
    "tree": _EditsDocument,
    "review": _ReviewDocument,
    "request": _RequestDocument,
    "dismissal": _Document,
    "puzzles": _PuzzlesDocument,
    "drill": _DrillDocument,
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
