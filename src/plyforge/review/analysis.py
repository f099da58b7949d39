"""Searching a game's positions to see what each move cost.

1. Every position gets a shallow search, and a move's score is that of the position after it.
2. Where the scores before and after a move are far apart, both positions get a deep search.
3. So does the position after the engine's own choice. A search tends to flatter the side to move,
   and that bias cancels out when the two replies are compared.
4. If the move still looks bad, its refutation is played and searched too, in case it was only a
   horizon effect.
5. If it is a mistake, `losses` works out from the two lines what it loses.

Each search starts from nothing, so a position's score does not depend on what was searched before.
Where dice are to be rolled, every outcome is searched, and `luck` takes the mean.
"""

import hashlib
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.dice import before_rolls
from plyforge.core.game import Side, State
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.errors import InputError, OptionError
from plyforge.players import catalog
from plyforge.records import GameRecord
from plyforge.records.numbering import move_numbers
from plyforge.records.reading import on_own_board
from plyforge.review.engine import ReviewEngine, seeded
from plyforge.review.losses import LossFinder
from plyforge.review.luck import expected_score
from plyforge.review.model import Review
from plyforge.review.moves import LEAST_COSTS, MAX_PV_LENGTH, MoveReview, Unit, gap
from plyforge.solve.solution import back_up, result_of

# The comment by which plyforge's tournaments, Cute Chess and fastchess mark an opening's moves
_BOOK_COMMENT = re.compile(r"book\s*($|[,;])", re.IGNORECASE)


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
    limits = Limits(time=time, depth=depth, nodes=nodes)
    with judging(record, player) as (fitted, judge):
        return review_with(ReviewEngine.of(judge, limits), fitted, stop, on_progress)


@contextmanager
def judging(record: GameRecord, player: str | Player) -> Iterator[tuple[GameRecord, Player]]:
    """The record on the player's board, and the player. One made from a spec is closed after."""
    if not isinstance(record, GameRecord):
        raise InputError(f"{record!r} is not a GameRecord; read it first with plyforge.read_record")
    if isinstance(player, str) or player.game != record.game:
        record = on_own_board(record)
    if not isinstance(player, str):
        yield record, player
        return
    with catalog.player(seeded(player), record.game) as opened:
        yield record, opened


def review_with(
    engine: ReviewEngine,
    record: GameRecord,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    searched: dict[str, Any] | None = None,
) -> Review:
    """Like `review_record`, with an engine whose limits are settled.

    Each finished search is put in `searched` as JSON data. Given that again, with the same engine
    and record, a review that was stopped goes on without repeating them.
    """
    stop, searched = stop or threading.Event(), {} if searched is None else searched
    analysis = _GameAnalysis(engine, recorded_moves(record), stop, on_progress, searched)
    with suppress(_ReviewStopped):
        analysis.run()
    moves, unit = analysis.moves, analysis.unit
    chosen = [move for move in moves if not move.is_roll]
    if len(chosen) > 2 and all(move.best.score == Score(0.0) for move in chosen):
        raise OptionError(f"{engine.name} gives no scores, so it cannot review a game")
    noise = engine.noise(unit, list(analysis.revisions.values()))
    moves = [replace(move, noise=noise) for move in moves]
    moves = [move if move.verdict else replace(move, loss=None) for move in moves]
    return Review(record, engine.credit, unit, moves, engine.is_measured)


class RecordedMove(NamedTuple):
    """A move of a record before it is reviewed. Its fields are those of `MoveReview`."""

    ply: int
    number: str
    state: State
    move: str
    given: bool


def recorded_moves(record: GameRecord) -> list[RecordedMove]:
    nodes = (node for node in record.root.main_line() if node.move is not None)
    steps = zip(move_numbers(record), record.states(), record.moves, nodes, strict=False)
    played = []
    for ply, (number, state, move, node) in enumerate(steps, 1):
        is_book = bool(_BOOK_COMMENT.match(node.comment))
        is_given = is_book or state.is_chance or record.game.is_null_move(move)
        played.append(RecordedMove(ply, str(number), state.ready_for_move(), move, is_given))
    return played


