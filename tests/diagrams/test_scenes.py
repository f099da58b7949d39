import json
import re
from collections import Counter
from xml.etree import ElementTree

import chess
import pytest
from support import ROOT, random_game

import plyforge
from plyforge import diagrams
from plyforge.diagrams import scenes, views
from plyforge.diagrams.pieces import art

EXAMPLES = sorted(str(path) for path in (ROOT / "examples").glob("*.py"))
GAMES = ["tictactoe", "connect4", "checkers", "chess", "shogi", "go:size=9", *EXAMPLES]


def after(spec, moves):
    return plyforge.game(spec).start().play_all(moves)


def gestures(state):
    return {gesture["move"]: gesture for gesture in scenes.scene(state)["moves"]}


@pytest.mark.parametrize("spec", GAMES, ids=lambda spec: spec.rpartition("/")[2])
def test_every_move_has_a_gesture_of_its_own_and_every_piece_a_drawing(spec):
    drawn = set(re.findall(r'id="pf-([a-z-]+)"', art()))
    for state in random_game(plyforge.game(spec).start(), seed=1, plies=120):
        scene = json.loads(json.dumps(scenes.scene(state)))
        cells, moves = scene["board"]["cells"].keys(), scene["moves"]
        assert [gesture["move"] for gesture in moves] == state.legal_moves()
        assert all(set(gesture["cells"]) <= cells for gesture in moves)
        ways = [(*g["cells"], g.get("choice", {}).get("art")) for g in moves if g["cells"]]
        assert len(set(ways)) == len(ways)
        assert scene["pieces"].keys() <= cells
        assert {piece["art"] for piece in scene["pieces"].values()} <= drawn
        assert bool(scene["announcement"]) == bool(state.moves)


def test_chess_pieces_and_check_agree_with_python_chess():
    for state in random_game(plyforge.game("chess").start(), seed=2, plies=150):
        board, scene = chess.Board(state.position), scenes.scene(state)
        assert {cell: piece["words"] for cell, piece in scene["pieces"].items()} == {
            chess.square_name(at): f"{chess.COLOR_NAMES[p.color]} {chess.piece_name(p.piece_type)}"
            for at, p in board.piece_map().items()
        }
        king = chess.square_name(board.king(board.turn))
        assert scene["check"] == (king if board.is_check() else None)


@pytest.mark.parametrize(
    ("spec", "moves", "words"),
    [
        ("chess", "f3 e5 g4 Qh4", "Black: queen d8 to h4, checkmate"),
        ("chess", "e4 a6 e5 d5 exd6", "White: pawn e5 takes en passant on d6"),
        ("chess", "e4 e5 Nf3 Nf6 Be2 Be7 O-O", "White: castles kingside"),
        ("shogi", "7g7f 3c3d 8h2b+", "Black: bishop 8h takes bishop 2b, promotes"),
        ("shogi", "7g7f 3c3d 8h2b+ 3a2b B*3c", "Black: bishop dropped on 3c, check"),
        ("checkers", "11-15 22-18 15x22", "Black: 15 jumps to 22, taking 18"),
        ("go:size=9", "A2 A1 B1", "Black: B1, capturing 1 stone"),
        ("connect4", "4", "X: red disc in column 4"),
    ],
)
def test_the_last_move_is_put_in_words(spec, moves, words):
    assert scenes.scene(after(spec, moves))["announcement"] == words


def test_a_shogi_drop_starts_from_the_hand():
    state = after("shogi", "7g7f 3c3d 8h2b+ 3a2b")
    pieces = scenes.scene(state)["pieces"]
    assert {cell for cell, piece in pieces.items() if piece.get("count")} == {"first:B", "second:B"}
    assert gestures(state)["B*5e"]["cells"] == ["first:B", "5e"]


def test_a_winning_line_is_found():
    assert scenes.scene(after("connect4", "1 1 2 2 3 3"))["winning"] == []
    won = after("connect4", "1 1 2 2 3 3 4")
    assert scenes.scene(won)["winning"] == ["1,1", "2,1", "3,1", "4,1"]
    assert scenes.scene(after("tictactoe", "a1 a2 b2 a3 c3"))["winning"] == ["c3", "b2", "a1"]


def test_dead_stones_toggle_by_chains_and_change_the_territory():
    walls = " ".join(f"D{row} E{row}" for row in range(1, 10))
    state = after("go:size=9", f"{walls} pass A1 pass A2 pass pass")
    assert Counter(scenes.scene(state)["territory"].values()) == {"second": 36}
    marked = views.toggle_dead(state, "A2")
    scene = scenes.scene(marked)
    assert scene["dead"] == ["A1", "A2"]
    assert Counter(scene["territory"].values()) == {"first": 27, "second": 36}
    assert scenes.scene(views.toggle_dead(marked, "A1"))["dead"] == []
    with pytest.raises(plyforge.PositionError, match="no stone on B5"):
        views.toggle_dead(state, "B5")


@pytest.mark.parametrize("spec", GAMES, ids=lambda spec: spec.rpartition("/")[2])
def test_a_diagram_is_well_formed_and_holds_all_that_it_refers_to(spec):
    *_, state = random_game(plyforge.game(spec).start(), seed=1, plies=1)
    picture = diagrams.svg(state, played=state.legal_moves()[0], bottom="second", latin=True)
    defined = {element.get("id") for element in ElementTree.fromstring(picture).iter()}
    assert set(re.findall(r"#(pf-[a-z-]+)", picture)) <= defined


def test_diagrams_on_one_page_share_their_pieces():
    state = after("chess", "e4")
    bare = diagrams.svg(state, standalone=False)
    assert "<defs>" not in bare
    shared = diagrams.definitions([bare, bare])
    assert shared.count('id="pf-white-king"') == shared.count('id="pf-white-wood"') == 1
    assert "shogi" not in shared


def test_a_flipped_diagram_has_its_pieces_opposite():
    start = after("chess", "")
    assert '"#pf-white-king" x="450" y="750"' in diagrams.svg(start)
    assert '"#pf-white-king" x="350" y="50"' in diagrams.svg(start, bottom="second")


def test_a_diagram_refuses_an_illegal_move_or_side():
    with pytest.raises(plyforge.IllegalMoveError):
        diagrams.svg(after("chess", ""), better="e5")
    with pytest.raises(plyforge.OptionError, match="side"):
        diagrams.svg(after("chess", ""), bottom="left")
