"""The numbers in alpha-beta's pruning, reductions and history, as options that SPSA can tune."""

from dataclasses import dataclass, field
from typing import Any

PERCENT = 100


def _number(default: int, about: str, low: int = 0, high: int = 1000) -> Any:
    return field(default=default, metadata={"about": about, "low": low, "high": high})


@dataclass(frozen=True)
class Margins:
    """A margin is a percentage of the game's QUIET_MARGIN, so that one set suits every game.

    A reduction is in hundredths of a ply. The names are options of the player.
    """

    rfp_margin: int = _number(81, "reverse futility pruning: the lead needed, for each ply")
    rfp_improving: int = _number(50, "the same: how much less if the evaluation is improving")
    razor_margin: int = _number(445, "razoring: the deficit needed, for each ply", high=100_000)
    probcut_margin: int = _number(250, "ProbCut: how far above beta a shallow search must be")
    futility_base: int = _number(90, "futility pruning: what a quiet move may gain")
    futility_margin: int = _number(123, "the same: what it may gain for each ply left")
    quiet_see_margin: int = _number(41, "SEE pruning of quiet moves, times the depth squared")
    noisy_see_margin: int = _number(105, "SEE pruning of noisy moves, for each ply")
    delta_margin: int = _number(200, "delta pruning in quiescence search")
    singular_margin: int = _number(21, "singular extension: the gap needed, for each ten plies")
    double_margin: int = _number(25, "double extension: the further gap needed", high=100_000)
    deeper_margin: int = _number(
        60, "the gain after which a reduced move gets a ply more", high=100_000
    )

    null_reduction: int = _number(462, "null-move pruning: the least reduction", low=100)
    null_slope: int = _number(25, "the same: more for each ply", high=100)
    lmr_base: int = _number(45, "late move reductions (LMR): the least reduction")
    lmr_slope: int = _number(45, "LMR: more for each log(depth) * log(move count)")
    lmr_cut_node: int = _number(126, "LMR: more at a cut node")
    lmr_pv: int = _number(43, "LMR: less at a node that is or was on the PV")
    lmr_worsening: int = _number(50, "LMR: more if the evaluation is not improving")
    lmr_cutoffs: int = _number(70, "LMR: more if the replies have often cut off")
    lmr_history: int = _number(71, "LMR: less for each 10,000 of history score")

    move_count: int = _number(167, "move-count pruning: quiet moves per 100 of depth squared")
    history_pruning: int = _number(5665, "the history score lost for each ply", high=100_000)
    history_bonus: int = _number(235, "what a cutoff adds to a move's history, for each ply")
    history_malus: int = _number(162, "what it takes from the moves tried before")
    time_share: int = _number(115, "the percentage of a usual move's time to aim at", low=1)
