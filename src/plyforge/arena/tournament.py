"""Running a tournament from start to finish."""

import logging
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from plyforge.arena.adjudication import DEFAULT_MAX_PLIES, Adjudication
from plyforge.arena.cluster import RayPool
from plyforge.arena.entrants import HUMAN, Entries, read_entrants, short_checksum
from plyforge.arena.game_runner import MAX_PROCESSES, GameRunner, RunnerConfig
from plyforge.arena.games import PlayedGame
from plyforge.arena.growth import continued, revised_players
from plyforge.arena.networks import with_networks
from plyforge.arena.openings import OpeningConfig, OpeningSuite
from plyforge.arena.reports import check_folder, report_names, write_reports
from plyforge.arena.results import Results, read_anchor
from plyforge.arena.schedule import Schedule, whole_number
from plyforge.arena.sprt import Sprt
from plyforge.arena.store import open_store, stored_results
from plyforge.arena.time_control import TimeControl
from plyforge.arena.workers import WorkerPool
from plyforge.core.game import Game
from plyforge.errors import InputError, OptionError
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.players.revisions import revisions_of

DEFAULT_GAMES = 10
MAX_SPRT_GAMES = 100_000
_MAX_DOUBLE_FORFEITS = 4  # in a row, after which an SPRT is not going to be decided
_SEEDS, _DICE_SEEDS = 10**9, 10**15  # too many for a bot to try against the rolls that it has seen

Backend = GameRunner | WorkerPool | RayPool


