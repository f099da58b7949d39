"""A user's description reaches records, reviews and the page, and the page names no game."""

import re

import pytest

import plyforge as pf
from plyforge.games.catalog import BUILT_IN, BY_POPULARITY
from plyforge.web.app import STATIC
from plyforge.web.library import Library
from plyforge.web.study import Study, StudySource

RULES = """
from plyforge.rules import ONGOING, GameDescription

DESCRIPTION = GameDescription({fields})


class Position:
    def __init__(self):
        self.stones, self.turn = 20, 0

    def moves(self):
        return ["one", "two"][: self.stones]

    def play(self, move):
        self.stones -= 1 if move == "one" else 2
        self.turn = 1 - self.turn

    def to_move(self):
        return self.turn

    def outcome(self):
        return ONGOING
"""
DESCRIBED = 'title="The Pile", numbering="plies", phases=(1, 2), score_unit="points"'


class Counter(pf.Player):
    """It expects the side to move to win by a point."""

    def search(self, request):
        return pf.Analysis([pf.Line(request.moves[:1], pf.Score(0.1, 1.0))])


def record_of(folder, fields):
    (path := folder / "pile.py").write_text(RULES.format(fields=fields))
    end = pf.game(path).start().play_all("one two one two one two")
    return pf.GameRecord.of(end, players=("Ann", "Bo"))


@pytest.mark.parametrize(
    ("fields", "movetext"),
    [("", "1. one two 2. one two 3. one two"), (DESCRIBED, "1. one 2. two 3. one 4. two 5. one")],
)
def test_records_are_numbered_as_described_and_read_back(tmp_path, fields, movetext):
    record = record_of(tmp_path, fields)
    text = pf.record_text(record)
    assert movetext in text
    assert list(pf.parse_records(text, record.game)) == [record]


@pytest.mark.parametrize(
    ("fields", "label", "unit", "phases"),
    [("", "1... two", "chances", [1, 1, 1]), (DESCRIBED, "2. two", "points", [1, 0, 2])],
)
def test_reviews_use_the_described_numbers_unit_and_phases(tmp_path, fields, label, unit, phases):
    record = record_of(tmp_path, fields)
    review = pf.review_record(record, Counter(record.game), nodes=1)
    assert (review.moves[1].label, review.unit) == (label, unit)
    assert "KataGo" not in review.html()
    (summary,) = pf.summarize_reviews([review], "Ann")
    assert [len(phase.moves) for phase in summary.phases] == phases


def rows_of(record):
    return Study.load(StudySource.of(record, is_played=False, notices=[]), None, None).rows


@pytest.mark.parametrize(
    ("fields", "title", "unit", "second_move"),
    [("", "Pile", "material", (1, True)), (DESCRIBED, "The Pile", "points", (2, False))],
)
def test_the_page_is_sent_the_description(tmp_path, fields, title, unit, second_move):
    record = record_of(tmp_path, fields)
    offer = Library([record.game.spec], {}).describe("pile.py")
    assert (offer["title"], offer["scoreUnit"]) == (title, unit)
    row = rows_of(record)[2]
    assert (row["number"], row["isReply"]) == second_move


def test_the_page_numbers_checkers_from_the_side_that_starts():
    start = pf.game("checkers").position("W:W32:B1")
    rows = rows_of(pf.GameRecord.of(start.play_all("32-28 1-5")))[1:]
    assert [(row["number"], row["isReply"]) for row in rows] == [(1, False), (1, True)]


def test_every_built_in_game_is_offered_and_no_script_names_one():
    assert sorted(BY_POPULARITY) == sorted(BUILT_IN)
    name = re.compile("|".join(f'"{game}"' for game in BUILT_IN))
    assert [file.name for file in STATIC.rglob("*.js") if name.search(file.read_text())] == []
