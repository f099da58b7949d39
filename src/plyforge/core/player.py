"""The interface of everything that chooses moves."""

import math
import reprlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from plyforge.core.analysis import Analysis
from plyforge.core.game import Game, State, as_words, require_state
from plyforge.core.limits import Clock, Limits
from plyforge.core.options import Option, Options
from plyforge.core.specs import Spec
from plyforge.errors import InputError, OptionError


def _ignore(analysis: Analysis) -> None:
    pass


@dataclass(frozen=True)
class SearchRequest:
    """The validated arguments of `analyze`. The game is not over, and `moves` are all legal."""

    state: State
    limits: Limits
    moves: list[str]
    multipv: int
    stop: threading.Event
    on_update: Callable[[Analysis], None] = _ignore
    playing: bool = False

    @property
    def is_watched(self) -> bool:
        """Whether the caller wants interim results."""
        return self.on_update is not _ignore


class Player(ABC):
    """Chooses moves in one game, one search at a time. Get one from `plyforge.player`."""

    review_nodes: int | None = None
    """The nodes of a review's shallow search, or None for a player that may not count nodes."""
    about = ""
    """What it plays with, where its spec leaves that open, such as "level 3" or a network."""
    _recipe: tuple[Spec, dict[str, object]] | None = None
    """The spec and keywords with which `plyforge.player` can make it again, if that made it."""
    _taken: Options | None = None
    """The options that it declared and took, if `plyforge.player` made it."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.name = type(self).__name__
        self.caps = Limits()
        """Limits of the player's own, which hold within any that a caller gives."""
        self.update_seconds: float | None = None
        """The time between calls of `on_update`, for a player that can make them regular."""

    def analyze(
        self,
        state: State,
        *,
        time: float | None = None,
        depth: int | None = None,
        nodes: int | None = None,
        clock: Clock | None = None,
        mate: int | None = None,
        multipv: int = 1,
        moves: Iterable[str] | None = None,
        stop: threading.Event | None = None,
        on_update: Callable[[Analysis], None] | None = None,
        playing: bool = False,
    ) -> Analysis:
        """Search until the first limit is reached, or for a second if there is none.

        `multipv` asks for that many best lines, and `moves` restricts the choice. Setting `stop`
        from another thread ends the search at once with the best move so far. `on_update` is
        given each interim result. `mate` looks for a win in at most so many moves.

        `playing` says that the move is wanted for a game and not for study, as a `clock` does.
        The player may then search for what wins in practice, as with Go's virtual komi.

        A player never chooses for the dice, so a state that `is_chance` is refused.
        """
        require_state(state)
        if state.game != self.game:
            raise InputError(f"{self.name} plays {self.game.spec}, not {state.game.spec}")
        if multipv < 1:
            raise OptionError(f"multipv must be at least 1, not {multipv}")
        limits = Limits(
            time=time,
            depth=depth,
            nodes=nodes,
            clock=clock,
            moves_left=state._moves_left(),
            mate=mate,
        )
        state.require_choice()
        wanted = as_words(moves or ())
        chosen = list(dict.fromkeys(map(state.read_move, wanted))) or state.legal_moves()
        self.prepare()
        request = SearchRequest(
            state=state,
            limits=limits.within(self.caps),
            moves=chosen,
            multipv=multipv,
            stop=stop or threading.Event(),
            on_update=on_update or _ignore,
            playing=playing or clock is not None,
        )
        return self._search_and_recount(request)

    def _search_and_recount(self, request: SearchRequest) -> Analysis:
        """Search, and let the game overrule a proof that rests on a count which could be disputed.

        A search stops as soon as it proves a win. So if the game overrules that proof, the other
        moves have not been searched yet, and are searched now.
        """
        state, on_update = request.state, request.on_update
        if request.is_watched:
            request = replace(request, on_update=lambda found: on_update(_recounted(state, found)))
        claimed = self._checked(self.search(request))
        found = _recounted(state, claimed)
        others = [move for move in request.moves if move != found.move]
        if len(found.lines) > 1 or not others or found.score.value >= min(claimed.score.value, 0):
            return found
        rest = self._search_and_recount(replace(request, moves=others, on_update=on_update))
        return rest if rest.score.value > found.score.value else found

    def _checked(self, found: object) -> Analysis:
        """Refuse what a user's `search` may return by mistake."""
        if not (isinstance(found, Analysis) and found.lines and found.pv):
            raise InputError(
                f"{self.name}'s search() returned {reprlib.repr(found)}, "
                "not an Analysis such as Analysis.of_move(move)"
            )
        if math.isnan(found.score.value):
            raise InputError(f"{self.name}'s search() gave {found.move} a score of NaN")
        return found

    @abstractmethod
    def search(self, request: SearchRequest) -> Analysis:
        """Search one position. Subclasses implement this, and callers use `analyze`."""

    def prepare(self) -> None:
        """Do now whatever should not run on a clock: compile, allocate, start a process.

        It costs nothing the second time.
        """

    def settle(self, state: State) -> State:
        """The state with the stones that this player takes for dead agreed, in a game with such."""
        return state.settle()

    def new_game(self) -> None:
        """Forget what was learnt in earlier searches."""

    def _values_after(self, state: State, moves: list[str]) -> dict[str, float]:
        """What legal moves are worth to the side to move, from -1 to 1. Some may be left out."""
        values = {}
        for move in moves:
            if (after := state.play(move)).outcome is None:
                sign = 1 if after.to_move == state.to_move else -1
                values[move] = sign * self.analyze(after).score.value
        return values

    def _numeric_options(self) -> dict[str, Option]:
        """The options of a prepared player that can be tuned. Each default is the present value."""
        return self._taken.numeric() if self._taken else {}

    def _change_options(self, values: Mapping[str, float]) -> bool:
        """Take these values from the next game on, or return False if that needs a new player."""
        return False

    def close(self) -> None:
        """Release memory and end any process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Player {self.name} of {self.game.spec}>"


def _recounted(state: State, found: Analysis) -> Analysis:
    lines = [state.recount(line) if line.score.proven else line for line in found.lines]
    if lines == found.lines:
        return found
    if lines[0].score.value < found.score.value:
        lines.sort(key=lambda line: -line.score.value)
    return replace(found, lines=lines, resign=found.resign and lines[0].score.value < 0)
