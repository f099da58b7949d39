"""Fit the model behind UCI's `wdl` to masters' games, and check it on games that were held out.

Only games between strong players of like rating count, so that the position decides the result.
The search is limited by nodes, so the figures repeat. The first line is `MODEL` in `uci/wdl.py`.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from harness import data
from scipy.optimize import minimize

import plyforge as pf
from plyforge.protocols.uci.chess import MODEL, WdlModel, phase_of

GAMES = ("chess/pgn/european-club-cup-2018.pgn", "chess/pgn/linares_2002.pgn")
LOWEST_RATING, WIDEST_GAP = 2100, 200
NODES = 10_000
FIRST_PLY, EVERY = 8, 7  # odd, so that both sides are to move
HELD_OUT = 3  # one game in so many
OUTCOMES = ("won", "drawn", "lost")
LEADS = (0, 0.25, 0.5, 1, 2, 4, np.inf)

Sample = tuple[float, float, int]  # the leader's pawns, the phase, and its index in OUTCOMES


def is_even_match(record: pf.GameRecord) -> bool:
    ratings = [record.tags.get(f"{side}Elo", "") for side in ("White", "Black")]
    if not all(map(str.isdecimal, ratings)) or record.outcome is None:
        return False
    low, high = sorted(map(int, ratings))
    return low >= LOWEST_RATING and high - low <= WIDEST_GAP


def samples_of(record: pf.GameRecord, player: pf.Player) -> list[Sample]:
    player.new_game()
    samples, winner = [], record.outcome.winner
    for state in list(record.states())[FIRST_PLY:-1:EVERY]:
        if state.outcome is None and (pawns := player.analyze(state).score.points) is not None:
            has_won = (winner == state.to_move) == (pawns >= 0)
            outcome = 1 if winner is None else 0 if has_won else 2
            samples.append((abs(pawns), phase_of(state.position), outcome))
    return samples


def log_loss(model: WdlModel, samples: list[Sample]) -> float:
    chances = [model.chances(pawns, phase)[outcome] for pawns, phase, outcome in samples]
    return -np.log(np.maximum(chances, 1e-9)).mean()


def show_calibration(model: WdlModel, samples: list[Sample]) -> None:
    def percentages(shares: np.ndarray) -> str:
        return " / ".join(f"{share:.0%}" for share in shares)

    print(f"lead in pawns | positions | forecast | {' / '.join(OUTCOMES)}")
    for low, high in itertools.pairwise(LEADS):
        if some := [sample for sample in samples if low <= sample[0] < high]:
            forecast = np.mean([model.chances(pawns, phase) for pawns, phase, _ in some], axis=0)
            actual = np.bincount([outcome for *_, outcome in some], minlength=3) / len(some)
            print(
                f"{low} to {high} | {len(some)} | {percentages(forecast)} | {percentages(actual)}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="PGN with ratings")
    files = parser.parse_args().files or map(data, GAMES)
    records = [
        record for path in files for record in pf.read_records(path) if is_even_match(record)
    ]
    with pf.player("best", "chess", nodes=NODES, memory=1) as player:
        games = [samples_of(record, player) for record in records]
    fitted = [sample for n, game in enumerate(games) if n % HELD_OUT for sample in game]
    held_out = [sample for game in games[::HELD_OUT] for sample in game]
    fit = minimize(lambda x: log_loss(WdlModel(*x), fitted), [1.0] * 4, bounds=[(0.01, 20)] * 4)
    print(WdlModel(*fit.x.round(2).tolist()))
    print(f"{len(games)} games; {len(fitted)} positions fitted, {len(held_out)} held out")
    shares = np.bincount([outcome for *_, outcome in fitted]) / len(fitted)
    blind = -np.log([shares[outcome] for *_, outcome in held_out]).mean()
    print(
        f"the shipped model's log loss: {log_loss(MODEL, held_out):.3f}; with no model, {blind:.3f}"
    )
    show_calibration(MODEL, held_out)


if __name__ == "__main__":
    main()
