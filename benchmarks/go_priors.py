"""MCTS with the pattern model's priors, against the same search with hand-written ones.

The pattern model makes a simulation about a third dearer, so the other side gets a third more.
"""

import argparse

from harness import interval, report

import plyforge as pf

BY_HAND = "mcts:rollouts=game,rave=3000,priors=30,expand=4,exploration=0,resign=0.05"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=19)
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--nodes", type=int, default=300)
    arguments = parser.parse_args()
    nodes, size = arguments.nodes, arguments.size
    players = [
        f"mcts:patterns=shipped,resign=0.05,nodes={nodes},name=patterns",
        f"{BY_HAND},nodes={nodes * 4 // 3},name=by-hand",
    ]
    games = pf.tournament(f"go:size={size}", players, games=arguments.games, jobs=1, seed=1).games
    points = sum(game.points("patterns") for game in games)
    work = f"Go {size}x{size}, learnt priors against hand-written ones, {nodes} simulations a move"
    report(work, interval(points, len(games)), "over 50%", points > len(games) / 2)


if __name__ == "__main__":
    main()
