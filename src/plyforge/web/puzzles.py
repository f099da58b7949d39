"""A record as a puzzle: its position, its answer, and what the page may see before and after."""

from dataclasses import dataclass
from typing import Self

from plyforge.core.game import State
from plyforge.errors import InputError
from plyforge.records import GameRecord, Node, markup
from plyforge.records.solutions import solution_in
from plyforge.review.puzzles import require_puzzles
from plyforge.web import views
from plyforge.web.documents import Json

_SHOWN_PLIES = 20


@dataclass(frozen=True)
class RecordedPuzzle:
    """`tries` are the record's first moves, and `answers` those of them that solve it.

    `setting` has the nodes that come before them.
    """

    record: GameRecord
    state: State
    setting: list[Node]
    tries: list[Node]
    answers: list[Node]

    @classmethod
    def of(cls, record: GameRecord) -> Self:
        """The answers are the first moves that are marked good, or the only one not marked bad."""
        require_puzzles(record.game)
        found = solution_in(record)
        if not found.is_marked and len(found.answers) != 1:
            raise InputError("it does not mark which of its first moves is the answer")
        return cls(record, found.state, found.setting, found.tries, found.answers)

    def is_solved_by(self, move: str) -> bool:
        """A move that wins on the spot is right, whatever the record says."""
        outcome = self.state.play(move).outcome
        wins = outcome and outcome.winner == self.state.to_move and outcome.margin is None
        return bool(wins) or any(node.move == move for node in self.answers)

    def question(self) -> Json:
        """The record's comments and tags may give the answer away, except at its start."""
        words = (markup.prose_of(node.comment) for node in self.setting)
        drawn = markup.markup_of(self.setting[-1], self.record.start)
        return {
            "game": views.game_json(self.record.game),
            "side": self.state.to_move,
            "task": "\n".join(filter(None, words)),
            "markup": [each._asdict() for each in drawn],
        }

    def attempt(self, move: str) -> Json:
        """A move, with what the record says of it."""
        return self._line(next((node for node in self.tries if node.move == move), Node(move)))

    def solution(self) -> Json:
        names, tags = self.record.players, self.record.tags
        source = [" – ".join(names).replace("? – ?", ""), tags.get("Event"), tags.get("Date")]
        return {
            "answers": [self._line(node) for node in self.answers],
            "others": [self._line(node) for node in self.tries if node not in self.answers],
            "source": [text for text in source if text and text.strip("?.")],
        }

    def _line(self, first: Node) -> Json:
        line: list[str] = []
        for node in [first, *first.main_line()][:_SHOWN_PLIES]:
            if node.move is None or (line and self.state.play_all(line).outcome):
                break
            line.append(node.move)
        comment = markup.prose_of(first.comment)
        return {"pv": line, "labels": self.state.labels(line), "comment": comment}
