"""Games over the socket: turns, clocks, counting, and what survives."""

import base64

import pytest
from serving import RefusedError
from sitting import WALLS, Game

import plyforge as pf
from plyforge.arena.time_control import TimeControl
from plyforge.web.casual_game import CasualGame, Participant
from plyforge.web.library import Library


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
    assert not game.play("a1")["clocks"]["running"]  # the second side's first move is free too
    game.play("a2")
    outcome = game.until(lambda view: view["outcome"])["outcome"]
    assert (outcome["winner"], outcome["reason"]) == ("second", "X ran out of time")


@pytest.mark.parametrize(("late", "winner"), [("w", None), ("b", "first")])
def test_a_flag_is_a_draw_against_a_side_that_cannot_mate(late, winner):
    start = pf.game("chess").position(f"4k3/8/8/8/8/8/4P3/4K3 {late} - - 0 1")
    seats = {"first": Participant("Ann", None), "second": Participant("Bo", None)}
    match = CasualGame(start, start, seats, TimeControl.read("1", None, None))
    assert match.flagged().ending == pf.Outcome(winner, "time")


def test_a_pause_keeps_the_time_that_was_used(visitor):
    game = Game(visitor, clock="3600")
    assert game.play("a1 a2")["clocks"]["running"]
    game.call("pause", paused=True)
    clocks = game.until(lambda view: view["paused"])["clocks"]
    assert not clocks["running"]
    assert clocks["thought"] > 0


def test_redo_brings_back_all_that_undo_took_until_another_move_is_made():
    start = pf.game("go").position(WALLS)
    seats = {"first": Participant("Ann", None), "second": Participant("Bo", None)}
    match = CasualGame(start, start, seats, TimeControl()).played("pass", 1).played("pass", 2)
    over = match.toggled("A3").accepted()
    back = over.undone("first").undone("first")
    back = CasualGame.from_json(back.to_json(), Library([], {}))
    assert back.rows == ()
    assert back.redone().redone().to_json() == over.to_json()
    with pytest.raises(pf.InputError, match="nothing has been taken back"):
        back.played("B2", 0).redone()


@pytest.mark.parametrize(("bots_side", "agrees"), [("first", False), ("second", True)])
def test_a_bot_agrees_to_a_draw_only_if_it_has_no_better(visitor, bots_side, agrees):
    turn = "b" if bots_side == "first" else "w"
    position = f"4k3/pp6/8/8/8/8/PP6/3QK3 {turn} - - 0 1"
    game = Game(visitor, "chess", position=position, **{bots_side: "level-1"})
    if agrees:
        game.call("act", action="draw")
        assert game.until(lambda view: view["outcome"])["outcome"]["text"] == "Draw"
    else:
        with pytest.raises(RefusedError, match="Level 1 declines the draw"):
            game.call("act", action="draw")


def test_a_rematch_changes_sides_but_keeps_a_handicap(visitor):
    for name, options, sides in ("tictactoe", {}, ["second"]), ("go", {"handicap": 2}, ["first"]):
        game = Game(visitor, name, second="level-1", options=options)
        game.call("act", action="resign")
        assert Game(visitor, id=game.call("rematch")).view["mine"] == sides


def test_a_shogi_record_says_that_a_draw_was_agreed(visitor):
    game = Game(visitor, "shogi")
    game.call("act", action="draw")
    text = base64.b64decode(game.call("record")["base64"]).decode()
    assert next(pf.parse_records(text)).outcome == pf.Outcome(None, "agreement")
    assert "引き分け" in text


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"options": {"width": 3, "height": 3, "k": 5}}, "a line of 5 does not fit on a 3x3 board"),
        ({"position": "?"}, "bad position '?'"),
    ],
)
def test_refusals_use_no_internal_name(visitor, asked, words):
    for _ in range(2):
        with pytest.raises(RefusedError) as refusal:
            Game(visitor, "mnk", **asked)
        assert str(refusal.value).startswith(words)


def test_clocks_and_dead_stones_come_back_from_storage():
    start = pf.game("go").position(WALLS)
    seats = {"first": Participant("Ann", None), "second": Participant("Bo", None)}
    match = CasualGame(start, start, seats, TimeControl.read("10+5b", None, None))
    match = match.played("B2", 99).played("E2", 99).played("B4", 3).played("pass", 12)
    assert match.played("B3", 12.5).ending == pf.Outcome("second", "time")
    match = match.played("pass", 1).toggled("D1")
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
