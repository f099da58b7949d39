"""Games with dice: Pig solved, and EinStein würfelt nicht against OpenSpiel and with a network.

By default it solves Pig to 100, compares EinStein's rules with OpenSpiel's, and races the two UCTs
on one thread, all in under a minute. `--train DIR` trains a network for ten minutes of CPU time,
and `--match DIR` plays that network against plain MCTS, which takes about three minutes.
"""

import argparse
import random
import threading
import time

import pyspiel
from harness import ROOT, interval, race, report

import plyforge as pf

EINSTEIN = ROOT / "examples" / "einstein.py"
# OpenSpiel's rewards run from -1 to 1 and ours from 0 to 1, so this is our default of 1.
THEIR_EXPLORATION = 2.0
SIMULATIONS = 50_000
TRAINING_SECONDS = 600
GAMES = 1000


def solve_pig() -> None:
    start = pf.game(ROOT / "examples" / "pig.py").start()
    began = time.perf_counter()
    found = pf.solution(start)
    seconds, chance = time.perf_counter() - began, f"{found.score.win_rate:.2%}"
    report(
        f"Pig to 100, {found.nodes:,} positions",
        f"the first player wins {found.score.win_rate:.6%}, in {seconds:.1f} s with any compiling",
        "53.06%, in under 30 s",
        found.score.exact and chance == "53.06%" and seconds < 30,
    )


def set_up(rng: random.Random) -> tuple[pf.State, pyspiel.State]:
    """One random placing of the cubes in both programs, with White's die still to be rolled."""
    theirs = pyspiel.load_game("einstein_wurfelt_nicht").new_initial_state()
    for _ in range(2):
        theirs.apply_action(rng.choice(theirs.legal_actions()))
    cubes = [cell for cell in their_board(theirs) if cell != "."]
    numbers = [cube[1] for colour in "wb" for cube in cubes if cube[0] == colour]
    return pf.game(EINSTEIN).start().play_all(numbers), theirs


def their_board(state: pyspiel.State) -> list[str]:
    return str(state).replace("|", " ").replace("__", ".").split()


def our_board(state: pf.State) -> list[str]:
    return [cell for row in state.draw().lower().splitlines()[:5] for cell in row.split()[1:]]


def compare_rules(games: int = 200) -> None:
    """In random games, the boards that the moves lead to, the odds and the winners must agree."""
    rng, positions, differences = random.Random(1), 0, 0
    for _ in range(games):
        ours, theirs = set_up(rng)
        while ours.outcome is None and not theirs.is_terminal():
            positions += 1
            if ours.is_chance:
                odds = {str(action + 1): p for action, p in theirs.chance_outcomes()}
                differences += odds != ours.probabilities()
                ours = ours.after_rolls(rng)
                theirs.apply_action(int(str(ours.last_move)) - 1)
                continue
            our_next = {tuple(our_board(s)): s for s in map(ours.play, ours.legal_moves())}
            their_next = {
                tuple(their_board(s)): s for s in map(theirs.child, theirs.legal_actions())
            }
            differences += our_next.keys() != their_next.keys()
            board = rng.choice(sorted(our_next.keys() & their_next.keys()))
            ours, theirs = our_next[board], their_next[board]
        their_winner = {1: "first", -1: "second", 0: None}[theirs.returns()[1]]
        differences += (ours.outcome and ours.outcome.winner) != their_winner
    measured = f"{differences} differences in {positions:,} positions of {games} games"
    report("EinStein's moves, odds and results against OpenSpiel's", measured, "0", not differences)


def race_uct() -> None:
    """From White's first move. Both use uniformly random rollouts, and sample the dice."""
    ours, theirs = set_up(random.Random(1))
    ours, theirs = ours.play("3"), theirs.child(2)
    player = pf.player("mcts", ours.game, seed=1)
    player.prepare()
    evaluator = pyspiel.RandomRolloutEvaluator(1, 1)
    bot = pyspiel.MCTSBot(
        theirs.get_game(), evaluator, THEIR_EXPLORATION, SIMULATIONS, 1000, False, 1, False
    )

    def search() -> None:
        player.new_game()
        assert player.analyze(ours, nodes=SIMULATIONS).nodes == SIMULATIONS

    our_time, their_time = race(search, lambda: bot.step(theirs), rounds=5)
    speeds = f"{SIMULATIONS / our_time:,.0f} against {SIMULATIONS / their_time:,.0f} a second"
    ratio = their_time / our_time
    work = f"UCT in EinStein, {SIMULATIONS:,} simulations"
    report(work, f"{ratio:.1f}x OpenSpiel ({speeds})", "at least 5x", ratio >= 5)


def train(folder: str) -> None:
    """On one thread, until another iteration might overrun this process's CPU time."""
    stop, last = threading.Event(), time.process_time()

    def on_update(metrics: object) -> None:
        nonlocal last
        now = time.process_time()
        if now + 2 * (now - last) > TRAINING_SECONDS:
            stop.set()
        last = now

    run = pf.train(pf.game(EINSTEIN), folder, seed=1, threads=1, stop=stop, on_update=on_update)
    print(f"{run.metrics[-1]['games']:,} games in {time.process_time():.0f} s of CPU time")


def match(folder: str, games: int) -> None:
    """Both games of a pair have the same dice, and the players change sides."""
    game, wins = pf.game(EINSTEIN), 0
    network = pf.player(f"zero:{folder}", game, nodes=100, memory=16, seed=1)
    plain = pf.player("mcts", game, nodes=1000, memory=16, seed=1)
    for number in range(games):
        side, dice = ("first", "second")[number % 2], random.Random(number // 2)
        state = game.start().after_rolls(dice)
        while state.outcome is None:
            mover = network if state.to_move == side else plain
            state = state.play(mover.analyze(state, playing=True).move).after_rolls(dice)
        wins += state.outcome.winner == side
    work = "EinStein's network at 100 simulations against MCTS at 1,000"
    report(work, interval(wins, games), "at least 55%", wins >= 0.55 * games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", metavar="DIR", help="train a network in this new folder")
    parser.add_argument("--match", metavar="DIR", help="play the network in this folder")
    parser.add_argument("--games", type=int, default=GAMES, help="of the match")
    arguments = parser.parse_args()
    if arguments.train:
        train(arguments.train)
    if arguments.match:
        match(arguments.match, arguments.games)
    if not (arguments.train or arguments.match):
        solve_pig()
        compare_rules()
        race_uct()


if __name__ == "__main__":
    main()
