"""Arrows, marks and dead stones in records, as other programs read and write them."""

import io

import chess.pgn
import pytest
from sgfmill import sgf

import plyforge as pf
from plyforge.records import markup
from plyforge.records.model import Markup


def drawn_on(record, drawn):
    """The text of a record with markup on its first move."""
    record.root.children[0] = markup.with_markup(record.root.children[0], record.start, drawn)
    return pf.record_text(record, "kifu" if record.game.name == "shogi" else None)


def test_lichess_markup_is_read_and_written_as_python_chess_has_it():
    comment = "[%eval 0.3] Good. [%csl Rd5,Ge4][%cal Gg1f3, Yd2d4] [%foo 1]"
    (record,) = pf.parse_records(f"1. e4 {{ {comment} [%clk 0:01:00] }} *")
    node = record.root.children[0]
    found = markup.markup_of(node, record.start)
    assert [each.colour for each in found] == ["red", "green", "green", "yellow"]
    assert (markup.prose_of(node.comment), markup.command_in(node.comment, "eval")) == (
        "Good.",
        "0.3",
    )
    text = drawn_on(record, [*found[1:3], Markup("arrow", ("a2", "a4"), "blue")])
    theirs = chess.pgn.read_game(io.StringIO(text)).next()
    assert [arrow.pgn() for arrow in theirs.arrows()] == ["Ge4", "Gg1f3", "Ba2a4"]
    assert (theirs.eval().white().score(), theirs.clock()) == (30, 60)
    assert "[%foo 1]" in theirs.comments[0]


def test_an_arrow_to_its_own_cell_is_a_circle_and_one_to_nowhere_is_nothing():
    (record,) = pf.parse_records("{[%cal Ge2e2,Re4]} 1. e4 *")
    assert markup.markup_of(record.root, record.start) == [Markup("circle", ("e2",), "green")]


@pytest.mark.parametrize(
    ("game", "move", "cells"),
    [
        ("checkers", "11-15", ("9", "13")),
        ("shogi", "7g7f", ("2g", "2f")),
        ("connect4", "4", ("a, b", "]:")),
    ],
)
def test_any_cells_come_back(game, move, cells):
    drawn = [Markup("circle", cells[:1], "red"), Markup("arrow", cells, "green")]
    (back,) = pf.parse_records(drawn_on(pf.GameRecord.of(pf.game(game).start().play(move)), drawn))
    assert markup.markup_of(back.root.children[0], back.start) == drawn


def test_sgf_markup_is_read_and_written_as_sgfmill_has_it():
    (record,) = pf.parse_records("(;SZ[9];B[ee]TR[aa:ba]LB[cc:A]AR[aa:ii]CR[zz]N[kept])")
    found = markup.markup_of(record.root.children[0], record.start)
    assert found == [
        Markup("triangle", ("A9",)),
        Markup("triangle", ("B9",)),
        Markup("label", ("C7",), text="A"),
        Markup("arrow", ("A9", "J1")),
    ]
    text = drawn_on(record, [*found[1:], Markup("cross", ("A1",))])
    theirs = sgf.Sgf_game.from_string(text).get_last_node()
    assert (theirs.get("TR"), theirs.get("MA"), theirs.get("N")) == ({(8, 1)}, {(0, 0)}, "kept")
    assert (theirs.get("LB"), theirs.get("AR")) == ([((6, 2), "A")], [((8, 0), (0, 8))])


def test_agreed_dead_stones_are_in_the_record():
    start = pf.game("go").position("(;SZ[5]KM[0]RU[Chinese]AB[ca:ce]AW[da:de][ac])")
    counted = start.play_all("pass pass").agree(["A3"])
    text = pf.record_text(pf.GameRecord.of(counted))
    assert (2, 0) in sgf.Sgf_game.from_string(text).get_last_node().get("TB")
    (back,) = pf.parse_records(text)
    assert back.state_at().with_count(back.root.main_line()[-1].extras).outcome == counted.outcome


def test_a_warning_gives_the_number_of_an_illegal_move():
    (record,) = pf.parse_records("1. e4 e5 2. Nf3 Ke3 3. d4 *")
    assert "the game is cut at Black's move 2, and 2 moves are left out" in record.warnings[0]
    assert "KQkq" not in record.warnings[0]
