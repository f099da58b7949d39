"""Running SPSA from start to finish.

The run is asynchronous, as Fishtest's is. A pair is perturbed from the values of the moment at
which it starts, and its result is applied when it ends, so no worker ever waits for another.
"""

import logging
import random
import time as clock
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, cast

from plyforge.arena.adjudication import DEFAULT_MAX_PLIES, Adjudication
from plyforge.arena.entrants import Entrant, Entry, read_entrant
from plyforge.arena.game_runner import RunnerConfig
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.networks import with_network
from plyforge.arena.openings import OpeningConfig, OpeningSuite
from plyforge.arena.reports import check_folder
from plyforge.arena.schedule import whole_number
from plyforge.arena.spsa.optimiser import (
    DEFAULT_PERTURBATION,
    DEFAULT_RATE,
    Perturbation,
    SpsaOptimiser,
    SpsaStep,
    check_gains,
)
from plyforge.arena.spsa.parameters import Ranges, read_options
from plyforge.arena.spsa.reports import REPORT_NAMES, write_spsa_reports
from plyforge.arena.spsa.results import SpsaResults
from plyforge.arena.spsa.store import open_spsa_store
from plyforge.arena.store import changes
from plyforge.arena.time_control import TimeControl
from plyforge.arena.tournament import (
    Backend,
    check_jobs,
    choose_seed,
    open_backend,
    playing_conditions,
)
from plyforge.core.game import Game
from plyforge.errors import FaultReason, InputError, OptionError, PlayerFault
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.players.revisions import revisions_of

DEFAULT_GAMES = 1000
_SECONDS_A_REPORT = 120.0
# A run draws no conclusion that these could bias, so they may change when it is resumed.
_FREE_SETTINGS = ("games", "ranges", "rate", "perturbation", "openings", "player", "code")

_log = logging.getLogger("plyforge")


