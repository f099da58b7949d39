"""Plain UCT against OpenSpiel's C++ MCTSBot: simulations a second from the start, on one thread.

Both sides use uniformly random rollouts, one a simulation, the same exploration constant, and back
up proofs. In Go both play any legal move, pass included, and stop at twice the board's points.
The whole run takes about a minute.
"""

import argparse
from pathlib import Path

import pyspiel
from harness import race, report

import plyforge as pf

OTHELLO = str(Path(__file__).parent.parent / "examples" / "othello.py")
# Our game, OpenSpiel's, the simulations of one search, and how many times as fast we must be
RACES = {
    "connect4": ("connect4", "connect_four", 100_000, 8),
    "go9": ("go:size=9", "go(board_size=9,komi=7.5)", 20_000, 5),
    "go19": ("go", "go(board_size=19,komi=7.5)", 3_000, 10),
    "othello": (OTHELLO, "othello", 5_000, 2),
}
# OpenSpiel's rewards run from -1 to 1 and ours from 0 to 1, so this is our default of 1.
THEIR_EXPLORATION = 2.0


def compare(
    name: str, ours: str, theirs: str, simulations: int, target: float | None, rounds: int
) -> float:
    """Race two games from the first position with a choice. Returns our speed over theirs."""
    game, their_game = pf.game(ours), pyspiel.load_game(theirs)
    state, their_state = game.start(), their_game.new_initial_state()
    while state.is_chance:
        state = state.play(state.legal_moves()[0])
    while their_state.is_chance_node():
        their_state.apply_action(their_state.legal_actions()[0])
    player = pf.player("mcts", game, seed=1)
    player.prepare()
    evaluator = pyspiel.RandomRolloutEvaluator(1, 1)
    bot = pyspiel.MCTSBot(
        their_game, evaluator, THEIR_EXPLORATION, simulations, 1000, True, 1, False
    )

    # A search that proved the result would stop early, and make the race unfair.
    def our_search() -> None:
        player.new_game()
        assert player.analyze(state, nodes=simulations).nodes == simulations

    def their_search() -> None:
        assert bot.mcts_search(their_state).explore_count == simulations

    our_time, their_time = race(our_search, their_search, rounds=rounds)
    ratio = their_time / our_time
    speeds = f"{simulations / our_time:,.0f} against {simulations / their_time:,.0f} a second"
    report(
        f"UCT in {name}, {simulations:,} simulations",
        f"{ratio:.1f}x OpenSpiel ({speeds})",
        f"at least {target}x" if target else "none of its own",
        ratio >= (target or 0),
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=list(RACES), default=list(RACES))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the simulations")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.games:
        ours, theirs, simulations, target = RACES[name]
        simulations = max(int(simulations * arguments.scale), 10)
        compare(name, ours, theirs, simulations, target, arguments.rounds)


if __name__ == "__main__":
    main()
