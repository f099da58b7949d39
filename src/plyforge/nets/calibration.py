"""Typical inputs for a network, from games that it plays by its own policy."""

from collections.abc import Callable
from typing import cast

import numpy as np

from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import Floats, encode_states, move_indices

_GAMES, _STEPS = 8, 16
_CELLS_A_MOVE = 20


def sample_inputs(
    game: Game, encoding: Encoding, policy: Callable[[Floats, Floats], Floats]
) -> tuple[Floats, Floats]:
    """The same planes and extras each time, from the opening to the ending.

    On a large board several moves are drawn from each policy, so few evaluations reach the ending.
    """
    chance = np.random.default_rng(0)
    start = cast(CompiledState, game.start())
    states, batches = [start] * _GAMES, []
    for _ in range(_STEPS):
        batches.append(encode_states(encoding, states))
        for number, logits in enumerate(policy(*batches[-1])):
            for _ in range(max(encoding.cells // _CELLS_A_MOVE, 1)):
                chosen = logits[move_indices(encoding, states[number])]
                index = np.argmax(chosen + chance.gumbel(size=len(chosen)))
                after = states[number].play_code(states[number].legal_codes()[index])
                states[number] = after if after.outcome is None else start
    planes, extras = zip(*batches, strict=True)
    return np.concatenate(planes), np.concatenate(extras)
