"""Input features for networks. Each module has the planes of one family of networks."""

from plyforge.core.encoding import Encoding


def encodings_for(size: int) -> list[Encoding]:
    from plyforge.games.go.features import (
        alphago,
        alphago_zero,
        chains,
        katago,
        leela,
        pattern_planes,
    )

    return [
        chains.encoding(size),
        alphago_zero.encoding(size),
        katago.encoding(size),
        leela.encoding(size),
        *alphago.encodings(size),
        pattern_planes.encoding(size),
    ]
