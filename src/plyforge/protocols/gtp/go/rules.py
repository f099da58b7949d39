"""KataGo's conventions for rule sets and handicaps, which GTP controllers are written for."""

import itertools
import json
from collections.abc import Sequence
from typing import cast

from plyforge.core.compiled import CompiledState
from plyforge.core.game import State
from plyforge.games.go import states
from plyforge.games.go.rules import POSITIONAL_SUPERKO, SIMPLE_KO, SITUATIONAL_SUPERKO
from plyforge.games.go.settings import RULE_SETS
from plyforge.protocols.gtp.board import GtpError

KO_NAMES = {
    SIMPLE_KO: "SIMPLE",
    POSITIONAL_SUPERKO: "POSITIONAL",
    SITUATIONAL_SUPERKO: "SITUATIONAL",
}
_BONUSES = {0: "N", 1: "N-1"}
ALIASES = {
    "chinese-kgs": "chinese",
    "chinese-ogs": "chinese",
    "korean": "japanese",
    "bga": "aga",
    "french": "aga",
    "new-zealand": "tromp-taylor",
    "nz": "tromp-taylor",
}


def kata_rules(name: str, compensates: bool = True) -> dict[str, str | bool]:
    """A rule set as the JSON of `kata-get-rules`."""
    rules = RULE_SETS[name]
    return {
        "friendlyPassOk": name in ("chinese", "aga"),
        "hasButton": False,
        "ko": KO_NAMES[rules.ko_rule],
        "scoring": "TERRITORY" if rules.counts_territory else "AREA",
        "suicide": rules.allows_suicide,
        "tax": "SEKI" if rules.counts_territory else "NONE",
        "whiteHandicapBonus": _BONUSES.get(rules.free_stones, "0") if compensates else "0",
    }


def read_kata_rules(text: str, present: str, compensates: bool) -> tuple[str, bool]:
    """The rule set that a name or some JSON asks for, and whether White gets the handicap bonus.

    The `present` rule set is preferred if it fits. Any rule set may go without its bonus.
    """
    if not text.startswith("{"):
        name = text.lower().replace("_", "-")
        return ALIASES.get(name, name), True
    try:
        wanted = json.loads(text)
    except (ValueError, RecursionError):
        raise GtpError("syntax error") from None
    wanted.pop("friendlyPassOk", None)
    if "whiteHandicapBonus" in wanted:
        compensates = str(wanted["whiteHandicapBonus"]) != "0"
    if not compensates:
        wanted.pop("whiteHandicapBonus", None)
    candidates = [(name, kata_rules(name)) for name in (present, *RULE_SETS)]
    candidates.append(("chinese", kata_rules("chinese") | {"ko": "SIMPLE"}))  # as KataGo has it
    for name, fields in candidates:
        if all(str(fields.get(key)).lower() == str(v).lower() for key, v in wanted.items()):
            return name, compensates
    raise GtpError(f"these rules are none of {', '.join(RULE_SETS)}")


def presumed_handicap(history: Sequence[State]) -> int:
    """Count Black's stones before White's first, unless White then also moves twice in a row.

    GTP does not say which stones are a handicap: gtp2ogs sends one as several `play b`, and Sabaki
    sends a problem's black stones as `set_free_handicap`. So this makes the same guess as KataGo.
    """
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
