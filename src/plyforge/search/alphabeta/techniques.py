"""The switch for each technique of alpha-beta."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from plyforge import jit


def _switch(about: str, *, selective: bool = False) -> Any:
    return field(default=True, metadata={"about": about, "selective": selective})


@dataclass(frozen=True)
class Techniques:
    """Which techniques a search uses, where the game offers what they need.

    Only the selective ones can change a value: with those off, it is that of plain minimax. The
    names are options of the player. `table` is the transposition table, `scout` is PVS,
    `reductions` is LMR and IIR, and `futility` is all the pruning that needs a margin.
    """

    table: bool = _switch("remember results and best moves")
    scout: bool = _switch("test later moves with a null window first")
    aspiration: bool = _switch("start each iteration with a narrow window")
    ordering: bool = _switch("try captures and the game's favoured moves first")
    killers: bool = _switch("try early the moves that refuted a sibling")
    history: bool = _switch("try early the moves that refuted most often")
    quiescence: bool = _switch("play out noisy moves at the horizon", selective=True)
    extensions: bool = _switch("look one ply further after a threat", selective=True)
    singular: bool = _switch("look further after the only good move", selective=True)
    correction: bool = _switch("learn where the evaluation errs", selective=True)
    fading: bool = _switch("trust a lead less, the longer it makes no progress", selective=True)
    reductions: bool = _switch("look less far after late moves", selective=True)
    null_move: bool = _switch("give up where even passing holds", selective=True)
    futility: bool = _switch("skip what seems too far from the window", selective=True)
    cycles: bool = _switch("score a position's first return as a repetition", selective=True)
    deeper_hits: bool = _switch("reuse results of deeper searches", selective=True)

    @classmethod
    def exact(cls, **switches: bool) -> Self:
        """All the selective techniques off, and then these switches."""
        return cls(**{f.name: not f.metadata["selective"] for f in fields(cls)} | switches)

    def flags(self) -> jit.Record:
        """The switches as kernels read them: a byte each, in the same order."""
        switches = bytearray(vars(self).values())
        return TechniqueFlags(switches.ljust(TechniqueFlags._dtype.itemsize, b"\0"))


TechniqueFlags = jit.Record._with_fields(**{f.name: jit.field(bool) for f in fields(Techniques)})
