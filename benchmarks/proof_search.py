"""Proof-number search on published problems, and against alpha-beta on long shogi mates.

Every proof goes through the checker, off the clock. The mates come from alpha-beta's games against
itself. cshogi picks them, so that neither of our searches chooses its own test.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

import cshogi
from harness import data, report

import plyforge as pf
from plyforge.records import read_records
from plyforge.solve.proof.checker import checked_states
from plyforge.solve.proof.search import ProofSearch
from plyforge.solve.tablebase import build_endgames

RANDOM_PLIES, LAST_PLIES, LONGEST_GAME = 6, 24, 300


def prove_all(search, states, known=None, **question):
    findings = [search.prove(state, **question) for state in states]
    for finding in findings:
        if finding.proof is not None:
            list(checked_states(finding.proof, known))
    return findings


def summary(findings):
    counts = Counter(finding.status for finding in findings)
    statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    return f"{statuses}; the slowest took {max(f.seconds for f in findings):.3f} s"


def published(file, seconds, **question):
    states = [record.start for record in read_records(data(file))]
    findings = prove_all(ProofSearch(states[0].game), states, time=seconds, **question)
    for number, (state, finding) in enumerate(zip(states, findings, strict=True), 1):
        if finding.status != "proved":
            print(f"  problem {number} is {finding.status}: {state.position}")
    met = all(finding.status != "unknown" for finding in findings)
    report(Path(file).name, summary(findings), f"each proved or refuted in {seconds:g} s", met)


def self_played_mates(game, wanted):
    """Positions that cshogi can mate from, but not within five plies."""
    player, peer = pf.player("alphabeta:memory=4", game), cshogi.DfPn(depth=63, nodes=200_000)
    mates, seed = [], 0
    while len(mates) < wanted:
        chance, state, seed = random.Random(seed), game.start(), seed + 1
        for ply in range(LONGEST_GAME):
            if state.outcome is not None:
                break
            if ply < RANDOM_PLIES:
                state = state.play(chance.choice(state.legal_moves()))
            else:
                state = state.play(player.analyze(state, nodes=2000).move)
        for late in state.history()[-LAST_PLIES:-1]:
            board = cshogi.Board(late.position)
            is_unfit = board.is_check() or board.mate_move_in_1ply() or board.mate_move(5)
            if not is_unfit and peer.search(board):
                mates.append(game.position(late.position))
    return mates[:wanted]


def against_alphabeta(wanted, seconds):
    game = pf.game("shogi")
    mates = self_played_mates(game, wanted)
    findings = prove_all(ProofSearch(game), mates, forcing=True, time=seconds)
    ours = sum(finding.status == "proved" for finding in findings)
    player, theirs = pf.player("alphabeta:memory=256", game), 0
    for state in mates:
        player.new_game()
        theirs += player.analyze(state, time=seconds).score.result == "win"
    report(
        f"{wanted} self-played shogi mates in 7 plies or more, {seconds:g} s each",
        f"df-pn proves {ours}, alpha-beta {theirs}",
        "more than alpha-beta",
        ours > theirs,
    )


def is_won_problem(record):
    return record.start != record.game.start() and record.outcome and record.outcome.winner


def checkers_shots(wanted, seconds, pieces):
    """The problems that the file gives as wins. Its verdicts come from books, and may be wrong."""
    game = pf.game("checkers")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        tables = build_endgames(game, pieces, Path(folder))
        search = ProofSearch(game, evaluator=tables._proof_evaluator())
        for file in ("tricks-traps-and-shots.pdn", "borderclassics.pdn"):
            records = read_records(data(f"checkers/pdn/{file}"))
            findings = []
            for record in [r for r in records if is_won_problem(r)][:wanted]:
                question = {"attacker": record.outcome.winner, "time": seconds}
                findings += prove_all(search, [record.start], tables.winner, **question)
            print(f"{file}, {pieces}-piece tables, {seconds:g} s each: {summary(findings)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each problem")
    parser.add_argument("--mates", type=int, default=100, help="self-played shogi mates")
    parser.add_argument("--shots", type=int, default=40, help="problems from each checkers file")
    parser.add_argument("--pieces", type=int, default=4, help="in the checkers tables")
    given = parser.parse_args()
    published("chess/pgn/mate-in-2-latin1.pgn", given.seconds, plies=3)
    published("shogi/kif/taichitsume.kif", given.seconds, forcing=True)
    if given.mates:
        against_alphabeta(given.mates, given.seconds)
    if given.shots:
        checkers_shots(given.shots, given.seconds, given.pieces)


if __name__ == "__main__":
    main()
