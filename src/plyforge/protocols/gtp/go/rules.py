"""Our four rule sets in KataGo's terms, for `kata-get-rules` and `kata-set-rules`."""

import json

from plyforge.games.go.rules import POSITIONAL_SUPERKO, SIMPLE_KO, SITUATIONAL_SUPERKO
from plyforge.games.go.settings import RULE_SETS
from plyforge.protocols.gtp.board import GtpError

_KO = {SIMPLE_KO: "SIMPLE", POSITIONAL_SUPERKO: "POSITIONAL", SITUATIONAL_SUPERKO: "SITUATIONAL"}
_BONUSES = {0: "N", 1: "N-1"}
_ALIASES = {
    "chinese-kgs": "chinese",
    "chinese-ogs": "chinese",
    "korean": "japanese",
    "bga": "aga",
    "french": "aga",
    "new-zealand": "tromp-taylor",
    "nz": "tromp-taylor",
}


def described(name: str, compensates: bool = True) -> dict[str, str | bool]:
    rules = RULE_SETS[name]
    return {
        "friendlyPassOk": name in ("chinese", "aga"),
        "hasButton": False,
        "ko": _KO[rules.ko_rule],
        "scoring": "TERRITORY" if rules.counts_territory else "AREA",
        "suicide": rules.allows_suicide,
        "tax": "SEKI" if rules.counts_territory else "NONE",
        "whiteHandicapBonus": _BONUSES.get(rules.free_stones, "0") if compensates else "0",
    }


def read(text: str, present: str, compensates: bool) -> tuple[str, bool]:
    """The rule set with a name or with the fields in some JSON, and whether it is to compensate.

    The `present` one is preferred. Any may go without its compensation for a handicap.
    """
    if not text.startswith("{"):
        name = text.lower().replace("_", "-")
        return _ALIASES.get(name, name), True
    try:
        wanted = json.loads(text)
    except (ValueError, RecursionError):
        raise GtpError("syntax error") from None
    wanted.pop("friendlyPassOk", None)
    if "whiteHandicapBonus" in wanted:
        compensates = str(wanted["whiteHandicapBonus"]) != "0"
    if not compensates:
        wanted.pop("whiteHandicapBonus", None)
    candidates = [(name, described(name)) for name in (present, *RULE_SETS)]
    candidates.append(("chinese", described("chinese") | {"ko": "SIMPLE"}))  # as KataGo has it
    for name, fields in candidates:
        if all(str(fields.get(key)).lower() == str(v).lower() for key, v in wanted.items()):
            return name, compensates
    raise GtpError(f"these rules are none of {', '.join(RULE_SETS)}")
