"""Go as networks see it. Each module has the planes of one family of networks."""

from plyforge.core.encoding import Encoding


def encodings_for(size: int) -> list[Encoding]:
    from plyforge.games.go.features import alphago, chains, hints, history, katago, leela

    return [
        chains.encoding(size),
        history.encoding(size),
        katago.encoding(size),
        leela.encoding(size),
        *alphago.encodings(size),
        hints.encoding(size),
    ]
