"""The material that changes hands in a line of play, counted only where no exchange is under way.

The pieces are those of the game's board view, and their values those of its description.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from plyforge.core.game import SIDES, Side, State, other_side
from plyforge.diagrams.views import board_view_of

Pieces = Counter[str]
"""How many there are of each kind."""

_NUMBERS = ("no", "a", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_IRREGULAR_PLURALS = {"man": "men"}


def pieces_of(state: State) -> dict[Side, Pieces]:
    """Each side's pieces that have a value, on the board and in hand."""
    view, game = board_view_of(state), state.game
    colours = dict(zip(map(str.lower, game.sides), SIDES, strict=True))
    owned: dict[Side, Pieces] = {side: Counter() for side in SIDES}
    for piece, count in [*((piece, 1) for piece in view.pieces.values()), *view.hands.values()]:
        colour, kind = piece.words.partition(" ")[0], piece.words.rpartition(" ")[2]
        side = colours.get(colour) if piece.side is None else SIDES[piece.side]
        if side is not None and count and kind in game.description.piece_values:
            owned[side][kind] += count
    return owned


class Trade(NamedTuple):
    """What has changed for one side after some plies. Pieces of equal value cancel out.

    `promoted` and `conceded` are the pieces that it and its opponent have got by promotion. `gain`
    is the value of it all, and `captures` that of the captures alone.
    """

    plies: int
    gain: float
    captures: float
    lost: Pieces
    won: Pieces
    promoted: Pieces
    conceded: Pieces

    @classmethod
    def between(cls, start: State, end: State, plies: int) -> Self:
        """For the side to move at `start`."""
        values, before, after = start.game.description.piece_values, *map(pieces_of, (start, end))
        has_hands = bool(board_view_of(start).hands)  # then a new piece is one that was captured

        def worth(pieces: Pieces) -> float:
            return sum(values[kind] for kind in pieces.elements())

        def changes(side: Side) -> tuple[list[str], Pieces]:
            """A piece that is promoted was not captured. It is taken to be the cheapest."""
            promoted = Pieces() if has_hands else after[side] - before[side]
            gone = sorted((before[side] - after[side]).elements(), key=values.__getitem__)
            return gone[promoted.total() :][::-1], promoted

        side, opponent = start.to_move, other_side(start.to_move)
        (lost, promoted), (won, conceded) = changes(side), changes(opponent)
        for is_even in str.__eq__, lambda one, other: values[one] == values[other]:
            for kind in lost[:]:
                if match := next((other for other in won if is_even(kind, other)), None):
                    lost.remove(kind)
                    won.remove(match)
        # A piece that changes sides counts once, as one that leaves the game does.
        captures = worth(Counter(won)) - worth(Counter(lost))
        gain = captures + worth(promoted) - worth(conceded)
        gain -= min(values.values(), default=0) * (promoted.total() - conceded.total())
        return cls(plies, gain, captures, Counter(lost), Counter(won), promoted, conceded)

    def reversed(self) -> Self:
        """The same trade, as the opponent sees it."""
        pieces = self.won, self.lost, self.conceded, self.promoted
        return type(self)(self.plies, -self.gain, -self.captures, *pieces)


def quiet_plies(states: Sequence[State]) -> list[int]:
    """The places in a line after which both sides move, and neither captures nor promotes.

    An answer to a check does not count as a move, since a capture may only have been put off.
    """
    pieces = [pieces_of(state) for state in states]

    def is_quiet(ply: int) -> bool:
        movers: set[Side] = set()
        for state, now in zip(states[ply:], pieces[ply:], strict=True):
            if now != pieces[ply]:
                return False
            if len(movers) == len(SIDES) or state.outcome is not None:
                return True
            if not state.threatened:
                movers.add(state.to_move)
        return False

    return list(filter(is_quiet, range(1, len(states))))


def pieces_text(pieces: Pieces) -> str:
    """Such as "a rook and two pawns"."""
    *others, last = (_counted(kind, count) for kind, count in pieces.items())
    return f"{', '.join(others)} and {last}" if others else last


def _counted(kind: str, count: int) -> str:
    if count == 1:
        return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
    number = _NUMBERS[count] if count < len(_NUMBERS) else count
    return f"{number} {_IRREGULAR_PLURALS.get(kind, kind + 's')}"
