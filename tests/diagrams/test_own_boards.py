"""The boards of users' games: worked out from a drawing, or given by `board_grid`."""

import re
from xml.etree import ElementTree

import pytest
from support import ROOT

import plyforge
from plyforge import diagrams
from plyforge.diagrams import scenes

# Marks in a list, by rows. A move puts one down, or with two numbers moves one.
RULES = """
from plyforge.rules import ONGOING, Grid

class Position:
    def __init__(self):
        self.cells, self.turn = list({cells!r}), 0
    def moves(self):
        return {moves}
    def play(self, move):
        if isinstance(move, tuple):
            self.cells[move[1]], self.cells[move[0]] = self.cells[move[0]], "."
        else:
            self.cells[move] = "XO"[self.turn]
        self.turn = 1 - self.turn
    def to_move(self):
        return self.turn
    def outcome(self):
        return ONGOING
    def draw(self):
        return {drawing!r}.format(*self.cells)
"""
ANYWHERE = "[n for n, mark in enumerate(self.cells) if mark == '.']"
BARE = "{}{}{}\n{}{}{}\n{}{}{}"


@pytest.fixture
def own(tmp_path):
    def open_game(drawing=BARE, cells="." * 9, moves=ANYWHERE, grid=None):
        hook = f"    def board_grid(self):\n        return {grid}\n" if grid else ""
        source = RULES.format(drawing=drawing, cells=cells, moves=moves) + hook
        (tmp_path / "own.py").write_text(source, encoding="utf-8")
        return plyforge.game(tmp_path / "own.py")

    return open_game


def seen(state):
    """A scene's style, the art on each cell, and the cells of each move."""
    scene = scenes.scene(state)
    pieces = {cell: piece["art"] for cell, piece in scene["pieces"].items()}
    return scene["board"]["style"], pieces, {g["move"]: g["cells"] for g in scene["moves"]}


def example(name, moves=""):
    return plyforge.game(ROOT / "examples" / f"{name}.py").start().play_all(moves)


def test_othello_is_played_on_felt():
    style, pieces, moves = seen(example("othello"))
    assert (style, pieces["d4"], pieces["e4"]) == ("felt", "white-stone", "black-stone")
    assert moves == {cell: [cell] for cell in ("d3", "c4", "f5", "e6")}
    assert scenes.scene(example("othello", "d3"))["notes"] == ["Discs: Black 4, White 1"]


def test_a_forced_pass_is_called_one():
    state = example("othello", "d3 c3 b3 b2 f5 a3 a1 c1")
    assert seen(state)[2] == {"pass": []}
    assert scenes.scene(state.play("pass"))["announcement"] == "Black: pass, having no other move"


def test_chomp_keeps_its_board_as_it_is_eaten():
    assert seen(example("chomp", "a2 c1")) == (
        "grid",
        {"a1": "poison", "b1": "block"},
        {"b1": ["b1"]},
    )


def test_dots_and_boxes_is_played_on_the_gaps():
    state = example("dots_and_boxes", "a1b1 c2c3")
    style, pieces, moves = seen(state)
    assert (style, pieces) == ("dots", {"a1b1": "line-across", "c2c3": "line-down"})
    assert all(cells == [move] for move, cells in moves.items())
    assert scenes.scene(state)["notes"] == ["Boxes: A 0, B 0"]


def test_a_box_shows_who_closed_it():
    scene = scenes.scene(example("dots_and_boxes", "a1b1 a1a2 a2b2 b1b2 b1c1 c1c2 d1d2 b2c2"))
    boxes = {cell: piece["words"] for cell, piece in scene["pieces"].items() if "box" in cell}
    assert boxes == {"box a1": "won by B", "box b1": "won by A"}
    assert scene["notes"] == ["Boxes: A 1, B 1"]


def test_a_game_with_no_grid_falls_back_on_its_text_and_buttons(own):
    state = own("Some stones").start().play_all("0 5")
    style, _, moves = seen(state)
    assert (style, scenes.scene(state)["text"]) == ("text", state.draw())
    assert moves == {move: [] for move in state.legal_moves()}


