"""Whether Stockfish confirms the answers of chess puzzles as the only good moves.

The puzzles are all those that `plyforge puzzles` makes, with its default settings, from two fixed
sets of games. One is of decisive games from the European Club Cup 2018. Those have few blunders, so
the other is of seeded games between plyforge's levels 2 and 3, which blunder as beginners do.

Stockfish searches each with two lines and a fixed number of nodes. A puzzle is confirmed if its
first line begins with the answer, and its second is worse by at least 15% of the winning chances,
on the scale that Lichess uses, where that is a blunder.

With --tuning it takes other games, on which the thresholds of `review/puzzles.py` were chosen.
"""

import argparse
import itertools
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import chess.engine
import chess.pgn
from harness import data, program, report, wilson

import plyforge as pf

CLUB_GAMES = {"tuning": range(66), "reporting": range(156, 211)}
LEVEL_GAMES = {"tuning": range(100, 170), "reporting": range(300, 445)}
WEAKER_PLAYER, LEVELS, MOST_PLIES = 2100, (2, 3), 80
NODES, LEAST_GAP, TARGET = 1_000_000, 0.15, 0.95


def games_in(path: Path):
    with path.open(errors="replace") as stream:
        yield from iter(lambda: chess.pgn.read_game(stream), None)


def is_wanted(game: chess.pgn.Game) -> bool:
    ratings = [int(game.headers.get(f"{side}Elo", 0)) for side in ("White", "Black")]
    is_decisive = game.headers["Result"] != "1/2-1/2"
    return min(ratings) <= WEAKER_PLAYER and is_decisive and game.end().ply() > 20


def club_games(numbers: range) -> list[str]:
    wanted = filter(is_wanted, games_in(data("chess/pgn/european-club-cup-2018.pgn")))
    return [str(game) for game in itertools.islice(wanted, numbers.start, numbers.stop)]


def level_game(number: int) -> str:
    """It begins with the opening of that number, and that is its seed too."""
    opening = pf.read_record(data("chess/openings/balanced-8moves.pgn"), number=number + 1)
    state = opening.state_at()
    players = [pf.player(f"level:{level}", state.game, seed=number) for level in LEVELS]
    while state.outcome is None and len(state.moves) < MOST_PLIES:
        mover = players[(len(state.moves) + number) % 2]
        state = state.play(mover.analyze(state, time=60, playing=True).move)
    return pf.record_text(pf.GameRecord.of(state, tags={"Event": "Levels"}))


def chances(line: chess.engine.InfoDict) -> float:
    return 1 / (1 + math.exp(-0.00368208 * line["score"].relative.score(mate_score=100_000)))


def is_confirmed(stockfish: chess.engine.SimpleEngine, puzzle: chess.pgn.Game) -> bool:
    board, answer = puzzle.board(), puzzle.next().move
    limit = chess.engine.Limit(nodes=NODES)
    best, second = stockfish.analyse(board, limit, multipv=2, game=object())
    if best["pv"][0] == answer and chances(best) - chances(second) >= LEAST_GAP:
        return True
    lines = (f"{board.san(line['pv'][0])} {line['score'].relative}" for line in (best, second))
    print(f"Not confirmed: {board.san(answer)} in {board.fen()}; Stockfish has {', '.join(lines)}")
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--keep", type=Path, help="a file in which to keep the puzzles")
    options = parser.parse_args()
    use = "tuning" if options.tuning else "reporting"
    games = club_games(CLUB_GAMES[use]) + list(map(level_game, LEVEL_GAMES[use]))
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "games.pgn"), options.keep or Path(folder, "puzzles.pgn")
        source.write_text("\n\n".join(games), encoding="utf-8")
        command = [sys.executable, "-m", "plyforge", "puzzles", source, "--out", out]
        subprocess.run(command, check=True)
        with chess.engine.SimpleEngine.popen_uci(program("stockfish")) as stockfish:
            puzzles = list(games_in(out))
            results = [is_confirmed(stockfish, puzzle) for puzzle in puzzles]
    of_club = [ok for ok, p in zip(results, puzzles, strict=True) if p.headers["Event"] != "Levels"]
    print(f"From the club's games alone: {sum(of_club)} of {len(of_club)}")
    confirmed, count = sum(results), len(results)
    low, high = wilson(confirmed, count)
    measured = f"{confirmed} of {count}, {confirmed / count:.1%} ({low:.1%} to {high:.1%})"
    work = f"Puzzles from {len(games)} games whose answer Stockfish confirms as the only good move"
    report(work, measured, f"{TARGET:.0%}", confirmed / count >= TARGET)


if __name__ == "__main__":
    main()
