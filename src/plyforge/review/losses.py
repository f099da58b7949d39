"""What a mistake loses: a mate, material, a group or an area. Where that is unsure, it is not said.

The evidence is the judge's two lines, the one that punishes the move and the better one. A loss
must show in the first and not in the second, and be large enough to account for the move's cost.
The game's description supplies the words.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

from plyforge.core.analysis import Analysis, Line, Loss, Result, Score
from plyforge.core.game import State
from plyforge.core.text import counted
from plyforge.review.material import Trade, pieces_of, pieces_text, quiet_plies
from plyforge.review.moves import MAX_PV_LENGTH, MoveReview

# A line is followed at least so far, to see that a loss lasts, and at most so far, to see it end.
_LEAST_PLIES, _MOST_PLIES = MAX_PV_LENGTH + 2, 2 * MAX_PV_LENGTH
_SOON = 6  # plies. After that the smallest loss, such as a pawn, may be the line's own choice
_MAIN_SHARE = 0.7  # of a line's whole loss: what falls after that is not mentioned
_LEAST_SHARE_OF_COST = 0.25
_LEAST_SHARE_IN_SCORE = 0.5  # of a missed win: if the score falls by less, it was not free
_MOST_SHARE_INSTEAD = 1 / 3  # of a missed win, that the move which was played may win


@dataclass(frozen=True)
class LossFinder:
    """Both searches analyse a position afresh."""

    search: Callable[[State], Analysis]
    search_deep: Callable[[State], Analysis]

    def explained(self, move: MoveReview) -> MoveReview:
        """The move with its loss, and with lines that are long enough to show it."""
        loss = self._loss_of(move)
        if loss is None or loss.cells:
            return replace(move, loss=loss)
        reply = extended(move.state.play(move.move), move.reply, MAX_PV_LENGTH, self.search)
        better = extended(move.state, move.best.pv, MAX_PV_LENGTH, self.search)
        return replace(move, loss=loss, reply=reply, best=replace(move.best, pv=better))

    def _loss_of(self, move: MoveReview) -> Loss | None:
        description = move.state.game.description
        if description.ownership_loss is not None:
            return self._lost_ground(move)
        ending = self._ending(move)
        # The loser of a forced mate gives up pieces only to delay it.
        if ending or move.score.plies or move.best.score.plies or not description.piece_values:
            return ending
        return self._material(move)

    def _ending(self, move: MoveReview) -> Loss | None:
        after, names = move.state.play(move.move), move.state.game.description.endings
        score, best, outcome = move.score, move.best.score, after.outcome
        # A win on the spot is a proof, even from a judge that gives only forecasts.
        if move.reply and after.to_move != move.side and _wins_at_once(after, move.reply[0]):
            score = Score.proof("loss", 2)
        if _wins_at_once(move.state, move.best.move):
            best = Score.proof("win", 1)
        if allowed := self._forced_win(move.state, [move.move, *move.reply], score, "loss"):
            return Loss("ending", f"It allows {allowed}.")
        if outcome and outcome.winner is None and outcome.reason in names:
            return Loss("ending", f"It ends the game in {names[outcome.reason]}.")
        if missed := self._forced_win(move.state, move.best.pv, best, "win"):
            return Loss("ending", f"It misses {missed}.")
        return None

    def _forced_win(self, start: State, pv: list[str], score: Score, result: Result) -> str | None:
        """Such as "mate in 2 moves", if `result` is proven and the line ends as the proof says."""
        plies = score.plies or len(pv)
        if score.result != result or plies > _MOST_PLIES:
            return None
        *states, end = _states(start, extended(start, pv, plies, self.search))
        if end.outcome is None or end.outcome.winner is None or len(states) != plies:
            return None
        name = start.game.description.endings.get(end.outcome.reason, "a win")
        moves = sum(state.to_move == end.outcome.winner for state in states)
        if not moves:  # the move itself loses, as a perpetual check does in shogi
            return None
        distance = f" in {'at most ' * score.within}{counted(moves, 'move')}"
        return name + distance if score.plies else name

    def _material(self, move: MoveReview) -> Loss | None:
        played = _trades(move.state, [move.move, *move.reply], self.search)
        better = _trades(move.state, move.best.pv, self.search)
        lost = _main_loss(_lasting_losses(played, move.state))
        claims = []
        is_avoidable = lost and (not better or better[-1].gain >= lost.gain / 2)
        if lost and is_avoidable and (text := _loss_text(lost)):
            claims.append((-lost.gain, Loss("material", text, plies=lost.plies - 1)))
        won = self._missed_win(move, played, better)
        if won and (text := _miss_text(won, move)):
            claims.append((won.gain, Loss("material", text)))
        amount, claim = max(claims, key=lambda each: each[0], default=(0.0, None))
        return claim if amount >= _LEAST_SHARE_OF_COST * (_fall(move) or 0.0) else None

    def _missed_win(
        self, move: MoveReview, played: list[Trade], better: list[Trade]
    ) -> Trade | None:
        """What the better line wins and the move does not, as far as a second look confirms it."""

        def lasting_wins(trades: list[Trade]) -> list[Trade]:
            """As the opponent's losses."""
            return _lasting_losses([trade.reversed() for trade in trades], move.state)

        wins = lasting_wins(better)
        if not (wins and played) or _wins_as_much(played, wins[-1].reversed()):
            return None
        confirmed = lasting_wins(self._played_out(move.state, move.best.move))
        main = _main_loss([win for win in wins if confirmed and win.gain >= confirmed[-1].gain])
        if main is None:
            return None
        won, fall = main.reversed(), _fall(move)
        is_paid_for = fall is not None and fall < _LEAST_SHARE_IN_SCORE * won.gain
        if is_paid_for or won.won & played[-1].won:
            return None
        return None if _wins_as_much(played + self._played_out(move.state, move.move), won) else won

    def _played_out(self, start: State, move: str) -> list[Trade]:
        """The trades after a move, with a new search at every ply.

        The later moves of a search's own line have had little thought. There a side may give up a
        piece that it could keep, or put off taking one.
        """

        def one_move(state: State) -> Analysis:
            found = self.search(state)
            return Analysis([Line([found.move], found.score)])

        return _trades(start, [move], one_move)

    def _lost_ground(self, move: MoveReview) -> Loss | None:
        explain = move.state.game.description.ownership_loss
        if explain is None or move.unit != "points":
            return None
        better, played = (self._ownership(move.state, each) for each in (move.best.move, move.move))
        return explain(move.state, better, played, move.cost) if better and played else None

    def _ownership(self, state: State, move: str) -> dict[str, float]:
        """The mover's, after a move. It is the game's own estimate if the judge has none."""
        after = state.play(move)
        if after.outcome is not None:
            return {}
        found = self.search_deep(after)
        owners = found.ownership
        if owners is None:
            after = after.play(found.move)  # which rollouts may not find
            owners = after.estimate_ownership() or {}
        sign = 1 if after.to_move == state.to_move else -1
        return {point: sign * share for point, share in owners.items()}


