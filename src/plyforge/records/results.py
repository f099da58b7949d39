"""Results in their standard spellings, PGN's `1-0` and SGF's `B+3.5`, and in loose ones."""

import functools
import re
import unicodedata

from plyforge.core.game import SIDES, Outcome, Side

SCORES: dict[Side | None, str] = {"first": "1-0", "second": "0-1", None: "1/2-1/2"}
UNSTATED = "unknown"
"""The reason for an outcome that a record gives no reason for."""

_LOOSE_SCORES = {
    **dict.fromkeys(("1-0", "2-0", "+--", "+/-", "1-0ff", "1f-0f"), "1-0"),
    **dict.fromkeys(("0-1", "0-2", "--+", "-/+", "0-1ff", "0f-1f"), "0-1"),
    **dict.fromkeys(("1/2-1/2", "1/2", "0.5-0.5", "1-1", "=-=", "=", "draw", "drawn"), "1/2-1/2"),
    **dict.fromkeys(("*", "?", "", "unknown"), "*"),
    "0-0": "0-0",
}
_PLAIN_SIGNS = str.maketrans("–—−‐‑:,⁄o", "------./0", " ")

_SGF_REASONS = {"R": "resignation", "T": "time", "F": "forfeit"}
_SGF_WINNER = re.compile(r"(?:(b(?:lack)?|黑|黒|흑)|w(?:hite)?|白|백)(?![a-z])\s*(.*)", re.DOTALL)
_SGF_VICTORY = re.compile(r"^\+|^w[io]n|[胜勝승]")
_SGF_WAYS = {
    "R": re.compile(r"^\+ ?r$|res|中[盘盤押]|불계"),
    "T": re.compile(r"^\+ ?t$|time|超[时時]|時間|시간"),
    "F": re.compile(r"^\+ ?f$|forfeit|default|不[战戰戦]|反則|기권|반칙"),
}
_SGF_MARGIN = re.compile(r"(\d{0,4}(?:[.,]\d{1,6})?) ?(目|집|子|p(?:oin)?ts?|moku)? ?(半|반|1⁄2)?")
_SGF_FILLER = re.compile(r"^\+|\b(?:wins?|won|by)\b|[方棋番胜勝ち승?]")
_SGF_WORDS = {
    **dict.fromkeys(("0", "draw", "d", "jigo", "tie", "持碁", "ジゴ", "和棋", "和", "무승부"), "0"),
    **dict.fromkeys(("void", "no result", "無勝負", "无胜负"), "Void"),
    **dict.fromkeys(("?", "", "*", "unknown"), "?"),
}
_SGF_WORDS |= {
    word.lower(): word for word in ("Unfinished", "Left unfinished", "Game suspended", "Both lost")
}


@functools.lru_cache(maxsize=256)
def standard_score(text: str, sides: tuple[str, str]) -> str | None:
    """One of `SCORES`, `*` for no result, `0-0` for a double forfeit, or None if unreadable."""
    plain = unicodedata.normalize("NFKC", text).lower()
    for name, side in zip(sides, SIDES, strict=True):
        if re.fullmatch(rf"{name.lower()} ?w[io]ns?", plain):
            return SCORES[side]
    return _LOOSE_SCORES.get(plain) or _LOOSE_SCORES.get(plain.translate(_PLAIN_SIGNS))


def standard_sgf_result(text: str) -> str | None:
    """SGF's spelling of a result, or None if it is unreadable."""
    plain = unicodedata.normalize("NFKC", text.replace("½", " ½")).lower().strip()
    if plain in _SGF_WORDS:
        return _SGF_WORDS[plain]
    if plain.startswith("?"):
        return text
    won = _SGF_WINNER.fullmatch(plain)
    if won is None or not _SGF_VICTORY.search(won[2]):
        return None
    winner = "B+" if won[1] else "W+"
    for letter, way in _SGF_WAYS.items():
        if way.search(won[2]):
            return winner + letter
    margin = _SGF_MARGIN.fullmatch(_SGF_FILLER.sub("", won[2]).strip())
    if margin is None:
        return None
    points = float((margin[1] or "0").replace(",", ".")) + 0.5 * bool(margin[3])
    points *= 2 if margin[2] == "子" else 1  # Chinese counting is in stones, each worth two points
    return f"{winner}{points:g}" if points else winner


def sgf_result(outcome: Outcome) -> str:
    if outcome.winner is None:
        return "0"
    letters = {reason: letter for letter, reason in _SGF_REASONS.items()} | {"illegal-move": "F"}
    how = f"{outcome.margin:g}" if outcome.margin else letters.get(outcome.reason, "")
    return f"{'BW'[SIDES.index(outcome.winner)]}+{how}"


def sgf_outcome(result: str) -> Outcome | None:
    """The outcome in a result. Of one that is not in SGF's spelling, only the winner is taken."""
    if result == "0":
        return Outcome(None, "score")
    if not result.startswith(("B+", "W+")):
        return None
    winner = SIDES["BW".index(result[0])]
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", result[2:]):
        return Outcome(winner, "score", float(result[2:]))
    return Outcome(winner, _SGF_REASONS.get(result[2:], UNSTATED))


def score_outcome(result: str) -> Outcome | None:
    winners = {score: winner for winner, score in SCORES.items()}
    return Outcome(winners[result], UNSTATED) if result in winners else None
