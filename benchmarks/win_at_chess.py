"""The Win At Chess suite: how many of its 300 best moves are found, on one thread."""

import argparse

from harness import data, report

import plyforge as pf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, default=1.0, help="seconds a position")
    seconds = parser.parse_args().time
    results = pf.suite("chess", data("chess/suites/wac.epd"), "alphabeta", time=seconds)
    for answer in results.answers:
        if not answer.solved:
            print(f"{answer.name}: {answer.label}, not {answer.expected}")
    measured = f"{results.solved} of {results.positions}"
    report(f"Win At Chess, {seconds:g} s", measured, "275", results.solved >= 275)


if __name__ == "__main__":
    main()
