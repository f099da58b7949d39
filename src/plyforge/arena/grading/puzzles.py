"""Positions with one plainly right idea: a win to take, or a threat to block."""

import random
from collections.abc import Callable
from typing import NamedTuple

from plyforge import textbook
from plyforge.core.game import SIDES, Game, State
from plyforge.players.baselines import winner

# A search may fairly ignore a threat if it sees that blocking loses too, so those are not set.
_PLIES_FORESEEN = 5
_TRIES_A_PUZZLE = 20


class Puzzle(NamedTuple):
    state: State
    answers: list[str]


def winning_moves(state: State) -> list[str]:
    return [move for move in state.legal_moves() if winner(state.play(move)) == state.to_move]


def blocking_moves(state: State) -> list[str]:
    """The only move that does not lose at once, if there is no win and that move holds."""
    safe = [move for move in state.legal_moves() if not winning_moves(state.play(move))]
    if len(safe) != 1 or len(state.legal_moves()) == 1 or winning_moves(state):
        return []
    return safe if textbook.alphabeta(state.play(safe[0]), _PLIES_FORESEEN) < textbook.WIN else []


def puzzles(
    game: Game, answers: Callable[[State], list[str]], count: int, seed: int
) -> list[Puzzle]:
    """Up to `count` different ones from random games, for each side in turn."""
    chance = random.Random(seed)
    found: dict[int, Puzzle] = {}
    for _ in range(count * _TRIES_A_PUZZLE):
        states = [s for s in _endless_game(game, chance) if s.to_move == SIDES[len(found) % 2]]
        chance.shuffle(states)
        tried = (Puzzle(state, answers(state)) for state in states if state.key not in found)
        if puzzle := next((puzzle for puzzle in tried if puzzle.answers), None):
            found[puzzle.state.key] = puzzle
        if len(found) == count:
            break
    return sorted(found.values(), key=lambda puzzle: len(puzzle.state.moves))


def _endless_game(game: Game, chance: random.Random) -> list[State]:
    """Random play that passes up every ending, so that the slower kinds of line arise too."""
    states = [game.start()]
    while True:
        following = map(states[-1].play, states[-1].legal_moves())
        ongoing = [state for state in following if state.outcome is None]
        if not ongoing:
            return states
        states.append(chance.choice(ongoing))
