"""Alpha-beta's matches: against other engines, and against itself with another evaluation.

One thread each, and each opening once with each colour. With --out, a match resumes where it
stopped. The openings are never trained on: the engine learns from random ones.

    git worktree add ../old REVISION
    python benchmarks/strength.py --revision ../old/src --revision-game chess

    plyforge nnue examples/othello.py --out runs/othello --minutes 10 --threads 1
    python benchmarks/strength.py --othello runs/othello
"""

import argparse
import math
import shlex
import statistics
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from harness import ROOT, data, program, report
from pairs import PairedScore, elo_of, share_of

import plyforge as pf
from plyforge.arena.results import Results
from plyforge.protocols.uci.client import LATE_SECONDS

OURS = "plyforge"
FULL_GAMES, FULL_CLOCK, FULL_TIME = 200, "5+0.05", 0.1
# Both engines must agree, so neither's optimism decides a game.
ADJUDICATION = "win=0.9,draw=0.03,plies=8,after=70"
PROTOCOLS = {"chess": "uci", "shogi": "usi"}
REVISION_TARGETS = {"chess": share_of(200), "shogi": share_of(250)}
OTHELLO = str(ROOT / "examples" / "othello.py")


@dataclass(frozen=True)
class Match:
    game: str
    opponent: str
    target: float | None  # our share of the points
    ours: str = "best:threads=1"
    odds: float | None = None  # we get this many times the opponent's time
    keeps_time: bool = True  # if not, the opponent thinks until it is told to stop
    slack: float = 0.0  # seconds a move that are allowed, but that neither side will use


def engine(protocol: str, name: str, options: str = "") -> str:
    return f"{protocol}:{program(name)},Hash=64{options},name={name}"


def engine_of(source: Path, game: str, player: str = "best") -> str:
    """A player of the revision whose src folder is given."""
    python = [program("env"), f"PYTHONPATH={source.resolve()}", sys.executable]
    command = shlex.join([*python, "-m", "plyforge", "engine", game, "--player", player])
    return f'{PROTOCOLS.get(game, "gtp")}:"{command}"'


def against_revision(game: str, source: Path, seconds: float) -> Match:
    """Both sides run as engines, so that neither is spared the protocol's cost.

    An engine keeps most of a short byoyomi back for lag, so in shogi each limits its own time.
    """
    player, slack = ("best", 0.0) if game == "chess" else (f"best:time={seconds}", 1.0)
    theirs, ours = (f"{engine_of(src, game, player)},Hash=64" for src in (source, ROOT / "src"))
    return Match(game, f"{theirs},name=revision", REVISION_TARGETS[game], ours, slack=slack)


def against(game: str, ours: str, theirs: str, target: float | None = None) -> Match:
    opponent = f"alphabeta:evaluation={theirs},name={theirs}"
    return Match(game, opponent, target, f"alphabeta:evaluation={ours}")


MATCHES: dict[str, Callable[[], Match]] = {
    "glaurung": lambda: Match("chess", engine("uci", "glaurung", ",OwnBook=false,Threads=1"), 0.6),
    "toga": lambda: Match("chess", engine("uci", "toga2", ",OwnBook=false"), 0.6),
    "ethereal": lambda: Match("chess", engine("uci", "ethereal-chess"), 0.85),
    "stockfish": lambda: Match("chess", engine("uci", "stockfish"), 0.2),
    "threads": lambda: Match(
        "chess", "best:threads=1,name=one-thread", share_of(50), "best:threads=2"
    ),
    "chess-nnue": lambda: against("chess", "nnue", "tuned", share_of(80)),
    "fairy-stockfish": lambda: Match("shogi", engine("usi", "fairy-stockfish"), 0.5),
    # It thinks for a second however little it is given.
    "gps": lambda: Match(
        "shogi", f'usi:"{program("gpsusi")} -N 1",name=gps', 0.6, keeps_time=False
    ),
    # The opponent has the same evaluation, and any endgame tables.
    "depth-8": lambda: Match("checkers", "alphabeta:depth=8,name=depth-8", 0.6),
    "chess-tuned": lambda: against("chess", "tuned", "rules"),
    "shogi-nnue": lambda: against("shogi", "nnue", "tuned"),
    "checkers-nnue": lambda: against("checkers", "nnue", "tuned"),
}


def openings(game: str) -> dict[str, object]:
    if game in ("shogi", OTHELLO):
        return {"opening_plies": 4}
    file = "openings/balanced-8moves.epd" if game == "chess" else "three-move-ballots.tsv"
    return {"openings": data(f"{game}/{file}"), "shuffle": True}


