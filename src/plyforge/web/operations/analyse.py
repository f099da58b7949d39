"""The analysis board: searching a position."""

import time
from dataclasses import replace
from functools import cached_property
from typing import Annotated

from pydantic import Field

from plyforge.core.analysis import Analysis
from plyforge.core.game import State
from plyforge.web import limits, views
from plyforge.web.calls import RpcCall, operation
from plyforge.web.library import find_player
from plyforge.web.scheduler import SearchTicket
from plyforge.web.threads import in_thread

_SLICE_SECONDS = 0.25  # an analysis makes way for others this often
_UPDATE_SECONDS = 0.15
_WATCHED_SECONDS = 2.0  # for choosing a network: few people wait for the whole analysis


@operation("study.analyse")
async def analyse(
    call: RpcCall,
    *,
    id: str,
    node: int,
    analyst: str,
    lines: Annotated[int, Field(ge=1, le=limits.ANALYSIS_LINES)] = 3,
) -> None:
    """Send ever better analysis, until it is complete or has had its time."""
    site = call.site
    state = (await site.study(call.visitor, id)).state(node)
    bot = find_player(await in_thread(lambda: site.library.analysts(state.game)), analyst)
    spec = (await in_thread(lambda: bot.pinned(state.game, _WATCHED_SECONDS))).spec
    await site.players.prepare(state.game, spec, call.visitor)
    updates = _UpdateSender(call, state)

    def search(ticket: SearchTicket) -> bool:
        started, left = time.monotonic(), limits.ANALYSIS_SECONDS - updates.seconds
        with site.players.borrow(state.game, spec, call.visitor) as player:
            found = player.analyze(
                state, time=left, multipv=lines, stop=ticket.stop, on_update=updates.offer
            )
        updates.end_slice(found, time.monotonic() - started)
        return ticket.stop.is_set() and updates.seconds < limits.ANALYSIS_SECONDS

    while await site.scheduler.run(call.visitor, search, _SLICE_SECONDS):
        pass


class _UpdateSender:
    """Sends a search's results, but not too often, nor while a restarted search catches up."""

    def __init__(self, call: RpcCall, state: State) -> None:
        self._call, self._state = call, state
        self.seconds = self._sent_at = 0.0
        self._nodes = self._depth = 0

    @cached_property
    def _ownership(self) -> dict[str, float] | None:
        return self._state.estimate_ownership()

    def offer(self, found: Analysis) -> None:
        if time.monotonic() - self._sent_at >= _UPDATE_SECONDS:
            self._send(found)

    def end_slice(self, found: Analysis, seconds: float) -> None:
        self._send(found)
        self._nodes += found.nodes
        self.seconds += seconds

    def _send(self, found: Analysis) -> None:
        keeps_tree = found.lines[0].visits is not None
        if keeps_tree or found.score.proven or found.depth >= self._depth:
            self._depth, self._sent_at = found.depth, time.monotonic()
            found = replace(found, ownership=found.ownership or self._ownership)
            view = views.analysis(self._state, found)
            self._call.send(view | {"nodes": self._nodes + found.nodes})
