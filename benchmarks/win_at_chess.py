"""The Win At Chess suite: how many of its 300 best moves are found, on one thread."""

import argparse

from harness import data, epd_operations, report

import plyforge as pf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, default=1.0, help="seconds a position")
    seconds = parser.parse_args().time
    game = pf.game("chess")
    player = pf.player("alphabeta", game)
    lines = data("chess/suites/wac.epd").read_text().splitlines()
    solved = 0
    for line in lines:
        state, operations = game.position(line), epd_operations(line)
        player.new_game()
        move = player.analyze(state, time=seconds).move
        if move in map(state.read_move, operations["bm"]):
            solved += 1
        else:
            print(f"{operations['id'][0]}: {state.label(move)}, not {' '.join(operations['bm'])}")
    report(f"Win At Chess, {seconds:g} s", f"{solved} of {len(lines)}", "275", solved >= 275)


if __name__ == "__main__":
    main()
