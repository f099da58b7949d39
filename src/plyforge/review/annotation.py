"""Writing a review into a copy of its record. All that the record held is kept."""

import copy
from dataclasses import replace

from plyforge.records import GameRecord, Node, parse_records, record_text
from plyforge.review import wording
from plyforge.review.model import MoveReview, Review, Verdict

_MARKS: dict[Verdict, int] = {"inaccuracy": 6, "mistake": 2, "blunder": 4}
_JUDGING_MARKS = range(1, 7)


def annotated(review: Review) -> GameRecord:
    record = review.record
    copied = replace(record, tags=dict(record.tags), root=copy.deepcopy(record.root))
    line = [copied.root, *copied.root.main_line()]
    steps = [(line[index], node) for index, node in enumerate(line[1:]) if node.move is not None]
    for (parent, node), move in zip(steps, review.moves, strict=False):
        if move.verdict is not None:
            _annotate(parent, node, move, move.verdict)
    sides = wording.sides_table(review).rows
    accuracies = "; ".join(f"{player} {share}" for player, share, *_ in sides)
    account = f"Reviewed by plyforge's {review.judge}. Accuracy: {accuracies}."
    _remark(copied.root, f"{account} {wording.sight(review)}")
    return copied


def annotated_for(review: Review, format: str | None) -> GameRecord:
    """With its notes in the notation of the format that it goes into, unless one was chosen."""
    record = review.record
    start = next(parse_records(record_text(record, format), record.game)).start
    if start.game.display == record.game.display:
        return annotated(review)
    record = replace(record, start=start)
    steps = zip(review.moves, record.states(), strict=False)
    moves = [replace(move, state=state) for move, state in steps]
    return annotated(replace(review, record=record, moves=moves))


def _annotate(parent: Node, node: Node, move: MoveReview, verdict: Verdict) -> None:
    if not any(mark in _JUDGING_MARKS for mark in node.marks):
        node.marks = (*node.marks, _MARKS[verdict])
    better = move.state.label(move.best.move)
    _remark(node, f"{verdict.capitalize()}: {wording.cost(move)}. {better} is better.")
    # Stones that are set up with a move would be missing from a line that branches before it.
    if not (node.extras or {}).keys() & {"AB", "AW", "AE", "PL"}:
        _add_line(parent, move.best.pv)


def _remark(node: Node, text: str) -> None:
    """A record that has been reviewed before may have it already, broken over several lines."""
    if text not in " ".join(node.comment.split()):
        node.comment = f"{node.comment} {text}".strip()


def _add_line(node: Node, moves: list[str]) -> None:
    """Add a variation, following any that the record already has as far as they agree."""
    for move in moves:
        known = (child for child in node.children if child.move == move)
        node = next(known, None) or node.add(move)
