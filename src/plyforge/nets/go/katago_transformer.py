"""Converting the transformer blocks of a KataGo model to those of `nets.transformer`."""

import numpy as np

from plyforge.nets.go.katago_reader import KataGoReader
from plyforge.nets.graph import Floats, Graph, Tensor
from plyforge.nets.weights import UnsupportedWeightsError


def attention(read: KataGoReader, graph: Graph, trunk: Tensor, channels: int) -> Tensor:
    heads, groups, key_width, value_width = (read.size() for _ in range(4))
    has_rope, learns_rope = read.integer(), read.integer()
    if heads % groups:
        raise read.damaged(f"has {heads} heads, which cannot share {groups} keys equally")
    if key_width % 2:
        raise UnsupportedWeightsError(f"its attention has keys of an odd width, {key_width}")
    epsilon, gains = read.token_norm(channels)

    def projection(count: int, width: int) -> Floats:
        matrix = read.matrix(channels, count * width) * gains
        return matrix.reshape(groups, -1, width, channels).swapaxes(2, 3)

    query = projection(heads, key_width) / np.sqrt(key_width)
    key, value = projection(groups, key_width), projection(groups, value_width)
    output = read.matrix(heads * value_width, channels).T
    frequencies = np.zeros((groups, 1, 2, key_width // 2))
    if has_rope and learns_rope:
        frequencies[:, 0] = read.table(groups, key_width // 2, 2).swapaxes(1, 2)[:, ::-1]
    elif has_rope:
        frequencies[:, 0] = _fixed_frequencies(read.named_number(), key_width // 2)
    # KataGo turns neighbours as a pair. A dot product does not depend on the order of its terms.
    halves = np.r_[0:key_width:2, 1:key_width:2]
    weights = query[..., halves], key[..., halves], value, frequencies, output
    return graph.block("Attention", trunk, epsilon, *weights)


def _fixed_frequencies(base: float, pairs: int) -> Floats:
    """The first half of the pairs turn with the row, and the rest with the column."""
    half = pairs // 2
    falling = base ** (-2 * np.arange(pairs - half) / pairs)
    frequencies = np.zeros((2, pairs))
    frequencies[0, :half], frequencies[1, half:] = falling[:half], falling
    return frequencies


def feed_forward(read: KataGoReader, graph: Graph, trunk: Tensor, channels: int) -> Tensor:
    read.size(channels)
    hidden = read.size()
    if not read.integer():
        raise UnsupportedWeightsError("its feed-forward blocks are not SwiGLU")
    epsilon, gains = read.token_norm(channels)
    gate, up = (read.matrix(channels, hidden) * gains for _ in range(2))
    return graph.block("SwiGLU", trunk, epsilon, gate.T, up.T, read.matrix(hidden, channels).T)