def play(name: str, match: Match, given: argparse.Namespace) -> Results:
    """With odds, each move has a fixed time, since a tournament has one clock for both sides."""
    ours, opponent = f"{match.ours},name={OURS}", match.opponent
    on_clock = match.game == "chess" and match.odds is None
    per_move = {"time": given.time + match.slack}
    control = {"tc": given.tc, "margin": given.margin} if on_clock else per_move
    if match.odds is not None:
        theirs = given.time / match.odds
        ours, opponent = f"{ours},time={given.time}", f"{opponent},time={theirs}"
        control["time"] = max(given.time, theirs)
        name += f"-odds-{match.odds:g}"
    if not match.keeps_time:
        opponent += f",time={max(given.time - LATE_SECONDS, 0.001)}"
    return pf.tournament(
        match.game,
        [ours, opponent],
        games=given.games,
        adjudicate=ADJUDICATION if match.game in PROTOCOLS else None,
        max_plies=400,
        seed=1,
        jobs=given.jobs,
        out=given.out and given.out / name,
        **control,
        **openings(match.game),
    )


def summarise(match: Match, results: Results) -> float:
    """Report a match, and return our lead in Elo."""
    score = PairedScore(OURS, results)
    forfeits = Counter(game.loser_name for game in results.games if game.forfeit)
    print(f"  forfeits: {dict(forfeits)}; seconds a move: {seconds_a_move(results)}")
    games, lost_pairs = len(score.points), sum(pair < 0.5 for pair in score.pairs)
    control = f"{results.control}" + (f", with odds of {match.odds:g}" if match.odds else "")
    control += f", less {match.slack:g} s of slack" if match.slack else ""
    work = f"{games} games of {match.game} against {results.players[1]}, {control}"
    is_met = score.share >= (match.target or 0) and games >= FULL_GAMES
    if match.game == "checkers" and match.target:
        is_met &= lost_pairs == 0
    wanted = f"{match.target:.0%}" if match.target else "record it"
    measured = f"{score}, {lost_pairs} lost pairs; {score.elo}"
    report(work, measured, f"{wanted} in {FULL_GAMES} games", is_met)
    return elo_of(score.share)


def seconds_a_move(results: Results) -> dict[str, float]:
    """What each side really used: some engines overrun a fixed time, and some leave it unspent."""
    used, moves = Counter[str](), sum(len(game.moves) for game in results.games) / 2
    for game in results.games:
        used.update(dict(zip((game.first, game.second), game.seconds, strict=True)))
    return {name: round(seconds / moves, 4) for name, seconds in used.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matches", nargs="*", metavar="MATCH", help=", ".join(MATCHES))
    parser.add_argument("--games", type=int, default=FULL_GAMES, help="an even number, from 4")
    parser.add_argument("--tc", default=FULL_CLOCK, help="for chess")
    parser.add_argument("--margin", type=float, help="seconds by which a clock may be overstepped")
    parser.add_argument(
        "--time", type=float, default=FULL_TIME, help="our seconds a move elsewhere"
    )
    parser.add_argument(
        "--odds", type=float, nargs="+", default=[None], help="our time over the opponent's"
    )
    parser.add_argument("--jobs", type=int, default=1, help="games at a time, with a core for each")
    parser.add_argument("--revision", type=Path, help="play the src folder of another revision")
    parser.add_argument("--revision-game", choices=REVISION_TARGETS, default="chess")
    parser.add_argument("--othello", type=Path, help="play this run of nnue against plain MCTS")
    parser.add_argument("--out", type=Path, help="a folder to keep the games in")
    given = parser.parse_args()
    if stray := set(given.matches) - set(MATCHES):
        parser.error(f"there is no match {stray.pop()}")
    if given.revision:
        match = against_revision(given.revision_game, given.revision, given.time)
        summarise(match, play(f"revision-{match.game}", match, given))
    if given.othello:
        ours = f"alphabeta:evaluation={given.othello},threads=1"
        match = Match(OTHELLO, "mcts:threads=1,name=mcts", 0.95, ours)
        summarise(match, play("othello", match, given))
    for name in given.matches or ([] if given.revision or given.othello else MATCHES):
        matches = [replace(MATCHES[name](), odds=odds) for odds in given.odds]
        leads = [summarise(match, play(name, match, given)) for match in matches]
        if len(set(leads)) > 1 and all(map(math.isfinite, leads)):
            slope, start = statistics.linear_regression(list(map(math.log2, given.odds)), leads)
            print(f"A line through these draws level at odds of {2 ** (-start / slope):.2f}")


if __name__ == "__main__":
    main()
