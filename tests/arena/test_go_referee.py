"""The referee's count in Go."""

import plyforge as pf
from plyforge.arena.adjudication import Adjudication
from plyforge.arena.games import ScheduledGame
from plyforge.arena.referee import Referee
from plyforge.arena.time_control import TimeControl
from plyforge.records import GameRecord
from plyforge.records.openings import Opening

GO = pf.game("go:size=7")
UNSETTLED = "(;SZ[7]KM[0.5]RU[Japanese]AB[ab:gb][af:df][dg]AW[ac:gc][ae:ge][ef][eg][bd][dd])"


class Scripted(pf.Player):
    """Plays its moves, and then passes."""

    def __init__(self, moves):
        super().__init__(GO)
        self.moves = iter(moves.split())

    def search(self, request):
        return pf.Analysis([pf.Line([next(self.moves, "pass")], pf.Score(0.0))])


def play(black, white):
    fixture = ScheduledGame(1, 1, 0, "a", "b", Opening(UNSETTLED))
    players = {"a": Scripted(black), "b": Scripted(white)}
    return Referee(GO, fixture, TimeControl(), Adjudication()).play(players.get)


def test_players_play_on_until_the_count_is_sure():
    played = play("", "pass B1")
    assert played.moves == ["pass", "pass", "pass", "B1", "pass", "pass"]
    assert (played.winner, played.reason) == ("second", "dead-stones-agreed")
    record = GameRecord.of(played.replayed(GO))
    assert record.state_at().settle().outcome.margin == played.margin


def test_players_who_add_nothing_get_the_estimate():
    played = play("", "")
    assert (played.moves, played.reason) == (["pass"] * 4, "unsure-count")
