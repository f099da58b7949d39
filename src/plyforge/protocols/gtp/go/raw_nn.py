"""`kata-raw-nn`: what a network says of a position before any search. Values are White's."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledState
from plyforge.core.inference import Floats, NetworkOutput, encode_states, move_indices
from plyforge.nets.network import Network

# KataGo's symmetries flip top and bottom (1), flip left and right (2) and transpose (4).
_OUR_SYMMETRY = (0, 2, 1, 3, 4, 6, 5, 7)


def raw_output(network: Network, state: CompiledState, symmetry: int) -> Iterator[str]:
    encoding = network.encoding
    turn = encoding.symmetries[_OUR_SYMMETRY[symmetry]]
    planes, extras = encode_states(encoding, [state])
    forecasts, back = network.evaluate(turn.apply(planes), extras), turn.inverse()
    sign = 1 if state.to_move == "second" else -1

    yield f"symmetry {symmetry}"
    yield from _standing(forecasts, sign)
    policy = _chances(forecasts.policy[0, back.moves], move_indices(encoding, state))
    yield "policy"
    yield from _rows(policy[:-1], encoding.width)
    yield f"policyPass {policy[-1]:.6f}"
    if forecasts.ownership is not None:
        yield "whiteOwnership"
        yield from _rows(sign * forecasts.ownership[0, back.cells], encoding.width)


def _standing(forecasts: NetworkOutput, sign: int) -> Iterator[str]:
    if forecasts.value is not None:
        win, other, loss = forecasts.value[0, ::sign]
        if forecasts.selfplay is None:  # not KataGo's, so the third outcome is a draw
            win, other, loss = win + other / 2, 0, loss + other / 2
        yield from (f"whiteWin {win:.6f}", f"whiteLoss {loss:.6f}", f"noResult {other:.6f}")
    if forecasts.score is not None:
        yield f"whiteLead {sign * forecasts.score[0, 0]:.3f}"
    if forecasts.selfplay is not None:
        yield f"whiteScoreSelfplay {sign * forecasts.selfplay[0, 0]:.3f}"
        yield f"whiteScoreSelfplaySq {forecasts.selfplay[0, 1]:.3f}"


def _chances(logits: Floats, legal: NDArray[np.int64]) -> Floats:
    chances = np.full_like(logits, np.nan)
    weights = np.exp(logits[legal] - logits[legal].max())
    chances[legal] = weights / weights.sum()
    return chances


def _rows(values: Floats, width: int) -> Iterator[str]:
    for row in values.reshape(-1, width):
        yield " ".join(f"{value:9.6F}" for value in row)
