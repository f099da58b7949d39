"""Holding each entrant to one network, so that installing another never changes an event."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plyforge.arena.entrants import Entrant
from plyforge.arena.store import read_store
from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Game
from plyforge.core.limits import Clock, Limits
from plyforge.errors import InputError
from plyforge.nets.installed import NO_NETWORK
from plyforge.players.network_choice import pin_for, takes_network, with_pin

_WITH = " with the network "
_LATE_SHARE = 1 / 8  # of the clock: a network must still be quick enough when only this is left

_log = logging.getLogger("plyforge")


def with_networks(
    entrants: dict[str, Entrant], game: Game, control: TimeControl, folder: Path | None
) -> dict[str, Entrant]:
    """Those of the event that is stored in `folder` keep the networks that they began with."""
    if not any(takes_network(entrant.spec, game) for entrant in entrants.values()):
        return entrants
    stored: dict[str, str] = {}
    if folder is not None:
        with suppress(InputError):  # it is new, or else will be refused when it is opened
            stored = read_store(folder)[0]["player"]
    return {
        name: with_network(entrant, game, control, stored.get(name, ""))
        for name, entrant in entrants.items()
    }


def with_network(
    entrant: Entrant, game: Game, control: TimeControl, stored_identity: str
) -> Entrant:
    if not takes_network(entrant.spec, game):
        return entrant
    identity, _, pin = stored_identity.partition(_WITH)
    if identity != entrant.identity:
        pin = pin_for(entrant.spec, game, _limits_of(control))
    if pin in ("", NO_NETWORK):
        return replace(entrant, spec=with_pin(entrant.spec, game, NO_NETWORK))
    _log.info("%s uses the network %s.", entrant.name, pin.partition("@")[0])
    spec = with_pin(entrant.spec, game, pin)
    return replace(entrant, spec=spec, identity=f"{entrant.identity}{_WITH}{pin}")


def _limits_of(control: TimeControl) -> Limits:
    if control.base is None:
        return Limits(time=control.per_move)
    late = Clock(_LATE_SHARE * control.base, control.increment, control.byoyomi, control.moves)
    return Limits(clock=late)
