"""Running commentary on a search, in the forms that Leela Zero and KataGo gave to GTP.

An answer begins at once with `=`. A line of `info` follows at each interval, until a blank line.
Values are the mover's. A figure that the player did not measure is left out of KataGo's form, and
is 0 in Leela Zero's, whose fields are fixed.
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
from plyforge.protocols.gtp.board import GtpBoard, GtpError, whole
from plyforge.protocols.server import has_opinion

_SHORTEST_INTERVAL = 0.01
_STANDARD_ERRORS = 1.96
# These only add to the output, so a GUI that asks for them still gets the rest.
_UNANSWERED = (
    *("ownershipStdev", "movesOwnership", "movesOwnershipStdev"),
    *("pvVisits", "pvEdgeVisits", "noResultValue"),
)
_SWITCHES = ("ownership", "rootInfo", *_UNANSWERED)

Figures = dict[str, float | None]  # by KataGo's keys


@dataclass
class Query:
    """The words after an analysing command: `[COLOUR] [CENTISECONDS] KEY VALUE...`."""

    side: Side
    state: State
    is_katas: bool
    moves: list[str]
    seconds: float | None = None
    fewest: int = 0
    most: int = 1000
    switches: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, board: GtpBoard, is_katas: bool, given: Sequence[str]) -> "Query":
        words = list(given)
        has_colour = bool(words) and words[0].lower() in ("b", "w", "black", "white")
        side = board.side_named(words.pop(0)) if has_colour else board.state.to_move
        state = board.facing(side)
        query = cls(side, state, is_katas, state.legal_moves())
        if words and words[0].isdigit():
            words.insert(0, "interval")
        while words:
            words = query._take(board, words)
        if not query.moves:
            raise GtpError("no move is allowed")
        return query

    def _take(self, board: GtpBoard, words: list[str]) -> list[str]:
        """Obey the first key, and return the words after its values."""
        match words:
            case ["interval", count, *rest]:
                self.seconds = max(whole(count) / 100, _SHORTEST_INTERVAL) if whole(count) else None
            case ["minmoves", count, *rest]:
                self.fewest = whole(count)
            case ["maxmoves", count, *rest]:
                self.most = max(whole(count), 1)
            case ["allow" | "avoid" as key, colour, points, depth, *rest]:
                listed = _moves_named(points)
                if board.side_named(colour) == self.side and whole(depth):
                    self.moves = [
                        m for m in self.moves if (m.lower() in listed) == (key == "allow")
                    ]
            case [key, "true" | "false" as value, *rest] if self.is_katas and key in _SWITCHES:
                self.switches |= {key} if value == "true" else set()
            case _:
                raise GtpError("syntax error")
        return rest

    def describe(self, analysis: Analysis) -> str:
        lines, policy = analysis.lines, analysis.policy or {}
        entries = [(line.pv, _figures(line) if has_opinion(analysis) else {}) for line in lines]
        unsearched = (policy.keys() & self.moves) - {line.move for line in lines}
        for move in sorted(unsearched, key=lambda move: -policy[move]):
            if len(entries) < self.fewest:
                entries.append(([move], {"prior": policy[move]}))
        fields = _katas_fields if self.is_katas else _leelas_fields
        parts = [
            f"info move {pv[0]} {fields(figures)} order {order} pv {' '.join(pv)}"
            for order, (pv, figures) in enumerate(entries[: self.most])
        ]
        if "rootInfo" in self.switches and has_opinion(analysis):
            parts.append(f"rootInfo {_katas_fields(_root_figures(analysis))}")
        if "ownership" in self.switches and analysis.ownership:
            by_rows = sorted(analysis.ownership, key=lambda point: (-int(point[1:]), point[0]))
            parts += ["ownership", *(f"{analysis.ownership[point]:.4f}" for point in by_rows)]
        return " ".join(parts)


def _moves_named(text: str) -> set[str]:
    moves = set(filter(None, text.lower().split(",")))
    if not all(re.fullmatch("[a-z][0-9]{1,2}|pass|resign", move) for move in moves):
        raise GtpError("syntax error")
    return moves


def _standing(line: Line) -> Figures:
    score = line.score
    points = {"scoreMean": score.points, "scoreStdev": line.spread, "scoreLead": score.points}
    return {"utility": score.value, "winrate": score.win_rate, **points}


def _figures(line: Line) -> Figures:
    return {"visits": line.visits, **_standing(line), "prior": line.prior, "lcb": _lcb(line)}


def _root_figures(analysis: Analysis) -> Figures:
    """`nodes` leaves out the visits that were kept from an earlier search."""
    visits = sum(line.visits or 0 for line in analysis.lines)
    return {"visits": visits and max(visits, analysis.nodes), **_standing(analysis.lines[0])}


def _lcb(line: Line) -> float | None:
    """The lower confidence bound of a win rate. For rollouts it is that of Wilson's interval."""
    rate = line.score.win_rate
    if line.floor is not None:
        return max((1 + line.floor) / 2, 0)
    if line.score.proven:
        return rate
    if not line.visits:
        return None
    doubt = _STANDARD_ERRORS**2 / line.visits
    return (rate + doubt / 2 - math.sqrt(doubt * (rate * (1 - rate) + doubt / 4))) / (1 + doubt)


def _leelas_fields(figures: Figures) -> str:
    keys = ("winrate", "prior", "lcb")
    shares = (f"{key} {round(10_000 * (figures.get(key) or 0))}" for key in keys)
    return " ".join([f"visits {figures.get('visits') or 0}", *shares])


def _katas_fields(figures: Figures) -> str:
    known = (f"{k} {v:.6f}" for k, v in figures.items() if k != "visits" and v is not None)
    return " ".join([f"visits {figures.get('visits') or 0}", *known])


@contextlib.contextmanager
def commentary(
    query: Query, player: Player, say: Callable[[str], None]
) -> Iterator[Callable[[Analysis], None]]:
    """Yields what to tell of each answer. The newest is said at each interval, and at the end."""
    unsaid: deque[Analysis] = deque(maxlen=1)
    done = threading.Event()

    def speak() -> None:
        is_over = False
        while not is_over:
            is_over = done.wait(query.seconds)
            if unsaid:
                say(query.describe(unsaid.pop()))

    speaker = threading.Thread(target=speak, daemon=True)
    speaker.start()
    player.update_seconds = query.seconds
    try:
        yield unsaid.append
    finally:
        player.update_seconds = None
        done.set()
        speaker.join()
