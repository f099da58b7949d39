"""Playing a game. A change returns nothing: its result reaches every tab that follows the game."""

from dataclasses import replace
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from plyforge.arena.time_control import TimeControl
from plyforge.core.analysis import Analysis
from plyforge.core.game import SIDES, Game, Side, State, other_side
from plyforge.core.options import Value
from plyforge.diagrams import scenes
from plyforge.errors import InputError, OptionError
from plyforge.web import invitations, limits, views
from plyforge.web.calls import ONE_GAME_ONLY, LongText, RpcCall, operation
from plyforge.web.casual_game import CasualGame, Participant
from plyforge.web.documents import Json
from plyforge.web.invitations import by_agreement
from plyforge.web.library import Library, find_player
from plyforge.web.matching import cleaned_name
from plyforge.web.scheduler import SearchTicket
from plyforge.web.session import GameSession
from plyforge.web.threads import in_thread, shielded

_HINT_TIME_SLICE = 0.25  # a hint that has had this many seconds makes way for others
_DRAWISH_VALUE, _DRAWISH_PLIES = 0.1, 40

_Name = Annotated[str, Field(max_length=limits.NAME_LETTERS)]
_Action = Literal["undo", "redo", "resign", "draw", "accept", "resume", "decline"]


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
    invite: Side | None = None,
) -> str:
    """`first` and `second` are keys of bots, or None for people. Returns the game's id.

    `invite` is the side that is kept for a friend who will join by link.
    """
    library, store = call.site.library, call.site.store
    if invite and (first or second):
        raise InputError("a game by link is between two people")

    def set_up() -> CasualGame:
        rules, control = library.game(game, options), _control(clock)
        players = _participants(library, rules, names or {}, first, second)
        start = rules.random_start(Random()) if position is None else rules.position(position)
        start.require_ongoing()
        if invite:
            players[other_side(invite)] = replace(players[other_side(invite)], owner=call.visitor)
        return CasualGame(start, start, players, control, invite and invitations.new_key()).rolled()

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
        name = cleaned_name(names.get(side, ""))
        return Participant(name or ("You" if any(keys) else views.side_name(game, side)), None)

    return {side: participant(side, key) for side, key in zip(SIDES, keys, strict=True)}


async def _session(call: RpcCall, id: str, key: str | None = None) -> GameSession:
    """A game of the visitor's, or one that they have a key to."""
    store = call.site.store
    if not (key and invitations.admits(store, id, key)):
        store.kind_of(call.visitor, id)
    session = await call.site.session(id)
    if call.is_guest and not session.game.is_linked:
        raise InputError(ONE_GAME_ONLY)
    return session


def _side_of(call: RpcCall, game: CasualGame) -> Side:
    """The side that a member acts for. Of two at one screen, it is the one to move."""
    if not (sides := invitations.sides_of(game, call.visitor)):
        raise InputError("only a player of this game can do that")
    return sides[0] if len(sides) == 1 else game.state.to_move


@operation("game.follow", for_guests=True)
async def follow(call: RpcCall, *, id: str, key: str | None = None) -> None:
    await (await _session(call, id, key)).follow(call, key or "")


@operation("game.join", for_guests=True)
async def join(call: RpcCall, *, id: str, key: str, name: _Name = "") -> None:
    store = call.site.store

    def add_member(game: CasualGame) -> CasualGame:
        if not store.is_member(call.visitor, id):
            store.require_room(call.visitor, "game")
            store.add_member(call.visitor, id)
        return game

    session = await _session(call, id, key)
    await session.change(
        lambda game: invitations.joined(game, call.visitor, key, cleaned_name(name)), add_member
    )


@operation("game.move", for_guests=True)
async def move(call: RpcCall, *, id: str, ply: int, move: str) -> None:
    """`ply` counts the moves that the page has seen, so a stale tab cannot move.

    A page that has lost its connection sends its move again, and it is made only once.
    """
    session = await _session(call, id)
    spent = session.elapsed

    def step(game: CasualGame) -> CasualGame:
        sides = invitations.sides_of(game, call.visitor)
        if ply != len(game.rows):
            made = game.rows[ply] if 0 <= ply < len(game.rows) else None
            if made and made["move"] == move and made["side"] in sides:
                return game
            raise InputError("the game has moved on since then")
        if game.mover not in (None, *sides):
            raise InputError("it is not your turn")
        return game.played(move, spent)

    await shielded(session.change(step))  # the page shows it already, so a reload must too