def tournament(
    game: Game | str,
    players: Entries,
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
    """Play a tournament and rate its players, who are specs, bots, functions or `Player` objects.

    The keywords are the options of `plyforge tournament`. With `out`, each game is saved as it
    ends, and the same call resumes the tournament. With more games, rounds or players, it extends
    the tournament. `on_update` is called before the first game and after each.
    """
    game = as_game(game)
    entrants = {entrant.name: entrant for entrant in read_entrants(players)}
    names = list(entrants)
    if games is None:
        games = DEFAULT_GAMES if sprt is None else MAX_SPRT_GAMES
    schedule = Schedule.of(format, names, games, rounds)
    file = None if openings is None else user_path(openings)
    control = TimeControl.read(tc, time, margin)
    runner = RunnerConfig(game, entrants, control, Adjudication.read(adjudicate, max_plies))
    opening_config = OpeningConfig.read(file, game, opening_plies, shuffle, schedule.total_pairs)
    test = None if sprt is None else Sprt.read(sprt)
    fixed = None if anchor is None else read_anchor(anchor, names)
    if test is not None and (len(names) != 2 or schedule.games % 2):
        raise OptionError("SPRT needs exactly two players, and an even number of games")
    check_jobs(jobs)
    has_human = any(entrant.spec.kind == HUMAN for entrant in entrants.values())
    if has_human and (cluster or (jobs or 1) > 1):
        raise OptionError("a human plays one game at a time, so leave out jobs and cluster")
    folder = None if out is None else user_path(out)
    on_update = on_update or (lambda results: None)
    runner = replace(runner, entrants=with_networks(entrants, game, control, folder))
    GameRunner(runner).check_entrants()

    # Everything that can be refused is checked before `begin` stores the settings in the folder.
    with open_store(folder) as store:
        if folder is not None:
            check_folder(folder, report_names(game), is_resumed=bool(store.settings), force=force)
        seed = choose_seed(seed, store.settings, game)
        runner = replace(runner, seed=seed, logs=folder and folder.absolute() / "logs")
        describe = partial(_stored_settings, runner, opening_config, test)
        if folder is not None and store.settings:
            so_far = stored_results(game, store.settings, store.saved)
            schedule = continued(folder, store.settings, so_far, schedule, describe)
        suite = opening_config.suite(game, seed)
        results = Results(game, schedule, control, seed, fixed, test)
        for saved in store.saved:
            results._add(saved)
        revisions = _revisions(runner)
        if folder and (revised := revised_players(store.settings, store.saved, revisions)):
            _require_finished(folder, revised, results, so_far.planned)
            revisions = store.settings["revisions"]
        with closing(open_backend(runner, jobs, cluster)) as backend:
            store.begin(describe(schedule) | {"revisions": revisions})
            unwarned = {name for name, each in runner.entrants.items() if each.has_users_code}
            try:
                on_update(results)
                for played in _play_remaining(schedule, results, suite, backend):
                    store.add(played)
                    _log_first_forfeit(played, unwarned)
                    results._add(played)
                    on_update(results)
            finally:
                results.games.sort(key=lambda played: played.number)
                if folder is not None and results.games:
                    write_reports(results, folder)
    return results


def _revisions(runner: RunnerConfig) -> dict[str, dict[str, int]]:
    found = {name: revisions_of(each.spec, runner.game) for name, each in runner.entrants.items()}
    return {name: revisions for name, revisions in found.items() if revisions}


def _require_finished(
    folder: Path, revised: list[str], results: Results, planned_before: int
) -> None:
    """An event whose players have been revised can be read, but can play no more games."""
    if results.planned == planned_before:
        if results._is_test_over or len(results.games) == results.planned:
            return
        write_reports(results, folder)  # which a run that was killed has not written
    raise InputError(
        f"the event in {folder} cannot go on: it was begun by another version of plyforge, in "
        f"which {', '.join(revised)} played differently, and one rating cannot stand for both. Its "
        "games are kept. Choose another folder to begin again, or use the version that began it."
    )


def _log_first_forfeit(played: PlayedGame, unwarned: set[str]) -> None:
    """The command line lists the forfeits at the end, but in a notebook they could go unseen."""
    if unwarned.intersection(played.forfeited_by):
        unwarned.difference_update(played.forfeited_by)
        logging.getLogger("plyforge").warning(
            "Game %d is forfeit: %s", played.number, played.forfeit
        )


def _stored_settings(
    runner: RunnerConfig, openings: OpeningConfig, sprt: Sprt | None, schedule: Schedule
) -> dict[str, object]:
    """All that decides which games are played and how. Only the event's size may change later."""
    return {
        **playing_conditions(runner),
        "player": {name: runner.entrants[name].identity for name in schedule.names},
        "order of players": ", ".join(schedule.names),
        "format": schedule.format,
        "games": schedule.games,
        "rounds": schedule.rounds,
        "grown from": [size._asdict() for size in schedule.earlier],
        "openings": openings.summary(schedule.total_pairs),
        "sprt": sprt and [sprt.elo0, sprt.elo1, sprt.alpha, sprt.beta],
    }


def playing_conditions(runner: RunnerConfig) -> dict[str, object]:
    """The stored settings that decide how any one game is played."""
    source = Path(runner.game.origin.source)
    return {
        "game": runner.game.name,
        "options": dict(runner.game.options),
        "rules": short_checksum(source) if source.suffix == ".py" else None,
        "time": asdict(runner.control),
        "adjudication": asdict(runner.adjudication),
        "seed": runner.seed,
    }


def choose_seed(given: int | None, stored: Mapping[str, Any], game: Game) -> int:
    """The seed that was given, or else the stored one, or else a new one."""
    fresh = secrets.randbelow(_DICE_SEEDS if game.has_chance else _SEEDS)
    return int(stored.get("seed", fresh)) if given is None else whole_number("seed", given)


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise OptionError(f"jobs must be at least 1, not {jobs}")


def open_backend(config: RunnerConfig, jobs: int | None, cluster: str | None) -> Backend:
    if cluster is not None:
        return RayPool(cluster, config, jobs)
    if jobs is None or jobs == 1:
        return GameRunner(config)
    return WorkerPool(replace(config, max_processes=max(MAX_PROCESSES // jobs, 4)), jobs)


def _play_remaining(
    schedule: Schedule, results: Results, openings: OpeningSuite, backend: Backend
) -> Iterator[PlayedGame]:
    """Play what `results` lacks. The caller adds each game to it before asking for the next."""
    saved = {played.number for played in results.games}
    double_forfeits = 0
    for planned in schedule.batches(results.games, openings, results.seed):
        if results._is_test_over:
            return
        for played in backend.play_all(game for game in planned if game.number not in saved):
            yield played
            double_forfeits = double_forfeits + 1 if played.is_double_forfeit else 0
            if results._is_test_over or (results.sprt and double_forfeits == _MAX_DOUBLE_FORFEITS):
                return
