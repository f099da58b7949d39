"""The encoding of a user's game that defines `features`. The rules contract lists its parts."""

import dataclasses
import zlib
from typing import Any

import numpy as np

from plyforge.core import encoding
from plyforge.core.compiled import CompiledGame, DeclaredPlanes
from plyforge.core.contract import to_move
from plyforge.core.encoding import Encoding, Planes
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.encodings.sampling import sample
from plyforge.jit import Array, Kernel, kernel

_POSITIONS = 200


def declared_encoding(game: CompiledGame, given: DeclaredPlanes) -> Encoding:
    planes, height, width = given.shape
    move_planes, other_moves = divmod(given.move_indices, height * width)
    declared = Encoding(
        "features",
        encoding.encoder_of(_encoding(given.features), _indexing(given.move_index)),
        planes,
        height,
        width,
        move_planes,
        other_moves,
        symmetry_group=given.symmetry,
    )
    return dataclasses.replace(declared, version=_fingerprint(game, declared))


def _fingerprint(game: CompiledGame, declared: Encoding) -> int:
    """A hash of what the features do, so that a model made before they changed is refused."""
    states = [state for state in sample(game, _POSITIONS) if state.outcome is None]
    planes, _ = encode_states(declared, states)
    hashed = zlib.crc32(repr((planes.shape, declared.policy_size)).encode())
    hashed = zlib.crc32(np.rint(planes * 64).astype("<i4").tobytes(), hashed)
    for state in states:
        indices = move_indices(declared, state)[np.argsort(state.legal_codes())]
        hashed = zlib.crc32(indices.astype("<i4").tobytes(), hashed)
    return hashed


def _encoding(features: Kernel[Any, Any]) -> Kernel[Any, Any]:
    @kernel
    def encode(
        encoder: Any, line: Array[Any], legal: Array[int], planes: Planes, extras: Array[float]
    ) -> None:
        pos = line[len(line) - 1]
        features(pos, planes)
        extras[0] = to_move(pos)

    return encode


def _indexing(index_of: Kernel[Any, Any]) -> Kernel[Any, Any]:
    @kernel
    def move_index(encoder: Any, pos: Any, move: int) -> int:
        index: int = index_of(pos, move)
        return index

    return move_index
