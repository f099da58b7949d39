"""What self-play learns, each figure beside that of the same run's untrained network.

    python benchmarks/self_play.py tictactoe DIR --train        # 2 minutes, then every line
    python benchmarks/self_play.py connect4 DIR --train         # 5 minutes, then against MCTS
    python benchmarks/self_play.py connect4-errors DIR --train  # 60 minutes, then solved positions
    python benchmarks/self_play.py go DIR --train               # 120 minutes, then against GNU Go
    python benchmarks/self_play.py chess DIR --train            # 15; or shogi, checkers, othello
    python benchmarks/self_play.py go-rollouts DIR              # against rollouts at equal time

Without --train it measures the run that is in DIR. With it, it first trains until the run has had
its minutes. --core-minutes trains on one thread and counts CPU time, which suits a busy machine.
"""

import argparse
import random
import threading
from pathlib import Path

from go_match import GNU_GO
from harness import data, interval, program, report

import plyforge as pf
from plyforge.cli.training import TrainingTable
from plyforge.nets.loading import read_model

OTHELLO = str(Path(__file__).parent.parent / "examples" / "othello.py")
MOST_ERRORS = {"L1_R2": 0.021, "L2_R2": 0.028, "L1_R3": 0.063}
MOST_ERRORS |= dict.fromkeys(("L1_R1", "L2_R1", "L3_R1"), 0.002)


def zero(model, limit):
    return f'zero:"{model}",{limit}'


def match(game, ours, theirs, games, given):
    """Our share of a match, and the same in words."""
    players = [f"{ours},name=ours", f"{theirs},name=theirs"]
    results = pf.tournament(game, players, games=games, seed=1, jobs=given.jobs, max_plies=400)
    for played in results.games:
        if played.forfeit:
            print(f"Left out, since {played.loser_name} forfeited it: {played.forfeit}", flush=True)
    points = [played.points("ours") for played in results.games if not played.forfeit]
    return sum(points) / len(points), interval(sum(points), len(points))


def beside_untrained(run, given, title, nodes, opponent, games, target):
    limit, games = f"nodes={nodes}", given.games or games
    share, ours = match(run.game, zero(given.model, limit), opponent, games, given)
    few = given.untrained_games or games
    _, untrained = match(run.game, zero(run.models[0], limit), opponent, few, given)
    report(title, f"{ours}; untrained {untrained}", f"at least {target:.0%}", share >= target)


def tictactoe(run, given):
    def lines(player, state, side):
        """For each way that the opponent can play, whether it wins."""
        if state.outcome is not None:
            return [state.outcome.winner not in (side, None)]
        player.new_game()
        moves = [player.analyze(state).move] if state.to_move == side else state.legal_moves()
        return [lost for move in moves for lost in lines(player, state.play(move), side)]

    game, found = pf.game(run.game), []
    for model in (given.model, run.models[0]):
        player = pf.player(zero(model, "nodes=50,seed=1"), game)
        found.append(
            [*lines(player, game.start(), "first"), *lines(player, game.start(), "second")]
        )
    ours, untrained = (f"loses {sum(each)} of {len(each)} lines" for each in found)
    report(
        "Tic-tac-toe, 50 simulations", f"{ours}; untrained {untrained}", "none", not any(found[0])
    )


def connect4(run, given):
    title = "Connect Four, 100 simulations, against mcts:nodes=1000"
    beside_untrained(run, given, title, 100, "mcts:nodes=1000", 400, 0.75)


def connect4_errors(run, given):
    """A lost position counts too, though no move can worsen it."""
    game = pf.game(run.game)
    solver = pf.Solver(game)
    players = [pf.player(zero(m, "nodes=600,seed=1"), game) for m in (given.model, run.models[0])]

    def errs(player, moves, score):
        if score < 0:
            return False
        player.new_game()
        state = game.position(moves)
        after = solver.solve(state.play(player.analyze(state).move)).score
        return after.result != ("loss" if score > 0 else "draw")

    for name in given.sets:
        most = MOST_ERRORS[name]
        rows = [line.split() for line in data(f"connect4/Test_{name}").read_text().splitlines()]
        few = random.Random(1).sample(rows, given.untrained_games or len(rows))
        ours, untrained = (
            sum(errs(player, moves, int(score)) for moves, score in chosen) / len(chosen)
            for player, chosen in zip(players, (rows, few), strict=True)
        )
        measured = f"{ours:.1%} of {len(rows)}; untrained {untrained:.1%} of {len(few)}"
        report(
            f"Connect Four, 600 simulations, errors in {name}",
            measured,
            f"{most:.1%}",
            ours <= most,
        )


