"""From a finished game to training samples, and from samples to a batch.

A sample is one position with its targets: a NumPy record, compressed on its own. Planes and
policies are mostly zeros, so it takes a few hundred bytes in any game.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core import contract
from plyforge.core.encoding import Encoding
from plyforge.core.inference import Floats, encode_states, final_count
from plyforge.learn.network.batches import Batch, Target
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.search.mcts.selfplay import Episode

_FIRST_SIDES_RESULT = {contract.FIRST_WINS: 1.0, contract.DRAW: 0.0, contract.SECOND_WINS: -1.0}


class SampleCodec:
    """Encodes games as the samples of one run, and decodes samples into batches."""

    def __init__(self, encoding: Encoding, recipe: Recipe) -> None:
        self._encoding, self._recipe = encoding, recipe
        moves = (encoding.policy_size,)
        layout: list[Any] = [
            ("planes", "<f4", (encoding.planes, encoding.height, encoding.width)),
            ("extras", "<f4", (encoding.extras,)),
            ("value", "<f4", (3,)),
            ("policy", "<f2", moves),
            ("legal", "?", moves),
        ]
        if recipe.reply:
            layout += [("reply", "<f2", moves), ("has_reply", "?")]
        if recipe.ownership:
            layout += [
                ("ownership", "i1", (encoding.cells,)),
                ("score", "<f4"),
                ("is_counted", "?"),
            ]
        self._dtype = np.dtype(layout)

    def samples(self, game: Episode) -> list[bytes]:
        """A sample for each move that had a full search."""
        states = [game.start]
        for code in game.codes.tolist():
            states.append(states[-1].play_code(code))
        plies = np.flatnonzero(game.full)
        rows = np.zeros(len(plies), self._dtype)
        rows["planes"], rows["extras"] = encode_states(self._encoding, [states[p] for p in plies])
        policies, legal = _policy_targets(game, self._encoding.policy_size)
        rows["policy"], rows["legal"] = policies[plies], legal[plies]
        rows["value"] = value_targets(game, self._recipe.result_share, self._recipe.horizon)[plies]
        if self._recipe.reply:
            rows["reply"], rows["has_reply"] = policies[plies + 1], legal[plies + 1].any(axis=1)
        if self._recipe.ownership and game.ending != "resignation":
            (lead, owners), signs = final_count(self._encoding, states[-1]), _signs(game)[plies]
            rows["ownership"], rows["score"] = np.outer(signs, owners), signs * lead
            rows["is_counted"] = True
        return [zlib.compress(row.tobytes(), 1) for row in rows]

    def batch(self, samples: Sequence[bytes]) -> Batch:
        rows = np.frombuffer(b"".join(map(zlib.decompress, samples)), self._dtype)

        def floats(name: str) -> Floats:
            return rows[name].astype(np.float32)

        targets = {
            "policy": Target(floats("policy"), legal=rows["legal"]),
            "value": Target(floats("value")),
        }
        if self._recipe.reply:
            targets["reply"] = Target(floats("reply"), floats("has_reply"))
        if self._recipe.ownership:
            for head in ("ownership", "score"):
                targets[head] = Target(floats(head), floats("is_counted"))
        return Batch(floats("planes"), floats("extras"), targets)


def value_targets(game: Episode, result_share: float, horizon: float) -> Floats:
    """Each mover's probabilities of a win, a draw and a loss.

    A game's result is unbiased but noisy, and all its positions share that noise. So it is mixed
    with a TD(lambda) return over the searches' values, where lambda = 1 - 1 / horizon.
    """
    signs, result = _signs(game), _FIRST_SIDES_RESULT[game.result]
    returns, searched = signs * game.values, np.flatnonzero(game.movers != contract.CHANCE)
    # Being cut short says nothing of who stood better.
    if game.ending == "length" and not result and len(searched):
        result, result_share = float(returns[searched[-1]]), 0.0
    later = result
    for ply in searched[::-1]:
        returns[ply] = later = later + (returns[ply] - later) / horizon
    value = signs * (result_share * result + (1 - result_share) * returns.clip(-1, 1))
    draw = (1 - np.abs(value)) * (game.result == contract.DRAW)
    return np.stack([(1 - draw + value) / 2, draw, (1 - draw - value) / 2], axis=1)


def _signs(game: Episode) -> Floats:
    """1 where the first side moves, and -1 where the second does."""
    return np.where(game.movers == contract.FIRST, 1, -1).astype(np.float32)


def _policy_targets(game: Episode, size: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Each ply's policy target and legal moves, and then an empty row for the final position."""
    policies = np.zeros((len(game.codes) + 1, size), np.float32)
    legal = np.zeros(policies.shape, np.bool_)
    places = np.repeat(np.arange(len(game.codes)), np.diff(game.offsets)), game.indices
    np.add.at(policies, places, game.weights)
    legal[places] = True
    return policies, legal