def extended(
    start: State, pv: list[str], plies: int, search: Callable[[State], Analysis]
) -> list[str]:
    """A line of so many plies, or up to a roll or the end. New searches carry on a short one."""
    state, waiting, line = start, pv, list[str]()
    while len(line) < plies and state.outcome is None and not state.is_chance:
        move, *waiting = waiting or search(state).pv
        line.append(move)
        state = state.play(move)
    return line


def _wins_at_once(state: State, move: str) -> bool:
    outcome = None if state.is_chance else state.play(move).outcome
    return outcome is not None and outcome.winner == state.to_move


def _states(start: State, line: list[str]) -> list[State]:
    return list(accumulate(line, lambda state, move: state.play(move), initial=start))


def _fall(move: MoveReview) -> float | None:
    """By how much the score falls, in the unit of the pieces' values."""
    before, after = move.best.score.points, move.score.points
    return None if before is None or after is None else before - after


def _trades(start: State, pv: list[str], search: Callable[[State], Analysis]) -> list[Trade]:
    """The balance at each quiet place of a line, if it calms down and nobody wins in it."""
    for length in range(_LEAST_PLIES, _MOST_PLIES + 1, 2):
        states = _states(start, extended(start, pv, length, search))
        if states[-1].outcome and states[-1].outcome.winner:
            break
        quiet = quiet_plies(states)
        if quiet and pieces_of(states[quiet[-1]]) == pieces_of(states[-1]):
            return [Trade.between(start, states[ply], ply) for ply in quiet]
    return []


def _lasting_losses(trades: list[Trade], start: State) -> list[Trade]:
    """The trades, within the line that is shown, that lose what is not won back.

    After that line a larger loss may shrink by the least of the pieces, such as a pawn.
    """
    least_value = min(start.game.description.piece_values.values())
    shown = [trade for trade in trades if trade.plies <= MAX_PV_LENGTH]

    def lasts(trade: Trade, later: Trade) -> bool:
        may_shrink = later.plies > MAX_PV_LENGTH and trade.gain < -2 * least_value
        return later.gain <= trade.gain + (least_value if may_shrink else 0)

    return [
        trade
        for index, trade in enumerate(shown)
        if trade.gain < (0 if trade.plies <= _SOON else -least_value)
        and all(lasts(trade, later) for later in trades[index:])
    ]


def _main_loss(lasting: list[Trade]) -> Trade | None:
    """The first that makes up most of the last."""
    return next((trade for trade in lasting if trade.gain <= _MAIN_SHARE * lasting[-1].gain), None)


def _wins_as_much(trades: list[Trade], missed: Trade) -> bool:
    """Whether much the same is won at any quiet place, even if it is lost again afterwards."""
    return any(trade.gain > _MOST_SHARE_INSTEAD * missed.gain for trade in trades)


def _loss_text(trade: Trade) -> str | None:
    if trade.promoted:
        return None
    parts = []
    if trade.captures < 0:
        parts.append(f"loses {pieces_text(trade.lost)}{_in_return(trade)}")
    if trade.conceded:
        parts.append(f"lets the opponent get {pieces_text(trade.conceded)}")
    return f"It {', and '.join(parts)}."


def _miss_text(trade: Trade, move: MoveReview) -> str | None:
    if trade.conceded:
        return None
    parts = []
    if trade.captures > 0:
        verb = "take" if _is_behind_in_an_exchange(move.state) else "win"
        parts.append(f"{verb} {pieces_text(trade.won)}{_in_return(trade.reversed())}")
    if trade.promoted:
        parts.append(f"get {pieces_text(trade.promoted)}")
    return f"It misses the chance to {', and to '.join(parts)}."


def _is_behind_in_an_exchange(state: State) -> bool:
    """Whether the mover has lost material since play was last quiet. To take back wins nothing."""
    lately = state.history()[-MAX_PV_LENGTH:]
    start = lately[max(quiet_plies(lately), default=0)]
    trade = Trade.between(start, state, 0)
    return (trade if start.to_move == state.to_move else trade.reversed()).gain < 0


def _in_return(trade: Trade) -> str:
    return f" for {pieces_text(trade.won)}" if trade.won else ""
