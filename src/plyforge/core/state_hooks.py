"""What records, books, players and the web app ask of a state, beyond the rules contract.

The defaults suit most games, and every user's game. A built-in game overrides them in a subclass of
`CompiledState`, which its description names as `state_class`. They may change in any release.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

from plyforge.core.analysis import Line


class LocalProblem(NamedTuple):
    """A problem about a part of the board: the state to ask about, and the moves in that part.

    `target` is the cell of the piece whose life is at stake, if the record marks one.
    """

    state: Any
    moves: list[str]
    target: str | None


class StateHooks:
    __slots__ = ()

    # Game records

    def with_setup(self, extras: Mapping[str, list[str]]) -> Self:
        """This state after any change that the `extras` of a record's node make to the position."""
        return self

    def ready_for_move(self) -> Self:
        """This state, ready for a record's next move, which may come even after two passes."""
        return self

    def board_options(self) -> dict[str, float]:
        """The options of the game that has this board, if one record format holds several."""
        return {}

    def with_settings_of(self, start: Self) -> Self | None:
        """A record's start under the options of another game, or None if the boards differ."""
        return self

    def is_variant(self) -> bool:
        """Whether a start has other rules than its text shows, as one of Chess960 may."""
        return False

    def orientations(self) -> list[tuple[Self, Mapping[str, str]]]:
        """The states that are this one with its board turned or mirrored, itself included.

        Each comes with the moves here that its own moves stand for, where they differ.
        """
        return [(self, {})]

    def local_problem(
        self, extras: Mapping[str, list[str]], solution: Collection[str]
    ) -> LocalProblem | None:
        """How to pose a problem with these `extras` and moves, unless it is of the whole board."""
        return None

    # Games that end with a count, as Go does

    def conditions(self) -> list[str]:
        """What a score depends on besides the board, such as a rule set and a komi."""
        return []

    def scoring_terms(self) -> str | None:
        """The rules of scoring in words. A position may have others than its game."""
        return None

    def add_komi(self, points: float) -> Self:
        """This state with so many more points of komi, if the description says `has_komi`."""
        return self

    def agreed_dead(self) -> list[str] | None:
        """The points of the dead stones, once they have been agreed."""
        return None

    def count_extras(self) -> dict[str, list[str]]:
        """The `extras` by which a record's last node tells the agreed dead stones."""
        return {}

    def with_count(self, extras: Mapping[str, list[str]]) -> Self:
        """This state with the dead stones that such `extras` tell, if the game is over."""
        return self

    def count_question(self) -> str | None:
        """What keeps the proposed count from being sure, in a sentence."""
        return None

    def point_totals(self) -> dict[str, float] | None:
        """The totals of "first" and "second" in a finished game."""
        return None

    def estimate_ownership(self) -> dict[str, float] | None:
        """Each point's likely owner, up to 1 for the mover, for engines that do not report it."""
        return None

    def recount(self, line: Line) -> Line:
        """A proven line, as a forecast if the players' own count could overrule its ending."""
        return line

    def closing_move(self) -> Line | None:
        """A move that ends the game, if the game's own rollouts find nothing left to play for."""
        return None

    def prepare_closing(self) -> None:
        """Compile what `closing_move` needs, before any clock runs."""
