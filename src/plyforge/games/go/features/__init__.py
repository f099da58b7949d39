"""Input features for networks. Each module has the planes of one family of networks."""

from plyforge.core.encoding import Encoding


def encodings_for(size: int) -> list[Encoding]:
    from plyforge.games.go.features import alphago, chains, history, katago, pattern_planes

    return [
        chains.encoding(size),
        history.alphago_zero_encoding(size),
        katago.encoding(size),
        katago.human_encoding(size),
        history.leela_encoding(size),
        *alphago.encodings(size),
        pattern_planes.encoding(size),
    ]
