"""Baseline opponents for any game, to measure a first bot against."""

import random
from collections import Counter

from plyforge.core.analysis import Analysis
from plyforge.core.game import Side, State
from plyforge.core.player import Player, SearchRequest
from plyforge.players.base import PlayerConfig


class RandomPlayer(Player):
    """Plays any legal move."""

    def __init__(self, config: PlayerConfig) -> None:
        super().__init__(config.game)
        self._random = random.Random(config.seed)

    def prepare(self) -> None:
        self.game.start().legal_moves()

    def search(self, request: SearchRequest) -> Analysis:
        return Analysis.of_move(self._random.choice(self.candidates(request)))

    def candidates(self, request: SearchRequest) -> list[str]:
        return request.moves


class FirstPlayer(RandomPlayer):
    """Plays the first legal move."""

    def candidates(self, request: SearchRequest) -> list[str]:
        return request.moves[:1]


class Tactician(RandomPlayer):
    """Takes a win, blocks a threat, and otherwise plays at random."""

    def candidates(self, request: SearchRequest) -> list[str]:
        me = request.state.to_move
        after = {move: request.state.play(move) for move in request.moves}
        wins = [move for move, state in after.items() if winner(state) == me]
        playable = {move: state for move, state in after.items() if winner(state) is None}
        return wins or _blocks(playable, me) or request.moves


def winner(state: State) -> Side | None:
    return state.outcome.winner if state.outcome else None


def _blocks(after: dict[str, State], me: Side) -> list[str]:
    """The moves that leave the fewest threats: all of them, if nothing is threatened.

    Few games allow a pass, so a threat is known by being a winning reply to several moves. A reply
    that wins after just one move of many was made possible by that move.
    """
    replies = {move: _winning_replies(state, me) for move, state in after.items()}
    counts = Counter(reply for winning in replies.values() for reply in winning)
    threats = {reply for reply, count in counts.items() if count > 1 or len(after) == 2}
    left = {move: len(winning & threats) for move, winning in replies.items()}
    fewest = min(left.values(), default=0)
    return [move for move in after if left[move] == fewest]


def _winning_replies(state: State, me: Side) -> set[str]:
    replies = state.legal_moves() if state.to_move != me and not state.is_chance else []
    return {reply for reply in replies if winner(state.play(reply)) not in (me, None)}
