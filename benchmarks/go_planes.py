"""How fast one core makes AlphaGo's 48 planes from professional 19x19 games, in processor time."""

import itertools
import random
import time
from collections.abc import Callable

import numpy as np
from harness import data, report

import plyforge as pf
from plyforge.core import inference
from plyforge.games.encodings import encoding_of
from plyforge.jit import ArrayOf
from plyforge.learn.imitation.examples import move_batch
from plyforge.learn.imitation.games import TrainingGame

TARGET, GAMES, POSITIONS, BATCH, ROUNDS = 20_000, 30, 2_000, 32, 5
GAME = pf.game("go")
ENCODING = encoding_of(GAME, "48-planes")


def speed_of(work: Callable[[], object]) -> float:
    """Positions a second, in the best of some rounds."""
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return POSITIONS / min(times)


def encoding_alone(states: list[pf.State]) -> float:
    lines = [inference.recent_positions(state, ENCODING.history) for state in states]
    legal = [np.array(state.legal_codes()) for state in states]
    [planes], [extras] = inference.empty_inputs(ENCODING, 1)
    encoder, outputs = ENCODING.encoder(), (ArrayOf(planes.dtype, 3), ArrayOf(extras.dtype))
    encode = inference._encode.entry(type(encoder), ArrayOf(lines[0].dtype), ArrayOf(), *outputs)

    def work() -> None:
        for line, moves in zip(lines, legal, strict=True):
            planes.fill(0)
            encode(encoder._memory, line, moves, planes, extras)

    return speed_of(work)


def in_batches(examples: list[tuple[TrainingGame, int]]) -> float:
    def work() -> None:
        for first in range(0, len(examples), BATCH):
            move_batch(ENCODING, examples[first : first + BATCH])

    return speed_of(work)


def main() -> None:
    records = pf.read_records(data("go/games/pro-19x19/part-8.tar.xz"), GAME)
    games = [(TrainingGame.of(it), it.states()) for it in itertools.islice(records, GAMES)]
    places = [(*game, ply) for game in games for ply in range(len(game[0].moves))]
    places = random.Random(0).sample(places, POSITIONS)
    alone = encoding_alone([states[ply] for _, states, ply in places])
    report("Making 48 planes", f"{alone:,.0f} positions/s", f"{TARGET:,}", alone >= TARGET)
    batched = in_batches([(lesson, ply) for lesson, _, ply in places])
    print(f"In shuffled batches, each replayed from its game's start: {batched:,.0f} positions/s")


if __name__ == "__main__":
    main()
