"""Which labels teach a chess network most in the same time: our own or a teacher's, few or many.

Each recipe gets the same minutes on one core, for its games and its training together, and starts
from the hand-written evaluation. Each network then meets the first one at equal nodes. Recipes may
be trained side by side, with one --out.
"""

import argparse
from pathlib import Path

from harness import program, report
from pairs import PairedScore
from strength import ADJUDICATION, openings

import plyforge as pf

BASELINE = "own-60"


def recipes() -> dict[str, dict[str, object]]:
    stockfish = f"uci:{program('stockfish')},memory=1"
    return {
        BASELINE: {"nodes": 60},
        "own-1000": {"nodes": 1000},
        "teacher-1": {"nodes": 30, "teacher": f"{stockfish},depth=4", "teacher_moves": 1},
        "teacher-12": {"nodes": 30, "teacher": f"{stockfish},depth=1", "teacher_moves": 12},
    }


def network(name: str, given: argparse.Namespace) -> Path:
    path = given.out / name / "nnue.evaluation"
    if not path.exists():
        shared = {"games": 10**7, "rounds": 1, "start_from": "rules", "threads": 1}
        learned = pf.train_nnue(
            "chess", path.parent, minutes=given.minutes, **shared, **recipes()[name]
        )
        print(f"{name}: {learned.games:,} games")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--train", choices=list(recipes()), nargs="+", help="only train these")
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("--games", type=int, default=300)
    parser.add_argument("--nodes", type=int, default=4000)
    given = parser.parse_args()
    paths = {name: network(name, given) for name in given.train or recipes()}
    for name in [] if given.train else list(paths)[1:]:
        player = f"alphabeta:nodes={given.nodes},memory=1"
        specs = [f"{player},evaluation={paths[each]},name={each}" for each in (name, BASELINE)]
        settings = {"games": given.games, "adjudicate": ADJUDICATION}
        results = pf.tournament("chess", specs, seed=1, jobs=1, **settings, **openings("chess"))
        score = PairedScore(name, results)
        report(f"{name} against {BASELINE}", f"{score}; {score.elo}", "record it", True)


if __name__ == "__main__":
    main()
