"""The switch for each technique of alpha-beta."""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self


def _switch(about: str, *, selective: bool = False) -> Any:
    return field(default=True, metadata={"about": about, "selective": selective})


_selective = partial(_switch, selective=True)


@dataclass(frozen=True)
class Techniques:
    """Which techniques a search uses, where the game offers what they need.

    Only the selective ones can change a value: with those off, it is that of plain minimax. The
    names are options of the player.
    """

    table: bool = _switch("transposition table (TT): remember results and best moves")
    scout: bool = _switch("PVS: test later moves with a null window first")
    aspiration: bool = _switch("aspiration windows: start each iteration with a narrow window")
    ordering: bool = _switch("move ordering: captures by MVV-LVA and SEE, and the game's bias")
    killers: bool = _switch("killer moves: try early the moves that refuted a sibling")
    history: bool = _switch("history heuristic: try early the moves that refuted most often")
    quiescence: bool = _selective("quiescence search: play out noisy moves at the horizon")
    extensions: bool = _selective("check extension: look one ply further after a threat")
    singular: bool = _selective("singular extension: look further after the only good move")
    correction: bool = _selective("correction history: learn where the evaluation errs")
    fading: bool = _selective("fifty-move damping: shrink a lead that makes no progress")
    reductions: bool = _selective("LMR and IIR: reduce late moves, and nodes with no TT move")
    null_move: bool = _selective("null-move pruning: cut off where even passing holds")
    futility: bool = _selective("futility pruning, razoring, move-count, history and SEE pruning")
    probcut: bool = _selective("ProbCut: cut off where a capture wins a shallow search by far")
    cycles: bool = _selective("twofold repetition: end a line at a position's first return")
    deeper_hits: bool = _selective("allow TT cutoffs by the results of deeper searches")

    @classmethod
    def exact(cls, **switches: bool) -> Self:
        """All the selective techniques off, and then these switches."""
        return cls(**{f.name: not f.metadata["selective"] for f in fields(cls)} | switches)
