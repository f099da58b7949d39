"""A study is the one document of a game: its moves, variations, notes, result and review.

It is built on a *source*, which is either a record as it was opened or a game as it has been
played so far. A study is immutable: an edit makes a new one, which shares most of the old.
"""

from __future__ import annotations

import base64
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from plyforge.core.game import Game, Outcome, State
from plyforge.errors import InputError
from plyforge.games import catalog
from plyforge.records import GameRecord, markup, parse_records, record_text, tags
from plyforge.records.formats import lossless_format, stated_ending
from plyforge.records.model import ENDING, has_variations, state_after
from plyforge.records.numbering import MoveNumber
from plyforge.review.annotation import without_notes
from plyforge.review.storage import review_from
from plyforge.web import limits, views
from plyforge.web.casual_game import RESULT_TAGS, CasualGame
from plyforge.web.documents import Json
from plyforge.web.history import EditHistory, HistoryStep
from plyforge.web.library import Library
from plyforge.web.move_tree import ROOT, MoveTree, StudyNode
from plyforge.web.previews import preview

_NOTICES_KEPT = 20
_EVENT_LETTERS = 80


@dataclass(frozen=True)
class StudySource:
    """`result` has the tags that were taken from `record`, since they belong to one line of it."""

    record: GameRecord
    result: dict[str, str] | None
    is_played: bool
    notices: list[str]

    @classmethod
    def of(cls, record: GameRecord, is_played: bool, notices: list[str]) -> StudySource:
        if record.tags.get("Result", "") in tags.UNKNOWN:
            return cls(record, None, is_played, notices)
        result = {name: record.tags.pop(name) for name in RESULT_TAGS if name in record.tags}
        return cls(record, result, is_played, notices)


def opened_body(record: GameRecord) -> Json:
    """What is stored of a record that a visitor opens."""
    if sum(1 for _ in record.root.walk()) > limits.STUDY_MOVES:
        raise _too_many_moves()
    game = record.game
    text = record_text(record, lossless_format(game))
    body = {"game": game.name, "options": dict(game.origin.options), "record": text}
    return body | ({"notices": record.warnings[:_NOTICES_KEPT]} if record.warnings else {})


def opened_record(body: Json, library: Library) -> GameRecord:
    game = library.game(body["game"], body["options"], is_saved=True)
    # Every option was saved, and a default must not pass for a choice of rules or komi.
    record = next(parse_records(body["record"], catalog.game(game.spec, **game.display)))
    if record.game.display != game.display:  # the format of its saving does not choose
        record.start = game.position(record.start.position)
    return record


def opened_source(body: Json, library: Library) -> StudySource:
    record = opened_record(body, library)
    return StudySource.of(record, is_played=False, notices=body.get("notices", []))


def played_source(body: Json, library: Library) -> StudySource:
    game = CasualGame.from_json(body, library)
    game.require_no_rival()
    return StudySource.of(game.record(), is_played=True, notices=[])


def _too_many_moves() -> InputError:
    return InputError(f"an analysis can hold {limits.STUDY_MOVES:,} moves, variations included")


class _NodeInfo(NamedTuple):
    state: State
    number: MoveNumber  # that of the next move
    move_row: Json


Edit = Callable[[MoveTree], int]
"""Changes a tree, and returns the node to show afterwards."""


