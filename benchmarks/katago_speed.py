"""Visits a second with the g170 network on one thread, beside KataGo's CPU build.

The engines take turns at the same positions from real games, each with an empty tree and cache,
and each keeps its best time of the rounds. Time is the process's CPU time, which needs Linux.
"""

import argparse
import itertools
import os
import re
import sys
import time
from pathlib import Path

from harness import data, program, report

import plyforge as pf
from plyforge.nets.native.products import has_wide_registers

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from katago_reference import G170, commands_for, katago, real_games

ARCHIVES = {9: "pro-9x9", 19: "pro-19x19/part-3"}
PRECISIONS = ("float", "int8")
# With AVX2 the targets are the figures of the kernels that came before the wide ones.
TARGETS = {9: (2.78, 3.63), 19: (2.53, 3.31)}
AVX512_INT8_TARGET = 5.0


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def katagos_speed(ask, state):
    for command in (*commands_for(state), "clear_cache"):
        ask(command)
    colour, started = "b" if state.to_move == "first" else "w", cpu_seconds(ask.pid)
    answer = ask(f"kata-search_analyze {colour} rootInfo true")
    return int(re.findall(r"rootInfo visits (\d+)", answer)[-1]) / (cpu_seconds(ask.pid) - started)


def our_speed(player, state, visits):
    player.new_game()
    started = time.process_time()
    return player.analyze(state, nodes=visits).nodes / (time.process_time() - started)


def measure(katago_path, model, size, options):
    """Visits a second over all the positions: KataGo's, and then ours in each precision."""
    games = real_games(data(f"go/games/{ARCHIVES[size]}.tar.xz"), seed=0)
    lines = (line for line in games if line[0].record.size == size and len(line) > 4 * size)
    game, best = pf.game("go", size=size), []
    players = [pf.player(f"zero:{model}", game, precision=p, seed=1) for p in PRECISIONS]
    for player in players:
        player.analyze(game.start(), nodes=min(options.visits // 10 + 1, 20))
    with katago(katago_path, model, maxVisits=options.visits) as ask:
        for number, line in enumerate(itertools.islice(lines, options.positions), 1):
            state = game.position(line[len(line) * number // (options.positions + 1)].position)
            rounds = [
                [katagos_speed(ask, state), *(our_speed(p, state, options.visits) for p in players)]
                for _ in range(options.rounds)
            ]
            best.append(map(max, zip(*rounds, strict=True)))
    return [len(best) / sum(1 / speed for speed in each) for each in zip(*best, strict=True)]


def report_speed(work, ours, theirs, target):
    measured = f"{ours:.4g} visits/s, {ours / theirs:.2f}x KataGo's {theirs:.4g}"
    report(work, measured, f"{target}x" if target else "None", ours >= (target or 0) * theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=600)
    parser.add_argument("--positions", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    print(f"This processor {'has' if has_wide_registers() else 'lacks'} AVX-512.")
    for size, targets in TARGETS.items():
        theirs, *ours = measure(program("katago"), data(G170), size, options)
        if has_wide_registers():
            targets = targets[0], AVX512_INT8_TARGET
        for precision, speed, target in zip(PRECISIONS, ours, targets, strict=True):
            report_speed(f"{size}x{size} in {precision}", speed, theirs, target)


if __name__ == "__main__":
    main()