@pytest.mark.parametrize(
    "drawing",
    [
        BARE,
        BARE + "\nturn:\n1",
        "{} {} {}\n{} {} {}\n{} {} {}\nYour turn",
        " {} | {} | {}\n---+---+---\n {} | {} | {}\n---+---+---\n {} | {} | {}",
        "+---+\n|{}{}{}|\n|{}{}{}|\n|{}{}{}|\n+---+",
        "3 {} {} {}\n2 {} {} {}\n1 {} {} {}\n  a b c",
        "  a b c\n3 {} {} {} 3\n2 {} {} {} 2\n1 {} {} {} 1\n  a b c",
    ],
)
def test_a_grid_is_found_and_numbered_moves_are_placed_by_what_they_change(own, drawing):
    style, pieces, moves = seen(own(drawing).start().play_all("0 5"))
    assert (style, pieces) == ("grid", {"a3": "cross", "c2": "nought"})
    assert (moves["1"], moves["6"]) == (["b3"], ["a1"])


def test_the_kind_of_board_follows_from_the_first_position(own):
    assert seen(own("{} {} {}\n {} {} {}\n  {} {} {}").start())[0] == "hex"
    assert seen(own(moves="[6, 7, 8]").start())[0] == "rack"
    style, pieces, moves = seen(own(cells="pb....PB?", moves="[(6, 3), (7, 1)]").start())
    assert (style, moves) == ("chess", {"6-3": ["a1", "a2"], "7-1": ["b1", "b3"]})
    arts = ["black-pawn", "black-bishop", "white-pawn", "white-bishop", "light-counter"]
    assert list(pieces.values()) == arts


def test_a_table_in_the_position_is_the_board_when_nothing_is_drawn(tmp_path):
    (tmp_path / "bare.py").write_text("""
from plyforge.rules import ONGOING, Record, field
class Position(Record):
    board = field(int, 2, 3)
    turn: int
def start(pos): pass
def moves(pos): return [n for n in range(6) if pos.board[n // 3, n % 3] == 0]
def play(pos, move):
    pos.board[move // 3, move % 3] = 1 - 2 * pos.turn
    pos.turn = 1 - pos.turn
def to_move(pos): return pos.turn
def outcome(pos): return ONGOING
""")
    style, pieces, moves = seen(plyforge.game(tmp_path / "bare.py").start().play_all("0 5"))
    assert (style, pieces, moves["3"]) == ("grid", {"a2": "cross", "c1": "nought"}, ["a1"])


def test_a_drawing_stays_text_in_a_diagram(own):
    picture = ElementTree.fromstring(diagrams.svg(own("<script>&").start()))
    assert "".join(picture.itertext()) == "<script>&"


def test_the_documented_hook_gives_nim_a_board(tmp_path):
    page = (ROOT / "docs" / "boards.md").read_text(encoding="utf-8")
    [hook] = [code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "Grid" in code]
    (tmp_path / "nim.py").write_text((ROOT / "examples" / "nim.py").read_text() + hook)
    style, pieces, moves = seen(plyforge.game(tmp_path / "nim.py").start())
    assert (style, pieces, moves) == seen(example("nim"))
    assert (style, len(pieces), moves["c1"], moves["c5"]) == ("felt", 12, ["5c"], ["1c"])


@pytest.mark.parametrize(
    ("grid", "problem"),
    [
        ("'X.O'", "must return"),
        ("Grid('X.O')", "lists, not one string"),
        ("Grid([])", "from 1 to 26"),
        ("Grid(['..'], columns='abc')", "2 columns, but 3 names"),
        ("Grid(['..'], columns='aa')", "same name"),
        ("Grid(['..'], style='marble')", "not 'marble'"),
        ("Grid(['..'], pieces={'X': 'dragon'})", "'dragon' is none of the pieces"),
        ("Grid(['..'], moves={0: ['z9']})", "the move 0 needs"),
    ],
)
def test_a_faulty_grid_is_blamed_on_its_line(own, grid, problem):
    game = own(grid=grid)
    with pytest.raises(plyforge.RulesError, match=rf"own\.py:\d+: .*{problem}"):
        scenes.scene(game.start())
    assert not plyforge.check(game, positions=10).passed
