"""The time from starting each engine, with an empty cache, to the end of its greeting."""

import argparse
import os
import subprocess
import tempfile
import time

from harness import program, report

from plyforge.protocols.process.spawn import find_command

# What a GUI sends first, each with the line that ends its answer.
UCI = [("uci", "uciok")]
USI = [("usi", "usiok")]
GTP = [(command, "") for command in ("protocol_version", "name", "version", "list_commands")]
ENGINES = {
    "plyforge-uci": UCI,
    "plyforge-usi": USI,
    "plyforge-gtp": GTP,
    "plyforge engine chess": UCI,
    "plyforge engine connect4": GTP,
}


def greeting_seconds(command: str, greeting: list[tuple[str, str]]) -> float:
    words, pipe = find_command(command), subprocess.PIPE
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"PLYFORGE_CACHE": cache}
        started = time.perf_counter()
        with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, env=env) as engine:
            for question, last_line in greeting:
                print(question, file=engine.stdin, flush=True)
                next(line for line in engine.stdout if line.strip() == last_line)
            seconds = time.perf_counter() - started
            engine.kill()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=10)
    starts = range(parser.parse_args().starts)
    peer = max(greeting_seconds(program("stockfish"), UCI) for _ in starts)
    for command, greeting in ENGINES.items():
        slowest = max(greeting_seconds(command, greeting) for _ in starts)
        measured = f"{slowest:.3f} s, the slowest of {len(starts)} (Stockfish: {peer:.3f} s)"
        report(f"greeting of {command}, empty cache", measured, "0.3 s", slowest <= 0.3)


if __name__ == "__main__":
    main()
