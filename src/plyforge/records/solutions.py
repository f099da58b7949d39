"""A record as a problem: its position, and which of its first moves solve it."""

import re
from dataclasses import replace
from typing import NamedTuple

from plyforge.core.game import State
from plyforge.errors import InputError
from plyforge.records.model import GameRecord, Node, state_after

# PGN's numeric annotation glyphs for ! and !!, and for ?, ?? and ?! SGF's TE, BM and DO are these.
_GOOD_MARKS, _BAD_MARKS = {1, 3}, {2, 4, 6}
# Collections of Go problems give the verdict on a line in a comment, usually at its end.
_RIGHT = re.compile(r"\bRIGHT\b|^\W*(?i:correct(?: answer| solution)?)\s*(?:$|[.!,:\n])|^\W*正解")
_WRONG = re.compile(r"\W*(?:(?i:wrong|incorrect|fail|failure)\b|不正解|失敗|失败)")


class RecordedSolution(NamedTuple):
    """`tries` are a record's first moves, and `setting` has the nodes that come before them.

    If it `is_marked`, the `answers` are the tries that are marked as right. Otherwise they are all
    that are not `refuted`, and there may be none.
    """

    state: State
    setting: list[Node]
    tries: list[Node]
    answers: list[Node]
    refuted: list[Node]
    is_marked: bool


def problems_in(record: GameRecord) -> list[GameRecord]:
    """The record itself or, if each of its branches sets up a position, a record for each."""
    branches = record.root.children
    if len(branches) < 2 or any(branch.move for branch in branches):
        return [record]
    return [
        replace(
            record,
            start=state_after(record.start, branch),
            root=Node(children=branch.children, extras=branch.extras),
        )
        for branch in branches
    ]


def solution_in(record: GameRecord) -> RecordedSolution:
    """Raises InputError if the record is no problem."""
    setting = [parent := record.root]
    while len(parent.children) == 1 and parent.children[0].move is None:  # it sets up stones
        setting.append(parent := parent.children[0])
    state = record.states()[0].ready_for_move()
    tries = [node for node in parent.children if node.move is not None]
    if "out-of-turn" in record._faults:  # such a line shows what the opponent threatens
        tries = [node for node in tries if not (node.move == "pass" and node.children)]
    if not tries:
        raise InputError("it has no answer")
    is_from_start = state.key == record.game.start().key
    marked = [node for node in tries if _GOOD_MARKS.intersection(node.marks)]
    if is_from_start and not marked:
        raise InputError("it is a whole game")
    refuted = [node for node in tries if _is_refuted(node)]
    marked = [n for n in tries if n in marked or (n not in refuted and _leads_to_right(n))]
    answers = marked or [node for node in tries if node not in refuted]
    return RecordedSolution(state, setting, tries, answers, refuted, bool(marked))


def _leads_to_right(first: Node) -> bool:
    return any(_RIGHT.search(node.comment) for node in first.walk())


def _is_refuted(first: Node) -> bool:
    """A right move may have wrong sequels in its variations, so only its own line is read."""
    if _BAD_MARKS.intersection(first.marks) or "WV" in (first.extras or {}):
        return True
    line = [first, *first.main_line()]
    is_called_wrong = any(_WRONG.match(node.comment) for node in (line[0], line[-1]))
    return is_called_wrong and not _leads_to_right(first)
