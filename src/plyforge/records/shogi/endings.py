"""The entry that ends a line of shogi, such as 投了. In a record it is a node with no move."""

from typing import Literal, NamedTuple

from plyforge.core.game import Outcome, Side, other_side
from plyforge.records.model import ENDING, Node

DECLARATION, RESIGNATION, BREAK = "入玉勝ち", "投了", "中断"


class EndingKind(NamedTuple):
    """`mover` is how it leaves the side to move. `summary` has `{won}` or `{lost}` for a side."""

    csa: str
    summary: str
    mover: Literal["wins", "loses", "draws"] | None = None
    reason: str = ""


# The first of each kind stands in for a reason that has no word of its own.
ENDINGS = {
    RESIGNATION: EndingKind("TORYO", "{won}の勝ち", "loses", "resignation"),
    "詰み": EndingKind("TSUMI", "詰み", "loses", "checkmate"),
    "切れ負け": EndingKind("TIME_UP", "時間切れにより{won}の勝ち", "loses", "time"),
    "反則負け": EndingKind("ILLEGAL_MOVE", "{lost}の反則負け", "loses", "illegal-move"),
    "不戦敗": EndingKind("ILLEGAL_MOVE", "{lost}の不戦敗", "loses", "forfeit"),
    "反則勝ち": EndingKind("ILLEGAL_ACTION", "{won}の反則勝ち", "wins", "illegal-move"),
    "不戦勝": EndingKind("ILLEGAL_ACTION", "{won}の不戦勝", "wins", "forfeit"),
    DECLARATION: EndingKind("KACHI", "{won}の入玉勝ち", "wins", "declaration"),
    "持将棋": EndingKind("JISHOGI", "持将棋", "draws", "impasse"),
    "千日手": EndingKind("SENNICHITE", "千日手", "draws", "repetition"),
    "引き分け": EndingKind("HIKIWAKE", "引き分け", "draws", "draw"),
    "最大手数": EndingKind("MAX_MOVES", "最大手数", "draws", "move-limit"),
    BREAK: EndingKind("CHUDAN", "中断"),
    "封じ手": EndingKind("CHUDAN", "封じ手"),
    "不詰": EndingKind("FUZUMI", "不詰"),
    "待った": EndingKind("MATTA", "待った"),
    "エラー": EndingKind("ERROR", "エラー"),
}
SPELLINGS = {word: word for word in ENDINGS} | {
    "詰": "詰み", "時間切れ": "切れ負け", "Time-up": "切れ負け", "切れ負": "切れ負け",
    "宣言勝ち": DECLARATION, "入玉宣言": DECLARATION, "不詰み": "不詰", "引分": "引き分け",
}  # fmt: skip


def word_of(node: Node) -> str | None:
    """The ending that a node stands for. A declaration that the rules allow is also a move."""
    return DECLARATION if node.move == "win" else (node.extras or {}).get(ENDING, [None])[0]


def outcome_of(word: str, to_move: Side) -> Outcome | None:
    ending = ENDINGS[word]
    winners = {"wins": to_move, "loses": other_side(to_move), "draws": None}
    return None if ending.mover is None else Outcome(winners[ending.mover], ending.reason)


def word_for(outcome: Outcome | None, to_move: Side) -> str:
    """The nearest ending to an outcome. It has the right winner, if not always the reason."""
    if outcome is None:
        return BREAK
    meant = {word: outcome_of(word, to_move) for word in ENDINGS}
    fitting = [word for word, stated in meant.items() if stated and stated.winner == outcome.winner]
    nearest = {"perpetual-check": "illegal-move", "forfeit": "illegal-move", "agreement": "draw"}
    reason = nearest.get(outcome.reason, outcome.reason)
    return next((word for word in fitting if ENDINGS[word].reason == reason), fitting[0])
