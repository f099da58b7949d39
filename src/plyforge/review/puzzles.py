"""Puzzles from the mistakes in a game: positions in which just one move is good.

1. A quick review finds the large mistakes.
2. Each gives two candidates: the position in which the better move was missed, and the one in
   which the mistake can be punished.
3. The review's move, and then all the other moves together, are searched deeply, and once more
   deeper still. Both times the move must be good, and the best of the others clearly worse.

A puzzle is a `GameRecord` whose main line begins with the answer, so any program can open it. It
is checked as it will be read back, without the game's history.
"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from plyforge.core.analysis import Score
from plyforge.core.game import Game, Side, State
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.records import GameRecord, Node, parse_records, record_text
from plyforge.records.formats import lossless_format
from plyforge.records.tags import player_tags
from plyforge.review.analysis import judging, review_with
from plyforge.review.engine import ReviewEngine, deeper
from plyforge.review.losses import extended
from plyforge.review.material import Trade, pieces_of
from plyforge.review.moves import LEAST_COSTS, MoveReview, Unit, cost_text, gap

_ANSWER_MARK, _MISTAKE_MARK = 1, 2  # PGN's numeric annotation glyphs for ! and ?
_TASK = "Find the only good move."
_SOURCE_TAGS = ("Event", "Site", "Date", "Round")
_SOLUTION_PLIES = 7  # the answer, and the play that is expected after it
EFFORT = 0.2  # of a review's usual work, since only large mistakes matter
_OVERLOOKED: dict[Unit, float] = {"chances": 0.08, "points": 2.0}  # beyond an inaccuracy
# In winning chances, between the answer and any other move, at the first check and at the second.
# Stronger engines find about two thirds of the gap, and less where it is small.
_LEAST_GAPS = 0.25, 0.35
# The answer must not leave the game lost, nor any other move leave it won.
_LEAST_WIN_RATE, _MOST_RIVAL_WIN_RATE = 0.35, 0.6
_MOST_RIVAL_OF_A_WIN = 0.7  # a proven win cannot have been overrated, so it needs a smaller gap


def find_puzzles(
    record: GameRecord,
    player: str | Player = "best",
    *,
    time: float | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[GameRecord]:
    """Make exercises with one clear answer from the mistakes in a record's main line.

    Each is a record whose main line begins with the answer. The arguments are `review_record`'s.
    """
    limits = Limits(time=time, depth=depth, nodes=nodes)
    with judging(record, player) as (fitted, judge):
        return puzzles_in(puzzle_engine(judge, limits), fitted, stop, on_progress)


def require_puzzles(game: Game) -> None:
    """A puzzle is a line of moves, and dice would not keep to it."""
    game.require_no_chance("a puzzle")


def puzzle_engine(player: Player, limits: Limits) -> ReviewEngine:
    """An engine that overlooks small mistakes. It estimates no noise, since puzzles are checked."""
    engine = ReviewEngine.of(player, limits, EFFORT)
    noise = {unit: max(engine.least_noise[unit], least) for unit, least in _OVERLOOKED.items()}
    return replace(engine, least_noise=noise, is_measured=True)


def puzzles_in(
    engine: ReviewEngine,
    record: GameRecord,
    stop: threading.Event | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[GameRecord]:
    """The puzzles of a record's main line, in order. If `stop` is set, some may be missing."""
    require_puzzles(record.game)
    stop = stop or threading.Event()
    review = review_with(engine, record, stop, on_progress)
    checker = _AnswerChecker(engine, review.unit, stop)
    puzzles: dict[tuple[Side, str], GameRecord] = {}
    for candidate in _candidates(review.moves):
        # A move that is overlooked for several turns running makes one puzzle.
        key = candidate.state.to_move, candidate.answer
        start = None if key in puzzles else _without_history(candidate.state)
        if start and (line := checker.only_good_line(start, candidate.answer)):
            puzzles[key] = _puzzle(record, start, line, candidate)
    return list(puzzles.values())


