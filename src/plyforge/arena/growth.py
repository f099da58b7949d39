"""Resuming a stored event, which may grow by more games, more rounds or late entrants.

Every other change is refused, since the games so far and the games to come would then not be
samples of one experiment.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from plyforge.arena.games import PlayedGame
from plyforge.arena.results import Results
from plyforge.arena.schedule import EventSize, Schedule, max_swiss_rounds
from plyforge.arena.store import changes, stored_schedule
from plyforge.errors import InputError

_MAX_CHANGES_SHOWN = 3
# Settings that follow from the players and the size, and so would only repeat a difference there.
_SIZED_SETTINGS = ("order of players", "openings")

_log = logging.getLogger("plyforge")


def continued(
    folder: Path,
    stored: dict[str, Any],
    so_far: Results,
    wanted: Schedule,
    settings_of: Callable[[Schedule], Mapping[str, object]],
) -> Schedule:
    """The stored schedule, with a new stage if `wanted` is larger. Raises InputError otherwise.

    The players keep the order in which they entered, wherever they stand among the `wanted` names.
    """
    before = stored_schedule(stored)
    known, named = set(before.names), set(wanted.names)
    shared = Schedule(
        wanted.format,
        [name for name in before.names if name in named],
        min(before.games, wanted.games),
        min(before.rounds, wanted.rounds),
        before.earlier,
    )
    _require_same(folder, stored, settings_of(shared), is_smaller=shared != before)
    if wanted.names[0] != before.names[0] and (so_far.sprt or before.format == "gauntlet"):
        kind = "an SPRT" if so_far.sprt else "a gauntlet"
        raise InputError(f"{folder} holds {kind} of {before.names[0]}, who must stay first")
    if wanted.stages[-1] == before.stages[-1]:
        return before

    late = [name for name in wanted.names if name not in known]
    grown = replace(wanted, names=[*before.names, *late], earlier=_begun_stages(before, so_far))
    if cause := _why_not(grown, so_far):
        raise InputError(f"the event in {folder} cannot grow: {cause}")
    _log.info("The event grows from %d to %d games.", before.total_games, grown.total_games)
    return grown


def _require_same(
    folder: Path, stored: dict[str, Any], settings: Mapping[str, object], is_smaller: bool
) -> None:
    found = changes(stored, {**settings, "revisions": stored["revisions"]})
    if is_smaller:
        found = [change for change in found if not change.startswith(_SIZED_SETTINGS)] or found
    if not found:
        return
    rule = "An event can take more games, rounds or players, but nothing else can change."
    if stored["sprt"] != settings["sprt"]:
        rule = "An SPRT's error rates hold only if its bounds are chosen before the first game."
    raise InputError(
        f"{folder} holds a different event ({'; '.join(found[:_MAX_CHANGES_SHOWN])}). {rule} "
        "Repeat its command to resume it, or choose another folder."
    )


def revised_players(
    stored: dict[str, Any], saved: Iterable[PlayedGame], revisions: Mapping[str, object]
) -> list[str]:
    """The built-in players that no longer play as they did in the saved games."""
    names = {name for game in saved for name in (game.first, game.second)}
    return sorted(name for name in names if stored["revisions"].get(name) != revisions.get(name))


def _begun_stages(schedule: Schedule, so_far: Results) -> list[EventSize]:
    """The stages and rounds in which a game has been saved. The others can be planned afresh."""
    last_number = max((game.number for game in so_far.games), default=0)
    last_round = max((game.round for game in so_far.games), default=0)
    begun: list[EventSize] = []
    games_in_begun = 0
    for size in schedule.stages:
        if games_in_begun >= last_number:
            break
        names = schedule.names[: size.players]
        games_in_begun = Schedule(schedule.format, names, *size[1:], tuple(begun)).total_games
        begun.append(size._replace(rounds=min(size.rounds, last_round)))
    return begun


def _why_not(grown: Schedule, so_far: Results) -> str | None:
    if so_far.sprt is not None and so_far.sprt.accepted:
        return (
            f"its SPRT has already accepted {so_far.sprt.accepted}, and a test that goes on "
            "after it is decided does not keep its error rates. For a second test, choose "
            "another folder"
        )
    if so_far._is_test_over:
        return "more games would only repeat those of its SPRT. Begin another, with more openings"
    if grown.format == "swiss" and grown.earlier:
        players, _, rounds = grown.earlier[-1]
        if len(grown.names) > players and grown.rounds == rounds:
            cause = f"a late entrant joins in the next round, and round {rounds} is the last"
            if rounds < max_swiss_rounds(len(grown.names)):
                return f"{cause}; add one with --rounds {rounds + 1}"
            return f"{cause} that {len(grown.names)} players can play"
    return None
