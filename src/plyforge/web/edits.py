"""The edits that a visitor can make at a node of a study.

Each says what it means and not what the outcome is, so that those of two tabs add up.
"""

import re
from collections.abc import Sequence
from typing import Literal

from plyforge.diagrams.views import board_view_of
from plyforge.errors import InputError
from plyforge.records import markup
from plyforge.records.model import ENDING, Markup
from plyforge.web import limits
from plyforge.web.move_tree import ROOT, MoveTree
from plyforge.web.study import Study

# Of PGN's glyphs, a move may have one that rates it and one that rates the position.
_GLYPH_GROUPS = (range(1, 10), range(10, 22))
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")

Edited = tuple[Study, int]
"""The new study, and the node to show."""


def play(study: Study, node: int, moves: Sequence[str], is_being_reviewed: bool) -> Edited:
    """Moves from the last position go on with the main line, unless that is a finished game."""
    given = study.tree[node]
    if ENDING in (given.extras or ()) and given.parent is not None:
        node = given.parent
    is_finished = study.source.is_played or is_being_reviewed or study.review or study.outcome

    def edit(tree: MoveTree) -> int:
        state, tip = study.state(node).ready_for_move(), node
        for text in moves:
            move = state.read_move(text)
            is_open = tip == tree.end and not (is_finished or tree.own_children(tip))
            tip, state = tree.child(tip, move), state.play(move)
            if is_open:
                tree.end_at(tip)
        return tip

    return study.edited("the move", node, edit)


def delete(study: Study, node: int) -> Edited:
    def edit(tree: MoveTree) -> int:
        parent = tree[node].parent
        tree.delete(node)
        return parent or ROOT

    return study.edited("the deletion", node, edit)


def promote(study: Study, node: int) -> Edited:
    """Make the line through a node the main line."""

    def edit(tree: MoveTree) -> int:
        if node not in tree.path(tree.end):
            tree.end_at(tree.end_of_line(node))
        return node

    return study.edited("the promotion", node, edit)


def comment(
    study: Study, node: int, place: Literal["comment", "preface"], text: str, was: str
) -> Edited:
    """Change the words `was` to `text`. Any that were written meanwhile elsewhere are kept."""
    if place == "preface" and study.tree[node].move is None:
        raise InputError("only a move can have a comment before it")
    whole = getattr(study.tree[node], place)
    present, words, was = map(markup.prose_of, (whole, _plain(text), _plain(was)))
    merged, typed = _merged(present, was, words), markup.commands_of(_plain(text))
    known = markup.commands_of(whole)
    commands = known + [command for command in typed if command not in known]
    is_same = (merged, commands) == (present, known)
    changed = whole if is_same else " ".join([*commands, merged.strip()]).strip()
    if len(changed) > max(limits.COMMENT_LETTERS, len(whole)):
        raise InputError(f"a comment can have {limits.COMMENT_LETTERS:,} characters")
    return _noted(study, "the comment", node, **{place: changed})


def _merged(present: str, was: str, words: str) -> str:
    if words in present and (was in words or was not in present):  # they were sent twice
        return present
    if was and was in present:
        return present.replace(was, words, 1)
    return words if _plain(present) == was else f"{present}\n{words}"


def _plain(text: str) -> str:
    return _CONTROL.sub("", text).strip()


def toggle_glyph(study: Study, node: int, glyph: int) -> Edited:
    if study.tree[node].move is None:
        raise InputError("only a move can have a glyph")
    marks = study.tree[node].marks
    rivals = next((group for group in _GLYPH_GROUPS if glyph in group), [glyph])
    others = [mark for mark in marks if mark not in rivals]
    changed = sorted(others if glyph in marks else [*others, glyph])
    return _noted(study, "the glyph", node, marks=tuple(changed))


def toggle_markup(study: Study, node: int, drawn: Markup) -> Edited:
    """Draw something in place of what its cells had, or rub it out if it is there already."""
    palette = markup.palette_of(study.game)
    cells = board_view_of(study.state(node)).board.cells
    count = 2 if drawn.shape in ("arrow", "line") else 1
    if drawn.shape not in palette.shapes or drawn.colour not in (palette.colours or [""]):
        raise InputError("this game's records cannot hold that mark")
    if not len(drawn.cells) == len(cells.keys() & drawn.cells) == count:
        raise InputError("that mark is not on the board")
    present = markup.markup_of(study.tree[node].to_node(), study.source.record.start)
    others = [each for each in present if each.cells != drawn.cells]
    return _marked_up(study, node, others if drawn in present else [*others, drawn])


def clear_markup(study: Study, node: int) -> Edited:
    return _marked_up(study, node, [])


def _marked_up(study: Study, node: int, drawn: list[Markup]) -> Edited:
    changed = markup.with_markup(study.tree[node].to_node(), study.source.record.start, drawn)
    if len(changed.comment) > max(2 * limits.COMMENT_LETTERS, len(study.tree[node].comment)):
        raise InputError("there is no room for another mark on this position")
    return _noted(study, "the marking", node, comment=changed.comment, extras=changed.extras)


def _noted(study: Study, name: str, node: int, **notes: object) -> Edited:
    def edit(tree: MoveTree) -> int:
        tree.update(node, **notes)
        return node

    return study.edited(name, node, edit)
