"""The game runner: it starts the players of each game and has the referee play it."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from plyforge.arena.adjudication import Adjudication
from plyforge.arena.entrants import HUMAN, Entrant
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.human import HumanPlayer
from plyforge.arena.referee import Referee
from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.player import Player
from plyforge.errors import PlayerFault
from plyforge.players.bots.player import BotPlayer

MAX_PROCESSES = 64
_MAX_FAILED_STARTS = 2


@dataclass(frozen=True)
class RunnerConfig:
    """All that is needed to play any game of a tournament, in any process.

    A runner keeps at most `max_processes` bots and external engines running.
    """

    game: Game
    entrants: dict[str, Entrant]
    control: TimeControl
    adjudication: Adjudication
    seed: int = 0
    logs: Path | None = None
    max_processes: int = MAX_PROCESSES


class GameRunner:
    """Plays games one at a time in this process.

    Bots and external engines are slow to start, so their processes are kept between games. Built-in
    players are made anew for each game, with that game's seed, so that a game does not depend on
    which runner plays it or on what went before.
    """

    def __init__(self, config: RunnerConfig) -> None:
        self._config = config
        self._running: dict[str, Player] = {}  # the most recently used is last
        self._failed_starts: dict[str, list[PlayerFault]] = {}
        self._dice_seen: dict[str, set[int]] = {}  # the pairs that each one's process has played

    def check_entrants(self) -> None:
        """Refuse bad specs and options before any game, and compile once for all workers."""
        for entrant in self._config.entrants.values():
            with self._make(entrant, 0) as made, suppress(PlayerFault):
                if not entrant.is_bot:
                    made.prepare()

    def play_all(self, games: Iterable[ScheduledGame]) -> Iterator[PlayedGame]:
        return map(self.play, games)

    def play(self, scheduled: ScheduledGame) -> PlayedGame:
        config = self._config
        with ExitStack() as cleanup:
            rules = config.control, config.adjudication
            referee = Referee(config.game, scheduled, *rules, config.seed)
            return referee.play(lambda name: self._ready_player(name, scheduled, cleanup))

    def _ready_player(self, name: str, scheduled: ScheduledGame, cleanup: ExitStack) -> Player:
        entrant = self._config.entrants[name].with_options(scheduled.options.get(name, {}))
        sources = (self._config.seed, entrant.spec.options.get("seed"), scheduled.number, name)
        seed = random.Random(repr(sources)).getrandbits(62)
        if entrant.has_process:
            made = self._cached_player(entrant, seed, scheduled)
        else:
            made = cleanup.enter_context(self._make(entrant, seed))
        self._start(made)
        return made

    def _cached_player(self, entrant: Entrant, seed: int, scheduled: ScheduledGame) -> Player:
        if self._config.game.has_chance:
            self._hide_dice(entrant.name, scheduled.pair)
        kept, options = self._running.get(entrant.name), scheduled.options.get(entrant.name)
        if kept and options and not kept._change_options(options):
            self._running.pop(entrant.name).close()
        made = self._running.pop(entrant.name, None) or self._make(entrant, seed)
        self._running[entrant.name] = made
        if len(self._running) > self._config.max_processes:
            # Opponents come round in turn, so the most recently used one is needed last.
            playing = (scheduled.first, scheduled.second)
            idle = [name for name in self._running if name not in playing]
            self._running.pop(idle[-1]).close()
        entrant.renew(made, seed)
        return made

    def _hide_dice(self, name: str, pair: int) -> None:
        """End a process that played the other game of this pair, since it may remember the dice."""
        seen = self._dice_seen.setdefault(name, set())
        if pair in seen and name in self._running:
            self._running.pop(name).close()
            seen.clear()
        seen.add(pair)

    def _start(self, made: Player) -> None:
        """A player that keeps failing to start forfeits its other games without being tried."""
        faults = self._failed_starts.setdefault(made.name, [])
        if len(faults) >= _MAX_FAILED_STARTS:
            raise PlayerFault(faults[-1].reason, str(faults[-1]))
        try:
            made.prepare()
            made.new_game()
        except PlayerFault as fault:
            faults.append(fault)
            raise
        faults.clear()

    def _make(self, entrant: Entrant, seed: int) -> Player:
        game, logs = self._config.game, self._config.logs
        if entrant.spec.kind == HUMAN:
            given = {entrant.spec.value: ""} if entrant.spec.value else entrant.spec.options
            Options(HUMAN, given).refuse_rest()
            made: Player = HumanPlayer(game)
        else:
            made = entrant.make(game, seed)
        made.name = entrant.name
        if isinstance(made, BotPlayer) and made.log is None and logs is not None:
            logs.mkdir(parents=True, exist_ok=True)
            made.log = logs / entrant.log_name
        return made

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].close()
