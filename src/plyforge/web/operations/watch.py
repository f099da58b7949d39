"""Following tournaments and training runs, and replaying a tournament's games."""

import asyncio
import functools
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from pydantic import Field

from plyforge.arena import tables
from plyforge.arena.games import PlayedGame
from plyforge.arena.results import Results
from plyforge.arena.store import read_results
from plyforge.core.dice import count_moves
from plyforge.core.game import Game, Outcome
from plyforge.errors import InputError
from plyforge.learn import plots, runs
from plyforge.learn.measures import meaning_of
from plyforge.learn.volunteers.roll import Roll, volunteers_table
from plyforge.records import GameRecord
from plyforge.web import limits, views, watched
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.library import Library
from plyforge.web.operations.study import save_study
from plyforge.web.threads import in_thread
from plyforge.web.watched import Watched

_POLL_SECONDS = 1.0
_CURVE_POINTS = 400
_SCORES = {"first": "1–0", "second": "0–1", None: "½–½"}

_Result = Literal["win", "draw", "loss"]
_RESULTS: dict[float, _Result] = {1: "win", 0.5: "draw", 0: "loss"}


@operation("watch.list")
async def listing(call: RpcCall) -> None:
    """Send what there is to watch, and again whenever that changes."""
    folders = call.site.folders

    def rows() -> Json:
        found = [_heading(each) for each in watched.find_all(folders)]
        return {"hasFolders": bool(folders), "found": sorted(found, key=lambda x: -x["changed"])}

    await _follow(call, rows, rows)


@dataclass(frozen=True)
class _GameFilter:
    """`result` is for `player` if there is one, and otherwise for the side that moves first."""

    player: str | None
    opponent: str | None
    result: _Result | None
    reason: str | None
    number: int | None
    page: int

    def admits(self, game: PlayedGame) -> bool:
        names = [game.first, game.second]
        if self.player is not None and self.player not in names:
            return False
        points = game.points(game.first if self.player is None else self.player)
        return (
            self.opponent in (None, *(name for name in names if name != self.player))
            and self.result in (None, _RESULTS[points])
            and self.reason in (None, game.reason)
            and self.number in (None, game.number)
        )


@operation("watch.follow")
async def follow(
    call: RpcCall,
    *,
    key: str,
    player: str | None = None,
    opponent: str | None = None,
    result: _Result | None = None,
    reason: str | None = None,
    number: int | None = None,
    page: Annotated[int, Field(ge=1, le=10**9)] = 1,
) -> None:
    """Send a tournament or a run, and again whenever it changes. The rest chooses games to list.

    A folder may be emptied and used again. While it cannot be read, only its `absence` is sent.
    """
    site, wanted = call.site, _GameFilter(player, opponent, result, reason, number, page)
    folder = await in_thread(lambda: watched.find(site.folders, key))

    def probe() -> object:
        return folder.stamps, folder.is_running

    def view() -> Json:
        now = watched.at(folder.folder, folder.name)
        if now is None:
            return {"name": folder.name, "absence": "the folder is empty, or gone"}
        # First, so that an event that ends meanwhile is not taken for one that was killed.
        heading = _heading(now)
        try:
            with now.reading():
                if now.kind == "run":
                    return heading | _run(now, site.library)
                return heading | _tournament(now, site.library, wanted)
        except InputError as error:
            return {"name": folder.name, "absence": str(error)}

    await _follow(call, probe, view)


@operation("watch.replay")
async def replay(call: RpcCall, *, key: str, number: int) -> str:
    """Put one of a tournament's games on the analysis board. It is saved only if worked on."""

    def record() -> GameRecord:
        found = watched.find(call.site.folders, key)
        with found.reading():
            results = _results(found, call.site.library)
            results.games = [game for game in results.games if game.number == number]
            if not results.games:
                raise InputError(f"game {number} has not been played")
            return next(results.records())

    return await save_study(call, record, is_draft=True)


