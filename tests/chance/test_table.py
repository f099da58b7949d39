"""Dice between players: in tournaments, at the terminal, in records and in reviews."""

import functools
import io
import re
from collections import Counter

import pytest
from dice_games import EINSTEIN, PIG, graph_state, true_value
from support import run, run_json

import plyforge as pf
from plyforge import diagrams
from plyforge.arena.openings import random_openings, read_openings
from plyforge.core.dice import Dice, roller, throw_text
from plyforge.records.numbering import move_numbers, ply_of
from plyforge.review.luck import expected_score
from plyforge.review.storage import findings_of, review_from

SHORT_PIG = f"{PIG}:goal=10"
SET_UP = "1 2 3 4 5 6 1 2 3 4 5 6"
FORGETFUL_BOT = """
games = 0

def choose(state):
    global games
    games += not any(s.to_move == state.to_move and not s.is_chance for s in state.history()[:-1])
    assert games == 1 and not state.is_chance
    return "roll"
"""


@functools.cache
def pig(moves=""):
    return pf.game(SHORT_PIG).start().play_all(moves)


def rolls_by_side(state):
    """In Pig, what each side threw."""
    rolls = {"first": [], "second": []}
    for before, move in zip(state.history(), state.moves, strict=False):
        if before.is_chance:
            rolls[before.previous.to_move].append(move)
    return rolls


def begin_alike(one, other):
    return all(a == b for a, b in zip(one, other, strict=False))


def test_a_roll_is_for_the_side_that_it_concerns():
    assert throw_text(pig("roll 1")) == "First rolled 1"
    assert throw_text(pig("roll 1 roll 4")) == "Second rolled 4"
    assert throw_text(pig("roll 5 roll 4 roll 6")) == "First rolled 6"  # only a 1 would not win
    assert throw_text(pig("roll 4 hold")) == ""
    ready = pf.game(EINSTEIN).start().play_all(f"{SET_UP} 3")
    assert [roller(state) for state in ready.history()[:-1]] == [None] * 12 + ["first"]
    assert throw_text(ready) == "White rolled 3"
    assert throw_text(ready.play_all("e2d3 5")) == "Black rolled 5"
    assert "White\xa0rolled\xa03" in diagrams.svg(ready)


def test_dice_are_fair_and_depend_only_on_the_seed_and_the_game():
    counts = Counter(Dice(seed).rolled(pig("roll")).last_move for seed in range(1200))
    assert all(160 < counts[face] < 240 for face in "123456")
    dice, state = Dice(5), pig()
    while state.outcome is None:
        state = dice.rolled(state.play("roll"))
    for after in state.history()[:0:-2]:
        assert dice.rolled(after.previous) == Dice(5).rolled(after.previous) == after


def test_both_games_of_a_pair_give_each_side_the_same_rolls():
    games = pf.tournament(SHORT_PIG, ["random", "first"], games=40, seed=3, opening_plies=0).games
    rolls = [rolls_by_side(game.replayed(pig().game)) for game in games]
    assert sum(a.moves != b.moves for a, b in zip(games[::2], games[1::2], strict=True)) > 10
    for one, other in zip(rolls[::2], rolls[1::2], strict=True):
        assert all(begin_alike(one[side], other[side]) for side in one)
    assert len({str(each) for each in rolls[::2]}) > 15
    assert not all(begin_alike(*each.values()) for each in rolls)


def test_a_tournament_repeats_in_workers_and_after_a_resume(tmp_path):
    def hold(**settings):
        return pf.tournament(EINSTEIN, ["random", "tactician"], games=6, **settings)

    def stop(results):
        if len(results.games) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hold(out=tmp_path, on_update=stop)
    resumed = hold(out=tmp_path)
    moves = [game.moves for game in resumed.games]
    assert moves == [game.moves for game in hold(seed=resumed.seed, jobs=2).games]
    assert moves == [record.moves for record in pf.read_records(tmp_path / "games.pgn", EINSTEIN)]
    rolls = [[move for move in line if move.isdigit()] for line in moves]
    assert all(map(begin_alike, rolls[::2], rolls[1::2]))


