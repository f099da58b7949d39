"""Diagrams for a handout: numbered stones, a crop, a record's marks and a caption."""

from xml.etree import ElementTree

import pytest
from support import run

import plyforge as pf
from plyforge import diagrams

SVG = "{http://www.w3.org/2000/svg}"
# Black's 7 takes a ko, White's 10 takes it back where 4 stood, and Black then passes.
KO = "B2 C2 A3 B3 B4 C4 J9 D3 C3 H9 H8 B3 pass"


def go(moves, size=9):
    return pf.game("go", size=size).start().play_all(moves)


def texts(picture, sizes=None):
    found = ElementTree.fromstring(picture).iter(f"{SVG}text")
    chosen = (each for each in found if sizes is None or each.get("font-size") in sizes)
    return [each.text.replace("\xa0", " ") for each in chosen]


def numbers(picture):
    """Each number on a stone, with the stone's colour."""
    root = ElementTree.fromstring(picture)
    stones = {use.get("x") + use.get("y"): use.get("href") for use in root.iter(f"{SVG}use")}
    return {
        int(text.text): stones[f"{text.get('x')}{float(text.get('y')) - 18.2:g}"].split("-")[1]
        for text in root.iter(f"{SVG}text")
        if text.get("font-size") == "52"
    }


def window(picture):
    return ElementTree.fromstring(picture).find(f"{SVG}svg").get("viewBox")


def test_captured_stones_keep_their_numbers_and_later_moves_there_are_footnotes():
    picture = diagrams.svg(go(KO), numbered_from=1)
    assert numbers(picture) == {n: "black" if n % 2 else "white" for n in range(1, 12)}
    assert texts(picture)[-1] == "12 at 4, 13 pass"


def test_a_later_figure_starts_from_the_board_as_it_then_stood():
    picture = diagrams.svg(go(KO), numbered_from=10, renumber=True)
    assert numbers(picture) == {1: "white", 2: "black", 3: "white"}
    assert texts(picture)[-1] == "4 pass"
    assert texts(diagrams.svg(go(KO), numbered_from=5))[-1] == "12 at B3, 13 pass"


@pytest.mark.parametrize(
    ("crop", "bottom", "box"),
    [
        ("auto", None, "0 1466 766 566"),  # A1 to G5, with the margins of two edges
        ("bottom-left", None, "0 966 1066 1066"),
        ("top-right", None, "966 0 1066 1066"),
        ("e5:C3", None, "266 1466 300 300"),
        ("auto", "white", "1266 0 766 566"),
    ],
)
def test_a_crop_keeps_the_margin_only_at_an_edge(crop, bottom, box):
    assert window(diagrams.svg(go("C3 E2", 19), crop=crop, bottom=bottom)) == box


def test_a_move_outside_the_crop_is_a_footnote():
    picture = diagrams.svg(go("C3 G7 D3"), numbered_from=1, crop="bottom-left")
    assert texts(picture)[-1] == "2 at G7"


@pytest.mark.parametrize(
    ("game", "moves", "settings", "complaint"),
    [
        ("chess", "e4", {"numbered_from": 1}, "Chess has no stones to number"),
        ("chess", "e4", {"crop": "auto"}, "such as Go's, can be cropped"),
        ("go:size=9", "E5", {"numbered_from": 2}, "the moves are 1 to 1"),
        ("go:size=9", "", {"numbered_from": 1}, "no move has been played"),
        ("go:size=9", "E5", {"renumber": True}, "also give the move"),
        ("go:size=9", "E5", {"crop": "A1:T19"}, "within A1:J9, not 'A1:T19'"),
    ],
)
def test_what_cannot_be_drawn_is_refused(game, moves, settings, complaint):
    with pytest.raises(pf.OptionError, match=complaint):
        diagrams.svg(pf.game(game).start().play_all(moves), **settings)


def test_show_draws_a_records_labels_and_a_caption_and_protects_files(tmp_path):
    record, out = tmp_path / "problem.sgf", tmp_path / "figure.svg"
    record.write_text("(;SZ[9]AB[bg][cg]AW[bh]LB[ch:<a];B[ch]LB[dh:z];W[ah])")
    show = ["show", "go", "--record", record, "--svg", out, "--crop", "auto"]
    assert "Black to move" in run(*show, "--ply", 0, "--caption", "Kill <it> \x07& win").stdout
    assert texts(out.read_text("utf-8"))[-2:] == ["<a", "Kill <it>  & win"]
    run(*show, "--numbered-from", 1)
    assert numbers(out.read_text("utf-8")) == {1: "black", 2: "white"}
    out.write_text("mine")
    assert "--force" in run(*show, status=2).stderr
    assert "need --svg" in run("show", "go", "--crop", "auto", status=2).stderr
    assert out.read_text() == "mine"
