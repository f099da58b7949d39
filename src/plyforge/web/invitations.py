"""Games by link: whose each seat is, who may watch, and what needs both players to agree.

A game has two keys. The first to present its seat key may take the open seat, and either key lets
its bearer watch. A link's code is the game's id and a key, with a hyphen between.
"""

import secrets
from collections.abc import Callable
from dataclasses import replace

from plyforge.core.game import Side, other_side
from plyforge.errors import InputError
from plyforge.web.casual_game import CasualGame, Offer, Participant
from plyforge.web.documents import Json, OfferKind
from plyforge.web.guard import digest
from plyforge.web.store import DocumentStore

Step = Callable[[CasualGame], CasualGame]

_KEY_BYTES = 12


def new_key() -> str:
    return secrets.token_hex(_KEY_BYTES)


def _watch_key(seat_key: str) -> str:
    return digest(seat_key)[: 2 * _KEY_BYTES]


def _is_key(given: str, key: str) -> bool:
    return secrets.compare_digest(digest(given), digest(key))


def admits(store: DocumentStore, id: str, key: str) -> bool:
    """Whether a key is one of a game's two."""
    try:
        seat_key = store.load(id, "game").get("invitation")
    except InputError:
        return False
    return seat_key is not None and (_is_key(key, seat_key) or _is_key(key, _watch_key(seat_key)))


def sides_of(game: CasualGame, member: str) -> list[Side]:
    """The sides that a member plays. In a game at one screen, those are all the people's."""
    return [s for s in game.human_sides if not game.is_linked or game.players[s].owner == member]


def may_join(game: CasualGame, visitor: str, key: str) -> bool:
    is_open = game.phase == "waiting" and not sides_of(game, visitor)
    return is_open and _is_key(key, game.invitation or "")


def joined(game: CasualGame, visitor: str, key: str, name: str) -> CasualGame:
    if sides_of(game, visitor):
        return game
    if (side := game.open_seat) is None:
        raise InputError("both seats are taken, but you can watch")
    if not may_join(game, visitor, key):
        raise InputError("this link is only for watching")
    seat = Participant(name or game.players[side].name, None, visitor)
    return replace(game, players=game.players | {side: seat}).rolled()


def abandoned(game: CasualGame, visitor: str) -> CasualGame:
    sides = sides_of(game, visitor)
    return game.lost(sides[0], "resignation") if sides else game


def links(game: CasualGame, id: str) -> Json | None:
    """The codes that a player may pass on."""
    if game.invitation is None:
        return None
    seat = f"{id}-{game.invitation}" if game.phase == "waiting" else None
    return {"seat": seat, "watch": f"{id}-{_watch_key(game.invitation)}"}


def by_agreement(game: CasualGame, side: Side, kind: OfferKind, step: Step) -> CasualGame:
    """Take a step if the other side has offered it or needs no asking, and otherwise offer it."""
    if not game.is_linked or game.offer == Offer(kind, other_side(side)):
        return replace(step(game), offer=None)
    step(game)  # which refuses what cannot be done
    return replace(game, offer=Offer(kind, side))
