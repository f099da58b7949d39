"""A run's roll of volunteers, `volunteers.sqlite`. It may be changed while the run trains."""

import hashlib
import secrets
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from plyforge.core.options import unknown
from plyforge.databases import Database, Schema
from plyforge.diagrams.pages import TextTable
from plyforge.errors import OptionError
from plyforge.files import StrPath
from plyforge.learn.runs import VOLUNTEERS, RunError, read_run

_MAX_NAME_LENGTH = 40
_COLUMNS = "number, name, standing, games, positions, refused, first_iteration, suspicion"
_SCHEMA = Schema(
    application_id=int.from_bytes(b"PlyV"),
    version=1,
    tables=[
        "volunteers (number INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE,"
        " token_digest TEXT, standing TEXT DEFAULT 'welcome', games INTEGER DEFAULT 0,"
        " positions INTEGER DEFAULT 0, refused INTEGER DEFAULT 0, first_iteration INTEGER,"
        " suspicion REAL DEFAULT 0)"
    ],
)

VolunteerStanding = Literal["welcome", "barred", "withdrawn"]


@dataclass(frozen=True)
class Volunteer:
    """`games` and `positions` are those that the run took, and `refused` counts false uploads.

    One who is barred can send no more. One who is withdrawn is also no longer learnt from.
    """

    number: int
    name: str
    standing: VolunteerStanding
    games: int
    positions: int
    refused: int
    first_iteration: int | None
    suspicion: float

    def to_json(self) -> dict[str, object]:
        return {k: v for k, v in asdict(self).items() if k not in ("number", "suspicion")}


class Roll:
    """Each call opens the file anew, so any thread may make one."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / VOLUNTEERS

    def everyone(self) -> list[Volunteer]:
        return self._select("1 ORDER BY number")

    def withdrawn(self) -> list[Volunteer]:
        return self._select("standing = 'withdrawn'")

    def bearer_of(self, token: str) -> Volunteer | None:
        return next(iter(self._select("token_digest = ?", _digest(token))), None)

    def named(self, name: str) -> Volunteer:
        if not (found := self._select("name = ?", name)):
            raise unknown("volunteer", name, [each.name for each in self.everyone()])
        return found[0]

    def invite(self, name: str) -> str:
        """A new token, which replaces any that the name had. Only its digest is kept."""
        if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
            raise OptionError(
                f"a volunteer's name needs 1 to {_MAX_NAME_LENGTH} printable characters"
            )
        if (known := self._select("name = ?", name)) and known[0].standing != "welcome":
            raise OptionError(f"{name} has been {known[0].standing}; invite them by another name")
        token = secrets.token_hex(16)
        self._execute(
            "INSERT INTO volunteers (name, token_digest) VALUES (?, ?)"
            " ON CONFLICT (name) DO UPDATE SET token_digest = excluded.token_digest",
            name,
            _digest(token),
        )
        return token

    def credit(self, number: int, games: int, positions: int, iteration: int) -> None:
        changes = "games = games + ?, positions = positions + ?"
        changes += ", first_iteration = coalesce(first_iteration, ?)"
        self._update(number, changes, games, positions, iteration)

    def count_refusal(self, number: int) -> None:
        self._update(number, "refused = refused + 1")

    def set_suspicion(self, number: int, suspicion: float) -> None:
        self._update(number, "suspicion = ?", suspicion)

    def set_standing(self, number: int, standing: VolunteerStanding) -> None:
        """A withdrawal is final."""
        self._update(number, "standing = iif(standing = 'withdrawn', standing, ?)", standing)

    def _update(self, number: int, changes: str, *values: object) -> None:
        self._execute(f"UPDATE volunteers SET {changes} WHERE number = ?", *values, number)

    def _execute(self, statement: str, *values: object) -> None:
        with closing(Database.open(self._path, _SCHEMA)) as database:
            if database.is_empty:
                database.create_tables()
            database.execute(statement, *values)

    def _select(self, where: str, *values: object) -> list[Volunteer]:
        if not self._path.exists():
            return []
        with Database.open_read_only(self._path, _SCHEMA) as database:
            query = f"SELECT {_COLUMNS} FROM volunteers WHERE {where}"
            rows = [] if database.is_empty else database.execute(query, *values)
        return [Volunteer(*row) for row in rows]


def volunteers_table(volunteers: list[Volunteer]) -> TextTable:
    """Who gave what, the most generous first."""
    rows = [
        [each.name, *(f"{n:,}" for n in (each.games, each.positions, each.refused)), each.standing]
        for each in sorted(volunteers, key=lambda each: -each.positions)
    ]
    return TextTable(["Volunteer", "Games", "Positions", "Refused", "Standing"], rows, (0, 4))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _roll_of(run: StrPath) -> Roll:
    if (found := read_run(run)).kind != "self-play":
        raise RunError(f"{found.folder} holds a run of the kind {found.kind}, not one of train")
    return Roll(found.folder)


def read_volunteers(run: StrPath) -> list[Volunteer]:
    """The volunteers who have been invited to a self-play run, and what each has given."""
    return _roll_of(run).everyone()


def invite_volunteer(run: StrPath, name: str) -> str:
    """Make the token with which someone may contribute to a run. It replaces any that they had."""
    return _roll_of(run).invite(name.strip())


def withdraw_volunteer(run: StrPath, name: str) -> Path | None:
    """Stop a run from learning from someone's games, even while it trains, and bar them.

    Returns the last of the run's models that had not yet learnt from them, if they gave any game.
    """
    roll, found = _roll_of(run), read_run(run)
    volunteer = roll.named(name.strip())
    roll.set_standing(volunteer.number, "withdrawn")
    if (first := volunteer.first_iteration) is None:
        return None
    earlier = [path for path in found.models if path.stem.isdigit() and int(path.stem) < first]
    return earlier[-1] if earlier else None
