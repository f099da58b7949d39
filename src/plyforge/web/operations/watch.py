"""Following tournaments and training runs, and replaying a tournament's games."""

import asyncio
import functools
import math
from collections.abc import Callable
from dataclasses import asdict

from plyforge.arena import tables
from plyforge.arena.games import PlayedGame
from plyforge.arena.results import Results
from plyforge.arena.store import read_results
from plyforge.errors import InputError
from plyforge.learn import plots, runs
from plyforge.records import GameRecord
from plyforge.web import limits, views, watched
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.library import Library
from plyforge.web.operations.study import save_study
from plyforge.web.scheduler import in_thread
from plyforge.web.watched import Watched

_POLL_SECONDS = 1.0
_CURVE_POINTS = 400
_SCORES = {"first": "1–0", "second": "0–1", None: "½–½"}


@operation("watch.list")
async def listing(call: RpcCall) -> None:
    """Send what there is to watch, and again whenever that changes."""
    folders = call.site.folders

    def rows() -> Json:
        found = [_heading(each) for each in watched.find_all(folders)]
        return {"hasFolders": bool(folders), "found": sorted(found, key=lambda x: -x["changed"])}

    await _follow(call, rows, rows)


@operation("watch.follow")
async def follow(call: RpcCall, *, key: str) -> None:
    """Send a tournament or a run, and again whenever it changes."""
    found = await in_thread(lambda: watched.find(call.site.folders, key))

    def view() -> Json:
        with found.reading():
            describe = _tournament if found.kind == "tournament" else _run
            return _heading(found) | describe(found, call.site.library)

    await _follow(call, lambda: found.stamps, view)


@operation("watch.replay")
async def replay(call: RpcCall, *, key: str, number: int) -> str:
    """Put one of a tournament's games on the analysis board."""

    def record() -> GameRecord:
        found = watched.find(call.site.folders, key)
        with found.reading():
            results = _results(found, call.site.library)
            results.games = [game for game in results.games if game.number == number]
            if not results.games:
                raise InputError(f"game {number} has not been played")
            return next(results.records())

    return await save_study(call, record)


async def _follow(call: RpcCall, probe: Callable[[], object], view: Callable[[], Json]) -> None:
    last = None
    while True:
        if (now := await in_thread(probe)) != last:
            last = now
            call.send(await in_thread(view))
        await asyncio.sleep(_POLL_SECONDS)


def _heading(found: Watched) -> Json:
    changed = max((when for when, _ in found.stamps), default=0)
    return {"key": found.key, "kind": found.kind, "name": found.name, "changed": changed}


def _results(found: Watched, library: Library) -> Results:
    return read_results(found.folder, functools.partial(watched.offered_game, library))


def _tournament(found: Watched, library: Library) -> Json:
    results = _results(found, library)
    standings = results.standings
    return {
        "game": views.game_json(results.game),
        "facts": [tables.kind(results), results.control],
        "played": len(results.games),
        "planned": None if results.sprt else results.planned,
        "standings": tables.standings_table(standings)._asdict(),
        "ratings": [asdict(row) for row in standings],
        "cross": tables.cross_table(results, standings)._asdict(),
        "crossKey": tables.cross_table_key(results),
        "notes": tables.notes(results, standings),
        "games": list(map(_game_row, results.games[::-1][: limits.WATCHED_GAMES])),
    }


def _game_row(game: PlayedGame) -> Json:
    """It leaves out how a game was forfeited, which may quote a command or a traceback."""
    return {
        "number": game.number,
        "names": [game.first, game.second],
        "score": "0–0" if game.is_double_forfeit else _SCORES[game.winner],
        "reason": game.reason.replace("-", " "),
        "plies": len(game.moves),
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
    return {"key": key, "points": points[::-stride][::-1]} if points else None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
