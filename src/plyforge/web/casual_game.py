"""One game in the browser, as an immutable value: each change makes a new one or is refused."""

from __future__ import annotations

import zlib
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

from plyforge.arena.time_control import Clocks, TimeControl, timeout_outcome
from plyforge.core.compiled import CompiledState
from plyforge.core.dice import Dice, plies_since
from plyforge.core.game import SIDES, Outcome, Side, State, other_side
from plyforge.diagrams.scenes import pieces_taken
from plyforge.diagrams.views import toggle_dead
from plyforge.errors import InputError, MoveError
from plyforge.players import network_choice
from plyforge.records import GameRecord
from plyforge.records.numbering import MoveNumber
from plyforge.web import limits, views
from plyforge.web.documents import Json, OfferKind
from plyforge.web.library import Library
from plyforge.web.previews import preview

Phase = Literal["waiting", "playing", "counting", "over"]

RESULT_TAGS = ("Result", "Termination")
_PHASE_WORDS = {
    "waiting": "waiting for its second player",
    "playing": "still going on",
    "counting": "being counted",
    "over": "over",
}


@dataclass(frozen=True)
class Participant:
    """`bot` is a key of the library's, or None for a person.

    In a game by link a seat has an `owner`, who is a visitor, once it has been taken.
    """

    name: str
    bot: str | None
    owner: str | None = None


@dataclass(frozen=True)
class Offer:
    """What one side has proposed, and the other has not yet answered."""

    kind: OfferKind
    side: Side


