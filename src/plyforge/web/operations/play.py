"""Playing a game. A change returns nothing: its result reaches every tab that follows the game."""

import secrets
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from plyforge.arena.time_control import TimeControl
from plyforge.core.game import SIDES, Game, Side
from plyforge.core.options import Value
from plyforge.errors import InputError, OptionError
from plyforge.web import limits, views
from plyforge.web.calls import Long, RpcCall, operation
from plyforge.web.casual_game import CasualGame, Participant
from plyforge.web.documents import Json
from plyforge.web.library import Library, find_player
from plyforge.web.scheduler import SearchTicket, in_thread, to_the_end

_HINT_PATIENCE = 0.25  # a hint that has had this long makes way for others

_Name = Annotated[str, Field(max_length=limits.NAME_LETTERS)]


@operation("game.new")
async def new(
    call: RpcCall,
    *,
    game: str,
    first: str | None,
    second: str | None,
    options: dict[str, Value] | None = None,
    clock: str | None = None,
    position: Long | None = None,
    names: dict[Side, _Name] | None = None,
) -> str:
    """`first` and `second` are keys of bots, or None for people. Returns the game's id."""
    library, store = call.site.library, call.site.store

    def set_up() -> CasualGame:
        rules, control = library.game(game, options), _control(clock)
        seats = _seats(library, rules, names or {}, first, second)
        start = rules.random_start(Random()) if position is None else rules.position(position)
        start.require_ongoing()
        return CasualGame(start, start, seats, control)

    match, id = await in_thread(set_up), secrets.token_hex(6)
    store.require_room(call.visitor, "game")
    store.save(call.visitor, "game", id, match.summary(), match.to_json())
    return id


def _control(clock: str | None) -> TimeControl:
    control = TimeControl.read(clock, None, None)
    if max(control.base or 0, control.increment, control.byoyomi) > limits.CLOCK_SECONDS:
        raise OptionError(f"a clock can hold at most {limits.CLOCK_SECONDS // 3600} hours")
    return control


def _seats(
    library: Library, game: Game, names: dict[Side, str], *keys: str | None
) -> dict[Side, Participant]:
    def seat(side: Side, key: str | None) -> Participant:
        if key is not None:
            return Participant(find_player(library.opponents(game), key).name, key)
        name = " ".join(names.get(side, "").split())
        return Participant(name or ("You" if any(keys) else views.side_name(game, side)), None)

    return {side: seat(side, key) for side, key in zip(SIDES, keys, strict=True)}


@operation("game.follow")
async def follow(call: RpcCall, *, id: str) -> None:
    table = await call.site.table(call.visitor, id)
    await table.follow(call)


@operation("game.move")
async def move(call: RpcCall, *, id: str, ply: int, move: str) -> None:
    """`ply` counts the moves that the page has seen, so a stale tab cannot move."""
    table = await call.site.table(call.visitor, id)
    spent = table.thought

    def step(match: CasualGame) -> CasualGame:
        if ply != len(match.rows):
            raise InputError("the game has moved on since then")
        if match.bot_to_move is not None:
            raise InputError("it is not your turn")
        return match.played(move, spent)

    await to_the_end(table.change(step))  # the page shows it already, so a reload must too


@operation("game.act")
async def act(
    call: RpcCall, *, id: str, action: Literal["undo", "resign", "accept", "resume"]
) -> None:
    table = await call.site.table(call.visitor, id)
    steps = {
        "undo": CasualGame.undone,
        "resign": CasualGame.resigned,
        "accept": CasualGame.accepted,
        "resume": CasualGame.resumed,
    }
    await table.change(steps[action])


@operation("game.toggle")
async def toggle(call: RpcCall, *, id: str, cell: str) -> None:
    table = await call.site.table(call.visitor, id)
    await table.change(lambda match: match.toggled(cell))


@operation("game.pause")
async def pause(call: RpcCall, *, id: str, paused: bool) -> None:
    (await call.site.table(call.visitor, id)).pause(paused)


@operation("game.scene")
async def scene(call: RpcCall, *, id: str, ply: int) -> Json:
    match = (await call.site.table(call.visitor, id)).match
    return await in_thread(lambda: views.scene(match.state_at(ply)))


@operation("game.hint")
async def hint(call: RpcCall, *, id: str) -> Json:
    site = call.site
    state = (await site.table(call.visitor, id)).match.state
    spec = (await in_thread(lambda: site.library.analysts(state.game)))[0].spec

    def search(turn: SearchTicket) -> Json:
        with site.stable.borrowed(state.game, spec) as player:
            found = player.analyze(state, time=limits.HINT_SECONDS, stop=turn.stop)
        return views.line(state, found.lines[0])

    await site.stable.prepare(state.game, spec)
    return await site.scheduler.run(call.visitor, search, _HINT_PATIENCE)


@operation("game.record")
async def record(call: RpcCall, *, id: str) -> Json:
    match = (await call.site.table(call.visitor, id)).match
    return await in_thread(lambda: views.record_file(match.record()))