def go(run, given):
    title = "Go 9x9, 400 simulations, against GNU Go level 10"
    beside_untrained(run, given, title, 400, f"gtp:{program('gnugo')} {GNU_GO}", 100, 0.6)


def go_rollouts(run, given):
    limit = f"time={given.seconds}"
    players = zero(given.model, limit), f"{pf.game(run.game).description.best_by_rollouts},{limit}"
    share, ours = match(run.game, *players, given.games or 100, given)
    report(f"Go 9x9, against rollouts at {given.seconds} s a move", ours, "85%", share >= 0.85)


def against_untrained(run, given):
    games, limit = given.games or 100, "nodes=50"
    players = zero(given.model, limit), zero(run.models[0], limit)
    share, ours = match(run.game, *players, games, given)
    is_clear = share - 1.96 * 0.5 / games**0.5 > 0.5
    title = f"{given.work}, against its untrained network, 50 simulations each"
    report(title, ours, "clearly over 50%", is_clear)


# The game, its minutes of training on two cores, and the measure.
WORKS = {
    "tictactoe": ("tictactoe", 2, tictactoe),
    "connect4": ("connect4", 5, connect4),
    "connect4-errors": ("connect4", 60, connect4_errors),
    "go": ("go:size=9", 120, go),
    "go-rollouts": ("go:size=9", 120, go_rollouts),
    **{name: (name, 15, against_untrained) for name in ("chess", "shogi", "checkers")},
    "othello": (OTHELLO, 15, against_untrained),
}


def train(game, minutes, given):
    progress, stop = TrainingTable(), threading.Event()
    so_far = pf.read_run(given.run).metrics[-1] if (given.run / "metrics.jsonl").exists() else {}

    def count_cpu(line):
        progress.update(line)
        if line["cpu_seconds"] >= 60 * given.core_minutes:
            stop.set()

    if given.core_minutes:
        if so_far.get("cpu_seconds", 0) < 60 * given.core_minutes:
            pf.train(game, given.run, seed=given.seed, threads=1, stop=stop, on_update=count_cpu)
    elif (left := minutes - so_far.get("seconds", 0) / 60) > 0:
        pf.train(
            game, given.run, seed=given.seed, threads=2, minutes=left, on_update=progress.update
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=WORKS)
    parser.add_argument("run", type=Path, metavar="DIR")
    parser.add_argument("--train", action="store_true")
    parser.add_argument("--core-minutes", type=float)
    parser.add_argument("--seed", type=int, default=1, help="of a new run")
    parser.add_argument("--model", type=Path, help="measure this one of the run's models")
    parser.add_argument("--games", type=int)
    parser.add_argument("--sets", nargs="+", choices=MOST_ERRORS, default=list(MOST_ERRORS))
    parser.add_argument("--untrained-games", type=int, help="or positions; to save time on it")
    parser.add_argument("--seconds", type=float, default=1.0, help="a move, against rollouts")
    parser.add_argument("--jobs", type=int, default=1, help="games at once")
    given = parser.parse_args()
    game, minutes, measure = WORKS[given.work]
    if given.train or given.core_minutes:
        train(game, minutes, given)
    run = pf.read_run(given.run)
    given.model = given.model or run.model
    made = read_model(given.model).card.made
    line = next(line for line in run.metrics if line["iteration"] == made["iteration"])
    print(f"After {line['cpu_seconds'] / 60:.1f} core-minutes and {line['games']:,} games:")
    measure(run, given)


if __name__ == "__main__":
    main()
