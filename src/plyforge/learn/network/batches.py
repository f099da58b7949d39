"""Training batches: a network's inputs, a target for each head, and symmetry augmentation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.encoding import Symmetry
from plyforge.core.inference import Floats


@dataclass(frozen=True)
class Target:
    """One head's labels, from the mover's side.

        policy, reply   [batch, policy size]  probabilities
        value           [batch, 3]            the probabilities of a win, a draw and a loss
        score           [batch]               the lead in points
        ownership       [batch, cells]        from -1 to 1

    `weights` scales each sample's loss: 0 where there is no label, and an advantage of either sign
    for a policy gradient. Moves that are not `legal` are left out of a policy's softmax.
    """

    labels: Floats
    weights: Floats | None = None
    legal: NDArray[np.bool_] | None = None

    def restricted_to(self, kept: NDArray[np.bool_]) -> "Target":
        """Give the other samples no weight, and these enough more to keep the mean weight."""
        weights = kept / kept.mean() * (1 if self.weights is None else self.weights)
        return Target(self.labels, weights.astype(np.float32), self.legal)

    def __getitem__(self, rows: slice) -> "Target":
        weights = None if self.weights is None else self.weights[rows]
        return Target(self.labels[rows], weights, None if self.legal is None else self.legal[rows])


@dataclass(frozen=True)
class Batch:
    """A head that is not in `targets` is not trained, and a target without a head is ignored."""

    planes: Floats
    extras: Floats
    targets: Mapping[str, Target]

    def shards(self, count: int) -> Iterator["Batch"]:
        for first in range(count):
            rows = slice(first, None, count)
            targets = {head: target[rows] for head, target in self.targets.items()}
            yield Batch(self.planes[rows], self.extras[rows], targets)

    def augmented(self, symmetries: Sequence[Symmetry], rng: np.random.Generator) -> "Batch":
        """Each sample under a symmetry drawn at random."""
        drawn = rng.integers(len(symmetries), size=len(self.planes))
        cells, moves = [s.cells for s in symmetries], [s.moves for s in symmetries]
        orders = {"policy": moves, "reply": moves, "ownership": cells}
        targets = dict(self.targets)
        for head in orders.keys() & targets.keys():
            old, order = targets[head], orders[head]
            legal = None if old.legal is None else _permuted(old.legal, order, drawn)
            targets[head] = Target(_permuted(old.labels, order, drawn), old.weights, legal)
        planes = _permuted(self.planes.reshape(*self.planes.shape[:2], -1), cells, drawn)
        return Batch(planes.reshape(self.planes.shape), self.extras, targets)


def _permuted(
    samples: NDArray[Any], orders: Sequence[NDArray[np.intp]], drawn: NDArray[np.int64]
) -> NDArray[Any]:
    permuted = np.empty(samples.shape, samples.dtype)
    for index, order in enumerate(orders):
        permuted[drawn == index] = np.take(samples[drawn == index], order, axis=-1)
    return permuted
