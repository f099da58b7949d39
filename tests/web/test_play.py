"""Games over the socket: turns, clocks, counting, and what survives."""

import base64

import pytest
from serving import RefusedError

import plyforge as pf
from plyforge.arena.time_control import TimeControl
from plyforge.web.casual_game import CasualGame, Participant
from plyforge.web.library import Library

WALLS = "(;SZ[5]KM[0]AB[ca:ce]AW[da:de][ac])"


class Game:
    def __init__(self, visitor, game="tictactoe", first=None, second=None, id=None, **settings):
        self.visitor = visitor
        self.id = id or visitor.call("game.new", game=game, first=first, second=second, **settings)
        self.following = visitor.ask("game.follow", id=self.id)
        self.view = visitor.next(self.following)

    def until(self, is_so):
        if not is_so(self.view):
            self.view = self.visitor.next(self.following, until=is_so)
        return self.view

    def call(self, op, **args):
        return self.visitor.call(f"game.{op}", id=self.id, **args)

    def play(self, moves):
        for move in moves.split():
            ply = len(self.view["moves"])
            self.call("move", ply=ply, move=move)
            self.until(lambda view, ply=ply: len(view["moves"]) > ply and not view["thinking"])
        return self.view


def test_a_visitors_games_are_theirs_alone(visit):
    game, stranger = Game(visit()), visit()
    assert stranger.call("saved.list", kind="game") == []
    with pytest.raises(RefusedError, match="no such game"):
        stranger.call("game.move", id=game.id, ply=0, move="a1")
    stranger.call("saved.delete", id=game.id)
    assert len(game.play("a1")["moves"]) == 1
    game.visitor.call("saved.delete", id=game.id)
    with pytest.raises(RefusedError, match="no such game"):
        game.play("a2")


def test_two_tabs_share_a_game_and_a_stale_move_is_refused(visitor, visit):
    game = Game(visitor)
    twin = Game(visit(cookies=visitor.cookies), id=game.id)
    game.play("b2")
    with pytest.raises(RefusedError, match="moved on"):
        twin.play("a1")
    assert twin.until(lambda view: view["moves"])["moves"][0]["move"] == "b2"
    with pytest.raises(RefusedError, match="cannot play 'b2'"):
        twin.play("b2")


def test_undo_takes_back_the_reply_too_and_reopens_a_lost_game(visitor):
    game = Game(visitor, second="level-3")
    assert len(game.play("b2")["moves"]) == 2
    game.call("act", action="resign")
    assert game.until(lambda view: view["outcome"])["outcome"]["winner"] == "second"
    game.call("act", action="undo")
    assert game.until(lambda view: not view["moves"])["phase"] == "playing"
    with pytest.raises(RefusedError, match="no move to take back"):
        game.call("act", action="undo")


def test_bots_move_only_while_someone_follows(visitor):
    game = visitor.call("game.new", game="tictactoe", first="level-1", second="level-2")
    with pytest.raises(RefusedError, match="not your turn"):
        visitor.call("game.move", id=game, ply=0, move="a1")
    watched = Game(visitor, first="level-1", second="level-2")
    watched.until(lambda view: len(view["moves"]) >= 2)
    plies = {each["id"]: each["plies"] for each in visitor.call("saved.list", kind="game")}
    assert plies[game] == 0 < plies[watched.id]


def test_a_flag_falls_by_itself(visitor):
    game = Game(visitor, clock="0.05")
    game.play("a1")
    outcome = game.until(lambda view: view["outcome"])["outcome"]
    assert (outcome["winner"], outcome["reason"]) == ("first", "O ran out of time")


@pytest.mark.parametrize(("late", "winner"), [("w", None), ("b", "first")])
def test_a_flag_is_a_draw_against_a_side_that_cannot_mate(late, winner):
    start = pf.game("chess").position(f"4k3/8/8/8/8/8/4P3/4K3 {late} - - 0 1")
    seats = {"first": Participant("Ann", None), "second": Participant("Bo", None)}
    match = CasualGame(start, start, seats, TimeControl.read("1", None, None))
    assert match.lost(start.to_move, "time").ending == pf.Outcome(winner, "time")


def test_a_pause_keeps_the_time_that_was_used(visitor):
    game = Game(visitor, clock="3600")
    assert game.play("a1")["clocks"]["running"]
    game.call("pause", paused=True)
    clocks = game.until(lambda view: view["paused"])["clocks"]
    assert not clocks["running"]
    assert clocks["thought"] > 0


def test_clocks_and_dead_stones_come_back_from_storage():
    start = pf.game("go").position(WALLS)
    seats = {"first": Participant("Ann", None), "second": Participant("Bo", None)}
    match = CasualGame(start, start, seats, TimeControl.read("10+5b", None, None))
    match = match.played("B2", 99).played("pass", 12)
    assert match.played("B3", 15.5).ending == pf.Outcome("second", "time")
    match = match.played("pass", 4).toggled("D1")
    again = CasualGame.from_json(match.to_json(), Library([], {}))
    assert (again.phase, again.state, again.rows) == ("counting", match.state, match.rows)
    assert [again.clocks.of(side).remaining for side in seats] == [6, 0]


def test_playing_on_after_a_bots_pass_takes_back_no_stone():
    start = pf.game("go").position(WALLS)
    seats = {"first": Participant("You", None), "second": Participant("Bot", "level-1")}
    match = CasualGame(start, start, seats, TimeControl()).played("B2", 0)
    resumed = match.played("pass", 0).played("pass", 0).resumed()
    assert [row["move"] for row in resumed.rows] == ["B2", "pass"]


@pytest.mark.parametrize(("rules", "points"), [("Chinese", [15, 10.5]), ("Japanese", [11, 5.5])])
def test_each_sides_points_are_added_up(rules, points):
    start = pf.game("go").position(WALLS.replace("KM[0]", f"KM[0.5]RU[{rules}]"))
    assert start.point_totals() is None
    assert list(start.play_all("pass pass").agree(["A3"]).point_totals().values()) == points


def test_friends_may_give_their_names(visitor):
    seats = Game(visitor, names={"first": " Ann\nLee ", "second": ""}).view["seats"]
    assert [seat["name"] for seat in seats.values()] == ["Ann Lee", "O"]


def test_go_is_counted_disputed_and_recorded(visitor):
    game = Game(visitor, "go", position=WALLS)
    assert game.play("pass pass")["phase"] == "counting"
    assert (game.view["outcome"]["text"], game.view["scene"]["dead"]) == ("Black wins by 5", ["A3"])
    game.call("toggle", cell="A3")
    game.until(lambda view: view["outcome"]["text"] == "White wins by 6")
    game.call("act", action="resume")
    assert game.until(lambda view: not view["moves"])["phase"] == "playing"
    game.play("pass pass")
    game.call("act", action="accept")
    file = game.call("record")
    assert file["name"] == "go-black-white.sgf"
    assert b"RE[B+5]" in base64.b64decode(file["base64"])
