"""Every benchmark of speed, one after another, and then a list of those that missed their targets.

Run it on a quiet machine. Trainings and matches have their own scripts. It exits with 1 if a script
could not run.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

SCRIPTS = {
    "chess_speed": [""],
    "shogi_perft": [""],
    "checkers_perft": [""],
    "uct": [""],
    "first_drafts": [""],
    "dice": [""],
    "connect4_solver": ["speed", "empty"],
    "proof_search": ["--mates 20 --shots 5"],
    "checkers_tables": ["--positions 50"],
    "records": ["go pgn --games 1000"],
    "katago_speed": [""],
    "go_planes": [""],
    "self_play_speed": ["rates"],
    "own_networks": [""],
    "runner_overhead": [""],
    "web_visitors": [""],
    "web_links": [""],
    "club_file": [""],
    "engine_greeting": ["--starts 3"],
    "start_up": [""],
}


def run(name: str, arguments: str) -> tuple[bool, list[str]]:
    """Whether a script ran to its end, and the lines of its misses."""
    command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments.split()]
    print(f"\n# {name}.py {arguments}", flush=True)
    misses = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout:
            print(line, end="", flush=True)
            if line.startswith("MISSED"):
                misses.append(line)
    return script.returncode == 0, misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="SCRIPT", help=", ".join(SCRIPTS))
    only = parser.parse_args().only
    if stray := set(only) - set(SCRIPTS):
        parser.error(f"there is no script {stray.pop()}")
    started = time.perf_counter()
    runs = [(name, *run(name, given)) for name in only or SCRIPTS for given in SCRIPTS[name]]
    misses = [line for _, _, lines in runs for line in lines]
    print(f"\n# {len(misses)} missed, in {(time.perf_counter() - started) / 60:.1f} minutes")
    print(*misses, sep="", end="")
    if failed := [name for name, has_ended, _ in runs if not has_ended]:
        sys.exit(f"These did not run to their end: {', '.join(failed)}")


if __name__ == "__main__":
    main()