class _ReviewStopped(Exception):
    pass


@dataclass
class _GameAnalysis:
    """One game's searches. `moves` holds only the moves that need no further search."""

    engine: ReviewEngine
    played: list[RecordedMove]
    stop: threading.Event
    on_progress: Callable[[int, int], None] | None
    searched: dict[str, Any]
    moves: list[MoveReview] = field(default_factory=list)
    unit: Unit = "chances"
    revisions: dict[tuple[Score, Score], float] = field(default_factory=dict)
    """By how much the engine changed a score, each time that it searched deeper."""
    _shallow_results: dict[State, Line] = field(default_factory=dict)
    _deep_results: dict[State, Line] = field(default_factory=dict)

    def _report(self) -> None:
        if self.on_progress is not None:
            self.on_progress(len(self.moves), len(self.played))

    def run(self) -> None:
        for index, recorded in enumerate(self.played):
            if index == 0:
                self.unit = _unit_of(recorded.state, self._search_shallow(recorded.state))
            self.moves.append(self._review_move(recorded))
            self._revisit_before(index)
            self._report()

    def _revisit_before(self, index: int) -> None:
        """A deep search may show that the game had turned already, so review earlier moves too."""
        while index and self.played[index].state in self._deep_results:
            index -= 1
            was_searched_deep = self.played[index].state in self._deep_results
            self.moves[index] = self._review_move(self.played[index])
            if was_searched_deep:
                return

    def _review_move(self, recorded: RecordedMove) -> MoveReview:
        if recorded.state.is_chance:
            return self._review_roll(recorded)
        move = self._judge_move(recorded)
        if replace(move, noise=self.engine.least_noise[self.unit]).verdict is None:
            return move
        limits = self.engine.shallow, self.engine.deep
        return LossFinder(*(partial(self._analyze, limits=each) for each in limits)).explained(move)

    def _review_roll(self, recorded: RecordedMove) -> MoveReview:
        """Rolls that follow each other are one throw, and the last of them has all its luck."""
        score = expected = self._search_shallow(before_rolls(recorded.state)).score
        if not recorded.state.play(recorded.move).is_chance:
            score, _ = self._score_move(recorded.state, recorded.move, self._search_shallow)
        best = Line([recorded.move], expected)
        return MoveReview(**recorded._asdict(), score=score, reply=[], best=best, unit=self.unit)

    def _judge_move(self, recorded: RecordedMove) -> MoveReview:
        first = self._compare(recorded, self._deepest_result)
        threshold = self.engine.suspect_cost(self.unit)
        if (
            recorded.given
            or first.exact
            or abs(gap(first.best.score, first.score, self.unit)) < threshold
        ):
            return first
        if (
            first.cost
            and (second := self._verify_best(first, self._deepest_result)).cost < threshold
        ):
            return second
        deep = self._compare(recorded, self._search_deep)
        verified = self._verify_best(deep, self._search_deep)
        if verified.cost < threshold or verified.score.proven or not verified.reply:
            return verified
        return min(verified, self._verify_refutation(deep), key=lambda move: move.cost)

    def _compare(self, recorded: RecordedMove, search: Callable[[State], Line]) -> MoveReview:
        best = search(recorded.state)
        score, reply = self._score_move(recorded.state, recorded.move, search)
        return MoveReview(**recorded._asdict(), score=score, reply=reply, best=best, unit=self.unit)

    def _verify_best(self, move: MoveReview, search: Callable[[State], Line]) -> MoveReview:
        """Search the engine's choice as the played move was, and keep the lower of its scores."""
        best = move.best
        if best.score.proven or move.cost < LEAST_COSTS[self.unit]["inaccuracy"]:
            return move
        score, reply = self._score_move(move.state, best.move, search)
        self._note_revision(best.score, score)
        if not score.proven and gap(best.score, score, self.unit) <= 0:
            return move
        return replace(move, best=Line([best.move, *reply][:MAX_PV_LENGTH], score))

    def _verify_refutation(self, move: MoveReview) -> MoveReview:
        """The move, with the score that it has once the expected reply has been played."""
        after = move.state.play(move.move)
        score, _ = self._score_move(after, move.reply[0], self._search_deep)
        forecast = Score(score.value, score.points)  # one reply proves nothing of the others
        return replace(move, score=back_up(forecast, moves_again=after.to_move == move.side))

    def _note_revision(self, old: Score, new: Score) -> None:
        self.revisions[old, new] = abs(gap(old, new, self.unit))

    def _deepest_result(self, state: State) -> Line:
        return self._deep_results.get(state) or self._search_shallow(state)

    def _search_shallow(self, state: State) -> Line:
        if state not in self._shallow_results:
            self._shallow_results[state] = self._search(
                state, self.engine.shallow, self._search_shallow
            )
        return self._shallow_results[state]

    def _search_deep(self, state: State) -> Line:
        if state not in self._deep_results:
            first = self._shallow_results.get(state)
            if first and (first.score.proven or self.engine.deep == self.engine.shallow):
                return first
            self._deep_results[state] = self._search(state, self.engine.deep, self._search_deep)
            if first:
                self._note_revision(first.score, self._deep_results[state].score)
        return self._deep_results[state]

    def _search(self, state: State, limits: Limits, cached: Callable[[State], Line]) -> Line:
        """At a chance node the line is empty, and the score is the first side's."""
        if state.is_chance:
            return Line([], expected_score(state, partial(self._first_sides_score, search=cached)))
        found = self._analyze(state, limits)
        score = found.score
        score = score if score.proven else Score.forecast(score.value, score.points)
        return Line(found.pv[:MAX_PV_LENGTH], score)

    def _analyze(self, state: State, limits: Limits) -> Analysis:
        is_deep = limits == self.engine.deep
        question = f"{state.key} {state.moves} {is_deep}"
        key = hashlib.blake2s(question.encode(), digest_size=8).hexdigest()
        if key not in self.searched:
            found = self.engine.analyze(state, limits, self.stop)
            if self.stop.is_set():
                raise _ReviewStopped
            self._report()
            ownership = found.ownership if is_deep else None
            self.searched[key] = [found.pv, asdict(found.score), ownership]
        pv, score, ownership = self.searched[key]
        return Analysis([Line(pv, Score(**score))], ownership=ownership)

    def _score_move(
        self, state: State, move: str, search: Callable[[State], Line]
    ) -> tuple[Score, list[str]]:
        """A move's score for its mover, and the best line after it."""
        after = state.play(move)
        if after.outcome is not None:
            return self._final_score(state.to_move, after), []
        reply = search(after)
        return back_up(reply.score, moves_again=after.to_move == state.to_move), reply.pv

    def _first_sides_score(self, state: State, search: Callable[[State], Line]) -> Score:
        if state.outcome is not None:
            return self._final_score("first", state)
        return back_up(search(state).score, moves_again=state.to_move == "first")

    def _final_score(self, side: Side, end: State) -> Score:
        """A finished game's result. If it rests on a guess at the dead stones, it is no proof."""
        settled = self.engine.settle(end)
        outcome = settled.outcome
        assert outcome is not None
        sign = 0 if outcome.winner is None else 1 if outcome.winner == side else -1
        points = None if outcome.margin is None else sign * outcome.margin
        if outcome != end.outcome:
            return Score(sign, points)
        return replace(Score.proof(result_of(sign), 1), points=points)


def _unit_of(state: State, best: Line) -> Unit:
    """Costs are in points if the game is won by a margin of them and the engine estimates it."""
    has_margin = state.game.description.score_unit == "points" and best.score.points is not None
    return "points" if has_margin else "chances"