@operation("game.act", for_guests=True)
async def act(call: RpcCall, *, id: str, action: _Action, stamp: str | None = None) -> None:
    """In a game by link, "undo", "draw" and "accept" are offers until the other side does the same.

    `stamp` is that of the view which the player saw, so that nobody agrees to something else.
    """
    session = await _session(call, id)
    await session.notice_fallen_flag()
    if action == "draw":
        await _ask_any_bot_for_a_draw(call, session.game)

    def step(game: CasualGame) -> CasualGame:
        side = _side_of(call, game)
        if stamp not in (None, game.stamp):
            raise InputError("the game has changed meanwhile; look again")
        match action:
            case "undo":
                taker = game.offer.side if game.offer and game.offer.kind == "undo" else side
                return by_agreement(game, side, "undo", lambda now: now.undone(taker))
            case "redo":
                return game.redone()
            case "resign":
                return game.lost(side, "resignation")
            case "draw":
                return by_agreement(game, side, "draw", CasualGame.drawn)
            case "accept":
                return by_agreement(game, side, "count", CasualGame.accepted)
            case "resume":
                return game.resumed()
            case "decline":
                return replace(game, offer=None)

    await session.change(step)


async def _ask_any_bot_for_a_draw(call: RpcCall, game: CasualGame) -> None:
    """A bot agrees if it is worse off, or if a long game is level."""
    side = other_side(_side_of(call, game))
    if game.players[side].bot is None or game.mover is None:
        return
    score = (await _quick_analysis(call, game.state)).score
    value = score.value if game.state.to_move == side else -score.value
    is_settled = score.proven or len(game.rows) >= _DRAWISH_PLIES
    if value > (_DRAWISH_VALUE if is_settled else -2 * _DRAWISH_VALUE):
        raise InputError(f"{game.players[side].name} declines the draw, and plays on")


@operation("game.rematch", for_guests=True)
async def rematch(call: RpcCall, *, id: str) -> str | None:
    """Returns the next game's id, or None while a friend by link has yet to agree."""
    store, session = call.site.store, await _session(call, id)

    def step(game: CasualGame) -> CasualGame:
        game.require("over")
        if not game.is_linked or game.rematch:
            return game
        return by_agreement(game, _side_of(call, game), "rematch", lambda now: now)

    def create(game: CasualGame) -> CasualGame:
        if game.is_linked and (game.offer or game.rematch):
            return game
        following = game.again(game.invitation and invitations.new_key())
        next_id = store.create(call.visitor, "game", following.summary(), following.to_json())
        owners = {seat.owner for seat in game.players.values() if seat.owner}
        for friend in owners - {call.visitor}:
            store.require_room(friend, "game")
            store.add_member(friend, next_id)
        return replace(game, rematch=next_id)

    await session.change(step, create)
    return session.game.rematch


@operation("game.toggle", for_guests=True)
async def toggle(call: RpcCall, *, id: str, cell: str) -> None:
    await (await _session(call, id)).change(lambda game: game.toggled(cell))


@operation("game.pause")
async def pause(call: RpcCall, *, id: str, paused: bool) -> None:
    await (await _session(call, id)).pause(paused)


@operation("game.scene", for_guests=True)
async def scene(call: RpcCall, *, id: str, ply: int, key: str | None = None) -> Json:
    current = (await _session(call, id, key)).game
    return await in_thread(lambda: views.scene(current.state_at(ply)))


@operation("game.premoves", for_guests=True)
async def premoves(call: RpcCall, *, id: str, ply: int) -> list[Json]:
    """What the side that waits after so many moves may be able to play next."""
    current = (await _session(call, id)).game
    if ply != len(current.rows):
        return []
    return await in_thread(lambda: scenes.premoves(current.state))


@operation("game.hint")
async def hint(call: RpcCall, *, id: str) -> Json:
    game = (await _session(call, id)).game
    game.require_no_rival()
    found = await _quick_analysis(call, game.state)
    return await in_thread(lambda: views.line(game.state, found.lines[0]))


async def _quick_analysis(call: RpcCall, state: State) -> Analysis:
    site = call.site
    bot = (await in_thread(lambda: site.library.analysts(state.game)))[0]
    spec = (await in_thread(lambda: bot.pinned(state.game, limits.HINT_SECONDS))).spec

    def search(ticket: SearchTicket) -> Analysis:
        with site.players.borrow(state.game, spec) as player:
            return player.analyze(state, time=limits.HINT_SECONDS, stop=ticket.stop)

    await site.players.prepare(state.game, spec)
    return await site.scheduler.run(call.visitor, search, _HINT_TIME_SLICE)


@operation("game.record", for_guests=True)
async def record(call: RpcCall, *, id: str, key: str | None = None) -> Json:
    """The moves alone, for those who cannot have `study.record`."""
    current = (await _session(call, id, key)).game
    return await in_thread(lambda: views.record_file(current.record()))
