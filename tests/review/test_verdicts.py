"""A verdict is given only when the judge can stand behind it."""

import random
import re

import pytest
from support import ROOT, data, program, random_game

import plyforge as pf
from plyforge.review.model import annotated_for
from plyforge.review.moves import MoveReview

SCHOLAR = "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#"
GLANCE = 10  # nodes


class Scripted(pf.Player):
    """It chooses the first legal move. `opinion(state, is_closer)` is the first side's score."""

    def __init__(self, game, opinion):
        super().__init__(game)
        self.opinion = opinion

    def search(self, request):
        sign = 1 if request.state.to_move == "first" else -1
        figures = self.opinion(request.state, request.limits.nodes > GLANCE)
        return pf.Analysis([pf.Line(request.moves[:1], pf.Score(*(sign * f for f in figures)))])


def review_of(record, opinion):
    return pf.review_record(record, Scripted(record.game, opinion), nodes=GLANCE)


def chess(moves):
    return pf.GameRecord.of(pf.game("chess").start().play_all(moves))


def falling_after(*moves):
    """The first side is lost after these moves."""
    return lambda state, _: [-0.8 if state.moves[: len(moves)] == list(moves) else 0.01]


def marks(review):
    return [(move.label, move.verdict) for move in review.moves if move.verdict]


WIN, LOSS = pf.Score.proof("win"), pf.Score.proof("loss")


@pytest.mark.parametrize(
    ("best", "played", "cost", "verdict"),
    [
        (WIN, LOSS, 0, "blunder"),
        (pf.Score(0.8, 12.0), LOSS, 12, "blunder"),
        (WIN, pf.Score(-0.5, -6.0), 6, "mistake"),
        (pf.Score(-0.8, -12.0), LOSS, 0, None),
        (pf.Score(0.8, 12.0), WIN, 0, None),
        (LOSS, LOSS, 0, None),
    ],
)
def test_a_proof_without_a_margin_counts_in_a_review_by_points(best, played, cost, verdict):
    start = pf.game("tictactoe").start()
    one, other, *_ = start.legal_moves()
    move = MoveReview(1, "1.", start, one, played, [], pf.Line([other], best), "points")
    assert (move.cost, move.verdict, move.accuracy < 1) == (cost, verdict, verdict is not None)


def test_a_closer_look_clears_a_suspect():
    record, falls = chess("e4 e5 Bc4 Nc6"), falling_after("e2e4", "e7e5", "f1c4")
    assert marks(review_of(record, falls)) == [("2. Bc4", "blunder")]
    assert not marks(review_of(record, lambda state, closer: [0.01] if closer else falls(state, 0)))


def test_a_refutation_that_fades_when_played_is_no_mistake():
    mirage = review_of(
        chess("e4 e5 Bc4"), lambda state, _: [-0.8 if state.last_move == "f1c4" else 0.01]
    )
    assert not marks(mirage)


def test_the_blame_goes_back_to_the_move_that_lost():
    late = falling_after("e2e4", "e7e5", "f1c4", "b8c6", "d1h5")
    early = falling_after("e2e4", "e7e5", "f1c4")
    review = review_of(chess(SCHOLAR), lambda state, closer: (early if closer else late)(state, 0))
    assert marks(review)[0] == ("2. Bc4", "blunder")
    assert review.moves[4].verdict is None


def test_a_judge_that_flatters_the_mover_marks_nothing():
    review = review_of(
        chess("e4 e5 Bc4 Nc6"), lambda state, _: [0.4 if state.to_move == "first" else -0.4]
    )
    assert [move.cost for move in review.moves] == [0] * 4


def test_an_unknown_judge_is_measured_against_itself():
    *_, end = random_game(pf.game("chess").start(), 1, 100)
    review = review_of(
        pf.GameRecord.of(end),
        lambda state, closer: [random.Random(state.key + closer).uniform(-0.4, 0.4)],
    )
    assert not review.measured
    assert review.noise > 0.15
    assert max(move.cost for move in review.moves) > 0.12
    assert not review.mistakes()
    assert "estimated from its own deeper searches" in review.html()


def test_a_win_rate_and_a_lead_name_one_leader():
    record = pf.GameRecord.of(pf.game("go", size=5).start().play_all("C3 B4 D2 B2"))
    review = review_of(record, lambda state, _: [0.3, 2.0 - 3 * len(state.moves)])
    assert all((move.first_win_rate - 0.5) * move.first_lead >= 0 for move in review.moves)


def test_only_the_move_that_throws_away_an_ending_is_marked():
    records = pf.read_records(ROOT / "tests" / "cases" / "verdicts" / "endings.pgn")
    assert [marks(pf.review_record(record)) for record in records] == [
        [("2. h5", "blunder")],
        [],
        [],
    ]


def test_the_weak_judge_of_go_spares_professionals_and_repeats_itself():
    game = pf.read_record(data("go/sgf-samples/utf8-bom.sgf"))
    middle_game = pf.GameRecord(game.state_at(60))
    node = middle_game.root
    for move in game.moves[60:68]:
        node = node.add(move)
    first, second = (pf.review_record(middle_game) for _ in range(2))
    assert first.to_json() == second.to_json()
    assert (len(first.moves), first.measured, first.mistakes()) == (8, True, [])
    assert "A KataGo network sees far more" in first.annotated().root.comment


def test_a_tournaments_opening_is_not_judged(tmp_path):
    (openings := tmp_path / "openings.txt").write_text("b2 b1 c3\n")
    results = pf.tournament(
        "tictactoe", ["best", "first"], games=2, openings=openings, jobs=1, out=tmp_path / "event"
    )
    for record in [*results.records(), *pf.read_records(tmp_path / "event" / "games.pgn")]:
        review = pf.review_record(record)
        assert [move.ply for move in review.moves if move.given] == [1, 2, 3]
        assert all(move.ply > 3 for move in review.mistakes())
    unmarked = pf.GameRecord.of(record.state_at())
    assert pf.review_record(unmarked).moves[1].verdict == "blunder"


def test_a_null_move_is_not_judged():
    record = next(pf.parse_records("1. e4 e5 2. Bc4 Nc6 3. Qh5 -- 4. Qxf7# 1-0"))
    review = pf.review_record(record, nodes=2000)
    assert review.complete
    assert (review.moves[5].label, review.moves[5].given) == ("3... --", True)
    assert not review.mistakes("black")
    assert next(pf.parse_records(pf.record_text(review.annotated()))).moves == record.moves
    assert "<svg" in review.html()


def test_an_engine_that_ignores_searchmoves_can_judge():
    review = pf.review_record(chess(SCHOLAR), f"uci:{program('ethereal-chess')}")
    assert review.mistakes()[0].label == "3... Nf6"


@pytest.mark.parametrize(
    ("read_as", "game", "written_as", "sign"),
    [
        ("kif", None, "kif", "[歩香金銀飛玉]"),
        ("csa", None, "kifu", "[歩香金銀飛玉]"),
        ("kif", "shogi:notation=western", "kif", r"[A-Z]-\d[a-i]"),
    ],
)
def test_notes_use_the_readers_notation_or_the_records(read_as, game, written_as, sign):
    played = pf.GameRecord.of(pf.game("shogi").start().play_all("7g7f 3c3d"))
    record = next(pf.parse_records(pf.record_text(played, read_as), game))
    noted = annotated_for(review_of(record, falling_after("7g7f")), written_as)
    assert re.search(sign, noted.root.children[0].comment)
