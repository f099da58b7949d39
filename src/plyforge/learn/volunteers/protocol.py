"""The messages between a run and its volunteers. Every request bears a volunteer's token.

    POST /task              gives a `Task`
    GET  /network/DIGEST    gives the model file that a task names
    POST /games             takes an `Upload`, and gives a `Receipt`

A refusal is JSON with a `detail`. Its status is 401 for an unknown token, 403 for a barred one, 410
for a task that has lapsed, 413 for too large an upload, 422 for a false one, and 429 to slow down.
"""

import zlib
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from plyforge.core.compiled import CompiledGame
from plyforge.core.options import Value
from plyforge.games.encodings import sample_positions
from plyforge.search.mcts.selfplay import Episode

VERSION = 1
MAX_UPLOAD_BYTES = 16 * 2**20
MAX_GAMES = 256  # of a task
_WEIGHT_DIGITS, _POSITIONS_TO_FINGERPRINT = 4, 2000

_Index = Annotated[int, Field(ge=0, lt=2**31)]
_Code = Annotated[int, Field(ge=0, lt=2**63)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Task(_StrictModel):
    """So many `games` to play, whose starts and random choices all follow from the `seed`."""

    version: int
    seed: _Code  # which also names the task
    games: Annotated[int, Field(ge=1, le=MAX_GAMES)]
    game: str
    options: dict[str, Value]
    rules: int  # their `fingerprint`
    settings: dict[str, Value]
    network: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]  # the SHA-256 of its file


class SentMove(_StrictModel):
    """A move's code and its search. A full search has a policy target, by the policy's indices."""

    move: _Code
    value: Annotated[float, Field(ge=-1, le=1)]
    indices: list[_Index] = []
    weights: list[Annotated[float, Field(ge=0, le=1)]] = []


class SentGame(_StrictModel):
    """It names no start and no winner, since the run works those out for itself."""

    number: _Index
    turns: list[SentMove]

    @classmethod
    def of(cls, episode: Episode) -> "SentGame":
        weights = episode.weights.astype(float).round(_WEIGHT_DIGITS).clip(0, 1)
        bounds = episode.offsets[1:-1]
        rows = zip(
            episode.codes.tolist(),
            episode.values.astype(float).round(_WEIGHT_DIGITS).clip(-1, 1).tolist(),
            np.split(episode.indices, bounds),
            np.split(weights, bounds),
            strict=False,  # a game with no move still splits into one part
        )
        turns = [
            SentMove(move=m, value=v, indices=i.tolist(), weights=w.tolist()) for m, v, i, w in rows
        ]
        return cls(number=episode.number, turns=turns)


class Upload(_StrictModel):
    seed: _Code
    games: Annotated[list[SentGame], Field(min_length=1, max_length=MAX_GAMES)]


class Receipt(_StrictModel):
    """`repeated` games had been sent before, and do not count again."""

    accepted: int
    repeated: int


class RefusalBody(_StrictModel):
    detail: str


def fingerprint(game: CompiledGame) -> int:
    """A hash of what the rules do, so that two copies may differ in comments or line endings."""
    states = sample_positions(game, _POSITIONS_TO_FINGERPRINT)
    facts = [(sorted(s.legal_codes()), s.to_move, s.outcome and s.outcome.winner) for s in states]
    return zlib.crc32(repr(facts).encode())
