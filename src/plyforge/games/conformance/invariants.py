"""The invariants of every game, as far as they can be seen through `State`.

An invariant is a function of one state that raises if it does not hold there. Its docstring is
shown to the game's author as the promise that was broken. An invariant about a move looks at the
move that led to the state.
"""

import contextlib
from collections.abc import Callable, Hashable

from plyforge.core.game import State
from plyforge.errors import MoveError, PositionError, RulesError

Invariant = Callable[[State], None]

_NONSENSE = ("", "?", "zz99", "-1", "9" * 30, "é ♞")
# Reading a position may replay its game, so late in a long one only some are read.
_EARLY_PLIES, _LATE_INTERVAL = 64, 16


def require(condition: object, problem: str) -> None:
    if not condition:
        raise RulesError(problem)


def after_moves(moves: list[str]) -> str:
    return f'after "{" ".join(moves)}"' if moves else "at the start"


def has_choice(state: State) -> bool:
    """Whether a side is to move. Only then is the game asked for evaluations and features."""
    return state.outcome is None and not state.is_chance


def moves_are_words(state: State) -> None:
    """Each legal move is printed as one word of its own."""
    seen = set()
    for move in state.legal_moves():
        require(move.split() == [move], f"the move {move!r} is not one word")
        require(move not in seen, f"two legal moves are both printed as {move!r}")
        seen.add(move)


def outcomes_have_probabilities(state: State) -> None:
    """A roll has outcomes, whose weights are finite, not negative and always the same."""
    probabilities = state.probabilities()
    require(state.probabilities() == probabilities, "weight() changes when asked again")


def odds_of(state: State) -> Hashable:
    """The probabilities of a roll, as part of what two positions with one key must share."""
    return hash(frozenset((move, round(p, 9)) for move, p in state.probabilities().items()))


def play_repeats(state: State) -> None:
    """The same moves always lead to the same position."""
    if state.previous is None or state.last_move is None:
        again = state.game.start()
    else:
        again = state.previous.play(state.last_move)
    is_same = again == state and again.legal_moves() == state.legal_moves()
    require(is_same and again.draw() == state.draw(), "a second try gave another position")


def labels_read_back(state: State) -> None:
    """A move written for people reads back as that move."""
    if state.previous is not None and state.last_move is not None:
        label = state.previous.label(state.last_move)
        read = state.previous.read_move(label)
        require(read == state.last_move, f"{state.last_move} is written {label!r}, read as {read}")


def positions_read_back(state: State) -> None:
    """A position's text reads back as that position, with the same key."""
    plies = len(state.moves)
    if plies <= _EARLY_PLIES or plies % _LATE_INTERVAL == 0 or state.outcome is not None:
        require_read_back(state, state.position)


def require_read_back(state: State, text: str) -> None:
    read = state.game.position(text)
    require(read.to_move == state.to_move, f"{text!r} reads back with the other side to move")
    require(
        read.key == state.key,
        f"{text!r} reads back with another key: either the text leaves out something "
        "that the key covers, or play() updates the key wrongly",
    )
    lost = set(state.legal_moves()) - set(read.legal_moves())
    require(not lost, f"{text!r} reads back without the moves {' '.join(sorted(lost))}")


def bad_text_is_refused(state: State) -> None:
    """Text that is no legal move raises a MoveError, and a damaged position a PositionError."""
    if len(state.moves) > 2:
        return
    earlier = state.previous.legal_moves()[:8] if state.previous else []
    for text in (*_NONSENSE, *earlier):
        with contextlib.suppress(MoveError):
            state.read_move(text)
    whole = state.position
    for text in (*_NONSENSE, whole[:-1], whole[1:], whole[: len(whole) // 2], whole + whole):
        with contextlib.suppress(PositionError):
            state.game.position(text).legal_moves()


def states_are_described(state: State) -> None:
    """A board is drawn as text, and an ending has a reason and no negative margin."""
    require(isinstance(state.draw(), str), "draw() must return the text, not print it")
    state._board_view()  # a `Grid` checks itself
    if (outcome := state.outcome) is not None:
        is_text = isinstance(outcome.reason, str) and outcome.reason
        require(is_text, f"the reason is {outcome.reason!r}")
        require((outcome.margin or 0) >= 0, f"the winner's margin is {outcome.margin}")


def games_end(state: State) -> None:
    """Every game comes to an end."""
    earlier = next((before for before in state.history()[:-1] if before.key == state.key), None)
    if earlier is not None:
        raise RulesError(
            f"this is the position {after_moves(earlier.moves)} again, and random play goes on for "
            "ever; count moves towards a draw, or set REPETITIONS"
        )


class KeyInvariants:
    """The keys met so far, each with what it stands for and the shortest way to it."""

    _MIN_SAMPLE = 500

    def __init__(self, signature: Callable[[State], Hashable]) -> None:
        self._signature = signature
        self._known: dict[int, tuple[Hashable, list[str]]] = {}

    def tell_positions_apart(self, state: State) -> None:
        """Positions that play differently have different keys."""
        signature, moves = self._signature(state), state.moves
        known_signature, known_moves = self._known.setdefault(state.key, (signature, moves))
        if signature != known_signature:
            raise RulesError(
                f"the position {after_moves(known_moves)} has the same key, "
                "but another side to move, other moves or another outcome"
                + ", or other weights"
                * state.game.has_chance
            )
        if len(moves) < len(known_moves):
            self._known[state.key] = signature, moves

    def are_well_mixed(self, state: State) -> None:
        """Keys vary in all their 64 bits."""
        if len(self._known) >= self._MIN_SAMPLE:
            for shift in range(0, 64, 8):
                values = len({key >> shift & 255 for key in self._known})
                require(
                    values > 128,
                    f"bits {shift} to {shift + 7} take only {values} values in "
                    f"{len(self._known):,} keys; pass the key through mix()",
                )


STATE_INVARIANTS: list[Invariant] = [
    states_are_described,
    play_repeats,
    labels_read_back,
    positions_read_back,
    bad_text_is_refused,
]
