"""Searches of the widest positions, the longest games and the deepest lines, with bounds checks on.

Each test runs this file in a process of its own, since a game keeps the code that it first loaded.
`tests/games/test_conformance.py` checks the bounds of every game's rules in ordinary play.
"""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import plyforge as pf
from plyforge.jit.kernels import is_bounds_checked


def long_game(start, plies):
    """Random play that takes back whatever would end the game, and never passes."""
    state, chance = start.play_on(), random.Random(1)
    for _ in range(plies):
        moves = [move for move in state.legal_moves() if move != "pass"] or ["pass"]
        after = state.play(chance.choice(moves))
        state = after if after.outcome is None else state.previous
    return state


def search_all(spec, widths, plies, player="best", nodes=5000):
    """Search each position, with so many moves, and then points all along a long game."""
    game = pf.game(spec)
    states = [game.position(text) for text in widths]
    assert [len(state.legal_moves()) for state in states] == list(widths.values())
    history = long_game(game.start(), plies).history()
    assert len(history) > plies / 2
    with pf.player(player, game, seed=1) as searcher:
        for state in [*states, *history[::-1][:: plies // 10]]:
            assert searcher.analyze(state, nodes=nodes).move in state.legal_moves()
            assert searcher.analyze(state, nodes=nodes, multipv=999).move in state.legal_moves()


def chess():
    widths = {
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w": 218,
        "QQQQQQBk/Q5RB/Q6Q/Q6Q/Q6Q/Q6Q/Q6Q/KQQQQQQQ w": 271,  # no game reaches these two
        "kqqqqqqq/qqqqqqqq/qqqqqqqq/qqqqqqqq/QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/QQQQQQQK w": 22,
    }
    search_all("chess", widths, 18_000)  # the laws end any game sooner


def shogi():
    widths = {
        "R8/2K1S1SSk/4B4/9/9/9/9/9/1L1L1L3 b RBGSNLP3g3n17p 1": 593,
        "R8/2K1S1SS1/4B4/9/9/9/9/9/1L1L1L3 b RBGSNLP3g3n17p 1": 599,
        "4k4/9/9/9/9/9/9/9/9 b 2R2B4G4S4N4L18P 1": 527,
    }
    search_all("shogi", widths, 4000)


def checkers():
    widths = {"B:W6,7,8,14,15,16,22,23,24:BK9,K25": 17, "B:WK29:BK5-8,K13-16,K21-24": 42}
    search_all("checkers", widths, 300)


def go():
    widths = {
        "(;SZ[19])": 362,
        "(;SZ[2])": 5,
        "(;SZ[19]AB[aa:sr][as:rs]PL[W])": 2,  # one move takes 360 stones
        "(;SZ[19]AB[ab][ba][cb]AW[bb];W[pd])": 357,  # a ladder that crosses the board
    }
    search_all("go", widths, 3000, nodes=200)


def corridor():
    game = pf.game(Path(__file__).with_name("corridor.py"))
    calm = game.start()
    threatened = calm.play_all(["0"] * 3000)
    for state in calm, threatened:
        assert pf.perft(state, 250) == 1
        assert pf.player("alphabeta", game).analyze(state, depth=999).depth == 253
        assert pf.player("mcts", game).analyze(state, nodes=3000).depth >= 999
    assert not pf.solution(calm, method="proof", nodes=5000, memory=16).score.proven
    assert pf.solution(threatened.play_all("0 0"), method="proof", memory=16).score.result == "win"


@pytest.mark.parametrize("case", [chess, shogi, checkers, go, corridor])
def test_no_index_is_out_of_bounds(case):
    done = subprocess.run(
        [sys.executable, __file__, case.__name__],
        env=os.environ | {"PLYFORGE_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    assert is_bounds_checked()
    globals()[sys.argv[1]]()
