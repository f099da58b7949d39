"""Our four rule sets in KataGo's terms, for `kata-get-rules` and `kata-set-rules`."""

import json

from plyforge.games.go.settings import RULE_SETS
from plyforge.games.go.turns import POSITIONAL_SUPERKO, SIMPLE_KO, SITUATIONAL_SUPERKO
from plyforge.protocols.gtp.board import Refusal

_KO = {SIMPLE_KO: "SIMPLE", POSITIONAL_SUPERKO: "POSITIONAL", SITUATIONAL_SUPERKO: "SITUATIONAL"}
_ALIASES = {
    "chinese-kgs": "chinese",
    "chinese-ogs": "chinese",
    "korean": "japanese",
    "bga": "aga",
    "french": "aga",
    "new-zealand": "tromp-taylor",
    "nz": "tromp-taylor",
}


def described(name: str) -> dict[str, str | bool]:
    rules = RULE_SETS[name]
    return {
        "friendlyPassOk": name in ("chinese", "aga"),
        "hasButton": False,
        "ko": _KO[rules.ko_rule],
        "scoring": "TERRITORY" if rules.counts_territory else "AREA",
        "suicide": rules.allows_suicide,
        "tax": "SEKI" if rules.counts_territory else "NONE",
        "whiteHandicapBonus": {0: "N", 1: "N-1"}.get(rules.free_stones, "0"),
    }


def named(text: str, present: str) -> str:
    """The rule set with a name, or with the fields in some JSON. The `present` one is preferred."""
    if not text.startswith("{"):
        name = text.lower().replace("_", "-")
        return _ALIASES.get(name, name)
    try:
        wanted = json.loads(text)
    except (ValueError, RecursionError):
        raise Refusal("syntax error") from None
    wanted.pop("friendlyPassOk", None)
    candidates = [(name, described(name)) for name in (present, *RULE_SETS)]
    candidates.append(("chinese", described("chinese") | {"ko": "SIMPLE"}))  # as KataGo has it
    for name, fields in candidates:
        if all(str(fields.get(key)).lower() == str(v).lower() for key, v in wanted.items()):
            return name
    raise Refusal(f"these rules are none of {', '.join(RULE_SETS)}")
