"""Which built-in players have changed how they play, so that no rating mixes the old and the new.

A player is made of parts. Each is named for a kind of player, or is one of these:

    candidates        the moves that a low level draws, in a game with a `candidate_player`
    shipped network   the network that plain `zero` plays with, whose revision the game gives
    plain alphabeta   the search in Python of a game that is not compiled, and likewise plain mcts
"""

import math
from dataclasses import replace

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.specs import Spec, parse_spec
from plyforge.nets.installed import NO_NETWORK
from plyforge.players.catalog import KINDS, forged_folder

# Raise a number when that part, or what ships for it, plays differently from the last release.
# A part that is not listed is at 1, as is every part in a file that names no revisions.
REVISIONS = {
    "alphabeta": 2,
    "candidates": 2,
}
_BUILT_ON = {"solver": ["alphabeta"], "amateur": ["alphabeta"]}


def revisions_of(spec: Spec, game: Game) -> dict[str, int]:
    """Those parts of a valid spec's player that are past their first revision."""
    revisions = REVISIONS | {"shipped network": game.description.network_revision}
    return {part: revisions[part] for part in _parts(spec, game) if revisions.get(part, 1) > 1}


def _parts(spec: Spec, game: Game) -> list[str]:
    kind = spec.kind.lower()
    if folder := forged_folder(spec):
        from plyforge.players.forged import read_manifest  # slow to import

        casual = _parts(Spec("mcts", None, {}), game) * ("level" in spec.options)
        return [*_parts(read_manifest(folder).champion.spec(folder), game), *casual]
    if kind == "best":
        if spec.options.get("network", NO_NETWORK) != NO_NETWORK:
            return ["zero"]
        best = parse_spec(game.best)
        return _parts(replace(best, options=best.options | spec.options), game)
    if kind == "level":
        return [kind, *_parts_of_level(spec, game)]
    is_named = spec.value or "shipped" in spec.options
    if kind == "zero" and not is_named and spec.options.get("network", NO_NETWORK) == NO_NETWORK:
        return [kind, "shipped network"]
    if kind in KINDS and KINDS[kind].plain_factory and not isinstance(game, CompiledGame):
        return [f"plain {kind}"]
    return [kind, *_BUILT_ON.get(kind, [])]


def _parts_of_level(spec: Spec, game: Game) -> list[str]:
    from plyforge.players.levels import level_config  # other players need none of this
    from plyforge.players.strength import take_opponent

    if spec.value:
        level: float = Options("level", {"level": spec.value}).take("level", 1)
    else:
        opponent = take_opponent(game, Options("level", spec.options))
        if opponent.network is not None:
            return ["zero"]
        level = opponent.level
    parts = []
    for number in math.floor(level), math.ceil(level):
        config = level_config(game, number)
        parts += _parts(parse_spec(config.spec), game) + ["candidates"] * bool(config.candidates)
    return parts
