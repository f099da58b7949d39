"""Writing a review into a copy of its record. All that the record held is kept."""

import copy
import itertools
from dataclasses import replace

from plyforge.records import GameRecord, Node
from plyforge.records.model import SETUP_PROPERTIES
from plyforge.review.moves import MoveReview, Verdict, cost_text

# PGN's numeric annotation glyphs (NAGs) for ?!, ? and ??, and all those that rate a move.
_MARKS: dict[Verdict, int] = {"inaccuracy": 6, "mistake": 2, "blunder": 4}
_RATING_MARKS = range(1, 7)


def annotate(record: GameRecord, moves: list[MoveReview], introduction: str) -> GameRecord:
    """A copy of the record, with a mark, a comment and the better line at each mistake."""
    copied = replace(record, tags=dict(record.tags), root=copy.deepcopy(record.root))
    line = [copied.root, *copied.root.main_line()]
    edges = [(parent, node) for parent, node in itertools.pairwise(line) if node.move is not None]
    for (parent, node), move in zip(edges, moves, strict=False):
        if move.verdict is not None:
            _mark_mistake(parent, node, move, move.verdict)
    _add_comment(copied.root, introduction)
    return copied


def _mark_mistake(parent: Node, node: Node, move: MoveReview, verdict: Verdict) -> None:
    if not any(mark in _RATING_MARKS for mark in node.marks):
        node.marks = (*node.marks, _MARKS[verdict])
    better = move.state.label(move.best.move)
    _add_comment(node, f"{verdict.capitalize()}: {cost_text(move)}. {better} is better.")
    # Stones that are set up with a move would be missing from a line that branches before it.
    if not (node.extras or {}).keys() & SETUP_PROPERTIES:
        _add_line(parent, move.best.pv)


def _add_comment(node: Node, text: str) -> None:
    """Add the text, unless an earlier review did. It may have been broken over lines since."""
    if text not in " ".join(node.comment.split()):
        node.comment = f"{node.comment} {text}".strip()


def _add_line(node: Node, moves: list[str]) -> None:
    """Add a variation, following any that the record already has as far as they agree."""
    for move in moves:
        known = (child for child in node.children if child.move == move)
        node = next(known, None) or node.add(move)
