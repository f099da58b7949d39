"""The dice of a game between players: whose each roll is, and what it gives.

A roll is a ply that nobody chooses, and the rules do not say whom it is for. `roller` works that
out, so that a board can say who rolled and each side can have dice of its own.
"""

import secrets
from collections import Counter
from collections.abc import Iterable
from random import Random

from plyforge.core.game import SIDES, Side, State

MOST_DICE = 6
"""More rolls running than this are not one throw, but something like a shuffle."""
_OUTCOMES_TRIED = 36


class Dice:
    """Each side has its own stream of numbers, and its n-th roll takes the n-th of them.

    So two games with one seed give each side the same luck, however differently they go. With one
    stream, a single extra roll would hand each side the other's numbers from then on. A roll
    depends only on the seed and the game so far, so taking a move back cannot change it.
    """

    def __init__(self, seed: int | str | None = None) -> None:
        self.seed = secrets.token_hex(16) if seed is None else str(seed)
        self._counted: tuple[State | None, Counter[Side | None]] = None, Counter()

    def rolled(self, state: State) -> State:
        """The state after all the rolls that are due."""
        return state._after_outcomes(self._roll)

    def _roll(self, state: State) -> str:
        side = roller(state)
        return state.roll(Random(f"dice {self.seed} {side} {self._rolls_before(state)[side]}"))

    def _rolls_before(self, state: State) -> Counter[Side | None]:
        """How many each side has had. It goes on from the last count, if that is on the way."""
        known, known_rolls = self._counted
        rolls, at = Counter[Side | None](), state
        while at is not known and at.previous is not None:
            at = at.previous
            if at.is_chance:
                rolls[roller(at)] += 1
        if at is known:
            rolls += known_rolls
        self._counted = state, rolls
        return rolls


def roller(state: State) -> Side | None:
    """The side that the roll which is due is for, or None if it only sets the game up.

    It is the side that moves next, if that is the same whatever comes up. Otherwise it is the side
    that has just moved, as when a player of Pig chooses to roll and may lose the turn.
    """
    last = before_rolls(state).previous
    outcomes = state.legal_moves()[:_OUTCOMES_TRIED]
    further_rolls = 0 if last is None else MOST_DICE - 1
    following = {_next_mover(state.play(outcome), further_rolls) for outcome in outcomes} - {None}
    if len(following) == 1:
        return following.pop()
    return None if last is None else last.to_move


def _next_mover(state: State, most_rolls: int) -> Side | None:
    for _ in range(most_rolls):
        if state.is_chance:
            state = state.play(state.legal_moves()[0])
    return chooser(state)


def chooser(state: State) -> Side | None:
    """The side that chooses the next ply, or None if that is a roll."""
    return None if state.is_chance else state.to_move


def before_rolls(state: State) -> State:
    """The state just after the last move that a side chose, or else the one that was set up."""
    while state.previous is not None and state.previous.is_chance:
        state = state.previous
    return state


def plies_since(earlier: State, state: State) -> list[str]:
    """The moves and rolls that led from one of a state's `history` to it."""
    plies = []
    while state is not earlier and state.previous is not None:
        plies.append(state.last_move or "")
        state = state.previous
    return plies[::-1]


def last_throw(state: State) -> list[str]:
    """What has come up since a side last moved, as people write it. Of a shuffle, the last roll."""
    if (before := before_rolls(state)) is state:
        return []
    labels = before.labels(plies_since(before, state))
    return labels if len(labels) <= MOST_DICE else labels[-1:]


def throw_text(state: State, sides: tuple[str, str] | None = None) -> str:
    """Such as "White rolled 4", or nothing if the last ply was no roll. `sides` renames those."""
    if not (throw := " ".join(last_throw(state))) or state.previous is None:
        return ""
    if (side := roller(state.previous)) is None:
        return f"Rolled {throw}"
    return f"{(sides or state.game.sides)[SIDES.index(side)]} rolled {throw}"


def count_moves(states: Iterable[State]) -> int:
    """How many of the plies that lead through these states are moves, and not rolls."""
    return sum(not state.is_chance for state in list(states)[:-1])