def spsa(
    game: Game | str,
    player: Entry,
    ranges: Ranges,
    *,
    games: int = DEFAULT_GAMES,
    rate: float = DEFAULT_RATE,
    perturbation: float = DEFAULT_PERTURBATION,
    tc: str | None = None,
    time: float | None = None,
    margin: float | None = None,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    shuffle: bool = False,
    adjudicate: str | None = None,
    max_plies: int = DEFAULT_MAX_PLIES,
    seed: int | None = None,
    out: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    on_update: Callable[[SpsaResults], None] | None = None,
) -> SpsaResults:
    """Tune a player's numeric options by SPSA, within `ranges` such as `{"rave": (10, 5000)}`.

    The player is a spec, a bot's file, a function or a `Player`. The keywords are the options of
    `plyforge spsa`. With `out`, each game pair is saved as it ends, and the same call resumes the
    run. `on_update` is called before the first pair and after each.
    """
    game, entrant = as_game(game), read_entrant(player)
    games = whole_number("games", games)
    if games < 2 or games % 2:
        raise OptionError(f"SPSA plays game pairs, so games must be even and above 0, not {games}")
    check_gains(rate, perturbation)
    check_jobs(jobs)
    control = TimeControl.read(tc, time, margin)
    adjudication = Adjudication.read(adjudicate, max_plies)
    file = None if openings is None else user_path(openings)
    opening_config = OpeningConfig.read(file, game, opening_plies, shuffle, games // 2)
    folder = None if out is None else user_path(out)
    on_update = on_update or (lambda results: None)

    # Everything that can be refused is checked before `begin` stores the settings in the folder.
    with open_spsa_store(folder) as store:
        entrant = with_network(entrant, game, control, store.settings.get("code", ""))
        options = read_options(ranges, entrant, game, is_resumed=bool(store.saved))
        optimiser = SpsaOptimiser(options, games // 2, rate, perturbation)
        seed = choose_seed(seed, store.settings, game)
        names = f"{entrant.name} (plus)", f"{entrant.name} (minus)"
        entrants = {name: replace(entrant, name=name) for name in names}
        logs = folder and folder.absolute() / "logs"
        runner = RunnerConfig(game, entrants, control, adjudication, seed, logs)
        settings = _stored_settings(runner, entrant, optimiser, opening_config)
        if folder is not None:
            if store.saved:
                _require_same_run(folder, store.settings, settings)
            check_folder(folder, REPORT_NAMES, is_resumed=bool(store.settings), force=force)
        results = SpsaResults(entrant, options, games, seed, store.saved)
        if store.saved and store.settings["revisions"] != settings["revisions"]:
            _require_finished(folder, results)
            settings["revisions"] = store.settings["revisions"]
        pairs = _PairPlayer(optimiser, results, opening_config.suite(game, seed), *names)
        with closing(open_backend(runner, jobs, cluster)) as backend:
            store.begin(settings)
            report_due = clock.monotonic() + _SECONDS_A_REPORT
            try:
                on_update(results)
                for step in pairs.play_remaining(backend):
                    store.add(step)
                    results.steps.append(step)
                    on_update(results)
                    if folder is not None and clock.monotonic() > report_due:
                        write_spsa_reports(results, folder)
                        report_due = clock.monotonic() + _SECONDS_A_REPORT
            finally:
                if folder is not None and results.steps:
                    write_spsa_reports(results, folder)
    return results


def _stored_settings(
    runner: RunnerConfig, entrant: Entrant, optimiser: SpsaOptimiser, openings: OpeningConfig
) -> dict[str, Any]:
    return {
        **playing_conditions(runner),
        "player": [entrant.name, entrant.spec.options],
        "code": entrant.identity,
        "revisions": revisions_of(entrant.spec, runner.game),
        "start": {option.name: option.start for option in optimiser.options},
        "ranges": {option.name: [option.low, option.high] for option in optimiser.options},
        "games": 2 * optimiser.pairs,
        "rate": optimiser.rate,
        "perturbation": optimiser.perturbation,
        "openings": openings.summary(optimiser.pairs),
    }


def _require_same_run(folder: Path, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """The player may have been renamed, or its code mended, but not both."""
    uncompared = (*_FREE_SETTINGS, "revisions")
    found = changes(stored, wanted | {name: stored.get(name) for name in uncompared})
    is_edited = stored["code"] != wanted["code"]
    if is_edited and stored["player"] != wanted["player"]:
        found.insert(0, f"the player was {stored['player'][0]} and is now {wanted['player'][0]}")
    if found:
        raise InputError(
            f"{folder} holds a different SPSA run ({'; '.join(found[:3])}). "
            "Repeat its command to resume it, or choose another folder."
        )
    if is_edited:
        _log.warning("The player's code has changed. The run goes on from the values that it had.")


def _require_finished(folder: Path | None, results: SpsaResults) -> None:
    """A run whose built-in player has been revised can be read, but can play no more games."""
    if results.games < results.planned:
        values = ",".join(f"{name}={value}" for name, value in results.values.items())
        raise InputError(
            f"the SPSA run in {folder} cannot go on: it was begun by another version of plyforge, "
            "in which its player played differently. Begin a run in another folder, and give the "
            f"player the values that this one reached: {values}"
        )


class _PairPlayer:
    """Turns perturbations into games, and the games' results into steps."""

    def __init__(
        self,
        optimiser: SpsaOptimiser,
        results: SpsaResults,
        openings: OpeningSuite,
        plus: str,
        minus: str,
    ) -> None:
        self._optimiser, self._results, self._openings = optimiser, results, openings
        self._plus, self._minus = plus, minus
        self._perturbations: dict[int, Perturbation] = {}  # of the pairs under way

    def play_remaining(self, backend: Backend) -> Iterator[SpsaStep]:
        """The caller adds each step to the results before asking for the next."""
        halves: dict[int, PlayedGame] = {}
        for played in backend.play_all(self._games()):
            self._refuse_fault(played)
            if played.pair in halves:
                yield self._step(halves.pop(played.pair), played)
            else:
                halves[played.pair] = played

    def _games(self) -> Iterator[ScheduledGame]:
        results, optimiser = self._results, self._optimiser
        saved = {step.pair for step in results.steps}
        unplayed = (pair for pair in range(optimiser.pairs) if pair not in saved)
        for pair in islice(unplayed, max(optimiser.pairs - len(saved), 0)):
            rng = random.Random(f"spsa {results.seed} {pair}")
            perturbation = optimiser.perturbed(results._exact_values, len(results.steps), rng)
            self._perturbations[pair] = perturbation
            options = {self._plus: perturbation.plus, self._minus: perturbation.minus}
            opening = self._openings[pair]
            yield ScheduledGame(2 * pair + 1, 1, pair, self._plus, self._minus, opening, options)
            yield ScheduledGame(2 * pair + 2, 1, pair, self._minus, self._plus, opening, options)

    def _step(self, *games: PlayedGame) -> SpsaStep:
        pair, results = games[0].pair, self._results
        plus, minus, signs = self._perturbations.pop(pair)
        points = sum(game.points(self._plus) for game in games)
        values = self._optimiser.updated(results._exact_values, len(results.steps), signs, points)
        time_losses = sum(game.forfeit is not None for game in games)
        return SpsaStep(pair, plus, minus, points, time_losses, values)

    def _refuse_fault(self, played: PlayedGame) -> None:
        """A loss on time may be the options' doing. Tuning on other forfeits would hide a bug."""
        if played.forfeit is None or played.reason == "time":
            return
        plus, minus, _ = self._perturbations[played.pair]
        values = plus if played.forfeited_by[0] == self._plus else minus
        shown = ", ".join(f"{name}={value}" for name, value in values.items())
        reason = "crash" if played.is_double_forfeit else cast(FaultReason, played.reason)
        raise PlayerFault(reason, f"in game {played.number}, with {shown}: {played.forfeit}")
