"""The g170 network's raw output beside KataGo's, on positions from real games.

It looks in turn for a ko, a chain of three or more in a ladder, a handicap, any position at all and
a game's last. Each game is given one of the four rule sets.

A human-style network with random weights is then given each kind of profile.
"""

import argparse
import collections
import functools
import itertools
import random
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from harness import data, program, report

import plyforge as pf
from plyforge.games.go import ladders, states
from plyforge.nets.go.human import RANKS
from plyforge.nets.loading import read_model
from plyforge.nets.native import session
from plyforge.nets.network import Network

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from katago_reference import G170, differences, katago, ours, real_games, theirs
from random_models import katago_file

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
    with mock.patch.object(session, "beats_onnx_int8", lambda _: form == "int8 by Winograd"):
        return Network(read_model(data(G170)), game, precision=precision)


def compare_human_style():
    pairs = [f"preaz_{black}_{white}" for black, white in zip(RANKS, RANKS[::-1], strict=True)]
    years = [f"proyear_{year}" for year in range(1803, 2024, 10)]
    profiles, gaps = [*(f"rank_{rank}" for rank in RANKS), *pairs, *years], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "human.bin"
        path.write_bytes(katago_file(15, activation="mish", channels=48, metadata=1))
        line = next(real_games(data("go/games/pro-19x19/part-3.tar.xz"), seed=0))
        human = Network(read_model(path), pf.game("go"))
        with katago(program("katago"), path, humanSLProfile=human.profile) as ask:
            for profile, state in zip(profiles, itertools.cycle(line)):
                ask(f"kata-set-param humanSLProfile {profile}")
                gaps.append(
                    differences(ours(human.with_profile(profile), state), theirs(ask, state))
                )
    for key, target in TARGETS.items():
        report_gap(f"{key} with {len(gaps)} human profiles", [gap[key] for gap in gaps], target)


def report_gap(work, gaps, target):
    report(work, f"within {max(gaps):.1g}", f"{target}", max(gaps) <= (target or np.inf))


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
        report_gap(f"{key} in float", gaps["float", key], target)
        for form in INTEGER_FORMS:
            rough = gaps[form, key]
            print(f"       | {key} in {form} | mean {np.mean(rough):.2g}, worst {max(rough):.2g}")
    compare_human_style()


if __name__ == "__main__":
    main()