@dataclass(frozen=True)
class CasualGame:
    """`rows` has an item for each ply since `start`, with the seconds that it took.

    While it is being played no roll is ever due: each is made with the move that leads to it.
    """

    start: State
    state: State
    players: dict[Side, Participant]
    control: TimeControl
    invitation: str | None = None
    """The key to the open seat, in a game by link."""
    day: str = field(default_factory=lambda: f"{date.today():%Y.%m.%d}")
    rows: tuple[Json, ...] = ()
    ending: Outcome | None = None
    elapsed: float = 0.0
    """Seconds that the mover had used when the game was last left."""
    is_paused: bool = False
    offer: Offer | None = None
    taken_back: tuple[Json, ...] = ()
    """What each undo has removed, the latest last, until another move is played."""
    rematch: str | None = None
    """The id of the game that followed."""
    dice: Dice = field(default_factory=Dice, compare=False)
    """Their seed is stored and never shown, so a roll can be neither foreseen nor made again."""
    numbers: tuple[MoveNumber, ...] = ()
    """Those of the `rows`."""
    free_moves: int = 2
    """How many sides' first moves take no time. In a game from version 1, only the first's does."""
    counted_with: str | None = None
    """The installed network that last proposed the dead stones, if one did."""

    @property
    def is_linked(self) -> bool:
        return self.invitation is not None

    @property
    def open_seat(self) -> Side | None:
        return next((s for s in SIDES if self.is_linked and not self.players[s].owner), None)

    @property
    def phase(self) -> Phase:
        if self.ending is not None:
            return "over"
        if self.open_seat is not None:
            return "waiting"
        return "playing" if self.state.outcome is None else "counting"

    @property
    def mover(self) -> Side | None:
        """The side that the game waits for, if any. Nothing else decides who acts next."""
        return self.state.to_move if self.phase == "playing" else None

    @property
    def human_sides(self) -> list[Side]:
        return [side for side in SIDES if self.players[side].bot is None]

    @property
    def bot_to_move(self) -> str | None:
        return self.mover and self.players[self.mover].bot

    @property
    def is_timed(self) -> bool:
        """Whether the mover is on the clock. Each side's first move is free."""
        if self.control.base is None or (mover := self.mover) is None:
            return False
        sides = (mover,) if self.free_moves == len(SIDES) else SIDES
        return any(row["side"] in sides for row in self.rows)

    @property
    def stamp(self) -> str:
        """It differs between two states of a game if their moves or dead stones do."""
        dead = " ".join(self.state.agreed_dead() or ())
        return f"{len(self.rows)}-{self.state.key:x}-{zlib.crc32(dead.encode()):x}"

    @cached_property
    def clocks(self) -> Clocks:
        clocks, started = Clocks(self.control), set[Side]()
        for row in self.rows:
            if (side := row["side"]) is None:
                continue
            if side in started or len(started) == self.free_moves:
                clocks.charge(side, row["spent"])
            else:
                started.add(side)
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
        """A move declines the other side's offer. Only one's own offer of a draw outlasts it."""
        self.require("playing")
        mover = self.state.to_move
        if spent > self.time_left:
            return self.flagged()
        offer = self.offer if self.offer == Offer("draw", mover) else None
        after = replace(self._with_move(move, spent), is_paused=False, offer=offer, taken_back=())
        return after.rolled()

    def rolled(self) -> CasualGame:
        """Make the rolls that are due, unless a seat is open, and see if the game has ended."""
        if self.phase in ("waiting", "over"):
            return self
        after, state = self, self.dice.rolled(self.state)
        for outcome in plies_since(self.state, state):
            after = after._with_move(outcome, 0.0)
        after = replace(after, state=state)  # the dice count on from the very states they saw
        if after.state.outcome is not None:
            return after._finished()
        if len(after.rows) >= limits.GAME_PLIES:
            return after._ended(Outcome(None, "move-limit"))
        return after

    def _with_move(self, text: str, spent: float) -> CasualGame:
        move = self.state.read_move(text)
        number = self.numbers[-1].next(self.state) if self.rows else MoveNumber.at(self.state)
        row = views.move_row(self.state, move, number) | {"spent": round(spent, 3)}
        if self.state.game.description.piece_values and (taken := pieces_taken(self.state, move)):
            row["takes"] = taken
        rows, numbers = (*self.rows, row), (*self.numbers, number)
        return replace(self, state=self.state.play(move), rows=rows, numbers=numbers, elapsed=0.0)

    def _finished(self) -> CasualGame:
        """If the game ends in a count, people may dispute its dead stones before it is over."""
        settled, network = network_choice.settled(self.state)
        is_open = settled is not self.state and bool(self.human_sides)
        counted = replace(self, state=settled, counted_with=network)
        return counted._ended(None if is_open else settled.outcome)

    def _ended(self, ending: Outcome | None) -> CasualGame:
        return replace(self, ending=ending, offer=None)

    def toggled(self, cell: str) -> CasualGame:
        self.require("counting")
        return replace(self, state=toggle_dead(self.state, cell), offer=None)

    def accepted(self) -> CasualGame:
        self.require("counting")
        dead = self.state.agreed_dead()
        state = self.state.agree(dead or ())  # so that the count is no longer an estimate
        return replace(self, state=state)._ended(state.outcome)

    def resumed(self) -> CasualGame:
        """Go back to before a person's pass, the first of two, to settle a doubt by play."""
        self.require("counting")
        passes = [ply for ply in self._plies_of(self.human_sides) if ply >= len(self.rows) - 2]
        return self._back_to(min(passes, default=0))

    def undone(self, side: Side) -> CasualGame:
        """Go back to just before a person's last move. In a game by link, it is that side's."""
        if self.is_linked:
            self.require("playing")
        if not (turns := self._plies_of([side] if self.is_linked else self.human_sides)):
            raise InputError("there is no move to take back")
        return self._back_to(turns[-1])

    def _plies_of(self, sides: list[Side]) -> list[int]:
        return [ply for ply, row in enumerate(self.rows) if row["side"] in sides]

    def _back_to(self, ply: int) -> CasualGame:
        taken_back = () if self.is_linked else (*self.taken_back, self._progress_since(ply))
        earlier = replace(self._ended(None), state=self.state_at(ply), rows=self.rows[:ply])
        return replace(earlier, numbers=self.numbers[:ply], elapsed=0.0, taken_back=taken_back)

    def redone(self) -> CasualGame:
        if not self.taken_back:
            raise InputError("nothing has been taken back")
        return replace(self, taken_back=self.taken_back[:-1])._advanced(self.taken_back[-1])

    def drawn(self) -> CasualGame:
        self.require("playing")
        return self._ended(Outcome(None, "agreement"))

    def lost(self, side: Side, reason: str) -> CasualGame:
        self.require("playing", "counting")
        return self._ended(Outcome(other_side(side), reason))

    def flagged(self) -> CasualGame:
        """The mover's time has run out."""
        self.require("playing")
        ending = timeout_outcome(self.state, self.state.to_move)
        return replace(self._ended(ending), elapsed=self.time_left)

    def again(self, invitation: str | None) -> CasualGame:
        """A rematch. The players change sides, unless the second begins, as after a handicap."""

        def seat_across_from(side: Side) -> Participant:
            seat, rules = self.players[other_side(side)], self.start.game
            is_nameless = seat.name == views.side_name(rules, other_side(side))
            return replace(seat, name=views.side_name(rules, side)) if is_nameless else seat

        swapped = {side: seat_across_from(side) for side in SIDES}
        players = swapped if self.start.to_move == "first" else self.players
        return CasualGame(self.start, self.start, players, self.control, invitation).rolled()

    def require(self, *phases: Phase) -> None:
        if self.phase not in phases:
            raise InputError(f"the game is {_PHASE_WORDS[self.phase]}")

    def require_no_rival(self) -> None:
        """Refuse an engine's help while a friend by link is playing without it."""
        if self.is_linked and self.phase != "over":
            raise InputError("a game by link can be analysed only once it is over")

    def record(self) -> GameRecord:
        first, second = (self.players[side].name for side in SIDES)
        earlier: list[float | None] = [None] * len(self.start.moves)
        spent = earlier + [row["side"] and row["spent"] for row in self.rows]
        tags = {"Event": "Casual game", "Date": self.day}
        times = spent if self.control.base else []
        record = GameRecord.of(
            self.state, players=(first, second), outcome=self.ending, tags=tags, spent=times
        )
        if self.phase == "counting":  # the score is only proposed
            record.tags = {k: v for k, v in record.tags.items() if k not in RESULT_TAGS}
            record.root.main_line()[-1].extras = None
        return record

    def summary(self) -> Json:
        names = [self.players[side].name for side in SIDES]
        summary = views.summary(self.state.game, names, self.rows, self.ending)
        return summary | {"preview": preview(self.start, self.rows)}

    def to_json(self) -> Json:
        game = self.state.game
        return {
            "game": game.name,
            "options": dict(game.origin.options),
            "position": None if self.start is game.start() else self.start.position,
            "seats": {side: vars(player) for side, player in self.players.items()},
            "control": asdict(self.control),
            "day": self.day,
            **self._progress_since(0),
            "paused": self.is_paused,
            "invitation": self.invitation,
            "offer": self.offer and asdict(self.offer),
            "taken_back": list(self.taken_back),
            "rematch": self.rematch,
            "free_moves": self.free_moves,
            **({"counted_with": self.counted_with} if self.counted_with else {}),
            **({"dice": self.dice.seed} if game.has_chance else {}),
        }

    @classmethod
    def from_json(cls, saved: Json, library: Library) -> CasualGame:
        game = library.game(saved["game"], saved["options"], is_saved=True)
        start = game.start() if saved["position"] is None else game.position(saved["position"])
        loaded = cls(
            start,
            start,
            {side: Participant(**saved["seats"][side]) for side in SIDES},
            TimeControl(**saved["control"]),
            invitation=saved.get("invitation"),
            day=saved["day"],
            is_paused=saved.get("paused", False),
            offer=Offer(**saved["offer"]) if saved.get("offer") else None,
            taken_back=tuple(saved.get("taken_back", ())),
            rematch=saved.get("rematch"),
            dice=Dice(saved.get("dice") or ""),
            free_moves=saved.get("free_moves", 2 if "paused" in saved else 1),
            counted_with=saved.get("counted_with"),
        )
        try:
            loaded = loaded._advanced(saved)
        except MoveError as error:
            raise InputError(f"this game is damaged, or its rules have changed: {error}") from None
        return loaded.rolled() if loaded.state.is_chance else loaded  # if the rules have changed

    def _progress_since(self, ply: int) -> Json:
        """All that has happened after so many moves, in the form that `_advanced` takes."""
        return {
            "moves": [[row["move"], row["spent"]] for row in self.rows[ply:]],
            "dead": self.state.agreed_dead(),
            "ending": self.ending and asdict(self.ending),
            "thought": self.elapsed,
        }

    def _advanced(self, progress: Json) -> CasualGame:
        game = self
        for move, spent in progress["moves"]:
            game = game._with_move(move, spent)
        state = game.state
        if progress["dead"] is not None and isinstance(state, CompiledState):
            state = state.agree(progress["dead"])
        ending = Outcome(**progress["ending"]) if progress["ending"] else None
        return replace(game, state=state, ending=ending, elapsed=progress["thought"])