@dataclass(frozen=True)
class _Candidate:
    """`played` is the mistake that was made here, and `punished` the one that led here."""

    state: State
    answer: str
    played: MoveReview | None = None
    punished: MoveReview | None = None


def _candidates(moves: list[MoveReview]) -> Iterator[_Candidate]:
    for previous, move in zip([None, *moves], [*moves, None], strict=True):
        punished = previous if previous and _can_be_punished(previous) else None
        if move and move.verdict:
            yield _Candidate(move.state, move.best.move, move, punished)
        elif punished:
            state = punished.state.play(punished.move)
            yield _Candidate(state, punished.reply[0], punished=punished)


def _can_be_punished(move: MoveReview) -> bool:
    """By the opponent, and with more than the recapture that ends an even exchange."""
    after = move.state.play(move.move)
    if not (move.verdict and move.reply) or after.to_move == move.side:
        return False
    answered = after.play(move.reply[0])
    is_exchange = pieces_of(move.state) != pieces_of(after) != pieces_of(answered)
    return not (is_exchange and Trade.between(move.state, answered, 2).gain >= 0)


def _without_history(state: State) -> State | None:
    """The state as a record holds it, unless that changes its moves, as losing a ko ban does."""
    text = record_text(GameRecord(state), lossless_format(state.game))
    start = next(parse_records(text, state.game)).start
    return start if start.legal_moves() == state.legal_moves() else None


@dataclass(frozen=True)
class _AnswerChecker:
    engine: ReviewEngine
    unit: Unit
    stop: threading.Event

    def only_good_line(self, state: State, answer: str) -> list[str] | None:
        others = [move for move in state.legal_moves() if move != answer]
        if not others:
            return None
        checks = self.engine.deep, deeper(self.engine.deep)
        for limits, least_gap in zip(checks, _LEAST_GAPS, strict=True):
            best = self.engine.analyze(state, limits, self.stop, [answer])
            rival = self.engine.analyze(state, limits, self.stop, others).score
            if self.stop.is_set() or not self._is_clear(best.score, rival, least_gap):
                return None
        search = partial(self.engine.analyze, limits=self.engine.shallow, stop=self.stop)
        return extended(state, best.pv, _SOLUTION_PLIES, search)

    def _is_clear(self, best: Score, rival: Score, least_gap: float) -> bool:
        if self.unit == "points":
            least = LEAST_COSTS["points"]["mistake"] + self.engine.least_noise["points"]
            return gap(best, rival, "points") >= least
        if best.result == "win":
            return rival.win_rate <= _MOST_RIVAL_OF_A_WIN
        is_decisive = best.win_rate >= _LEAST_WIN_RATE and rival.win_rate <= _MOST_RIVAL_WIN_RATE
        return is_decisive and gap(best, rival, "chances") >= least_gap


def _puzzle(source: GameRecord, start: State, line: list[str], candidate: _Candidate) -> GameRecord:
    root = Node(comment=_TASK)
    answer = root.add(line[0], marks=(_ANSWER_MARK,))
    _continue(answer, line[1:])
    if punished := candidate.punished:
        answer.comment = f"This punishes {punished.label}. {_cost_of(punished, 'That move')}"
    if played := candidate.played:
        comment = f"The game had {played.label}. {_cost_of(played, 'It')}"
        _continue(root.add(played.move, marks=(_MISTAKE_MARK,), comment=comment), played.refutation)
    names = (*_SOURCE_TAGS, *player_tags(source.game))
    return GameRecord(
        start, {name: source.tags[name] for name in names if name in source.tags}, root
    )


def _continue(node: Node, moves: list[str]) -> None:
    for move in moves:
        node = node.add(move)


def _cost_of(move: MoveReview, subject: str) -> str:
    return f"{subject} {cost_text(move)}. {move.loss.text if move.loss else ''}".strip()
