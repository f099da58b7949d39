"""Refusing the other games of draughts by name. PDN is the format of them all."""

import re

from plyforge.records.errors import RecordError, excerpt

ENGLISH = "21"
_GAME_TYPES = {
    **{"20": "International", "22": "Italian", "23": "Pool", "24": "Spanish", "25": "Russian"},
    **{"26": "Brazilian", "27": "Canadian", "28": "Portuguese", "29": "Czech", "30": "Turkish"},
    **{"31": "Thai", "40": "Frisian", "41": "Spantsiretti"},
}
_INTERNATIONAL, _CANADIAN = "International draughts, on 10x10", "Canadian draughts, on 12x12"
_ALGEBRAIC = "Russian, Brazilian or another draughts in algebraic notation"
# No game of English checkers or of chess can open with one of these moves.
_OPENINGS = {
    re.compile(r"3[1-5] ?- ?(2[6-9]|30)"): _INTERNATIONAL,
    re.compile(r"4[3-8] ?- ?(3[7-9]|4[0-2])"): _CANADIAN,
    re.compile(r"2[1-4] ?- ?(1[7-9]|20)"): "Italian, Spanish or another draughts that White opens",
    re.compile(r"[aceg]3?-?[bdfh]4|[bdfh]6?-?[aceg]5"): _ALGEBRAIC,
}
_POSITIONS = {
    re.compile(r"[WB]:.*[a-h][1-8]"): _ALGEBRAIC,
    re.compile(r"[WB]:.*\b[WBK]*(5[1-9]|6\d|7[0-2])\b"): _CANADIAN,
    re.compile(r"[WB]:.*\b[WBK]*(3[3-9]|4\d|50)\b"): _INTERNATIONAL,
}


def refuse_others(game_type: str, fen: str | None, first_move: str) -> None:
    """With no GameType, the start or the first move may still show another game."""
    kind = game_type.partition(",")[0].strip()
    if kind in _GAME_TYPES:
        raise _refusal(f"it is {_GAME_TYPES[kind]} draughts (GameType {kind!r})")
    if kind not in ("", ENGLISH):
        raise _refusal(f"its GameType is {excerpt(kind)}")
    if fen is None:
        shown = (name for move, name in _OPENINGS.items() if move.fullmatch(first_move))
    else:
        shown = (name for position, name in _POSITIONS.items() if position.match(fen))
    if not kind and (name := next(shown, None)):
        raise _refusal(f"{excerpt(fen or first_move)} shows it to be {name}")


def _refusal(cause: str) -> RecordError:
    return RecordError(f"{cause}; only English checkers, GameType {ENGLISH}, is read")
