"""The example of Hex: its rules against OpenSpiel's, its symmetry and its goal edges."""

import pyspiel
import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge import diagrams
from plyforge.diagrams import scenes
from plyforge.games.encodings import encoding_of
from plyforge.rules import Grid

HEX = pf.game(ROOT / "examples" / "hex.py")


def test_games_end_as_in_open_spiel():
    their_game = pyspiel.load_game("hex(board_size=11)")
    for seed in range(30):
        theirs = their_game.new_initial_state()
        *_, end = random_game(HEX.start().play_all("a2 k7"), seed)
        for move in end.moves:
            assert not theirs.is_terminal()
            theirs.apply_action(11 * (int(move[1:]) - 1) + ord(move[0]) - ord("a"))
        assert theirs.returns()[0] == (1 if end.outcome.winner == "first" else -1)


def test_a_swap_mirrors_the_stone():
    state = HEX.position("c1 swap")
    assert scenes.scene(state)["pieces"].keys() == {"a3"}
    row = " ".join(f"{column}9 {column}3" for column in "bcdefghijk")
    assert state.play_all(row).outcome.winner == "second"


def test_the_only_symmetry_is_a_half_turn():
    same, turned = encoding_of(HEX).symmetries
    assert turned.cells.tolist() == same.cells[::-1].tolist()
    assert turned.moves[-1] == 121  # the swap stays in place


def test_the_goal_edges_are_drawn():
    lines = HEX.start().draw().splitlines()
    assert lines[1].split() == lines[-1].split() == ["x"] * 11
    assert lines[2].split() == ["1", "o", *"." * 11, "o"]
    edges = [s["attributes"] for s in scenes.scene(HEX.start())["board"]["under"][-2:]]
    assert [edge["stroke"] for edge in edges] == ["#1c1c1e", "#fbfaf5"]
    assert all(edge["d"] in diagrams.svg(HEX.start()) for edge in edges)


@pytest.mark.parametrize(
    ("style", "edges"), [("hex", ("black", "url(x)")), ("go", ("red", "blue"))]
)
def test_edges_are_two_known_colours_of_a_hex_board(style, edges):
    with pytest.raises(ValueError, match="edges"):
        Grid([".."], style=style, edges=edges)
