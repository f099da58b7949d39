"""`kata-raw-nn`: a network's output for a position, from White's point of view."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledState
from plyforge.core.inference import Floats, NetworkOutput, encode_states, move_indices, softmax
from plyforge.nets.network import Network

# KataGo's symmetries flip top and bottom (1), flip left and right (2) and transpose (4).
_OUR_SYMMETRY = (0, 2, 1, 3, 4, 6, 5, 7)


def raw_nn(network: Network, state: CompiledState, symmetry: int) -> Iterator[str]:
    encoding = network.encoding
    transform = encoding.symmetries[_OUR_SYMMETRY[symmetry]]
    planes, extras = encode_states(encoding, [state])
    output, inverse = network.evaluate(transform.apply(planes), extras), transform.inverse()
    sign = 1 if state.to_move == "second" else -1

    yield f"symmetry {symmetry}"
    yield from _value_lines(output, sign)
    policy = _legal_softmax(output.policy[0, inverse.moves], move_indices(encoding, state))
    yield "policy"
    yield from _rows(policy[:-1], encoding.width)
    yield f"policyPass {policy[-1]:.6f}"
    if output.ownership is not None:
        yield "whiteOwnership"
        yield from _rows(sign * output.ownership[0, inverse.cells], encoding.width)


def _value_lines(output: NetworkOutput, sign: int) -> Iterator[str]:
    if output.value is not None:
        win, other, loss = output.value[0, ::sign]
        if output.selfplay is None:  # not KataGo's, so the third outcome is a draw
            win, other, loss = win + other / 2, 0, loss + other / 2
        yield from (f"whiteWin {win:.6f}", f"whiteLoss {loss:.6f}", f"noResult {other:.6f}")
    if output.score is not None:
        yield f"whiteLead {sign * output.score[0, 0]:.3f}"
    if output.selfplay is not None:
        yield f"whiteScoreSelfplay {sign * output.selfplay[0, 0]:.3f}"
        yield f"whiteScoreSelfplaySq {output.selfplay[0, 1]:.3f}"


def _legal_softmax(logits: Floats, legal: NDArray[np.int64]) -> Floats:
    probabilities = np.full_like(logits, np.nan)
    probabilities[legal] = softmax(logits[legal])
    return probabilities


def _rows(values: Floats, width: int) -> Iterator[str]:
    for row in values.reshape(-1, width):
        yield " ".join(f"{value:9.6F}" for value in row)
