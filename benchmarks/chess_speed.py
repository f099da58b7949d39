"""Chess: perft and search beside Stockfish, two threads, and walking moves beside python-chess."""

import re
import statistics
import subprocess

import chess
from harness import program, race, report

import plyforge as pf

GAME = pf.game("chess")
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
TARGETS = {"tuned": 1.5, "nnue": 1.3}  # times Stockfish's nodes a second, by evaluation


def perft() -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([program("stockfish")], **pipes) as stockfish:

        def ask(command: str, answer: str) -> None:
            print(command, file=stockfish.stdin)
            next(line for line in stockfish.stdout if line.startswith(answer))

        ask("isready", "readyok")
        pf.perft(GAME.start(), 1)
        ours, theirs = race(
            lambda: pf.perft(GAME.start(), 6),
            lambda: ask("go perft 6", "Nodes searched: 119060324"),
            rounds=5,
        )
    measured = f"{theirs / ours:.2f}x ({119.06 / ours:.0f} against {119.06 / theirs:.0f} M/s)"
    report("chess perft 6 against Stockfish", measured, "1.0x", theirs / ours >= 1)


def stockfish_bench() -> tuple[float, list[pf.State]]:
    """Stockfish's nodes a second, and those of its positions that we can play."""
    log = subprocess.run([program("stockfish"), "bench"], capture_output=True, text=True).stderr
    fens = re.findall(r"Position: \d+/\d+ \((.*)\)", log)
    states = [GAME.position(fen) for fen in fens if re.match(r"\S+ . [-KQkq]+ ", fen)]
    speed = float(re.findall(r"Nodes/second\s*: (\d+)", log)[0])
    return speed, [state for state in states if state.outcome is None]


def speed(states: list[pf.State], threads: int, evaluation: str = "nnue", **limit: float) -> float:
    player = pf.player("alphabeta", GAME, threads=threads, memory=16, evaluation=evaluation)
    answers = [player.analyze(state, **limit) for state in states]
    return sum(a.nodes for a in answers) / sum(a.seconds for a in answers)


def search() -> None:
    rounds = []
    for _ in range(3):
        theirs, states = stockfish_bench()
        one, two = (speed(states, threads, time=0.1) for threads in (1, 2))
        alone = [speed(states, 1, evaluation, depth=13) for evaluation in TARGETS]
        rounds.append((theirs, two / one, *alone))
    theirs, scaling, *speeds = map(statistics.median, zip(*rounds, strict=True))
    for (evaluation, target), ours in zip(TARGETS.items(), speeds, strict=True):
        measured = f"{ours / theirs:.2f}x ({ours / 1e6:.2f} against {theirs / 1e6:.2f} M nodes/s)"
        work = f"chess search on Stockfish's bench positions, evaluation={evaluation}"
        report(work, measured, f"{target}x", ours / theirs >= target)
    report("chess search, two threads against one", f"{scaling:.2f}x", "1.7x", scaling >= 1.7)


def walk(state: pf.State, depth: int) -> int:
    return sum(walk(state.play(move), depth - 1) for move in state.legal_moves()) if depth else 1


def walk_board(board: chess.Board, depth: int) -> int:
    if depth == 0:
        return 1
    leaves = 0
    for move in board.legal_moves:
        board.push(move)
        leaves += walk_board(board, depth - 1)
        board.pop()
    return leaves


def walking() -> None:
    leaves = walk(GAME.position(KIWIPETE), 3)
    ours, theirs = race(
        lambda: walk(GAME.position(KIWIPETE), 3), lambda: walk_board(chess.Board(KIWIPETE), 3)
    )
    each = f"{ours / leaves * 1e6:.1f} against {theirs / leaves * 1e6:.1f} us a node"
    report(
        "walking moves against python-chess",
        f"{theirs / ours:.2f}x ({each})",
        "1.0x",
        ours <= theirs,
    )


if __name__ == "__main__":
    perft()
    search()
    walking()
