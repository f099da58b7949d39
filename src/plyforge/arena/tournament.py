"""Holding a tournament from start to finish."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from plyforge.arena.adjudication import DEFAULT_MAX_PLIES, Adjudication
from plyforge.arena.cluster import RayPool
from plyforge.arena.config import OpeningConfig, TournamentConfig, read_anchor
from plyforge.arena.entrants import HUMAN, read_entrants
from plyforge.arena.game_runner import MAX_PROCESSES, GameRunner, RunnerConfig
from plyforge.arena.games import PlayedGame
from plyforge.arena.openings import OpeningSuite
from plyforge.arena.reports import check_folder, write_reports
from plyforge.arena.results import Results
from plyforge.arena.schedule import Schedule
from plyforge.arena.sprt import Sprt
from plyforge.arena.store import open_store
from plyforge.arena.time_control import TimeControl
from plyforge.arena.workers import WorkerPool
from plyforge.core.game import Game
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.catalog import as_game

DEFAULT_GAMES = 10
MOST_SPRT_GAMES = 100_000
_MOST_DOUBLE_FORFEITS = 4  # in a row, after which an SPRT is not going to be decided

Venue = GameRunner | WorkerPool | RayPool


def tournament(
    game: Game | str,
    players: Iterable[str | Path] | str | Path,
    *,
    games: int | None = None,
    format: str = "round-robin",
    rounds: int | None = None,
    tc: str | None = None,
    time: float | None = None,
    margin: float | None = None,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    shuffle: bool = False,
    adjudicate: str | None = None,
    max_plies: int = DEFAULT_MAX_PLIES,
    sprt: str | Sequence[float] | None = None,
    anchor: str | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    on_update: Callable[[Results], None] | None = None,
) -> Results:
    """Play an event and rate its players, who are specs, bot files or folders of bots.

    The keywords are the options of `plyforge tournament`. With `out`, each game is saved as it
    ends, and the same call resumes the event. `on_update` is called before the first game and
    after each.
    """
    game = as_game(game)
    entrants = read_entrants(players)
    names = [entrant.name for entrant in entrants]
    if games is None:
        games = DEFAULT_GAMES if sprt is None else MOST_SPRT_GAMES
    schedule = Schedule.of(format, names, games, rounds)
    file = None if openings is None else user_path(openings)
    event = TournamentConfig(
        game,
        entrants,
        schedule,
        TimeControl.read(tc, time, margin),
        Adjudication.read(adjudicate, max_plies),
        OpeningConfig.read(file, game, opening_plies, shuffle, schedule.total_pairs),
        None if sprt is None else Sprt.read(sprt),
        None if anchor is None else read_anchor(anchor, names),
    )
    if jobs is not None and jobs < 1:
        raise OptionError(f"jobs must be at least 1, not {jobs}")
    if any(entrant.spec.kind == HUMAN for entrant in entrants) and (cluster or (jobs or 1) > 1):
        raise OptionError("a human plays one game at a time, so leave out jobs and cluster")
    folder = None if out is None else user_path(out)
    on_update = on_update or (lambda results: None)
    return _hold(event, seed, folder, force, lambda given: _venue(given, jobs, cluster), on_update)


def _hold(
    event: TournamentConfig,
    seed: int | None,
    folder: Path | None,
    force: bool,
    open_venue: Callable[[RunnerConfig], Venue],
    on_update: Callable[[Results], None],
) -> Results:
    """Everything that can be refused is tried before the folder is claimed for this event."""
    entrants = {entrant.name: entrant for entrant in event.entrants}
    conditions = RunnerConfig(event.game, entrants, event.control, event.adjudication, 0, None)
    GameRunner(conditions).vet()
    with open_store(folder) as store:
        if folder is not None:
            check_folder(folder, event.game, is_resumed=bool(store.settings), force=force)
        if seed is None:
            seed = store.settings.get("seed", secrets.randbelow(10**9))
        book = event.openings.book(event.game, seed)
        results = Results(event.game, event.schedule, event.control, seed, event.anchor, event.sprt)
        logs = folder and folder.absolute() / "logs"
        with closing(open_venue(replace(conditions, seed=seed, logs=logs))) as venue:
            store.begin(event.settings(seed))
            for saved in store.saved:
                results._add(saved)
            try:
                on_update(results)
                for played in _remaining_games(event.schedule, results, book, venue):
                    store.add(played)
                    results._add(played)
                    on_update(results)
            finally:
                results.games.sort(key=lambda played: played.number)
                if folder is not None and results.games:
                    write_reports(results, folder)
    return results


def _venue(conditions: RunnerConfig, jobs: int | None, cluster: str | None) -> Venue:
    if cluster is not None:
        return RayPool(cluster, conditions, jobs)
    if jobs is None or jobs == 1:
        return GameRunner(conditions)
    return WorkerPool(replace(conditions, programs=max(MAX_PROCESSES // jobs, 4)), jobs)


def _remaining_games(
    schedule: Schedule, results: Results, book: OpeningSuite, venue: Venue
) -> Iterator[PlayedGame]:
    """Play what `results` lacks. The caller adds each game to it before asking for the next."""
    saved = {played.number for played in results.games}
    unstarted = 0
    for round in range(1, schedule.rounds + 1):
        if results._is_decided:
            return
        planned = schedule.fixtures(round, results.games, book, results.seed)
        for played in venue.play_all(f for f in planned if f.number not in saved):
            yield played
            unstarted = unstarted + 1 if played.is_double_forfeit else 0
            if results._is_decided or (results.sprt and unstarted == _MOST_DOUBLE_FORFEITS):
                return
