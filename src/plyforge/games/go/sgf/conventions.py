"""Interpreting the rules (RU) and komi (KM) that servers, programs and people write in SGF."""

import re
import unicodedata

from plyforge.games.go.settings import usual_komi
from plyforge.games.go.sgf import syntax

# How an RU value begins, and the nearest of our rule sets.
_RULE_NAMES = {
    "chinese": ("chin", "cn", "old chin", "中国", "中國", "중국"),
    "japanese": ("jap", "jp", "kor", "日本", "韩", "韓", "일본", "한국"),
    "aga": ("aga", "bga", "french"),
    "tromp-taylor": ("tromp", "tt", "nz", "new zealand", "goe", "ing", "应氏", "應氏"),
}
# KataGo spells its rules out, as `koPOSITIONALscoreAREAtaxNONEsui1whbN` or as JSON. The first of
# these to be found names the nearest rule set; `whb` is what White gets for a handicap of N.
_KATAGO_SCORING = re.compile(r"scor(?:e|ing)\W*(?:area|territory)")
_KATAGO_RULES = {
    r"territory": "japanese",
    r"(?:whb|bonus\W*)n.1": "aga",
    r"(?:whb|bonus\W*)n": "chinese",
    r"sui1|suicide\W*true": "tromp-taylor",
    r"situational": "aga",
    r"area": "chinese",
}
_KATAGO_EXTRAS = re.compile(r"tax\W*all|button(?:1|\W*true)")

_KOMI = re.compile(
    r"(?:[黑黒]?[贴貼]|コミ|덤)? ?(?P<whole>[-+]?[0-9]{0,4}(?:[.,][0-9]+)?)(?: ?(?:目|집|又))? ?"
    r"(?:(?P<half>半|반|1[/⁄]2)|(?P<most>3[/⁄]4))? ?(?:(?P<stones>子)|目|p(?:oin)?ts?|moku)?"
)
_NO_KOMI = ("none", "no", "なし", "无", "無")
_KOMI_IN_STONES = (2.75, 3.25, 3.75)
_LARGEST_LIKELY_KOMI = 250


def rules_named(text: str) -> str | None:
    """The nearest of our rule sets to an RU value."""
    plain = re.sub("[-_]", " ", text.strip().lower())
    if _KATAGO_SCORING.search(plain):
        return next(name for sign, name in _KATAGO_RULES.items() if re.search(sign, plain))
    return next((name for name, heads in _RULE_NAMES.items() if plain.startswith(heads)), None)


def has_tax_or_button(rules: str) -> bool:
    """KataGo has these two rules that change the count, and none of our rule sets does."""
    return bool(_KATAGO_EXTRAS.search(rules.lower()))


def komi_in(text: str) -> float | None:
    """The points in a komi such as `6.5`, `6½`, `6目半`, `5.5 points` or `3又3/4子`."""
    plain = unicodedata.normalize("NFKC", re.sub("([½¾])", r" \1", text)).strip().lower()
    if plain in _NO_KOMI:
        return 0.0
    parts = _KOMI.fullmatch(plain)
    if parts is None or not re.search("[0-9半반]", plain):
        return None
    size = float(parts["whole"].lstrip("+-").replace(",", ".") or 0)
    size += 0.5 * bool(parts["half"]) + 0.75 * bool(parts["most"])
    return size * (2 if parts["stones"] else 1) * (-1 if parts["whole"].startswith("-") else 1)


def likely_komi(written: float) -> float:
    """Some files give komi in hundredths, or in stones, which are worth two points each."""
    is_scaled = abs(written) > _LARGEST_LIKELY_KOMI and written % 25 == 0
    komi = written / 100 if is_scaled else written
    return 2 * komi if komi in _KOMI_IN_STONES else komi


def is_from_fox(root: syntax.Node) -> bool:
    return any("foxwq" in name for name in root.get("AP", ()))


def fox_komi(written: float, rules: str, handicap: int) -> float:
    """Fox writes 0 for the usual komi, and any other in hundredths of a point or of a stone.

    Its handicap of 1 is Black's first move with no full komi.
    """
    if written == 0:
        return usual_komi(rules, handicap)
    komi = written / 100 if abs(written) >= 25 else written
    return 2 * komi if komi % 0.5 == 0.25 else komi
