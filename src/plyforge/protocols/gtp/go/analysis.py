"""`lz-analyze` and `kata-analyze`: the arguments of these commands, and their `info` lines.

The response begins at once with `=`. An `info` line follows at each interval, until a blank line.
Values are from the point of view of the side to move. A figure that the player did not measure is
left out of KataGo's form, and is 0 in Leela Zero's, whose fields are fixed.
"""

import contextlib
import math
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from plyforge.core.analysis import Analysis, Line
from plyforge.core.game import Side, State
from plyforge.core.player import Player
from plyforge.protocols.gtp.board import GtpBoard, GtpError, parse_int
from plyforge.protocols.server import has_score

_MIN_INTERVAL = 0.01
_Z_95 = 1.96
# These only add to the output, so a GUI that asks for them still gets the rest.
_IGNORED_SWITCHES = (
    "ownershipStdev",
    "movesOwnership",
    "movesOwnershipStdev",
    "pvVisits",
    "pvEdgeVisits",
    "noResultValue",
)
_SWITCHES = ("ownership", "rootInfo", *_IGNORED_SWITCHES)

Figures = dict[str, float | None]  # by KataGo's keys


@dataclass
class AnalyzeCommand:
    """The arguments of an analysis command: `[COLOUR] [CENTISECONDS] KEY VALUE...`."""

    side: Side
    state: State
    is_kata: bool
    moves: list[str]
    seconds: float | None = None
    min_moves: int = 0
    max_moves: int = 1000
    switches: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, board: GtpBoard, is_kata: bool, given: Sequence[str]) -> "AnalyzeCommand":
        words = list(given)
        has_colour = bool(words) and words[0].lower() in ("b", "w", "black", "white")
        side = board.side_named(words.pop(0)) if has_colour else board.state.to_move
        state = board.with_turn(side)
        command = cls(side, state, is_kata, state.legal_moves())
        if words and words[0].isdigit():
            words.insert(0, "interval")
        while words:
            words = command._take(board, words)
        if not command.moves:
            raise GtpError("no move is allowed")
        return command

    def _take(self, board: GtpBoard, words: list[str]) -> list[str]:
        """Apply the first key, and return the words after its values."""
        match words:
            case ["interval", count, *rest]:
                seconds = parse_int(count) / 100
                self.seconds = max(seconds, _MIN_INTERVAL) if seconds else None
            case ["minmoves", count, *rest]:
                self.min_moves = parse_int(count)
            case ["maxmoves", count, *rest]:
                self.max_moves = max(parse_int(count), 1)
            case ["allow" | "avoid" as key, colour, points, depth, *rest]:
                listed, is_allowed = _moves_named(points), key == "allow"
                if board.side_named(colour) == self.side and parse_int(depth):
                    self.moves = [m for m in self.moves if (m.lower() in listed) == is_allowed]
            case [key, "true" | "false" as value, *rest] if self.is_kata and key in _SWITCHES:
                self.switches |= {key} if value == "true" else set()
            case _:
                raise GtpError("syntax error")
        return rest

    def info_line(self, analysis: Analysis) -> str:
        lines, policy = analysis.lines, analysis.policy or {}
        entries = [(line.pv, _figures(line) if has_score(analysis) else {}) for line in lines]
        unsearched = (policy.keys() & self.moves) - {line.move for line in lines}
        for move in sorted(unsearched, key=lambda move: -policy[move]):
            if len(entries) < self.min_moves:
                entries.append(([move], {"prior": policy[move]}))
        fields = _kata_fields if self.is_kata else _lz_fields
        parts = [
            f"info move {pv[0]} {fields(figures)} order {order} pv {' '.join(pv)}"
            for order, (pv, figures) in enumerate(entries[: self.max_moves])
        ]
        if "rootInfo" in self.switches and has_score(analysis):
            parts.append(f"rootInfo {_kata_fields(_root_figures(analysis))}")
        if "ownership" in self.switches and analysis.ownership:
            by_rows = sorted(analysis.ownership, key=lambda point: (-int(point[1:]), point[0]))
            parts += ["ownership", *(f"{analysis.ownership[point]:.4f}" for point in by_rows)]
        return " ".join(parts)


def _moves_named(text: str) -> set[str]:
    moves = set(filter(None, text.lower().split(",")))
    if not all(re.fullmatch("[a-z][0-9]{1,2}|pass|resign", move) for move in moves):
        raise GtpError("syntax error")
    return moves


def _score_figures(line: Line) -> Figures:
    score = line.score
    points = {"scoreMean": score.points, "scoreStdev": line.spread, "scoreLead": score.points}
    return {"utility": score.value, "winrate": score.win_rate, **points}


def _figures(line: Line) -> Figures:
    return {"visits": line.visits, **_score_figures(line), "prior": line.prior, "lcb": _lcb(line)}


def _root_figures(analysis: Analysis) -> Figures:
    """`nodes` leaves out the visits that were kept from an earlier search."""
    visits = sum(line.visits or 0 for line in analysis.lines)
    return {"visits": visits and max(visits, analysis.nodes), **_score_figures(analysis.lines[0])}


def _lcb(line: Line) -> float | None:
    """The lower confidence bound (LCB) of a win rate. For rollouts it is Wilson's."""
    rate = line.score.win_rate
    if line.floor is not None:
        return max((1 + line.floor) / 2, 0)
    if line.score.proven:
        return rate
    if not line.visits:
        return None
    z_term = _Z_95**2 / line.visits
    return (rate + z_term / 2 - math.sqrt(z_term * (rate * (1 - rate) + z_term / 4))) / (1 + z_term)


def _lz_fields(figures: Figures) -> str:
    keys = ("winrate", "prior", "lcb")
    shares = (f"{key} {round(10_000 * (figures.get(key) or 0))}" for key in keys)
    return " ".join([f"visits {figures.get('visits') or 0}", *shares])


def _kata_fields(figures: Figures) -> str:
    known = (f"{k} {v:.6f}" for k, v in figures.items() if k != "visits" and v is not None)
    return " ".join([f"visits {figures.get('visits') or 0}", *known])


@contextlib.contextmanager
def reporting(
    command: AnalyzeCommand, player: Player, send: Callable[[str], None]
) -> Iterator[Callable[[Analysis], None]]:
    """Yield a callback for analyses. The newest is sent at each interval, and at the end."""
    unsent: deque[Analysis] = deque(maxlen=1)
    done = threading.Event()

    def send_periodically() -> None:
        is_over = False
        while not is_over:
            is_over = done.wait(command.seconds)
            if unsent:
                send(command.info_line(unsent.pop()))

    sender = threading.Thread(target=send_periodically, daemon=True)
    sender.start()
    player.update_seconds = command.seconds
    try:
        yield unsent.append
    finally:
        player.update_seconds = None
        done.set()
        sender.join()
