"""The server's handling of one `go`, from its arrival to its `bestmove`, with pondering."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from plyforge.core.analysis import Analysis, Score
from plyforge.core.game import State
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.protocols.server import clock_after_lag
from plyforge.protocols.uci.chess import per_mille, phase_of
from plyforge.protocols.uci.engine_options import EngineOptions
from plyforge.protocols.uci.messages import Dialect, GoCommand, info_lines, score_text

if TYPE_CHECKING:
    from plyforge.solve.proof.search import ProofSearch


class SearchJob:
    """The reading thread calls `ponderhit` and `halt`, at any time. The worker calls the rest."""

    def __init__(self, go: GoCommand, dialect: Dialect, send: Callable[..., None]) -> None:
        self.is_mate_search = dialect.is_usi and "mate" in go.flags
        """USI's `go mate` takes milliseconds or `infinite`, and is answered once it is solved."""
        self.go = replace(go, flags=set()) if self.is_mate_search else go
        self.stop = threading.Event()
        self.is_answered = False
        self._dialect = dialect
        self._send = send
        self._clock_started = time.perf_counter()
        self._pondering_over = threading.Event()

    @property
    def is_open_ended(self) -> bool:
        """Whether it goes on until `stop` or `ponderhit` comes."""
        is_pondering = "ponder" in self.go.flags and not self._pondering_over.is_set()
        return is_pondering or "infinite" in self.go.flags

    def ponderhit(self, clocks: GoCommand) -> None:
        """Some USI GUIs give the clocks only now."""
        if not self._pondering_over.is_set():
            self.go.numbers |= clocks.numbers
            self._clock_started = time.perf_counter()
            self._pondering_over.set()

    def halt(self) -> None:
        self.stop.set()
        self._pondering_over.set()

    def answer(self, line: str) -> None:
        """Send the final line, but not while pondering or before an infinite search is stopped."""
        if "ponder" in self.go.flags:
            self._pondering_over.wait()
        if "infinite" in self.go.flags:
            self.stop.wait()
        self.is_answered = True
        self._send(line)

    def best_move(self, player: Player, state: State, options: EngineOptions) -> str:
        """Search, reporting on the way, and return the `bestmove` line."""
        if state.outcome is not None:
            return self._no_move(state)
        moves = self._candidates(state)
        wdl = partial(per_mille, phase=phase_of(state.position)) if options.shows_wdl else None

        def report(analysis: Analysis) -> None:
            is_in_pawns = analysis.score.points is not None or analysis.score.proven
            self._send(*info_lines(analysis, self._dialect, wdl if is_in_pawns else None))

        def think(limits: Limits, stop: threading.Event) -> Analysis:
            return player.analyze(
                state,
                time=limits.time,
                depth=limits.depth,
                nodes=limits.nodes,
                clock=limits.clock,
                mate=limits.mate,
                multipv=int(options["multipv"]),
                moves=moves,
                stop=stop,
                on_update=report,
            )

        analysis = self._think(think, state, int(options["moveoverhead"]) / 1000)
        report(analysis)
        return self._bestmove_line(analysis)

    def checkmate(self, solver: "ProofSearch", state: State) -> str:
        """Look for a mate in which every move is a check, and return the `checkmate` line."""
        if state.outcome is not None:
            return "checkmate nomate"
        seconds = max(self.go.numbers.get("mate", math.inf), 1) / 1000
        finding = solver.prove(state, forcing=True, time=seconds, stop=self.stop)
        self._send(f"info nodes {finding.nodes} time {round(1000 * finding.seconds)}")
        failure = "nomate" if finding.status == "disproved" else "timeout"
        return f"checkmate {' '.join(finding.line) or failure}"

    def _think(
        self, think: Callable[[Limits, threading.Event], Analysis], state: State, overhead: float
    ) -> Analysis:
        """After `ponderhit` the search restarts on the clock, and reuses its table or its tree."""
        if "ponder" not in self.go.flags:
            return think(self._limits(state, overhead), self.stop)
        untimed = replace(self._limits(state, overhead), time=math.inf, clock=None)
        pondered = think(untimed, self._pondering_over)
        if self.stop.is_set() or not self._pondering_over.is_set():
            return pondered
        fresh = think(self._limits(state, overhead), self.stop)
        return pondered if fresh.depth < pondered.depth and fresh.nodes < pondered.nodes else fresh

    def _limits(self, state: State, overhead: float) -> Limits:
        limits = self.go.limits(self._dialect, state.to_move)
        if "infinite" in self.go.flags:
            return replace(limits, time=math.inf, clock=None)
        if limits.clock is None:
            return limits
        elapsed = time.perf_counter() - self._clock_started
        return replace(limits, clock=clock_after_lag(limits.clock, overhead, elapsed))

    def _candidates(self, state: State) -> list[str]:
        legal = state.legal_moves() if self.go.searchmoves else []
        if illegal := [move for move in self.go.searchmoves if move not in legal]:
            self._send(f"info string searchmoves: passing over {' '.join(illegal)[:200]!a}")
        return [move for move in self.go.searchmoves if move in legal]

    def _no_move(self, state: State) -> str:
        assert state.outcome is not None
        winner = state.outcome.winner
        result = Score.proof("loss" if winner not in (None, state.to_move) else "draw", 0)
        self._send(f"info depth 0 score {score_text(result, self._dialect)}")
        return f"bestmove {self._dialect.no_move}"

    def _bestmove_line(self, analysis: Analysis) -> str:
        if analysis.resign and self._dialect.is_usi:
            return "bestmove resign"
        move, *expected = analysis.pv
        can_ponder = expected and expected[0] != "win"  # a declaration leaves nothing to ponder
        return f"bestmove {move} ponder {expected[0]}" if can_ponder else f"bestmove {move}"
