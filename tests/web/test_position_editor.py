"""Setting up positions by hand, in every built-in game."""

import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.core.board_editor import Placement
from plyforge.core.game import SIDES
from plyforge.games.catalog import BUILT_IN
from plyforge.web import uploads
from plyforge.web.library import Library
from plyforge.web.position_editor import PositionEditor
from plyforge.web.study import opened_body, opened_source

KINGS = "e1=white king, e8=black king"


def read(spec, pieces, side=0, rights=(), hands=None):
    placed = dict(item.split("=") for item in pieces.split(", ") if item)
    return PositionEditor(pf.game(spec), None).read(Placement(placed, hands or {}, side, rights))


def on(cells, piece):
    return ", ".join(f"{cell}={piece}" for cell in cells.split())


@pytest.mark.parametrize("spec", [*BUILT_IN, "chess:start=100"])
def test_what_stands_in_a_position_is_read_as_that_position(spec):
    game = pf.game(spec)
    for state in random_game(game.start(), seed=3, plies=70):
        editor = PositionEditor(game, state.position)
        placed = editor.to_json()["placement"]
        reading = editor.read(Placement(**placed | {"side": SIDES.index(placed["side"])}))
        again = game.position(reading["text"])
        assert (again.book_key(), again.to_move) == (state.book_key(), state.to_move)


@pytest.mark.parametrize(
    ("spec", "pieces", "cause"),
    [
        ("chess", "e1=white king", "Black has no king"),
        ("chess", f"{KINGS}, a8=white pawn", "a pawn stands on the first or the last rank"),
        ("chess", f"{KINGS}, e2=white rook", "Black is in check, but White is to move"),
        ("chess", "e1=white king, e2=black king", "Black is in check"),
        ("chess", f"{KINGS}, {on('a2 b2 c2 d2 e2 f2 g2 h2 a3', 'white pawn')}", "has 9 pawns"),
        (
            "chess",
            f"{KINGS}, {on('a2 b2 c2 d2 e2 f2 g2 h2', 'white pawn')}, {on('a1 b1', 'white queen')}",
            "White has 2 queens, but too few pawns are gone",
        ),
        ("chess", f"{KINGS}, {on('a1 h1 e4', 'black rook')}", "check from 3 pieces"),
        ("shogi", f"5a=white king, {on('7g 7e', 'black pawn')}", "Black has two pawns on file 7"),
        ("shogi", "5a=white king, 1b=black knight", "knight on 1b could never move"),
        ("checkers", "30=black man, 9=white man", "the black man on 30 would have been crowned"),
        ("checkers", "9=black man", "White has no pieces"),
        ("go", f"A1=white stone, {on('A2 B1', 'black stone')}", "the chain at A1 has no liberty"),
        ("connect4", "3,2=red disc", "a disc is floating in column 3"),
        ("connect4", on("1,1 2,1", "red disc"), "there are 2 Red and 0 Yellow"),
        ("tictactoe", f"{on('a1 a2 a3', 'X')}, {on('b1 b2 c3', 'O')}", "already has 3 in a row"),
    ],
)
def test_an_impossible_position_is_refused_with_its_cause(spec, pieces, cause):
    reading = read(spec, pieces)
    assert cause in reading["fault"]
    assert "text" not in reading


def test_only_rights_that_the_pieces_allow_are_offered_and_kept():
    pieces = f"{KINGS}, h1=white rook, b8=black rook, e5=white pawn, {on('d5 f5 h5', 'black pawn')}"
    reading = read("chess", pieces, rights=["h1", "a1", "b8", "d6"])
    assert [right for right, _ in reading["rights"]] == ["h1", "d6", "f6"]
    assert reading["text"] == "1r2k3/8/8/3pPp1p/8/8/8/4K2R w K d6 0 1"
    assert "only the pawn that has just moved" in read("chess", pieces, 0, ["d6", "f6"])["fault"]
    assert " w q - " in read("chess:chess960=on", pieces, rights=["b8"])["text"]


def test_shogi_has_hands_and_needs_only_one_king():
    hands = {"first:G": 1, "second:P": 17}
    assert read("shogi", "5a=white king, 5c=black pawn", 0, (), hands)["text"] == (
        "4k4/9/4P4/9/9/9/9/9/9 b G17p 1"
    )
    assert "5 gold" in read("shogi", "5a=white king", 0, (), {"first:G": 5})["fault"]


def test_go_keeps_the_size_rules_and_komi_of_the_position_that_is_edited():
    editor = PositionEditor(pf.game("go"), "(;SZ[9]RU[Japanese]KM[4.5];B[ee])")
    reading = editor.read(Placement({"A9": "white stone"}, {}, 1, []))
    assert reading["text"] == "(;SZ[9]KM[4.5]RU[Japanese]AW[aa]PL[W])"


@pytest.mark.parametrize("spec", [*BUILT_IN, "chess:start=100", "shogi:handicap=rook"])
def test_the_text_of_a_position_is_analysed_as_that_position(spec):
    game, library = pf.game(spec), Library([], {})
    *_, state = random_game(game.start(), seed=4, plies=4)
    if game.options.get("chess960"):  # whose castling standard chess would drop
        text = read(spec, f"{KINGS}, b8=black rook", rights=["b8"])["text"]
        state = game.position(text)
    source = opened_source(opened_body(uploads.record_in(state.position, game, library)), library)
    assert source.record.state_at().book_key() == state.book_key()


def test_strange_cells_and_pieces_and_games_with_no_editor_are_refused():
    with pytest.raises(pf.InputError, match="no cell 'z9'"):
        read("chess", "z9=white king")
    with pytest.raises(pf.InputError, match="no piece 'dragon'"):
        read("chess", "e1=dragon")
    with pytest.raises(pf.InputError, match="Nim cannot be set up"):
        read(ROOT / "examples" / "nim.py", "")
