"""Searching a game's positions to see what each move cost.

Every position gets a glance, and a move is worth what the next position is. Where the two scores
are far apart, the judge looks closer: at both positions, and at the one after its own choice. A
search tends to flatter the side to move, and that cancels out between two replies. A move that
still looks bad has its refutation played, and searched again, in case that was a mirage.

Each search starts from nothing, so a position's score does not depend on what was searched before.
"""

import re
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import NamedTuple

from plyforge.core.analysis import Line, Score
from plyforge.core.game import State
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.errors import InputError, OptionError
from plyforge.games import catalog as games
from plyforge.players import catalog
from plyforge.records import GameRecord
from plyforge.records.numbering import move_numbers
from plyforge.records.steps import resumed
from plyforge.review import engine
from plyforge.review.model import LEAST_COSTS, MoveReview, Review, Unit
from plyforge.review.summary import board_size
from plyforge.solve.solution import OPPOSITE, result_of

_LONGEST_LINE = 10
# The comment by which plyforge's tournaments, Cute Chess and fastchess mark an opening's moves
_FROM_A_BOOK = re.compile(r"book\s*($|[,;])", re.IGNORECASE)


def review_record(
    record: GameRecord,
    player: str | Player = "best",
    *,
    time: float | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Review:
    """Find what each move of a record's main line cost, and the better moves.

    The limits are for a first look at each position, and suspect moves get more. With none the
    work suits the player, and a spec is seeded, so that the review repeats exactly. `on_progress`
    is told how many moves are done, and of how many. Setting `stop` returns those that are done.
    """
    if not isinstance(record, GameRecord):
        raise InputError(f"{record!r} is not a GameRecord; read it first with plyforge.read_record")
    limits = Limits(time, depth, nodes)
    if isinstance(player, str) or player.game != record.game:
        record = on_own_board(record)
    with (
        catalog.player(engine.seeded(player), record.game)
        if isinstance(player, str)
        else nullcontext(player)
    ) as thinker:
        judge = engine.ReviewEngine.of(thinker, limits)
        return review_with(judge, record, stop, on_progress)


def review_with(
    judge: engine.ReviewEngine,
    record: GameRecord,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Review:
    turns = turns_of(record)

    def report() -> None:
        if on_progress is not None:
            on_progress(len(inquiry.moves), len(turns))

    inquiry = _Inquiry(judge, turns, stop or threading.Event(), report)
    with suppress(_Stopped):
        inquiry.run()
    moves, unit = inquiry.moves, inquiry.unit
    if len(moves) > 2 and all(move.best.score == Score(0.0) for move in moves):
        raise OptionError(f"{judge.name} gives no scores, so it cannot review a game")
    noise = judge.noise(unit, [*inquiry.revisions.values()])
    moves = [replace(move, noise=noise) for move in moves]
    return Review(record, judge.name, unit, moves, judge.is_measured)


def on_own_board(record: GameRecord) -> GameRecord:
    """SGF is read as 19x19 Go whatever its size, but a player or a network is made for one size."""
    size = board_size(record)
    if size is None or size == record.game.options["size"]:
        return record
    return replace(record, start=games.game("go", size=size).position(record.start.position))


class Turn(NamedTuple):
    """A move of a record, before it is judged."""

    ply: int
    number: str
    state: State
    move: str
    given: bool


def turns_of(record: GameRecord) -> list[Turn]:
    nodes = (node for node in record.root.main_line() if node.move is not None)
    steps = zip(move_numbers(record), record.states(), record.moves, nodes, strict=False)
    turns = []
    for ply, (number, state, move, node) in enumerate(steps, 1):
        is_given = record.game.is_null_move(move) or bool(_FROM_A_BOOK.match(node.comment))
        turns.append(Turn(ply, number, resumed(state), move, is_given))
    return turns


class _Stopped(Exception):
    pass


class _Inquiry:
    """One game's searches. `moves` holds only findings that have had all the looks they need."""

    def __init__(
        self,
        judge: engine.ReviewEngine,
        turns: list[Turn],
        stop: threading.Event,
        report: Callable[[], None],
    ) -> None:
        self.judge, self.turns, self.stop, self.report = judge, turns, stop, report
        self.moves: list[MoveReview] = []
        self.unit: Unit = "chances"
        self.revisions: dict[tuple[Score, Score], float] = {}
        """By how much the judge changed a score, each time that it looked deeper."""
        self._glances: dict[State, Line] = {}
        self._closer: dict[State, Line] = {}

    def run(self) -> None:
        for index, turn in enumerate(self.turns):
            if index == 0:
                self.unit = _unit_of(turn.state, self._glance(turn.state))
            self.moves.append(self._judged(turn))
            self._reconsider_before(index)
            self.report()

    def _reconsider_before(self, index: int) -> None:
        """A closer look may show that the game had turned already, so the blame moves back."""
        while index and self.turns[index].state in self._closer:
            index -= 1
            was_studied = self.turns[index].state in self._closer
            self.moves[index] = self._judged(self.turns[index])
            if was_studied:
                return

    def _judged(self, turn: Turn) -> MoveReview:
        first = self._compared(turn, self._known)
        least = self.judge.least_suspect(self.unit)
        if turn.given or first.exact or abs(self._gap(first.best.score, first.score)) < least:
            return first
        if first.cost and (second := self._verified(first, self._known)).cost < least:
            return second
        closer = self._compared(turn, self._look_closer)
        verified = self._verified(closer, self._look_closer)
        if verified.cost < least or verified.score.proven or not verified.reply:
            return verified
        return min(verified, self._refuted(closer), key=lambda move: move.cost)

    def _compared(self, turn: Turn, look: Callable[[State], Line]) -> MoveReview:
        best = look(turn.state)
        score, reply = _worth(turn.state, turn.move, look)
        facts = turn.ply, turn.number, turn.state, turn.move
        return MoveReview(*facts, score, reply, best, self.unit, given=turn.given)

    def _verified(self, move: MoveReview, look: Callable[[State], Line]) -> MoveReview:
        """The judge's own choice is searched as the move was, and keeps the lower of its scores."""
        best = move.best
        if best.score.proven or move.cost < LEAST_COSTS[self.unit]["inaccuracy"]:
            return move
        score, reply = _worth(move.state, best.move, look)
        self._note_revision(best.score, score)
        if not score.proven and self._gap(best.score, score) <= 0:
            return move
        return replace(move, best=Line([best.move, *reply][:_LONGEST_LINE], score))

    def _refuted(self, move: MoveReview) -> MoveReview:
        """The move, with the score that it has once the expected reply has been played."""
        after = move.state.play(move.move)
        score, _ = _worth(after, move.reply[0], self._look_closer)
        forecast = Score(score.value, score.points)  # one reply proves nothing of the others
        return replace(move, score=_backed_up(forecast, after.to_move == move.side))

    def _gap(self, higher: Score, lower: Score) -> float:
        if self.unit == "chances":
            return higher.win_rate - lower.win_rate
        if higher.points is None or lower.points is None:
            return 0.0
        return higher.points - lower.points

    def _note_revision(self, old: Score, new: Score) -> None:
        self.revisions[old, new] = abs(self._gap(old, new))

    def _known(self, state: State) -> Line:
        return self._closer.get(state) or self._glance(state)

    def _glance(self, state: State) -> Line:
        if state not in self._glances:
            self._glances[state] = self._search(state, self.judge.glance)
        return self._glances[state]

    def _look_closer(self, state: State) -> Line:
        if state not in self._closer:
            first = self._glances.get(state)
            if first and (first.score.proven or self.judge.closer == self.judge.glance):
                return first
            self._closer[state] = self._search(state, self.judge.closer)
            if first:
                self._note_revision(first.score, self._closer[state].score)
        return self._closer[state]

    def _search(self, state: State, limits: Limits) -> Line:
        player = self.judge.player
        player.new_game()
        found = player.analyze(
            state, time=limits.time, depth=limits.depth, nodes=limits.nodes, stop=self.stop
        )
        if self.stop.is_set():
            raise _Stopped
        self.report()
        score = found.score
        score = score if score.proven else Score.forecast(score.value, score.points)
        return Line(found.pv[:_LONGEST_LINE], score)


def _unit_of(state: State, best: Line) -> Unit:
    return "points" if state.game.name == "go" and best.score.points is not None else "chances"


def _worth(state: State, move: str, look: Callable[[State], Line]) -> tuple[Score, list[str]]:
    """What a move is worth to its mover, and the best line after it."""
    after = state.play(move)
    if after.outcome is not None:
        return _final_score(state, after), []
    reply = look(after)
    return _backed_up(reply.score, after.to_move == state.to_move), reply.pv


def _backed_up(score: Score, moves_again: bool) -> Score:
    """A position's score, as that of the move which led to it."""
    sign = 1 if moves_again else -1
    if score.result is None:
        points = None if score.points is None else sign * score.points
        return Score(sign * score.value, points)
    plies = None if score.plies is None else score.plies + 1
    result = score.result if sign > 0 else OPPOSITE[score.result]
    return Score.proof(result, plies, within=score.within)


def _final_score(state: State, end: State) -> Score:
    """The result of a finished game. If it rests on a guess at the dead stones, it is no proof."""
    settled = end.settle()
    outcome = settled.outcome
    assert outcome is not None
    sign = 0 if outcome.winner is None else 1 if outcome.winner == state.to_move else -1
    points = None if outcome.margin is None else sign * outcome.margin
    if outcome != end.outcome:
        return Score(sign, points)
    return replace(Score.proof(result_of(sign), 1), points=points)
