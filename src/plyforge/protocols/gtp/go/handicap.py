"""Which of Black's stones are a handicap, which matters where the rules compensate White for it.

GTP does not say: gtp2ogs sends a handicap as several `play b`, and Sabaki sends a problem's black
stones as `set_free_handicap`. Controllers are written for KataGo's guess, so it is ours too.
"""

import itertools
from collections.abc import Sequence
from typing import cast

from plyforge.core.compiled import CompiledState
from plyforge.core.game import State
from plyforge.games.go import states


def presumed_handicap(history: Sequence[State]) -> int:
    """Black's stones before White's first, unless White then has two turns running too."""
    root = cast(CompiledState, history[0])
    if states.stones(root, "second"):
        return 0
    count = len(states.stones(root, "first"))
    for state, following in itertools.zip_longest(history[1:], history[2:]):
        if not _white_moved(state):
            count += state.last_move != "pass"
        elif following is not None and _white_moved(following):
            return 0
        elif state.last_move != "pass":
            break
    return min(count, root.record.size**2 - 1) if count > 1 else 0


def _white_moved(state: State) -> bool:
    return state.to_move == "first"