def test_a_bot_cannot_remember_the_dice_of_its_pair(tmp_path):
    (bot := tmp_path / "bot.py").write_text(FORGETFUL_BOT)
    results = pf.tournament(SHORT_PIG, [bot, "random"], games=2, seed=1, opening_plies=0)
    assert [game.forfeit for game in results.games] == [None, None]


def test_rolls_take_no_time_and_do_not_count_towards_the_limit(monkeypatch):
    now = [0.0]

    def slowly(self, state, rolled=Dice.rolled):
        now[0] += 100
        return rolled(self, state)

    monkeypatch.setattr(Dice, "rolled", slowly)
    monkeypatch.setattr("plyforge.arena.referee.perf_counter", lambda: now[0])
    settings = {"games": 2, "seed": 1, "tc": "1", "max_plies": 3, "opening_plies": 0}
    for game in pf.tournament(EINSTEIN, ["random", "first"], **settings).games:
        assert (game.reason, game.seconds) == ("move-limit", [0, 0])
        assert sum(not move.isdigit() for move in game.moves) == 3


def test_a_human_entrant_is_told_the_rolls(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("roll\n" * 200))
    results = pf.tournament(SHORT_PIG, ["human", "first"], games=1, seed=2, opening_plies=0)
    told = re.findall(r"rolled (\d)", capsys.readouterr().err)
    rolls = [move for move in results.games[0].moves if move.isdigit()]
    assert told
    assert begin_alike(told, rolls)


def test_the_length_of_an_opening_is_in_moves(tmp_path):
    game = pf.game(EINSTEIN)
    opening = next(random_openings(game, 1, 3))
    assert sum(not move.isdigit() for move in opening.moves) == 3
    assert next(random_openings(game, 1, 0)).moves == ()
    (path := tmp_path / "lines.txt").write_text("1. roll 4 2. roll 2 3. hold\n")
    assert next(read_openings(path, pig().game, 2)).moves == ("roll", "4", "roll")


def test_a_game_at_the_terminal_shows_rolls_and_undo_does_not_change_them(tmp_path):
    saved, typed = tmp_path / "game.pgn", "roll\nundo\n" * 6 + "roll\nquit\n"
    said = run("play", SHORT_PIG, "--vs", "human", "--save", saved, input=typed).stdout
    throws = re.findall(r"First rolled (\d)", said)
    assert throws == throws[:1] * 7
    assert pf.read_record(saved, SHORT_PIG).moves == ["roll", throws[0]]


def test_show_gives_the_outcomes_of_a_roll():
    (shown,) = run_json("show", SHORT_PIG, "--moves", "roll")
    assert shown["to_move"] == "chance"
    assert shown["probabilities"] == pytest.approx(dict.fromkeys("123456", 1 / 6))


def test_rolls_have_no_numbers_in_a_record():
    record = pf.GameRecord.of(pig("roll 4 roll 1 roll 2 hold"))
    record.root.children[0].add("6").add("hold")
    text = pf.record_text(record)
    assert "1. roll 4 (6 2. hold) 2. roll 1 3. roll 2 4. hold *" in text
    assert list(pf.parse_records(text, record.game)) == [record]
    assert [ply_of(record, move) for move in "124"] == [1, 3, 7]
    (cut,) = pf.parse_records(text.replace("roll 1", "roll 9"), record.game)
    assert "the game is cut at the roll after move 2" in cut.warnings[0]


