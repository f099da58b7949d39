"""Writing a review into a copy of its record.

All that the record held is kept, except the notes of an earlier review, which are replaced.
"""

import copy
import itertools
import re
from dataclasses import replace

from plyforge.core.game import Game
from plyforge.records import GameRecord, Node
from plyforge.records.model import SETUP_PROPERTIES
from plyforge.review.moves import MoveReview, Verdict, cost_text, luck_text, luckiest, reply_line

# PGN's numeric annotation glyphs (NAGs) for ?!, ? and ??, and all those that rate a move.
_MARKS: dict[Verdict, int] = {"inaccuracy": 6, "mistake": 2, "blunder": 4}
_RATING_MARKS = range(1, 7)
_OWN_EVALUATIONS = "The evaluations are its own."
_EVALUATION = re.compile(r"\s*\[%eval\s[^\]]*\]")


def _rewrapped(pattern: str) -> re.Pattern[str]:
    """A pattern for text that another program may have broken over lines."""
    return re.compile(r"\s*" + pattern.replace(" ", r"\s+"), re.DOTALL)


# The notes of an earlier review. One that begins with a verdict came with that verdict's mark.
_NOTE = _rewrapped(
    r"(?:(Inaccuracy|Mistake|Blunder)|Judged an? \w+): "
    r"(?:turns a|costs about|leaves a|gives up a|takes winning) .{1,2000}? is better\."
)
_LUCK = _rewrapped(r"Luck: this roll lifts .{1,200}? chances from about \d+% to \d+%\.")
_INTRODUCTION = (
    r"Reviewed by plyforge's (?:(?!Reviewed by).){1,4000}?"
    r"(?:Every cost is proven|need not be good)\."
)
_SHORT_INTRODUCTION = _rewrapped(  # as earlier releases wrote it
    r"Reviewed by plyforge's .{1,200}? Accuracy: .{1,400}?; .{1,400}? (?:\d+%|-)\."
)
_LATER_SENTENCES = "Its errors are estimated from its own deeper searches, and may be larger."


def annotate(record: GameRecord, moves: list[MoveReview], introduction: str) -> GameRecord:
    """A copy of the record with evaluations, and a mark, a comment and lines at each mistake."""
    copied = replace(record, tags=dict(record.tags), root=copy.deepcopy(record.root))
    line = [copied.root, *copied.root.main_line()]
    edges = [(parent, node) for parent, node in itertools.pairwise(line) if node.move is not None]
    _remove_earlier_review(copied)
    has_evaluations = any(_EVALUATION.search(node.comment) for _, node in edges)
    reviewed = list(zip(edges, moves, strict=False))
    for (parent, node), move in reviewed:
        if move.verdict is not None:
            _mark_mistake(parent, node, move, move.verdict)
        if luckiest([move]):
            _add_comment(node, f"Luck: this roll {luck_text(move)}.")
        if not _EVALUATION.search(node.comment):
            _add_comment(node, _evaluation(move))
    for (_, node), move in reviewed:  # last, so that a better line is the first variation
        if move.verdict is not None:
            _add_line(node, move.refutation)
    _add_comment(copied.root, introduction)
    if not has_evaluations and any(map(_evaluation, moves)):
        _add_comment(copied.root, _OWN_EVALUATIONS)
    return copied


def without_notes(comment: str, game: Game) -> str:
    """A comment without the sentences that a review put in it."""
    comment = _LUCK.sub("", _NOTE.sub("", _without_introduction(comment, game)))
    return _rewrapped(_OWN_EVALUATIONS).sub("", comment)


def _without_introduction(comment: str, game: Game) -> str:
    sentences = filter(None, [_LATER_SENTENCES, game.description.review_advice])
    endings = "".join(f"(?: {' '.join(map(re.escape, text.split()))})?" for text in sentences)
    return _SHORT_INTRODUCTION.sub("", _rewrapped(_INTRODUCTION + endings).sub("", comment))


def _remove_earlier_review(record: GameRecord) -> None:
    """Its lines stay, since people may have added to them."""
    root = record.root
    root.comment = _without_introduction(root.comment, record.game)
    root.comment, has_own_evaluations = _rewrapped(_OWN_EVALUATIONS).subn("", root.comment)
    for node in root.main_line():
        for verdict in filter(None, _NOTE.findall(node.comment)):
            node.marks = tuple(mark for mark in node.marks if mark != _MARKS[verdict.lower()])
        node.comment = _LUCK.sub("", _NOTE.sub("", node.comment)).strip()
        if has_own_evaluations:
            node.comment = _EVALUATION.sub("", node.comment).strip()


def _mark_mistake(parent: Node, node: Node, move: MoveReview, verdict: Verdict) -> None:
    if any(mark in _RATING_MARKS for mark in node.marks):
        heading = f"Judged {'an' if verdict == 'inaccuracy' else 'a'} {verdict}"
    else:
        heading = verdict.capitalize()
        node.marks = (*node.marks, _MARKS[verdict])
    sentences = [
        f"{heading}: {cost_text(move)}.",
        move.loss and move.loss.text,
        move.refutation and f"Reply: {reply_line(move)}.",
        f"{move.state.label(move.best.move)} is better.",
    ]
    _add_comment(node, " ".join(sentence for sentence in sentences if sentence))
    _add_line(parent, move.best.pv)


def _evaluation(move: MoveReview) -> str:
    """The first side's lead after a move, or its moves to mate, as Lichess writes them."""
    score = move.score
    if score.result == "draw":
        return "[%eval 0.00]"
    if score.plies is not None and score.plies > 1:
        return f"[%eval #{'-' * (move.first_win_rate == 0)}{score.plies // 2}]"
    return "" if move.first_lead is None else f"[%eval {move.first_lead:z.2f}]"


def _add_comment(node: Node, text: str) -> None:
    node.comment = f"{node.comment} {text}".strip()


def _add_line(node: Node, moves: list[str]) -> None:
    """Add a variation, following any that the record already has as far as they agree.

    It never carries the main line on, and never branches before stones are set up, which would
    be missing from it.
    """
    is_main_line = True
    for move in moves:
        known = next((child for child in node.children if child.move == move), None)
        if is_main_line:
            following = node.children[0] if node.children else Node()
            if following.move is None or (following.extras or {}).keys() & SETUP_PROPERTIES:
                return
            is_main_line = known is following
        node = known or node.add(move)
