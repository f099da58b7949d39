"""Grading a bot by how it plays."""

from collections.abc import Callable
from functools import partial

from plyforge.arena.grading.findings import LOADS, CheckFailed, Finding, run_checks
from plyforge.arena.grading.puzzles import Puzzle, blocking_moves, puzzles, winning_moves
from plyforge.core.game import SIDES, Game, Side, State
from plyforge.core.player import Player
from plyforge.players.baselines import winner
from plyforge.players.catalog import player
from plyforge.protocols.faults import PlayerFault

# How many of each kind of puzzle the classroom games have.
_PUZZLES = {"tictactoe": 100, "connect4": 30}
# A bot in a classroom form returns an index, which is not how its move is printed.
_NUMBERING = {"tictactoe": " (a3 is cell 0)", "connect4": " (column 1 is index 0)"}
_PLIES_WITH_RANDOM = 200
# Luck decides single games against `tactician`. A four-ply search with no evaluation loses one in
# twelve, and a bot that only wins and blocks loses four in nine: this match tells them apart.
_GAMES_WITH_TACTICIAN = 20
_LOSSES_FORGIVEN = 4


class PlayGrader:
    """The same positions and opponents for every bot. `seconds` is the limit on a move."""

    def __init__(self, game: Game, seconds: float | None, seed: int) -> None:
        self.game = game
        self.seconds = seconds
        self.seed = seed
        count = _PUZZLES.get(game.name, 0)
        self.wins = puzzles(game, winning_moves, count, seed)
        self.blocks = puzzles(game, blocking_moves, count, seed)

    def findings(self, bot: Player) -> list[Finding]:
        return run_checks(_Sitting(self, bot).checks())


class _Sitting:
    """One bot's exam. Each check raises `CheckFailed` with the game or position that shows it."""

    def __init__(self, exam: PlayGrader, bot: Player) -> None:
        self._exam = exam
        self._game = exam.game
        self._bot = bot

    def checks(self) -> dict[str, Callable[[], None]]:
        checks: dict[str, Callable[[], None]] = {LOADS: self._bot.prepare}
        if self._game.name not in _PUZZLES:
            return checks | {"plays legally": self._play_legally}
        checks["takes a win"] = partial(self._solve, self._exam.wins, "wins at once")
        checks["blocks a threat"] = partial(self._solve, self._exam.blocks, "blocks the threat")
        if self._game.name == "tictactoe":
            for side in SIDES:
                name = f"never loses as {self._game.side_name(side)}"
                checks[name] = partial(self._try_every_line, self._game.start(), side)
        else:
            checks["beats first"] = self._beat_first
            checks["holds tactician"] = self._hold_tactician
        return checks

    def _move(self, state: State) -> str:
        try:
            return self._bot.analyze(state, time=self._exam.seconds).move
        except PlayerFault as fault:
            raise CheckFailed(f"{fault}, {_after(state)}", state.draw()) from fault

    def _solve(self, puzzles: list[Puzzle], merit: str) -> None:
        for state, answers in puzzles:
            self._bot.new_game()
            if (move := self._move(state)) not in answers:
                side = self._game.side_name(state.to_move)
                detail = f"as {side} {_after(state)} it played {move}, but {answers[0]} {merit}"
                raise CheckFailed(detail + _NUMBERING.get(self._game.name, ""), state.draw())

    def _try_every_line(self, state: State, side: Side) -> None:
        if state.outcome is not None:
            if _is_lost(state, side):
                raise self._failure(state, side, "")
            return
        for move in [self._move(state)] if state.to_move == side else state.legal_moves():
            self._try_every_line(state.play(move), side)

    def _play_legally(self) -> None:
        for number in range(len(SIDES)):
            self._spar("random", number, _PLIES_WITH_RANDOM)

    def _beat_first(self) -> None:
        for number in range(len(SIDES)):
            end, side = self._spar("first", number)
            if winner(end) != side:
                raise self._failure(end, side, " against first")

    def _hold_tactician(self) -> None:
        losses = 0
        for games in range(1, _GAMES_WITH_TACTICIAN + 1):
            end, side = self._spar("tactician", games - 1)
            losses += _is_lost(end, side)
            if losses > _LOSSES_FORGIVEN:
                raise self._failure(
                    end, side, f" against tactician, loss {losses} in {games} games"
                )
            if games - losses == _GAMES_WITH_TACTICIAN - _LOSSES_FORGIVEN:
                return

    def _spar(self, spec: str, number: int, most_plies: int | None = None) -> tuple[State, Side]:
        """Play a match's game of that number. Returns its end, and the bot's side."""
        side = SIDES[number % len(SIDES)]
        seed = self._exam.seed * _GAMES_WITH_TACTICIAN + number
        opponent = player(spec, self._game, seed=seed)
        self._bot.new_game()
        state, plies = self._game.start(), 0
        while state.outcome is None and plies != most_plies:
            move = self._move(state) if state.to_move == side else opponent.analyze(state).move
            state, plies = state.play(move), plies + 1
        return state, side

    def _failure(self, end: State, side: Side, against: str) -> CheckFailed:
        result = f"{'lost' if winner(end) else 'only drew'} as {self._game.side_name(side)}"
        return CheckFailed(f"{result}{against}: {_line(end)}", end.draw())


def _is_lost(end: State, side: Side) -> bool:
    return winner(end) not in (side, None)


def _line(state: State) -> str:
    return " ".join(state.history()[0].labels(state.moves))


def _after(state: State) -> str:
    return f"after {_line(state)}" if state.moves else "at the start"
