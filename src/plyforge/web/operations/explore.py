"""The tree explorer: a small search of a position, recorded step by step."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from plyforge.core.game import State
from plyforge.explain.alphabeta_steps import animate_alphabeta
from plyforge.explain.animation import Animation
from plyforge.explain.mcts_steps import animate_uct
from plyforge.textbook import Meter
from plyforge.web import limits
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.scheduler import SearchTicket
from plyforge.web.threads import in_thread


@operation("explore.alphabeta")
async def alphabeta(
    call: RpcCall,
    *,
    id: str,
    node: int,
    depth: Annotated[int, Field(ge=1, le=limits.TREE_DEPTH)],
    pruning: bool = True,
    ordering: bool = True,
    table: bool = True,
) -> Json:
    switches = {"pruning": pruning, "ordering": ordering, "table": table}
    return await _animate(
        call, id, node, lambda s, meter: animate_alphabeta(s, depth, meter, **switches)
    )


@operation("explore.mcts")
async def mcts(
    call: RpcCall,
    *,
    id: str,
    node: int,
    simulations: Annotated[int, Field(ge=1, le=limits.TREE_SIMULATIONS)],
    seed: int = 0,
) -> Json:
    return await _animate(call, id, node, lambda s, meter: animate_uct(s, simulations, meter, seed))


async def _animate(
    call: RpcCall, id: str, node: int, animate: Callable[[State, Meter], Animation]
) -> Json:
    state = (await call.site.study(call.visitor, id)).state(node)
    state.game.require_no_chance("the search tree")
    await in_thread(state.require_ongoing)
    await in_thread(state.evaluate)  # compiles, before it takes a slot

    def search(ticket: SearchTicket) -> Json:
        return animate(state, Meter(limits.TREE_NODES, limits.TREE_SECONDS, ticket.stop)).to_json()

    return await call.site.scheduler.run(call.visitor, search, is_slow=True)
