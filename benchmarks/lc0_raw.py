"""The Maia networks' raw output beside Leela Chess Zero's own, as recorded at one node."""

import json

import numpy as np
from harness import data, report

import plyforge as pf

TARGET = 0.002
KING_TAKES_ROOK = {"e1h1": "e1g1", "e1a1": "e1c1", "e8h8": "e8g8", "e8a8": "e8c8"}


def gaps(precision):
    """For each position, the largest gap in a prior, and the gap in the win rate."""
    chess, players = pf.game("chess"), {}
    for row in map(json.loads, data("chess/networks/reference.jsonl").read_text().splitlines()):
        if (name := row["network"]) not in players:
            spec = f"zero:{data(f'chess/networks/{name}')}"
            players[name] = pf.player(spec, chess, precision=precision, memory=8)
        found = players[name].analyze(chess.start().play_all(row["moves"]), nodes=1)
        policy = max(
            abs(prior - found.policy[move if move in found.policy else KING_TAKES_ROOK[move]])
            for move, prior in row["priors"].items()
        )
        yield policy, abs(found.score.value - row["value"]) / 2


def main():
    exact, rough = (np.array(list(gaps(precision))).T for precision in ("float", "int8"))
    for name, in_float, in_integers in zip(("policy", "win rate"), exact, rough, strict=True):
        worst, work = in_float.max(), f"{name} in float, {len(in_float)} positions"
        report(work, f"within {worst:.1g}", f"{TARGET}", worst <= TARGET)
        spread = f"mean {in_integers.mean():.2g}, worst {in_integers.max():.2g}"
        print(f"       | {name} in int8 | {spread}")


if __name__ == "__main__":
    main()
