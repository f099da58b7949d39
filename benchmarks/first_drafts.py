"""Games written in ordinary Python, with no thought of speed, against OpenSpiel's C++.

For each game, perft first checks that the two play by the same rules. Then `uct.py` races their
UCT at equal settings. The whole run takes about a minute.

A model wrote the games in `drafts/` from the tutorial alone. They are never edited for speed or for
the compiler's sake. They name their moves as OpenSpiel does, so whole games are compared too.
"""

import argparse
import random
import re
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import pyspiel
from harness import DATA, report
from uct import compare

import plyforge as pf

CASES = DATA.parent / "cases" / "games"
OURS = Path(__file__).parent / "drafts"
MEDIAN_TARGET = 2
RANDOM_GAMES = 20
PUNCTUATION = re.compile(r"(?<=\d)[-x](?=[a-z])|\*")  # as in b1-b3, c1xa3 and a7b6*
RETURNS = {"first": [1, -1], "second": [-1, 1], None: [0, 0]}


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
    Draft(OURS / "breakthrough.py", "breakthrough", 10_000, 4),
    Draft(OURS / "clobber.py", "clobber", 30_000, 3),
    Draft(OURS / "lines_of_action.py", "lines_of_action", 500, 3),
    Draft(OURS / "mancala.py", "mancala", 50_000, 6),
    Draft(OURS / "pentago.py", "pentago", 30_000, 2),
    Draft(OURS / "y.py", "y", 5_000, 2),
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


def agrees_in_a_game(game: pf.Game, their_game: pyspiel.Game, chance: random.Random) -> bool:
    """Whether one random game has the same turns, legal moves and result in both programs."""
    ours, theirs = game.start(), their_game.new_initial_state()
    while not theirs.is_terminal():
        actions = {
            PUNCTUATION.sub("", theirs.action_to_string(action)): action
            for action in theirs.legal_actions()
        }
        mover = ("first", "second")[theirs.current_player()]
        if ours.to_move != mover or set(ours.legal_moves()) != set(actions):
            return False
        move = chance.choice(list(actions))
        ours = ours.play(move)
        theirs.apply_action(actions[move])
    return ours.outcome is not None and RETURNS[ours.outcome.winner] == theirs.returns()


def check_games(draft: Draft, games: int) -> bool:
    game, their_game = pf.game(str(draft.file)), pyspiel.load_game(draft.theirs)
    alike = sum(agrees_in_a_game(game, their_game, random.Random(seed)) for seed in range(games))
    work = f"Random games in {draft.file.name}, move by move"
    report(work, f"{alike} as in OpenSpiel", f"all {games}", alike == games)
    return alike == games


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
        same_names = draft.file.parent == OURS
        if not check_perft(draft) or (same_names and not check_games(draft, RANDOM_GAMES)):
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
