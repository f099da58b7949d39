"""Whole games between our engines and other people's, with both ends speaking the protocol.

They count forfeits, not wins. Only chess has a tight clock; the other two are played as cheaply
as they can be with each game reaching its real end. With --out, a match resumes where it stopped.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import data, interval, program, report

from plyforge.arena.results import Results
from plyforge.arena.tournament import tournament

OURS = "plyforge"


@dataclass(frozen=True)
class Match:
    game: str
    ours: str
    opponent: str
    games: int
    settings: dict[str, object]


def chess() -> Match:
    """Stockfish is held back, since it is long games that run a clock down."""
    opponent = f"uci:{program('stockfish')},Skill Level=15,name=Stockfish"
    settings = {"tc": "1+0.01", "openings": data("chess/openings/balanced-8moves.epd")}
    return Match("chess", "uci:plyforge-uci,Hash=16", opponent, 500, settings)


def shogi() -> Match:
    opponent = f"usi:{program('fairy-stockfish')},nodes=500,name=Fairy-Stockfish"
    return Match("shogi", "usi:plyforge-usi,nodes=5000", opponent, 200, {"tc": "10+1b"})


def go() -> Match:
    """GNU Go takes no notice of so short a time, and the margin lets it."""
    options = "--mode gtp --level 1 --max-level 1 --chinese-rules --capture-all-dead"
    opponent = f"gtp:{program('gnugo')} {options},name=GNU Go"
    return Match("go:size=9", "gtp:plyforge-gtp", opponent, 200, {"time": 0.06, "margin": 5})


MATCHES = {"chess": chess, "shogi": shogi, "go": go}


def show_progress(results: Results) -> None:
    for game in results.games[-1:]:
        if game.forfeit or len(results.games) % 50 == 0:
            print(f"  game {game.number}: {game.forfeit or game.reason}", flush=True)


def play(match: Match, games: int, out: Path | None) -> None:
    players = [f"{match.ours},name={OURS}", match.opponent]
    settings = {"games": games, "seed": 1, "jobs": 1, "out": out} | match.settings
    results = tournament(match.game, players, on_update=show_progress, **settings)
    played, is_full = results.games, len(results.games) >= match.games
    work = f"{len(played)} games of {match.game} against {results.players[1]}"
    late = Counter(game.loser_name for game in played if game.reason == "time")
    faults = sum(game.forfeit is not None for game in played) - late.total()
    if results.game.name != "go":  # elsewhere our engine resigns only when its search has failed
        faults += sum(game.reason == "resignation" and game.loser_name == OURS for game in played)
    plies = sum(len(game.moves) for game in played)
    print(f"  {plies:,} plies; endings: {dict(Counter(game.reason for game in played))}")
    print(f"  our score: {interval(sum(game.points(OURS) for game in played), len(played))}")
    report(work, f"{faults} protocol faults", "none in 200", not faults and len(played) >= 200)
    measured = f"{late[OURS]} lost on time by us, {late.total() - late[OURS]} by the opponent"
    target = f"none by us in {match.games}"
    report(f"{work}, {results.control}", measured, target, not late[OURS] and is_full)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MATCHES, action="append")
    parser.add_argument("--games", type=int, help="instead of 500, 200 and 200")
    parser.add_argument("--out", type=Path, help="a folder to keep the games in")
    given = parser.parse_args()
    for name in given.only or MATCHES:
        match = MATCHES[name]()
        play(match, given.games or match.games, given.out and given.out / name)


if __name__ == "__main__":
    main()