@pytest.mark.parametrize(
    ("numbering", "movetext"),
    [
        ("pairs", "1 1... 0 0 2. 1 1 0 0 3. 1"),
        ("pairs-from-start", "1 1. 0 0 1 1 2. 0 0 1"),
        ("plies", "1 1. 0 0 2. 1 1 3. 0 0 4. 1"),
    ],
)
def test_numbering_passes_over_rolls(tmp_path, numbering, movetext):
    (path := tmp_path / "toss.py").write_text(f"""
from plyforge.rules import CHANCE, ONGOING, GameDescription
DESCRIPTION = GameDescription(numbering="{numbering}")
class Position:
    def __init__(self): self.ply = 0
    def to_move(self): return [CHANCE, 1, CHANCE, 0][self.ply % 4]
    def moves(self): return [0, 1]
    def play(self, move): self.ply += 1
    def outcome(self): return ONGOING
""")
    record = pf.GameRecord.of(pf.game(path).start().play_all("1 0 0 1 1 0 0 1"))
    text = pf.record_text(record)
    assert f"\n{movetext} *" in text
    assert list(pf.parse_records(text, record.game)) == [record]
    assert [str(number) for number in move_numbers(record)[::2]] == [""] * 4


def test_the_score_before_a_roll_is_the_mean_of_its_outcomes():
    def score_of(state):
        sign = 1 if state.to_move == "first" else -1
        if state.outcome:
            return pf.Score({"first": 0.5, None: 0, "second": -0.5}[state.outcome.winner])
        return pf.Score(sign * true_value(state) / 2)

    def leads_to_a_choice(state):
        return not any(state.play(move).is_chance for move in state.legal_moves())

    states = [graph_state(seed, node) for seed in range(8) for node in range(9)]
    rolls = [state for state in states if state.is_chance and leads_to_a_choice(state)]
    assert rolls
    for state in rolls:
        assert expected_score(state, score_of).value == pytest.approx(true_value(state) / 2)


def test_only_what_holds_for_every_outcome_is_proven():
    def won_unless(face):
        return lambda state: pf.Score.proof("loss" if state.last_move == face else "win")

    assert expected_score(pig("roll"), won_unless("none")).result == "win"
    assert expected_score(pig("roll"), won_unless("1")).value == pytest.approx(2 / 3)
    assert not expected_score(pf.game(EINSTEIN).start(), won_unless("none")).proven  # a sample


def reviewed(moves):
    return pf.review_record(pf.GameRecord.of(pig(moves)), "alphabeta", depth=6)


def test_a_move_is_judged_the_same_whatever_is_rolled_next():
    reviews = [reviewed(f"roll 4 roll {face}") for face in "123456"]
    assert len({(review.moves[2].score.value, review.moves[2].cost) for review in reviews}) == 1
    assert len({str(review.accuracy) for review in reviews}) == 1
    lucks = [review.moves[3].luck for review in reviews]
    assert lucks[0] < -0.2 < 0 < lucks[5]
    assert sum(lucks) == pytest.approx(0, abs=0.01)
    assert not any(review.moves[2].score.proven for review in reviews)


def test_a_review_tells_mistakes_from_luck():
    review = reviewed("roll 1 roll 6 roll 3 roll 1 roll 2 hold roll 6 roll 6")
    rolls = [move for move in review.moves if move.move.isdigit()]
    assert {(move.side, move.verdict, move.cost) for move in rolls} == {(None, None, 0)}
    assert [move.label for move in review.mistakes()] == ["6. hold"]
    assert review.luck["first"] == -review.luck["second"] == sum(move.luck for move in rolls)
    assert review_from(review.record, findings_of(review)) == review
    text = pf.record_text(review.annotated())
    assert "Luck: this roll lifts First's winning chances" in text
    assert "prove" not in text.split("}", 1)[1]
    again = pf.review_record(review.annotated(), "alphabeta", depth=6).annotated()
    assert pf.record_text(again) == text
    assert "Second rolled 1 at ply 8, which lifts" in review.html()
    (summary,) = pf.summarize_reviews([named(review)], "Ann")
    assert [move.move for move in summary.whole.moves] == ["roll", "roll", "hold"]


def named(review):
    review.record.tags |= {"White": "Ann", "Black": "Bo"}
    return review


def test_puzzles_refuse_dice():
    with pytest.raises(pf.InputError, match="a puzzle does not support chance"):
        pf.find_puzzles(pf.GameRecord.of(pig("roll 4 hold")), "random")
