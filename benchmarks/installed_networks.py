"""What rests on the installed networks: the count, and the choice between two of them.

    python benchmarks/installed_networks.py count [--part 8] [--games 200]
    python benchmarks/installed_networks.py choice B10C384_FILE [--size 9] [--games 20]

`count` scores the games of `go_count.py` with playouts and with g170. `choice` plays the shortest
time at which `best` prefers b10c384 to g170. That time is turned into visits of each, so the match
does not depend on the machine's load.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path
from typing import cast

from go_count import counted_games, winner
from harness import G170, data, interval, report

import plyforge as pf
from plyforge.core.compiled import CompiledState
from plyforge.games.go.counting import final_score
from plyforge.games.go.search_hooks import final_ownership
from plyforge.nets.installing import install
from plyforge.players.network_choice import MIN_VISITS, counting_network, seconds_per_visit


def count(part: int, number: int) -> None:
    install(data(G170))
    counts: dict[str, list[tuple[final_score.FinalScore, float]]] = {"playouts": [], "g170": []}
    for game in random.Random(0).sample(sorted(counted_games(part)), number):
        state = cast(CompiledState, next(pf.parse_records(game.text)).state_at())
        network = counting_network(state)
        assert network is not None
        for name, ownership in ("playouts", None), ("g170", final_ownership(state, network)):
            counts[name].append((final_score.count(state, ownership), game.lead))
    for name, found in counts.items():
        exact = sum(counted.lead == lead for counted, lead in found)
        wrong = [counted for counted, lead in found if winner(counted.lead) != winner(lead)]
        sure = sum(counted.sure for counted, _ in found)
        print(
            f"{name}: exact {interval(exact, number)}; {len(wrong)} wrong winners, "
            f"{sum(counted.sure for counted in wrong)} of them among the {sure} called sure"
        )


def choice(file: Path, size: int, games: int) -> None:
    game = pf.game("go", size=size)
    large, small = install(file), install(data(G170))
    seconds = MIN_VISITS * seconds_per_visit(large, game)
    visits = {large: MIN_VISITS, small: round(seconds / seconds_per_visit(small, game))}
    print(f"{seconds:.2f} s a move:", {each.name: nodes for each, nodes in visits.items()})
    specs = [
        f"best:network={each.name},name={each.name},nodes={nodes},temperature=1,temperature_plies=6"
        for each, nodes in visits.items()
    ]
    played = pf.tournament(game, specs, games=games, seed=1).games
    won = sum(getattr(each, each.winner) == large.name for each in played if each.winner)
    report(f"{large.name} wins", interval(won, games), "more than half", won > games / 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["count", "choice"])
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--part", type=int, default=8)
    parser.add_argument("--size", type=int, default=9)
    parser.add_argument("--games", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["PLYFORGE_DATA"]:
        if given.what == "count":
            count(given.part, given.games or 200)
        else:
            choice(given.file, given.size, given.games or 20)
