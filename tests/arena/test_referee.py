import pytest

import plyforge as pf
from plyforge.arena import referee
from plyforge.arena.adjudication import Adjudication
from plyforge.arena.games import ScheduledGame
from plyforge.arena.time_control import Clocks, TimeControl
from plyforge.records.openings import Opening


class Scripted(pf.Player):
    """Plays the same answer, or the last legal move with the same score, and notes its limits."""

    def __init__(self, game, value=0.0, depth=1, answer=None):
        super().__init__(game)
        self.value, self.depth, self.answer, self.limits = value, depth, answer, []

    def search(self, request):
        self.limits.append(request.limits)
        return self.answer or pf.Analysis(
            [pf.Line(request.moves[-1:], pf.Score(self.value))], self.depth
        )


def play(first, second, control=None, rules=None, opening=None):
    fixture = ScheduledGame(1, 1, 0, "a", "b", opening or Opening())
    judge = referee.Referee(first.game, fixture, control or TimeControl(), rules or Adjudication())
    return judge.play({"a": first, "b": second}.get)


@pytest.fixture
def game():
    return pf.game("connect4")


@pytest.mark.parametrize("text", ["60", "10+0.1", "40/120", "40/120+1", "60+5b", "0+2b"])
def test_a_time_control_prints_as_it_is_written(text):
    assert str(TimeControl.read(text, None, None)) == text


@pytest.mark.parametrize("text", ["", "fast", "-1", "0", "0+0", "10+", "0/60", "1e9", "inf"])
def test_a_bad_time_control_is_refused(text):
    with pytest.raises(pf.OptionError, match="time control"):
        TimeControl.read(text, None, None)


def test_increment_and_periods_are_added_after_the_move():
    clocks = Clocks(TimeControl.read("2/0:10+1", None, None))
    assert clocks.charge("first", 4) == 0
    assert clocks.of("first") == pf.Clock(7, 1, 0, 1, pf.Clock(10, 1, 0, 2))
    assert clocks.charge("first", 7) == 0
    assert (clocks.of("first").remaining, clocks.of("first").moves_to_go) == (11, 2)
    assert clocks.charge("second", 10.5) == 0.5


def test_byoyomi_is_free_for_each_move_and_does_not_add_up():
    clocks = Clocks(TimeControl.read("1+5b", None, None))
    assert [clocks.charge("first", seconds) for seconds in (5.5, 1, 5, 5.25)] == [0, 0, 0, 0.25]


def test_running_out_of_time_loses(game, monkeypatch):
    readings = iter(range(1000))  # each move takes a second
    monkeypatch.setattr(referee, "perf_counter", lambda: next(readings))
    first = Scripted(game)
    played = play(first, Scripted(game), TimeControl.read("2+0.25", None, None))
    assert (played.winner, played.reason, len(played.moves)) == ("second", "time", 4)
    assert [limits.clock.remaining for limits in first.limits] == [2, 1.25, 0.5]


def test_an_illegal_move_forfeits_and_a_resignation_loses(game):
    played = play(Scripted(game), Scripted(game, answer=pf.Analysis.of_move("7")))
    assert (played.winner, played.reason) == ("first", "illegal-move")
    assert "column 7 is full" in played.forfeit
    resigns = pf.Analysis([pf.Line(["1"], pf.Score(-1))], resign=True)
    played = play(Scripted(game, answer=resigns), Scripted(game))
    assert (played.winner, played.reason, played.forfeit) == ("second", "resignation", None)


@pytest.mark.parametrize(
    ("values", "depth", "expected"),
    [
        ((-0.95, 0.95), 1, ("second", "adjudication", 4)),
        ((0.95, 0.95), 1, (None, "move-limit", 12)),
        ((0.95, -0.5), 1, (None, "move-limit", 12)),
        ((0.01, 0.0), 1, (None, "adjudication", 7)),
        ((0.0, 0.0), 0, (None, "move-limit", 12)),
    ],
)
def test_adjudication_needs_both_players_opinions(game, values, depth, expected):
    rules = Adjudication.read("win=0.9,draw=0.05,plies=4,after=3", max_plies=12)
    played = play(*(Scripted(game, value, depth) for value in values), rules=rules)
    assert (played.winner, played.reason, len(played.moves)) == expected


def test_dead_stones_are_taken_off_before_a_game_of_go_is_scored():
    game = pf.game("go:size=9")
    passes = Scripted(game, answer=pf.Analysis.of_move("pass"))
    opening = Opening("(;SZ[9]AB[ea:ei][da:di]AW[fa:fi][ga:gi][ai])")
    played = play(passes, passes, opening=opening)
    assert opening.state(game).play_all("pass pass").outcome.winner == "second"
    assert (played.winner, played.margin) == ("first", 45 - 36 - 7.5)
