"""One game in the browser, as an immutable value: each change makes a new one or is refused."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

from plyforge.arena.time_control import Clocks, TimeControl, timeout_outcome
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Outcome, Side, State, other_side
from plyforge.diagrams.views import toggle_dead
from plyforge.errors import InputError
from plyforge.records import GameRecord
from plyforge.records.numbering import MoveNumber
from plyforge.web import limits, views
from plyforge.web.documents import Json
from plyforge.web.library import Library
from plyforge.web.previews import preview

Phase = Literal["playing", "counting", "over"]


@dataclass(frozen=True)
class Participant:
    """`bot` is a key of the library's, or None for a person."""

    name: str
    bot: str | None


@dataclass(frozen=True)
class CasualGame:
    """`rows` has an item for each move since `start`, with the seconds that it took."""

    start: State
    state: State
    players: dict[Side, Participant]
    control: TimeControl
    day: str = field(default_factory=lambda: f"{date.today():%Y.%m.%d}")
    rows: tuple[Json, ...] = ()
    ending: Outcome | None = None
    elapsed: float = 0.0
    """Seconds that the mover had used when the game was last left."""

    @property
    def phase(self) -> Phase:
        if self.ending is not None:
            return "over"
        return "playing" if self.state.outcome is None else "counting"

    @property
    def human_sides(self) -> list[Side]:
        return [side for side in SIDES if self.players[side].bot is None]

    @property
    def bot_to_move(self) -> str | None:
        return self.players[self.state.to_move].bot if self.phase == "playing" else None

    @property
    def is_timed(self) -> bool:
        """Whether the mover is on the clock. The first move of the game is free."""
        return self.control.base is not None and self.phase == "playing" and bool(self.rows)

    @cached_property
    def clocks(self) -> Clocks:
        clocks = Clocks(self.control)
        for row in self.rows[1:]:
            clocks.charge(row["side"], row["spent"])
        return clocks

    @property
    def time_left(self) -> float:
        """The most seconds that this move may take."""
        clock = self.clocks.of(self.state.to_move)
        return clock.remaining + clock.byoyomi if clock and self.is_timed else float("inf")

    def state_at(self, ply: int) -> State:
        if not 0 <= ply <= len(self.rows):
            raise InputError(f"there is no move {ply}: the game has {len(self.rows)}")
        return self.state.history()[ply - len(self.rows) - 1]

    def played(self, move: str, spent: float) -> CasualGame:
        self._require("playing")
        if spent > self.time_left:
            return self.lost(self.state.to_move, "time")
        after = self._with_move(move, spent)
        if after.state.outcome is not None:
            return after._finished()
        if len(after.rows) >= limits.GAME_PLIES:
            return replace(after, ending=Outcome(None, "move-limit"))
        return after

    def _with_move(self, move: str, spent: float) -> CasualGame:
        row = views.move_row(self.state, self.state.read_move(move), self._next_number())
        rows = (*self.rows, row | {"spent": round(spent, 3)})
        return replace(self, state=self.state.play(move), rows=rows, elapsed=0.0)

    def _next_number(self) -> MoveNumber:
        number = MoveNumber.first(self.start)
        if self.rows:
            number = number._replace(number=self.rows[-1]["number"]).next(self.state.to_move)
        return number

    def _finished(self) -> CasualGame:
        """If the game ends in a count, people may dispute its dead stones before it is over."""
        settled = self.state.settle()
        is_open = settled is not self.state and bool(self.human_sides)
        return replace(self, state=settled, ending=None if is_open else settled.outcome)

    def toggled(self, cell: str) -> CasualGame:
        self._require("counting")
        return replace(self, state=toggle_dead(self.state, cell))

    def accepted(self) -> CasualGame:
        self._require("counting")
        dead = self.state.agreed_dead()
        state = self.state.agree(dead or ())  # so that the count is no longer an estimate
        return replace(self, state=state, ending=state.outcome)

    def resumed(self) -> CasualGame:
        """Go back to before a person's pass, the first of two, to settle a doubt by play."""
        self._require("counting")
        passes = [ply for ply in self._human_plies() if ply >= len(self.rows) - 2]
        return self._back_to(min(passes, default=0))

    def undone(self) -> CasualGame:
        """Go back to just before the last move that a person made."""
        if not (turns := self._human_plies()):
            raise InputError("there is no move to take back")
        return self._back_to(turns[-1])

    def _human_plies(self) -> list[int]:
        humans = self.human_sides
        return [ply for ply, row in enumerate(self.rows) if row["side"] in humans]

    def _back_to(self, ply: int) -> CasualGame:
        state, rows = self.state_at(ply), self.rows[:ply]
        return replace(self, state=state, rows=rows, ending=None, elapsed=0.0)

    def resigned(self) -> CasualGame:
        if not self.human_sides:
            raise InputError("only a player of this game can resign it")
        loser = self.human_sides[0] if len(self.human_sides) == 1 else self.state.to_move
        return self.lost(loser, "resignation")

    def lost(self, side: Side, reason: str) -> CasualGame:
        if self.phase == "over":
            raise InputError("the game is over")
        if reason == "time":
            return replace(self, ending=timeout_outcome(self.state, side), elapsed=self.time_left)
        return replace(self, ending=Outcome(other_side(side), reason))

    def _require(self, phase: Phase) -> None:
        if self.phase != phase:
            now = {"playing": "still going on", "counting": "being counted", "over": "over"}
            raise InputError(f"the game is {now[self.phase]}")

    def record(self) -> GameRecord:
        first, second = (self.players[side].name for side in SIDES)
        earlier: list[float | None] = [None] * len(self.start.moves)
        spent = earlier + [row["spent"] for row in self.rows] if self.control.base else []
        tags = {"Event": "Casual game", "Date": self.day}
        return GameRecord.of(
            self.state, players=(first, second), outcome=self.ending, tags=tags, spent=spent
        )

    def summary(self) -> Json:
        names = [self.players[side].name for side in SIDES]
        summary = views.summary(self.state.game, names, len(self.rows), self.ending)
        return summary | {"preview": preview(self.start, self.rows)}

    def to_json(self) -> Json:
        game = self.state.game
        return {
            "game": game.name,
            "options": dict(game.origin.options),
            "position": None if self.start is game.start() else self.start.position,
            "seats": {side: asdict(player) for side, player in self.players.items()},
            "control": asdict(self.control),
            "day": self.day,
            "moves": [[row["move"], row["spent"]] for row in self.rows],
            "dead": self.state.agreed_dead(),
            "ending": self.ending and asdict(self.ending),
            "thought": self.elapsed,
        }

    @classmethod
    def from_json(cls, saved: Json, library: Library) -> CasualGame:
        game = library.game(saved["game"], saved["options"])
        start = game.start() if saved["position"] is None else game.position(saved["position"])
        players = {side: Participant(**saved["seats"][side]) for side in SIDES}
        loaded = cls(start, start, players, TimeControl(**saved["control"]), saved["day"])
        for move, spent in saved["moves"]:
            loaded = loaded._with_move(move, spent)
        state = loaded.state
        if saved["dead"] is not None and isinstance(state, CompiledState):
            state = state.agree(saved["dead"])
        ending = Outcome(**saved["ending"]) if saved["ending"] else None
        return replace(loaded, state=state, ending=ending, elapsed=saved["thought"])
