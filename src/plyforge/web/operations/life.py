"""Life and death on the analysis board, in a game whose description can solve it."""

import time
from typing import Any

from plyforge.errors import InputError
from plyforge.web import limits
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.scheduler import SearchTicket
from plyforge.web.threads import in_thread

_SLICE_SECONDS = 0.25  # it reports, and makes way for others, this often


@operation("study.life")
async def life(call: RpcCall, *, id: str, node: int, target: str) -> Json:
    """The status of a piece and every other try. What is known so far is sent as it grows."""
    state = (await call.site.study(call.visitor, id)).state(node)
    if (solve := state.game.description.solve_life) is None:
        raise InputError(f"{state.game.description.title} has no life and death to solve")
    # Compiling should hold no slot, and nor should a bad target.
    await in_thread(lambda: solve(state, target, nodes=1))

    def work(ticket: SearchTicket) -> Json:
        reported = 0.0

        def report(known: Any) -> None:
            nonlocal reported
            if known.seconds - reported >= _SLICE_SECONDS:
                call.send(known.to_json())
                waited = time.monotonic()
                ticket.yield_slot()
                reported = known.seconds + time.monotonic() - waited

        found: Json = solve(
            state,
            target,
            time=limits.LIFE_SECONDS,
            memory=limits.LIFE_MEGABYTES,
            stop=ticket.stop,
            on_update=report,
        ).to_json()
        return found

    return await call.site.scheduler.run(call.visitor, work, is_slow=True)
