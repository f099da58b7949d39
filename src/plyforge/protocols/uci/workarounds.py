"""Workarounds for engines that ignore `go nodes` or `go searchmoves`, as the protocol allows."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import replace

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.limits import Limits
from plyforge.core.player import SearchRequest
from plyforge.solve.solution import back_up

_FIRST_ROUND_SECONDS = 0.1
_MAX_DEPTH = 100

SearchFunction = Callable[[SearchRequest], Analysis]


def depth_by_depth(search: SearchFunction, request: SearchRequest) -> Analysis:
    """In place of `nodes`: search ever deeper until half of them are spent.

    A search costs about as much as all the shallower ones, so the next would pass the limit.
    """
    limits, started, nodes = request.limits, time.perf_counter(), 0
    for depth in range(1, min(limits.depth or _MAX_DEPTH, _MAX_DEPTH) + 1):
        left = limits.budget()[0] - (time.perf_counter() - started)
        found = search(replace(request, limits=Limits(max(left, 0.001), depth)))
        nodes += found.nodes
        if 2 * nodes >= (limits.nodes or 0) or found.depth < depth or request.stop.is_set():
            break
    return replace(found, nodes=nodes, seconds=time.perf_counter() - started)


def move_by_move(search: SearchFunction, request: SearchRequest) -> Analysis:
    """In place of `searchmoves`: search the position after each move.

    With no limit, each round takes twice as long as the last, and the last whole one counts.
    """
    limits = request.limits
    if limits.budget()[0] < math.inf or limits.depth or limits.nodes:
        return _search_each_move(search, request)
    answer = None
    for doublings in itertools.count():
        seconds = _FIRST_ROUND_SECONDS * 2**doublings
        found = _search_each_move(search, replace(request, limits=Limits(seconds)))
        if request.stop.is_set():
            break
        request.on_update(answer := found)
    return answer or found


def _search_each_move(search: SearchFunction, request: SearchRequest) -> Analysis:
    """The moves share the time and the nodes equally."""
    limits, count, started = request.limits, len(request.moves), time.perf_counter()
    seconds = limits.budget()[0] / count
    share = Limits(
        max(seconds, 0.001) if seconds < math.inf else None,
        limits.depth and max(limits.depth - 1, 1),
        limits.nodes and max(limits.nodes // count, 1),
    )
    lines, replies = [], []
    for move in request.moves:
        after = request.state.play(move)
        if after.outcome is None:
            moves = after.legal_moves()
            reply = search(SearchRequest(after, share, moves, 1, request.stop, lambda _: None))
            replies.append(reply)
            lines.append(Line([move, *([] if reply.resign else reply.pv)], back_up(reply.score)))
        elif after.outcome.winner is None:
            lines.append(Line([move], Score.proof("draw", 1)))
        else:
            has_won = after.outcome.winner == request.state.to_move
            lines.append(Line([move], Score.proof("win" if has_won else "loss", 1)))
    return Analysis(
        sorted(lines, key=_rank, reverse=True)[: request.multipv],
        1 + min((reply.depth for reply in replies), default=0),
        sum(reply.nodes for reply in replies),
        time.perf_counter() - started,
    )


def _rank(line: Line) -> tuple[float, float]:
    """The sort key of a line. The quickest win is the best, and the quickest loss the worst."""
    score = line.score
    if score.result is None:
        return score.value, score.points or 0.0
    return score.value, score.value / (score.plies or math.inf)