class Study:
    def __init__(
        self,
        source: StudySource,
        tree: MoveTree,
        history: EditHistory,
        review: Json | None,
        earlier: Study | None = None,
    ) -> None:
        """This plays every move that is not in an `earlier` version: call it off the event loop."""
        self.source, self.tree, self.history, self._review = source, tree, history, review
        self.game: Game = source.record.game
        self._infos: dict[int, _NodeInfo] = {}
        self._rows: dict[int, Json] = {}
        infos, rows = (earlier._infos, earlier._rows) if earlier else ({}, {})
        for id in tree.walk():
            self._infos[id] = infos.get(id) or self._info(tree[id])
            is_same = earlier is not None and earlier.tree.nodes.get(id) is tree[id]
            self._rows[id] = rows[id] if is_same else self._row(id)
        self.tags = self._current_tags()

    @classmethod
    def load(cls, source: StudySource, saved: Json | None, review: Json | None) -> Study:
        """`saved` is what `to_json` gave, if anything has been added to the source."""
        if saved is None:
            tree = MoveTree.of(source.record.root, source.result)
            return cls(source, tree, EditHistory(), review)
        tree, history = MoveTree.from_json(saved["tree"]), EditHistory.from_json(saved["history"])
        return cls(source, tree, history, review)

    def to_json(self) -> Json:
        return {"tree": self.tree.to_json(), "history": self.history.to_json()}

    def _info(self, node: StudyNode) -> _NodeInfo:
        if node.parent is None:
            start = self.source.record.start.play_on()
            return _NodeInfo(start, MoveNumber.first(start), {})
        state, number, _ = self._infos[node.parent]
        state = state_after(state, replace(node.to_node(), move=None))
        if node.move is None:
            return _NodeInfo(state, number, {})
        ready = state.ready_for_move()
        after = ready.play(node.move)
        row = views.move_row(ready, node.move, number)
        return _NodeInfo(after, number.next(after), row)

    def _row(self, id: int) -> Json:
        node, start = self.tree[id], self.source.record.start
        notes = {
            "ending": "".join((node.extras or {}).get(ENDING, ())),
            "preface": markup.prose_of(node.preface),
            "comment": markup.prose_of(node.comment),
            "evaluation": markup.command_in(node.comment, "eval"),
            "glyphs": node.marks,
            "markup": [each._asdict() for each in markup.markup_of(node.to_node(), start)],
        }
        stated = {name: value for name, value in notes.items() if value}
        if node.comment and (own := without_notes(node.comment, self.game)) != node.comment:
            stated["ownComment"] = markup.prose_of(own)
        return {"id": id, "parent": node.parent, **self._infos[id].move_row, **stated}

    # What it holds

    @property
    def rows(self) -> list[Json]:
        return list(self._rows.values())

    def state(self, node: int) -> State:
        extras = self.tree[node].extras
        state = self._infos[node].state
        return state.with_count(extras) if extras else state

    @property
    def review(self) -> Json | None:
        """Its review, unless that is of another main line. Undoing the change brings it back."""
        return self._review if self._review and self._review["line"] == self.tree.moves else None

    def _current_tags(self) -> dict[str, str]:
        """The source's tags, with the result of the present main line."""
        known = self.source.record.tags | (self.tree[self.tree.end].result or self._line_result())
        return known | ({"PlyCount": str(len(self.tree.moves))} if "PlyCount" in known else {})

    def _line_result(self) -> dict[str, str]:
        """What the main line itself shows. A count that could still be disputed shows nothing."""
        state = self.state(self.tree.end)
        outcome = stated_ending(self.tree[self.tree.end].to_node(), state.to_move)
        if outcome is None and (state.resume() is state or state.agreed_dead() is not None):
            outcome = state.outcome
        return tags.outcome_tags(self.game, outcome) if outcome else {}

    @property
    def outcome(self) -> Outcome | None:
        return tags.outcome_of(self.game, self.tags)

    @property
    def record(self) -> GameRecord:
        """All of it, as a download holds it."""
        record = GameRecord(self.source.record.start, dict(self.tags), self.tree.to_nodes())
        if record.moves != self.tree.moves:  # a game of no moves, whose variations look like it
            record.tags = dict(self.source.record.tags)
        return record

    @property
    def reviewed_record(self) -> GameRecord:
        """The record without the variations that follow its last move."""
        root = self.tree.to_nodes(past_end=False)
        return GameRecord(self.source.record.start, dict(self.tags), root)

    @property
    def summary(self) -> Json:
        record = self.source.record
        rows = [row for id in self.tree.path(self.tree.end) if (row := self._infos[id].move_row)]
        event = tags.informative(self.game, record.tags).get("Event", "")[:_EVENT_LETTERS]
        summary = views.summary(self.game, record.players, rows, self.outcome)
        return summary | {"event": event, "preview": preview(record.start, rows)}

    @property
    def first_node(self) -> int:
        """Bare moves are a way to give a position. Anything more opens at its start."""
        record, nodes = self.source.record, self.tree.nodes.values()
        is_set_up = record.start.book_key() != self.game.start().book_key()
        has_notes = has_variations(record) or any(node.has_notes for node in nodes)
        has_tags = tags.informative(self.game, record.tags)
        return ROOT if is_set_up or has_notes or has_tags else self.tree.end

    # Changing

    def edited(self, name: str, node: int, edit: Edit) -> tuple[Study, int]:
        """The study after an edit that was made at `node`, and the node to show."""
        tree = self.tree.copy()
        shown = edit(tree)
        if len(tree.nodes) > max(limits.STUDY_MOVES, len(self.tree.nodes)):
            raise _too_many_moves()
        if self.source.is_played and tree.end != self.tree.end:
            raise InputError("the moves of a game that was played here change only in Play")
        way_back = HistoryStep.between(name, shown, node, tree, self.tree)
        if not way_back.changes and tree.end == self.tree.end:
            return self, shown
        return self._with(tree, self.history.after(way_back)), shown

    def undone(self) -> tuple[Study, int]:
        tree, history, shown = self.history.undo(self.tree)
        return self._with(tree, history), shown

    def redone(self) -> tuple[Study, int]:
        tree, history, shown = self.history.redo(self.tree)
        return self._with(tree, history), shown

    def _with(self, tree: MoveTree, history: EditHistory) -> Study:
        study = Study(self.source, tree, history, self._review, self)
        return study.up_to_date(self.source, self._review)

    def up_to_date(self, source: StudySource, review: Json | None) -> Study:
        """The study with the moves that were played and its review's notes. Neither is an edit."""
        tree = self.tree.copy()
        if source.is_played:
            tree.follow_game(source.record.root, source.result)
        study = self._rebased(source, tree, review)
        if (review := study.review) is None or review.get("made", 0.0) == tree.review:
            return study
        tree = tree.copy()
        tree.drop_suggestions()
        with suppress(ValueError, InputError):  # a damaged review only goes without its notes
            tree.take_review(study._rebased(source, tree, review)._annotated(review).root)
        tree.review = review.get("made", 0.0)
        return study._rebased(source, tree, review)

    def _rebased(self, source: StudySource, tree: MoveTree, review: Json | None) -> Study:
        return Study(source, tree, self.history.rebased(self.tree, tree), review, self)

    def _annotated(self, review: Json) -> GameRecord:
        """Version 1 kept a finished file, whose comments must not replace any written since."""
        if review.get("findings"):
            return review_from(self.reviewed_record, review["findings"]).annotated()
        if self.history.back:
            return self.reviewed_record
        text = base64.b64decode(review["files"]["record"]["base64"]).decode()
        return next(parse_records(text, catalog.game(self.game.spec)))
