"""Running a user's graph.

Quantisation and our own kernels were written for the graphs that plyforge builds. They suit many
others, but not all, so a user's graph keeps them only if it then plays as it does without.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from plyforge.core.inference import Floats, softmax
from plyforge.nets import runtime
from plyforge.nets.model_file import USERS_NETWORK, Model
from plyforge.nets.user import contract

# For each precision, the most that the probabilities of a position's moves or results may shift
# between them, as a mean over the probe
_MAX_SHIFT = {"float": 1e-3, "int8": 0.05}

_log = logging.getLogger("plyforge")


class CheckedSession:
    """Runs like an ONNX Runtime session, but an error or a NaN names the user's network."""

    def __init__(self, model: Model, threads: int) -> None:
        self._name = str(model.card.made[USERS_NETWORK])
        with contract.running(self._name):
            self._session = runtime.start(model.graph, threads, gpu=True)

    def run(self, wanted: Sequence[str], inputs: Mapping[str, Floats]) -> list[Floats]:
        with contract.running(self._name):
            outputs: list[Floats] = self._session.run(wanted, inputs)
        for head, output in zip(wanted, outputs, strict=True):
            contract.check_numbers(self._name, head, output)
        return outputs

    def try_faster(self, start: Callable[[], Any], precision: str, probe: contract.Probe) -> bool:
        """Change to the session that `start` gives, if it agrees. Returns whether it did."""
        heads, inputs = ["policy", "value"], {"planes": probe.planes, "extras": probe.extras}
        exact = self.run(heads, inputs)
        try:
            session = start()
            shift = _shift(exact, session.run(heads, inputs), probe)
            session.run(heads, {name: values[:1] for name, values in inputs.items()})
        except Exception as error:  # a layer that it does not know, in any of many ways
            _log.debug("%s runs in ONNX Runtime's float: %r", self._name, error)
            return False
        if not shift <= _MAX_SHIFT[precision]:
            _log.debug("%s runs in ONNX Runtime's float: it shifted by %.3f", self._name, shift)
            return False
        self._session = session
        return True


def _shift(exact: list[Floats], fast: list[Floats], probe: contract.Probe) -> float:
    """The mean total variation distance of the policy or of the value, whichever is greater."""
    priors = [
        softmax(np.where(probe.legal, np.maximum(policy, -1e9), -np.inf))
        for policy, _ in (exact, fast)
    ]
    gaps = [priors[0] - priors[1], exact[1] - fast[1]]
    return float(np.max([np.abs(gap).sum(axis=1).mean() / 2 for gap in gaps]))
