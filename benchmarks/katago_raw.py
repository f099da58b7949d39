"""The g170 network's raw output beside KataGo's, on positions from real games.

It looks in turn for a ko, a chain of three or more in a ladder, a handicap, any position at all and
a game's last. Each game is given one of the four rule sets.
"""

import argparse
import collections
import functools
import itertools
import random
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from harness import data, program, report

import plyforge as pf
from plyforge.games.go import ladders, states
from plyforge.nets.loading import read_model
from plyforge.nets.native import session
from plyforge.nets.network import Network

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from katago_reference import G170, differences, katago, ours, real_games, theirs

# Of each 50 positions, how many come from each archive.
ARCHIVES = {"pro-19x19/part-3": 30, "pro-9x9": 10, "pro-13x13": 5, "unusual-rules": 5}
INTEGER_FORMS = ("int8 by Winograd", "int8 by ONNX Runtime")
TARGETS = {"policy": 0.002, "whiteWin": 0.002, "whiteOwnership": 0.01, "whiteLead": None}


def has_ladder(state):
    pos = state.record
    heads = [head for head in set(pos.head.tolist()) if head and pos.stones[head] >= 3]
    return any(pos.liberties[head] <= 2 and ladders.is_ladder_captured(pos, head) for head in heads)


KINDS = {
    "ko": lambda state: state.record.ko,
    "ladder": has_ladder,
    "handicap": lambda state: state.record.handicap,
    "any": lambda state: True,
}


def positions(archive, count):
    """Yield (kind, state). A kind that is too rare gives way."""
    chance, path = random.Random(0), data(f"go/games/{archive}.tar.xz")
    games, is_large = real_games(path, seed=0), "19x19" in archive
    handicap_games = real_games(path, seed=1, with_handicap=True) if is_large else games
    for kind in itertools.islice(itertools.cycle([*KINDS, "last"]), count):
        source = handicap_games if kind == "handicap" else games
        for line in itertools.islice(source, 3 if is_large else 1):
            fitting = filter(KINDS.get(kind), chance.sample(line, len(line)))
            if state := line[-1] if kind == "last" else next(fitting, None):
                yield kind, state
                break
        else:
            yield "any", chance.choice(line)


@functools.cache
def network(size, form):
    """Either form of int8 can be checked on any chip, though it is not the faster there."""
    game, precision = pf.game("go", size=size), "float" if form == "float" else "int8"
    with mock.patch.object(session, "beats_onnx_int8", lambda: form == "int8 by Winograd"):
        return Network(read_model(data(G170)), game, precision=precision)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=500)
    count = parser.parse_args().positions
    gaps, census = collections.defaultdict(list), collections.Counter()
    with katago(program("katago"), data(G170)) as ask:
        for archive, share in ARCHIVES.items():
            for kind, state in positions(archive, count * share // 50):
                settings, expected = states.settings_of(state), theirs(ask, state)
                census.update([kind, settings.rules, f"{settings.size}x{settings.size}"])
                for form in "float", *INTEGER_FORMS:
                    found = ours(network(settings.size, form), state)
                    for key, gap in differences(found, expected).items():
                        gaps[form, key].append(gap)
                    choices = {np.nanargmax(each["policy"]) for each in (found, expected)}
                    census[f"same first choice in {form}"] += len(choices) == 1

    print(dict(census))
    for key, target in TARGETS.items():
        worst = max(gaps["float", key])
        report(f"{key} in float", f"within {worst:.1g}", f"{target}", worst <= (target or np.inf))
        for form in INTEGER_FORMS:
            rough = gaps[form, key]
            print(f"       | {key} in {form} | mean {np.mean(rough):.2g}, worst {max(rough):.2g}")


if __name__ == "__main__":
    main()
