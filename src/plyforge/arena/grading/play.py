"""Grading a bot by how it plays: one-move puzzles, and games against baseline players."""

import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from plyforge import textbook
from plyforge.arena.grading.findings import LOADS, CheckFailed, Finding, run_checks
from plyforge.core.game import SIDES, Game, Side, State
from plyforge.core.player import Player
from plyforge.errors import PlayerFault
from plyforge.players.baselines import winner
from plyforge.players.catalog import player

_PLIES_WITH_RANDOM = 200
# Luck decides single games against `tactician`. A four-ply search with no evaluation loses one in
# twelve, and a bot that only wins and blocks loses four in nine: this match tells them apart.
_GAMES_WITH_TACTICIAN = 20
_LOSSES_ALLOWED = 4
# A search may fairly ignore a threat if it sees that blocking loses too, so no such puzzle is set.
_LOOKAHEAD_PLIES = 5
_TRIES_PER_PUZZLE = 20


class Puzzle(NamedTuple):
    """A position with a win to take or a threat to block, and the moves that do so."""

    state: State
    answers: list[str]


class PlayGrader:
    """The same positions and opponents for every bot. `seconds` is the limit on a move."""

    def __init__(self, game: Game, seconds: float | None, seed: int) -> None:
        self.game = game
        self.seconds = seconds
        self.seed = seed
        classroom = game.description.classroom
        count = classroom.puzzles if classroom else 0
        self.wins = _find_puzzles(game, _winning_moves, count, seed)
        self.blocks = _find_puzzles(game, _blocking_moves, count, seed)

    def findings(self, bot: Player) -> list[Finding]:
        return run_checks(_BotChecks(self, bot).checks())


class _BotChecks:
    """The checks of one bot. Each raises `CheckFailed` with the game or position that shows why."""

    def __init__(self, grader: PlayGrader, bot: Player) -> None:
        self._grader = grader
        self._game = grader.game
        self._bot = bot

    def checks(self) -> dict[str, Callable[[], None]]:
        checks: dict[str, Callable[[], None]] = {LOADS: self._bot.prepare}
        classroom = self._game.description.classroom
        if classroom is None:
            return checks | {"plays legally": self._play_legally}
        hint = classroom.index_hint  # the bot returns an index, and the message prints a move
        wins, blocks = self._grader.wins, self._grader.blocks
        checks["takes a win"] = partial(self._solve, wins, f"wins at once ({hint})")
        checks["blocks a threat"] = partial(self._solve, blocks, f"blocks the threat ({hint})")
        if classroom.is_tiny:
            for side in SIDES:
                name = f"never loses as {self._game.side_name(side)}"
                checks[name] = partial(self._try_every_line, self._game.start(), side)
        else:
            checks["beats first"] = self._beat_first
            checks["holds tactician"] = self._hold_tactician
        return checks

    def _move(self, state: State) -> str:
        try:
            return self._bot.analyze(state, time=self._grader.seconds).move
        except PlayerFault as fault:
            raise CheckFailed(f"{fault}, {_after(state)}", state.draw()) from fault

    def _solve(self, puzzles: list[Puzzle], purpose: str) -> None:
        for state, answers in puzzles:
            self._bot.new_game()
            if (move := self._move(state)) not in answers:
                side = self._game.side_name(state.to_move)
                detail = f"as {side} {_after(state)} it played {move}, but {answers[0]} {purpose}"
                raise CheckFailed(detail, state.draw())

    def _try_every_line(self, state: State, side: Side) -> None:
        if state.outcome is not None:
            if _is_lost(state, side):
                raise self._failure(state, side, "")
            return
        for move in [self._move(state)] if state.to_move == side else state.legal_moves():
            self._try_every_line(state.play(move), side)

    def _play_legally(self) -> None:
        for number in range(len(SIDES)):
            self._play_game("random", number, _PLIES_WITH_RANDOM)

    def _beat_first(self) -> None:
        for number in range(len(SIDES)):
            end, side = self._play_game("first", number)
            if winner(end) != side:
                raise self._failure(end, side, " against first")

    def _hold_tactician(self) -> None:
        losses = 0
        for games in range(1, _GAMES_WITH_TACTICIAN + 1):
            end, side = self._play_game("tactician", games - 1)
            losses += _is_lost(end, side)
            if losses > _LOSSES_ALLOWED:
                against = f" against tactician, loss {losses} in {games} games"
                raise self._failure(end, side, against)
            if games - losses == _GAMES_WITH_TACTICIAN - _LOSSES_ALLOWED:
                return

    def _play_game(
        self, spec: str, number: int, max_plies: int | None = None
    ) -> tuple[State, Side]:
        """Play a match's game of that number. Returns its end, and the bot's side."""
        side = SIDES[number % len(SIDES)]
        seed = self._grader.seed * _GAMES_WITH_TACTICIAN + number
        opponent = player(spec, self._game, seed=seed)
        self._bot.new_game()
        dice = random.Random(f"dice {seed}")
        state, plies = self._game.start().after_rolls(dice), 0
        while state.outcome is None and plies != max_plies:
            move = self._move(state) if state.to_move == side else opponent.analyze(state).move
            state, plies = state.play(move).after_rolls(dice), plies + 1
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


def _winning_moves(state: State) -> list[str]:
    return [move for move in state.legal_moves() if winner(state.play(move)) == state.to_move]


def _blocking_moves(state: State) -> list[str]:
    """The only move that does not lose at once, if there is no win and that move holds."""
    safe = [move for move in state.legal_moves() if not _winning_moves(state.play(move))]
    if len(safe) != 1 or len(state.legal_moves()) == 1 or _winning_moves(state):
        return []
    return safe if textbook.alphabeta(state.play(safe[0]), _LOOKAHEAD_PLIES) < textbook.WIN else []


def _find_puzzles(
    game: Game, answers: Callable[[State], list[str]], count: int, seed: int
) -> list[Puzzle]:
    """Up to `count` different ones from random games, for each side in turn."""
    rng = random.Random(seed)
    found: dict[int, Puzzle] = {}
    for _ in range(count * _TRIES_PER_PUZZLE):
        states = [s for s in _long_random_game(game, rng) if s.to_move == SIDES[len(found) % 2]]
        rng.shuffle(states)
        tried = (Puzzle(state, answers(state)) for state in states if state.key not in found)
        if puzzle := next((puzzle for puzzle in tried if puzzle.answers), None):
            found[puzzle.state.key] = puzzle
        if len(found) == count:
            break
    return sorted(found.values(), key=lambda puzzle: len(puzzle.state.moves))


def _long_random_game(game: Game, rng: random.Random) -> list[State]:
    """Random play that avoids ending the game, so that late positions arise too."""
    states = [game.start()]
    while True:
        following = map(states[-1].play, states[-1].legal_moves())
        ongoing = [state for state in following if state.outcome is None]
        if not ongoing:
            return states
        states.append(rng.choice(ongoing))