async def _follow(call: RpcCall, probe: Callable[[], object], view: Callable[[], Json]) -> None:
    last = None
    while True:
        if (now := await in_thread(probe)) != last:
            last = now
            call.send(await in_thread(view))
        await asyncio.sleep(_POLL_SECONDS)


def _heading(found: Watched) -> Json:
    changed = max((when for when, _ in found.stamps), default=0)
    facts = {"key": found.key, "kind": found.kind, "name": found.name}
    return facts | {"changed": changed, "isRunning": found.is_running}


def _results(found: Watched, library: Library) -> Results:
    return read_results(found.folder, functools.partial(watched.offered_game, library))


def _tournament(found: Watched, library: Library, wanted: _GameFilter) -> Json:
    results = _results(found, library)
    standings = results.standings
    games = list(filter(wanted.admits, reversed(results.games)))
    page = games[(wanted.page - 1) * limits.PAGE_GAMES :][: limits.PAGE_GAMES]
    return {
        "game": views.game_json(results.game),
        "facts": [tables.kind(results), results.control],
        "played": len(results.games),
        "planned": None if results.sprt else results.planned,
        "isFinished": results._is_test_over or len(results.games) >= results.planned,
        "standings": tables.standings_table(standings)._asdict(),
        "ratings": [asdict(row) for row in standings],
        "cross": tables.cross_table(results, standings)._asdict(),
        "crossKey": tables.cross_table_key(results),
        "notes": tables.notes(results, standings),
        "players": results.players,
        "reasons": _reasons(results),
        "matching": len(games),
        "pages": -(-len(games) // limits.PAGE_GAMES),
        "games": [_game_row(game, results.game, library) for game in page],
    }


def _reasons(results: Results) -> list[tuple[str, str]]:
    """Each way in which a game has ended, with words for it that name no side."""
    words = {
        reason: views.reason_in_words(results.game, Outcome(None, reason)) or reason
        for reason in {game.reason for game in results.games}
    }
    return sorted((words | {"time": "time ran out"} if "time" in words else words).items())


def _game_row(game: PlayedGame, rules: Game, library: Library) -> Json:
    """It leaves out how a game was forfeited, which may quote a command or a traceback."""
    plies = len(game.moves)
    if rules.has_chance:
        with suppress(InputError):  # the rules have been changed since
            plies = count_moves(game.replayed(rules).history())
    return {
        "number": game.number,
        "names": [game.first, game.second],
        "score": "0–0" if game.is_double_forfeit else _SCORES[game.winner],
        "reason": views.reason_in_words(rules, Outcome(game.winner, game.reason)),
        "moves": library.move_count(rules.name, plies),
    }


def _run(found: Watched, library: Library) -> Json:
    run = runs.read_run(found.folder)
    metrics = run.metrics
    game = watched.offered_game(library, *watched.rules_of(run))
    latest = functools.reduce(dict.__or__, metrics, runs.Metrics())
    totals = ("iteration", "games", "positions", "seconds")
    return {
        "game": views.game_json(game),
        "options": dict(game.options),
        "facts": [run.kind],
        "totals": {key: latest[key] for key in totals if _is_number(latest.get(key))},
        "curves": [curve for key in plots.curves(metrics) if (curve := _curve(key, metrics))],
        "checkpoints": [bot.to_json() for bot in found.checkpoints(run)],
        "volunteers": volunteers_table(Roll(run.folder).everyone())._asdict(),
    }


def _curve(key: str, metrics: list[runs.Metrics]) -> Json | None:
    """Points of the iteration and the value, with the ends of its interval if it has one."""
    points = [
        [line.get("iteration", count), *(line.get(key + end) for end in ("", "_low", "_high"))]
        for count, line in enumerate(metrics, 1)
    ]
    points = [
        p if all(map(_is_number, p)) else p[:2] for p in points if all(map(_is_number, p[:2]))
    ]
    stride = len(points) // _CURVE_POINTS + 1
    return (
        {"key": key, "about": meaning_of(key), "points": points[::-stride][::-1]}
        if points
        else None
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
