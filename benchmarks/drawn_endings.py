"""What the chess evaluation's knowledge of draws shows in textbook endings, and what it costs.

The positions in `textbook_endings.epd` are model-written and model-labelled, and were checked with
Stockfish. The rules were not tuned on them. The opponent throughout is the same search and network
without `discounted_lead` and `staleness`.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace

from harness import data, report
from pairs import PairedScore

import plyforge as pf
from plyforge.core.compiled import CompiledGame
from plyforge.records.epd import parse_epd

CHESS = pf.game("chess")
ENDING_MEN = 14
LONGEST_GAME = 400
RESIGN_PAWNS, RESIGN_PLIES = 7, 6


def unknowing_chess() -> pf.Game:
    rules = ModuleType("chess")
    vars(rules).update(vars(CHESS.rules))
    del rules.discounted_lead, rules.staleness
    return CompiledGame(CHESS.origin, rules)


def pawns(player: pf.Player, position: str, limit: dict[str, float]) -> float:
    """The size of the lead that a player shows."""
    player.new_game()
    score = player.analyze(player.game.position(position), **limit).score
    return abs(100 * score.value if score.points is None else score.points)


def textbook(players: list[pf.Player], limit: dict[str, float]) -> None:
    right = {"draw": [], "win": []}
    for line in Path(__file__).with_name("textbook_endings.epd").read_text().splitlines():
        operations = parse_epd(line).operations
        [result], [name] = operations["c0"], operations["id"]
        leads = [pawns(player, line, limit) for player in players]
        right[result].append([(lead < 1) == (result == "draw") for lead in leads])
        if not right[result][-1][0]:
            print(f"  {name}: a {result}, shown as {leads[0]:.2f}, and without as {leads[1]:.2f}")
    for result, shown in (("draw", "within a pawn of zero"), ("win", "a pawn or more")):
        ours, theirs = map(sum, zip(*right[result], strict=True))
        measured = f"{ours} of {len(right[result])}; without the knowledge {theirs}"
        report(f"textbook {result}s shown as {shown}", measured, "all", ours == len(right[result]))


def openings() -> list[str]:
    return data("chess/openings/balanced-8moves.epd").read_text().splitlines()


def endings() -> Iterator[str]:
    """From each of a tournament's games that came so far, the first position with few men."""
    for record in pf.read_records(data("chess/pgn/european-club-cup-2018.pgn")):
        for state in record.states()[:-6]:
            if sum(map(str.isalpha, state.position.split()[0])) <= ENDING_MEN:
                yield state.position
                break


def first_sides_points(players: list[pf.Player], position: str, nodes: int) -> float:
    """No draw is adjudicated, since the scores near zero are what is on trial."""
    states, leads = [player.game.position(position) for player in players], []
    for player in players:
        player.new_game()
    while states[0].outcome is None and len(leads) < LONGEST_GAME:
        mover = states[0].to_move == "second"
        found = players[mover].analyze(states[mover], nodes=nodes)
        lead = 100 * found.score.value if found.score.points is None else found.score.points
        leads.append(-lead if mover else lead)
        recent = leads[-RESIGN_PLIES:]
        if len(recent) == RESIGN_PLIES and max(min(recent), -max(recent)) > RESIGN_PAWNS:
            return float(recent[0] > 0)
        states = [state.play(found.move) for state in states]
    return {"first": 1, "second": 0, None: 0.5}[states[0].outcome and states[0].outcome.winner]


def match(players: list[pf.Player], name: str, starts: list[str], games: int, nodes: int) -> None:
    points = []
    for position in random.Random(1).sample(starts, games // 2):
        points.append(first_sides_points(players, position, nodes))
        points.append(1 - first_sides_points(players[::-1], position, nodes))
    played = [SimpleNamespace(number=n, points={name: p}.get) for n, p in enumerate(points)]
    score = PairedScore(name, SimpleNamespace(games=played))
    work = f"{games} games from {name} at {nodes:,} nodes a move"
    report(work, f"{score}; {score.elo}", "no loss", score.high >= 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["textbook", "openings", "endings"], action="append")
    parser.add_argument("--games", type=int, default=400, help="of each match")
    parser.add_argument("--nodes", type=int, default=3000, help="a move, in the matches")
    parser.add_argument("--textbook-nodes", type=int, help="in place of one second")
    given = parser.parse_args()
    games = (CHESS, unknowing_chess())
    for part in given.only or ["textbook", "openings", "endings"]:
        memory = 16 if part == "textbook" else 2
        players = [pf.player("alphabeta", game, threads=1, memory=memory) for game in games]
        if part == "textbook":
            nodes = given.textbook_nodes
            textbook(players, {"nodes": nodes} if nodes else {"time": 1})
        else:
            starts = openings() if part == "openings" else list(endings())
            match(players, part, starts, given.games, given.nodes)


if __name__ == "__main__":
    main()
