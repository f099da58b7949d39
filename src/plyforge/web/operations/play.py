"""Playing a game. A change returns nothing: its result reaches every tab that follows the game."""

from random import Random
from typing import Annotated, Literal

from pydantic import Field

from plyforge.arena.time_control import TimeControl
from plyforge.core.game import SIDES, Game, Side
from plyforge.core.options import Value
from plyforge.errors import InputError, OptionError
from plyforge.web import limits, views
from plyforge.web.calls import LongText, RpcCall, operation
from plyforge.web.casual_game import CasualGame, Participant
from plyforge.web.documents import Json
from plyforge.web.library import Library, find_player
from plyforge.web.scheduler import SearchTicket, in_thread, shielded

_HINT_TIME_SLICE = 0.25  # a hint that has had this many seconds makes way for others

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
    position: LongText | None = None,
    names: dict[Side, _Name] | None = None,
) -> str:
    """`first` and `second` are keys of bots, or None for people. Returns the game's id."""
    library, store = call.site.library, call.site.store

    def set_up() -> CasualGame:
        rules, control = library.game(game, options), _control(clock)
        players = _participants(library, rules, names or {}, first, second)
        start = rules.random_start(Random()) if position is None else rules.position(position)
        start.require_ongoing()
        return CasualGame(start, start, players, control)

    created = await in_thread(set_up)
    return store.create(call.visitor, "game", created.summary(), created.to_json())


def _control(clock: str | None) -> TimeControl:
    control = TimeControl.read(clock, None, None)
    if max(control.base or 0, control.increment, control.byoyomi) > limits.CLOCK_SECONDS:
        raise OptionError(f"a clock can hold at most {limits.CLOCK_SECONDS // 3600} hours")
    return control


def _participants(
    library: Library, game: Game, names: dict[Side, str], *keys: str | None
) -> dict[Side, Participant]:
    def participant(side: Side, key: str | None) -> Participant:
        if key is not None:
            return Participant(find_player(library.opponents(game), key).name, key)
        name = " ".join(names.get(side, "").split())
        return Participant(name or ("You" if any(keys) else views.side_name(game, side)), None)

    return {side: participant(side, key) for side, key in zip(SIDES, keys, strict=True)}


@operation("game.follow")
async def follow(call: RpcCall, *, id: str) -> None:
    session = await call.site.session(call.visitor, id)
    await session.follow(call)


@operation("game.move")
async def move(call: RpcCall, *, id: str, ply: int, move: str) -> None:
    """`ply` counts the moves that the page has seen, so a stale tab cannot move."""
    session = await call.site.session(call.visitor, id)
    spent = session.elapsed

    def step(current: CasualGame) -> CasualGame:
        if ply != len(current.rows):
            raise InputError("the game has moved on since then")
        if current.bot_to_move is not None:
            raise InputError("it is not your turn")
        return current.played(move, spent)

    await shielded(session.change(step))  # the page shows it already, so a reload must too


@operation("game.act")
async def act(
    call: RpcCall, *, id: str, action: Literal["undo", "resign", "accept", "resume"]
) -> None:
    session = await call.site.session(call.visitor, id)
    steps = {
        "undo": CasualGame.undone,
        "resign": CasualGame.resigned,
        "accept": CasualGame.accepted,
        "resume": CasualGame.resumed,
    }
    await session.change(steps[action])


@operation("game.toggle")
async def toggle(call: RpcCall, *, id: str, cell: str) -> None:
    session = await call.site.session(call.visitor, id)
    await session.change(lambda current: current.toggled(cell))


@operation("game.pause")
async def pause(call: RpcCall, *, id: str, paused: bool) -> None:
    (await call.site.session(call.visitor, id)).pause(paused)


@operation("game.scene")
async def scene(call: RpcCall, *, id: str, ply: int) -> Json:
    current = (await call.site.session(call.visitor, id)).game
    return await in_thread(lambda: views.scene(current.state_at(ply)))


@operation("game.hint")
async def hint(call: RpcCall, *, id: str) -> Json:
    site = call.site
    state = (await site.session(call.visitor, id)).game.state
    spec = (await in_thread(lambda: site.library.analysts(state.game)))[0].spec

    def search(ticket: SearchTicket) -> Json:
        with site.players.borrow(state.game, spec) as player:
            found = player.analyze(state, time=limits.HINT_SECONDS, stop=ticket.stop)
        return views.line(state, found.lines[0])

    await site.players.prepare(state.game, spec)
    return await site.scheduler.run(call.visitor, search, _HINT_TIME_SLICE)


@operation("game.record")
async def record(call: RpcCall, *, id: str) -> Json:
    current = (await call.site.session(call.visitor, id)).game
    return await in_thread(lambda: views.record_file(current.record()))
