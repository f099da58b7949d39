"""Games written in ordinary Python, with no thought of speed, against OpenSpiel's C++.

For each game, perft first checks that the two play by the same rules. Then `uct.py` races their
UCT at equal settings. The whole run takes about half a minute.
"""

import argparse
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import pyspiel
from harness import DATA, report
from uct import compare

import plyforge as pf

CASES = DATA.parent / "cases" / "games"
MEDIAN_TARGET = 2


class Draft(NamedTuple):
    file: Path
    theirs: str
    simulations: int
    perft_depth: int
    target: float | None = None
    """None for a game that is judged only by the median of all such."""
    splits_moves: bool = False
    """Whether OpenSpiel makes several actions of one move, as when it first chooses a board."""


DRAFTS = [
    Draft(CASES / "ultimate_first_draft.py", "ultimate_tic_tac_toe", 50_000, 4, 2, True),
    Draft(CASES / "hex_first_draft.py", "hex(swap=true)", 15_000, 3, 1),
    Draft(CASES / "hex_union_find.py", "hex(swap=true)", 15_000, 3, 3),
]


def their_perft(state: pyspiel.State, depth: int, splits_moves: bool) -> int:
    """A split move is whole when the player to move changes."""
    if depth == 0:
        return 1
    if depth == 1 and not splits_moves:
        return len(state.legal_actions())
    paths = 0
    for action in state.legal_actions():
        child = state.child(action)
        goes_on = splits_moves and child.current_player() == state.current_player()
        paths += their_perft(child, depth if goes_on else depth - 1, splits_moves)
    return paths


def check_perft(draft: Draft) -> bool:
    ours = pf.perft(pf.game(str(draft.file)).start(), draft.perft_depth)
    their_start = pyspiel.load_game(draft.theirs).new_initial_state()
    theirs = their_perft(their_start, draft.perft_depth, draft.splits_moves)
    work = f"Perft {draft.perft_depth} in {draft.file.name}"
    report(work, f"{ours:,} paths", f"OpenSpiel's {theirs:,}", ours == theirs)
    return ours == theirs


def main() -> None:
    names = [draft.file.stem for draft in DRAFTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", choices=names, default=names)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the simulations")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    chosen = [draft for draft in DRAFTS if draft.file.stem in arguments.games]
    if missing := [draft.file for draft in chosen if not draft.file.exists()]:
        sys.exit(f"This benchmark needs {missing[0]}; see docs/test-data.md")

    ratios = []
    for draft in chosen:
        if not check_perft(draft):
            sys.exit(f"{draft.file.name} is not OpenSpiel's {draft.theirs}, so they are not raced")
        simulations = max(int(draft.simulations * arguments.scale), 10)
        games = str(draft.file), draft.theirs
        ratio = compare(draft.file.name, *games, simulations, draft.target, arguments.rounds)
        if draft.target is None:
            ratios.append(ratio)
    if ratios:
        median = statistics.median(ratios)
        work, target = f"UCT, the median of {len(ratios)} drafts", f"at least {MEDIAN_TARGET}x"
        report(work, f"{median:.1f}x OpenSpiel", target, median >= MEDIAN_TARGET)


if __name__ == "__main__":
    main()
