"""The Go board of a GTP session. Changing its size, komi or rules compiles nothing."""

import itertools
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES, Side, State
from plyforge.errors import InputError, MoveError, PositionError
from plyforge.games.go import settings, states
from plyforge.games.go.counting import final_score
from plyforge.games.go.life import status
from plyforge.games.go.points import POINT_NAMED
from plyforge.protocols.gtp.board import GtpBoard, GtpError
from plyforge.protocols.gtp.go.rules import kata_rules, presumed_handicap, read_kata_rules
from plyforge.protocols.session import EngineSession
from plyforge.records import read_record

_log = logging.getLogger(__name__)


class GoBoard(GtpBoard):
    """Either side may move at any time, and play may go on after two passes."""

    def __init__(self, session: EngineSession) -> None:
        super().__init__(session)
        self._compensates = True  # unless the controller has set whiteHandicapBonus to 0
        self._is_handicap_stated = False
        # Scoring, placing stones, moving out of turn and refusing a move must all compile now.
        final_score.prepare(cast(CompiledGame, session.game))
        states.with_stones(states.empty_board(self.state.game, self._settings), ["A1"], [])
        for side in SIDES:
            with suppress(MoveError):
                self.with_turn(side).play_all("A1 A1")

    def set_up(self, state: State) -> None:
        super().set_up(state)
        self._settings = replace(states.settings_of(cast(CompiledState, state)), handicap=0)
        self.komi = self._settings.komi  # it may exceed what a position can store
        self._is_handicap_stated = True  # by SGF's HA, or by its absence

    def prepare_for(self, state: State) -> None:
        if self.has_network:
            self._network_for(state)

    @property
    def has_network(self) -> bool:
        return hasattr(self.session.player, "network_for")

    def _network_for(self, state: State) -> Any:
        return cast(Any, self.session.player).network_for(state)

    @property
    def state(self) -> CompiledState:
        """The last state with the present komi and rules, which `undo` does not take back."""
        last = cast(CompiledState, self.states[-1])
        pos = last.record
        handicap = pos.handicap if self._is_handicap_stated else presumed_handicap(self.states)
        replace(self._settings, handicap=handicap if self._compensates else 0).apply(pos)
        return last.edited(pos)

    def clear(self) -> None:
        self.set_stones([], [])

    def set_stones(self, black: Sequence[str], white: Sequence[str]) -> None:
        """Begin again from these stones, with Black to move. Raises PositionError."""
        if len({point.upper() for point in (*black, *white)}) < len(black) + len(white):
            raise PositionError("a point is given twice")
        root = states.empty_board(cast(CompiledGame, self.session.game), self._settings)
        self.states = [states.with_stones(root, black, white) if black or white else root]
        self._is_handicap_stated = False

    def resize(self, width: int, height: int | None) -> None:
        if height not in (None, width):
            raise PositionError("the board is square")
        wanted = replace(self._settings, size=width)
        self.prepare_for(states.empty_board(self.state.game, wanted))
        self._settings = wanted
        self.clear()

    def set_komi(self, komi: float) -> None:
        self.komi = komi
        clamped = max(min(komi, settings.MAX_KOMI), -settings.MAX_KOMI)
        self._settings = replace(self._settings, komi=clamped)

    @property
    def rules(self) -> dict[str, str | bool]:
        return kata_rules(self._settings.rules, self._compensates)

    def set_rules(self, text: str) -> None:
        name, self._compensates = read_kata_rules(text, self._settings.rules, self._compensates)
        self._settings = replace(self._settings, rules=name)

    def load(self, path: Path, move_number: int | None) -> None:
        """Go to just before a move of a file's first game, or to its end.

        Komi and rules that the file does not give stay as they are.
        """
        try:
            record = read_record(path, self.session.game) if path.is_file() else None
        except (InputError, OSError):
            record = None
        if record is None:
            raise GtpError("cannot load file")
        plies = math.inf if move_number is None else max(move_number - 1, 0)
        for warning in record.warnings:
            _log.warning(warning)
        if "illegal-move" in record._faults and plies > len(record.moves):
            raise GtpError("cannot load file")
        komi, rules = self.komi, self._settings.rules
        self.set_up(record.state_at(int(min(plies, len(record.moves)))))
        if record.tags.get("Komi", "?") == "?":
            self.set_komi(komi)
        if record.tags.get("Rules", "?") == "?":
            self._settings = replace(self._settings, rules=rules)

    def with_turn(self, side: Side) -> CompiledState:
        return states.with_turn(self.state, side)

    def choose_handicap(self, count: int, is_fixed: bool) -> list[str]:
        self._require_empty()
        choose = settings.fixed_handicap if is_fixed else settings.free_handicap
        try:
            points = choose(self._settings.size, count)
        except PositionError:
            raise GtpError("invalid number of stones") from None
        self.place_handicap(points)
        return points

    def place_handicap(self, points: Sequence[str]) -> None:
        self._require_empty()
        if len(points) < 2:
            raise GtpError("bad vertex list")
        try:
            self.states = [states.with_handicap(self.state, points)]
        except InputError:
            raise GtpError("bad vertex list") from None
        self._is_handicap_stated = False

    def lead(self) -> float:
        excess_komi = self.komi - self._settings.komi
        return states.score(self._settled(self.state)) - excess_komi

    def chains(self, wanted: str) -> list[list[str]]:
        """The stones that are `alive`, `dead` or in `seki`, chain by chain."""
        state = self._settled(self.state)
        dead, seki = states.names_where(state.record.dead), status.seki_stones(state)
        statuses = dict.fromkeys(dead, "dead") | dict.fromkeys(seki, "seki")
        heads, chains = state.record.head, defaultdict(list)
        for side in SIDES:
            for point in states.stones(state, side):
                if statuses.get(point, "alive") == wanted:
                    chains[heads[POINT_NAMED[point]]].append(point)
        return list(chains.values())

    def cleanup_moves(self, side: Side) -> list[str]:
        """The legal moves, less the pass while the opponent has dead stones to capture."""
        state = self.with_turn(side)
        settled = self._settled(state).record
        dead = states.names_where(settled.dead) if settled.agreed else status.dead_stones(state)
        theirs = set(dead) - set(states.stones(state, side))
        return [move for move in state.legal_moves() if move != "pass" or not theirs]

    def raw_nn(self, symmetries: Iterable[int]) -> str:
        if not self.has_network:
            raise GtpError(f"the player {self.session.player.name} has no network")
        from plyforge.protocols.gtp.go.raw_nn import raw_nn

        state = self.with_turn(self.state.to_move)
        outputs = (raw_nn(self._network_for(state), state, each) for each in symmetries)
        return "\n".join(itertools.chain.from_iterable(outputs))

    def _settled(self, state: CompiledState) -> CompiledState:
        """With the dead stones agreed as the player sees them: by its network, if it has one."""
        return cast(CompiledState, self.session.player.settle(state))

    def _require_empty(self) -> None:
        if any(states.stones(self.state, side) for side in SIDES):
            raise GtpError("board not empty")
