"""A small file of games, stored and indexed without a server."""

from plyforge.web.collections import indexing
from plyforge.web.collections.store import CollectionCard

CLUB = """
[Event "Řevnice Open"] [White "Réti, Richard"] [Black "ØSTBY"] [Result "1-0"]
1. d4 e6 {100%} 2. c4 (2. e4 $1) Nf6 1-0

[Event "Club_night"] [White "100% O'Neil"] [Black "Reti, R."] [Result "1/2-1/2"]
1. c4 e6 2. d4 d5 1/2-1/2

[White "Bad"] [FEN "8/8/8/8/8/8/8/8 w - - 0 1"] 1. e4 *

[White "Cut"] [Black "羽生"] [Result "0-1"] 1. d4 e6 2. Ke3 0-1

[White "Loop"] 1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 *
"""


def stored_file(store, visitor="ann", client="here"):
    contents, rules = CLUB.encode(), {"game": "chess", "options": {}}
    card = CollectionCard(
        visitor=visitor, client=client, name="club.pgn", size=len(contents), opened=0.0, **rules
    )
    collection = store.create(card)
    collection.append(contents)
    collection.save_card(checksum=collection.flush())
    return collection


def index_steps(collection):
    paths = {"source": str(collection.source), "database": str(collection.index)}
    return indexing._steps(
        indexing.IndexJob(**paths, name="club.pgn", readings=[None], own_games={})
    )
