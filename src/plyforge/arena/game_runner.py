"""The players of one process, and the playing of games in it."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from plyforge.arena.adjudication import Adjudication
from plyforge.arena.entrants import HUMAN, Entrant
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.human import Human
from plyforge.arena.names import log_name
from plyforge.arena.referee import Referee
from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.player import Player
from plyforge.players.bots import BotPlayer
from plyforge.players.catalog import player
from plyforge.protocols.faults import PlayerFault

MAX_PROCESSES = 64
_PROGRAM_KINDS = ("py", "uci", "usi", "gtp")
_MOST_FAILED_STARTS = 2


@dataclass(frozen=True)
class RunnerConfig:
    """All that is needed to play any game of an event, in any process.

    A bench keeps at most `programs` bots and outside engines running.
    """

    game: Game
    entrants: dict[str, Entrant]
    control: TimeControl
    adjudication: Adjudication
    seed: int
    logs: Path | None
    programs: int = MAX_PROCESSES


class GameRunner:
    """Keeps programs running between games, since they are slow to start.

    Our own players are made anew for each game, with that game's seed, so that a game does not
    depend on which process plays it or on what went before.
    """

    def __init__(self, conditions: RunnerConfig) -> None:
        self._conditions = conditions
        self._programs: dict[str, Player] = {}  # the most recently used is last
        self._failed_starts: dict[str, list[PlayerFault]] = {}

    def vet(self) -> None:
        """Refuse bad specs and options before any game, and compile once for all workers."""
        for entrant in self._conditions.entrants.values():
            with self._make(entrant, 0) as made, suppress(PlayerFault):
                if not entrant.is_bot:
                    made.prepare()

    def play_all(self, fixtures: Iterable[ScheduledGame]) -> Iterator[PlayedGame]:
        return map(self.play, fixtures)

    def play(self, fixture: ScheduledGame) -> PlayedGame:
        given = self._conditions
        with ExitStack() as for_this_game:
            referee = Referee(given.game, fixture, given.control, given.adjudication)
            return referee.play(lambda name: self._seat(name, fixture, for_this_game))

    def _seat(self, name: str, fixture: ScheduledGame, for_this_game: ExitStack) -> Player:
        entrant = self._conditions.entrants[name]
        sources = (self._conditions.seed, entrant.spec.options.get("seed"), fixture.number, name)
        seed = random.Random(repr(sources)).getrandbits(62)
        if entrant.spec.kind in _PROGRAM_KINDS:
            seated = self._program(entrant, seed, fixture)
        else:
            seated = for_this_game.enter_context(self._make(entrant, seed))
        self._start(seated)
        return seated

    def _program(self, entrant: Entrant, seed: int, fixture: ScheduledGame) -> Player:
        program = self._programs.pop(entrant.name, None) or self._make(entrant, seed)
        self._programs[entrant.name] = program
        if len(self._programs) > self._conditions.programs:
            # Opponents come round in turn, so the one just finished with is needed last.
            idle = [name for name in self._programs if name not in (fixture.first, fixture.second)]
            self._programs.pop(idle[-1]).close()
        if isinstance(program, BotPlayer):
            program.seed = seed
        return program

    def _start(self, seated: Player) -> None:
        """A program that keeps failing to start forfeits the rest without our waiting for it."""
        faults = self._failed_starts.setdefault(seated.name, [])
        if len(faults) >= _MOST_FAILED_STARTS:
            raise PlayerFault(faults[-1].reason, str(faults[-1]))
        try:
            seated.prepare()
            seated.new_game()
        except PlayerFault as fault:
            faults.append(fault)
            raise
        faults.clear()

    def _make(self, entrant: Entrant, seed: int) -> Player:
        game, logs = self._conditions.game, self._conditions.logs
        if entrant.spec.kind == HUMAN:
            given = {entrant.spec.value: ""} if entrant.spec.value else entrant.spec.options
            Options(HUMAN, given).refuse_rest()
            made: Player = Human(game)
        else:
            made = player(str(entrant.spec), game, seed=seed)
        made.name = entrant.name
        if isinstance(made, BotPlayer) and made.log is None and logs is not None:
            logs.mkdir(parents=True, exist_ok=True)
            made.log = logs / log_name(entrant.name)
        return made

    def close(self) -> None:
        while self._programs:
            self._programs.popitem()[1].close()
