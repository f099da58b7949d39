"""Games with dice on the server, which does all the rolling."""

import base64
import json

import pytest
from dice_games import EINSTEIN, PIG
from serving import RefusedError, Server
from sitting import Game, linked

import plyforge as pf

SHORT_PIG = f"{PIG}:goal=10"
LUCKY_GAME = "roll 1 roll 6 roll 3 roll 1 roll 2 hold roll 6 roll 6"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dice")
    with Server(folder, SHORT_PIG, EINSTEIN, "--watch", folder) as running:
        yield running


def plies(view):
    return [row["move"] for row in view["moves"]]


def play_first_moves(game, count):
    for _ in range(count):
        game.play(game.view["scene"]["moves"][0]["move"])
    return plies(game.view)


def test_neither_undo_nor_a_restart_gives_other_rolls(server, visit):
    game = Game(visit(), "einstein.py", clock="600")
    assert [row["side"] for row in game.view["moves"]] == [None] * 13
    assert (game.view["mover"], game.view["clocks"]["running"]) == ("first", False)
    played = play_first_moves(game, 4)
    assert [row.get("number") for row in game.view["moves"][13::2]] == [1, 2, 3, 4]
    for _ in range(4):
        game.call("act", action="undo")
    with pytest.raises(RefusedError, match="no move to take back"):
        game.call("act", action="undo")
    server.kill()
    server.start()
    game = Game(visit(cookies=game.visitor.cookies), id=game.id)
    assert plies(game.view) == played[:13]
    other = game.play(game.view["scene"]["moves"][-1]["move"])
    assert plies(other)[13] != played[13]
    assert play_first_moves(game, 3)[14::2] == played[14::2]
    assert plies(Game(visit(), "einstein.py").view) != played[:13]


def test_a_player_cannot_choose_an_outcome_or_learn_the_seed(server, visitor):
    game = Game(visitor, "pig.py")
    with pytest.raises(RefusedError, match="cannot play '6'"):
        game.play("6")
    view = game.play("roll")
    assert view["scene"]["dice"]["words"] == f"First rolled {plies(view)[1]}"
    game.call("move", ply=0, move="roll")  # as after a lost connection
    assert plies(Game(visitor, id=game.id).view) == plies(view)
    assert '"dice": "' not in json.dumps([view, visitor.call("study.get", id=game.id)])
    (row,) = visitor.call("saved.list", kind="game")
    assert (row["moves"], row["preview"]) == (1, "1. roll")


def test_a_game_by_link_is_not_rolled_until_the_friend_has_come(visit):
    assert Game(visit(), "einstein.py", invite="second").view["moves"] == []
    host, guest = linked(visit, "einstein.py")
    assert plies(host.view) == plies(guest.view)
    assert host.call("premoves", ply=13) == []
    host.call("act", action="resign")
    host.call("rematch")
    again = Game(host.visitor, id=guest.call("rematch"))
    assert len(plies(again.view)) == 13
    assert plies(again.view) != plies(host.view)


def test_analysis_rolls_or_picks_an_outcome_and_refuses_the_tree(visitor):
    id = visitor.call("study.open", game="einstein.py")["id"]
    scene = visitor.call("study.position", id=id, node=0)["scene"]
    assert [move["probability"] for move in scene["moves"]] == pytest.approx([1 / 6] * 6)
    with pytest.raises(RefusedError, match="dice are to be rolled"):
        visitor.call("study.analyse", id=id, node=0, analyst="mcts")
    assert visitor.call("study.play", id=id, node=0, moves=["4"]) == 1
    assert visitor.call("study.roll", id=id, node=1) == 13
    with pytest.raises(RefusedError, match="no roll to make"):
        visitor.call("study.roll", id=id, node=13)
    for op, size in ("alphabeta", {"depth": 2}), ("mcts", {"simulations": 30}):
        with pytest.raises(RefusedError, match="the search tree does not support chance"):
            visitor.call(f"explore.{op}", id=id, node=13, **size)


def test_a_review_gives_rolls_luck_and_no_second_try(visitor):
    id = visitor.call("study.open", game="pig.py", text=LUCKY_GAME)["id"]
    visitor.call("review.start", id=id, analyst="alphabeta", seconds=0.05)
    following = visitor.ask("review.follow", id=id)
    review = visitor.next(following, until=lambda status: not status["progress"])["review"]
    assert (review["mistakes"], review["swings"][0]) == ([11], 8)
    assert review["luck"][0] == -review["luck"][1]
    with pytest.raises(RefusedError, match="nobody chose"):
        visitor.call("review.retry", id=id, ply=2, move="6")
    assert visitor.call("review.retry", id=id, ply=11, move="roll")["verdict"] is None


def test_watched_and_uploaded_games_count_moves_and_keep_rolls(server, visitor):
    cup = server.folder / "cup"
    games = pf.tournament(EINSTEIN, ["random", "first"], games=2, seed=1, out=cup).games
    lengths = [sum(not move.isdigit() for move in game.moves) for game in games]
    key = visitor.next(visitor.ask("watch.list"))["found"][0]["key"]
    watched = visitor.next(visitor.ask("watch.follow", key=key))
    assert [row["moves"] for row in watched["games"]] == lengths[::-1]
    contents = (cup / "games.pgn").read_bytes()
    file = visitor.upload("games.pgn", contents, "einstein.py")
    assert [row["moves"] for row in visitor.call("files.search", id=file)["games"]] == lengths
    for id in (
        visitor.call("watch.replay", key=key, number=1),
        visitor.call("files.open", id=file, number=1),
    ):
        nodes = visitor.call("study.get", id=id)["nodes"]
        assert [node["move"] for node in nodes[1:]] == games[0].moves
    text = base64.b64encode(contents).decode()
    with pytest.raises(RefusedError, match="a puzzle does not support chance"):
        visitor.call("puzzles.open", name="games.pgn", file=text, game="einstein.py")
