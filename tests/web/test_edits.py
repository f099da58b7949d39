"""A study as a value: its result, its history, and what its downloads hold."""

import io
import json
import random

import chess.pgn
import pytest
from sgfmill import sgf

import plyforge as pf
from plyforge.errors import InputError
from plyforge.records.model import Markup
from plyforge.review.storage import findings_of
from plyforge.web import edits, limits
from plyforge.web.documents import document_in
from plyforge.web.library import Library
from plyforge.web.study import Study, StudySource, opened_body, opened_source

KIF = "1 ７六歩(77)\n2 ３四歩(33)\n3 ２六歩(27)\n4 投了\n"


def study_of(text, game=None):
    (record,) = pf.parse_records(text, game)
    return Study.load(opened_source(opened_body(record), Library([], {})), None, None)


def play(study, node, moves):
    return edits.play(study, node, moves.split(), is_being_reviewed=False)


def reloaded(study):
    return Study.load(study.source, document_in(json.dumps(study.to_json()), "tree"), study.review)


def movetext(study):
    return " ".join(pf.record_text(study.record).partition("\n\n")[2].split())


def reviewed(study, made=1.0):
    review = pf.review_record(study.reviewed_record, "alphabeta", depth=9)
    stored = {"line": study.tree.moves, "made": made, "findings": findings_of(review)}
    return study.up_to_date(study.source, stored)


def test_the_result_follows_the_main_line():
    study = study_of('[PlyCount "4"] [Termination "time"] 1. f3 e5 2. e4 (2. g4 Qh4#) Nc6 1-0')
    mated, _ = edits.promote(study, 5)
    assert (movetext(mated)[-8:], mated.outcome) == ("Qh4# 0-1", pf.Outcome("second", "checkmate"))
    assert edits.promote(mated, 3)[0].record == study.record
    cut, _ = edits.delete(study, 4)
    assert (cut.outcome, cut.tags["PlyCount"], "Termination" in cut.tags) == (None, "3", False)


@pytest.mark.parametrize("comment", ["", "*He was tired.\n"])
def test_a_shogi_game_without_its_last_move_has_no_result(comment):
    study = study_of(KIF + comment)
    assert study.outcome == pf.Outcome("first", "resignation")
    text = pf.record_text(edits.delete(study, 3)[0].record, "kifu")
    assert "中断" in text
    assert "勝ち" not in text
    longer, _ = play(study, study.tree.end, "8c8d")
    (back,) = pf.parse_records(pf.record_text(longer.record, "kifu"))
    assert (len(back.moves), back.outcome) == (3, study.outcome)


def test_a_shogi_variation_brings_its_own_ending():
    study = study_of(KIF + "\n変化：3手\n3 投了\n")
    promoted, _ = edits.promote(study, study.rows[-1]["id"])
    assert promoted.outcome == pf.Outcome("second", "resignation")


def test_moves_after_a_finished_game_are_a_variation_in_every_reader():
    study, _ = play(study_of("1. e4 e5 {Enough.} 1-0"), 2, "Nf3 Nc6")
    assert movetext(study) == "1. e4 e5 {Enough.} (1... e5 2. Nf3 Nc6) 1-0"
    theirs = chess.pgn.read_game(io.StringIO(pf.record_text(study.record)))
    assert (len(list(theirs.mainline())), theirs.errors) == (2, [])
    assert study_of(pf.record_text(study.record)).rows == study.rows
    assert movetext(play(study_of("1. e4 e5 *"), 2, "Nf3")[0]) == "1. e4 e5 2. Nf3 *"

    go, _ = play(study_of("(;SZ[9]RE[B+R];B[ee])"), 1, "C3")
    assert len(sgf.Sgf_game.from_string(pf.record_text(go.record)).get_main_sequence()) == 2
    assert study_of(pf.record_text(go.record)).rows == go.rows


@pytest.mark.parametrize(
    ("text", "other", "cells", "format"),
    [
        *((KIF, "8c8d", ("2g", "2f"), format) for format in ("kif", "kifu", "ki2", "ki2u", "csa")),
        ("1. 11-15 22-18 1-0", "23-19", ("9", "13"), "pdn"),
        ("1. e4 e5 1-0", "c5", ("g1", "f3"), "pgn"),
        ("(;SZ[9]RE[B+R];B[ee];W[cc])", "G7", ("A1", "C3"), "sgf"),
    ],
)
def test_every_format_holds_the_whole_study(text, other, cells, format):
    study, node = play(study_of(text), 1, other)
    study, _ = edits.comment(study, node, "preface", "Or", "")
    study, _ = edits.comment(study, 2, "comment", "A {plan}\nin [two] lines", "")
    study, _ = edits.toggle_glyph(study, 2, 16)
    study, _ = edits.toggle_markup(study, 2, Markup("arrow", cells, "red" * (format != "sgf")))
    back = study_of(pf.record_text(study.record, format))
    shown, read = ([row | {"label": ""} for row in each.rows] for each in (study, back))
    assert (read, back.outcome) == (shown[:-1] if format == "csa" else shown, study.outcome)


def random_edit(study, chooser):
    node = chooser.choice(list(study.tree.nodes))
    moves = study.state(node).legal_moves()
    drawn = Markup("circle", (chooser.choice(["a1", "b2"]),), "red")
    choices = [lambda: edits.toggle_markup(study, node, drawn), lambda: edits.promote(study, node)]
    choices += [lambda: edits.comment(study, node, "comment", f"{chooser.random()}", "")]
    choices += [lambda: play(study, node, chooser.choice(moves))] * 4 * bool(moves)
    choices += [lambda: edits.delete(study, node)] * bool(node)
    choices += [lambda: edits.toggle_glyph(study, node, chooser.choice([1, 2, 14]))] * bool(node)
    return chooser.choice(choices)()[0]


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_are_undone_and_redone_across_restarts(seed):
    chooser, study = random.Random(seed), study_of("1. b2 a1 2. c3 1-0", "tictactoe")
    records = [study.record]
    for _ in range(40):
        if (after := random_edit(study, chooser)) is not study:
            study = reloaded(after)
            records.append(study.record)
    for record in reversed(records[:-1]):
        study = reloaded(study.undone()[0])
        assert study.record == record
    with pytest.raises(InputError, match="nothing to undo"):
        study.undone()
    for record in records[1:]:
        study = reloaded(study.redone()[0])
        assert study.record == record


def test_the_history_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNDO_STEPS", 3)
    study = study_of("1. e4 *")
    for _ in range(5):
        study, _ = edits.toggle_glyph(study, 1, 1)
    assert len(study.history.back) == 3


def test_two_tabs_that_write_one_comment_both_keep_their_words():
    study = study_of("1. e4 {[%eval 0.3] Old.} *")
    for text, was in [("Old. Ann's.", "Old."), ("Old. Bo's.", "Old."), ("Cy's.", "Gone.")]:
        for _ in ("sent", "sent again after a lost connection"):
            study = edits.comment(study, 1, "comment", text, was)[0]
    assert study.tree[1].comment == "[%eval 0.3] Old. Bo's. Ann's.\nCy's."
    with pytest.raises(InputError, match="10,000 characters"):
        edits.comment(study, 1, "preface", "x" * 10_001, "")


def test_a_command_that_is_typed_in_a_comment_does_not_double_it():
    study, was = study_of("1. e4 {[%eval 0.3]} *"), ""
    for text in "See [%cal Gg1", "See [%cal Gg1f3] and", "See [%cal Gg1f3] and on.":
        for _ in ("sent", "sent again after a lost connection"):
            study = edits.comment(study, 1, "comment", text, was)[0]
        was = text
    assert study.tree[1].comment == "[%eval 0.3] [%cal Gg1f3] See and on."


def test_a_reviews_notes_are_there_once_and_outlast_an_undo():
    study, _ = edits.comment(study_of("1. b2 b1 2. a1 *", "tictactoe"), 2, "comment", "Mine.", "")
    once = reviewed(study)
    assert (once.rows[2]["glyphs"], once.rows[2]["ownComment"]) == ((4,), "Mine.")
    assert reviewed(once, made=2.0).record == once.record
    assert reviewed(study_of(pf.record_text(once.record))).record == once.record
    undone = movetext(once.undone()[0])
    assert (undone.count("Blunder"), undone.count("Mine")) == (1, 0)
    longer, _ = play(once, 3, "c3")
    assert (longer.tree.moves, longer.review) == (once.tree.moves, once.review)


def game_source(moves, outcome=None):
    record = pf.GameRecord.of(pf.game("tictactoe").start().play_all(moves), outcome=outcome)
    return StudySource.of(record, is_played=True, notices=[])


def test_notes_stay_with_their_moves_as_a_game_goes_on_and_is_taken_back():
    study, _ = edits.comment(Study.load(game_source("b2 a1"), None, None), 2, "comment", "Hm.", "")
    study = study.up_to_date(game_source("b2 a1 c3 c1", pf.Outcome("first", "time")), None)
    assert movetext(study) == "1. b2 a1 {Hm.} 2. c3 c1 1-0"
    assert movetext(study.undone()[0]) == "1. b2 a1 2. c3 c1 1-0"
    study = reloaded(study.up_to_date(game_source("b2 a3"), None))
    assert movetext(study) == "1. b2 a3 (1... a1 {Hm.}) *"
    for edit, node in (edits.delete, 1), (edits.promote, 2):
        with pytest.raises(InputError, match="only in Play"):
            edit(study, node)


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("1. e4 e5 *", 2),
        ("(;B[ee])", 1),
        ("1. e4 {Now what?} e5 *", 0),
        ('[FEN "k7/8/2K5/8/8/8/8/7R w - - 0 1"] 1. Kc7 Ka7 2. Ra1# *', 0),
        ("(;SZ[9]AB[ba]AW[aa];B[ab])", 0),
        ('[White "Ann"] 1. e4 *', 0),
    ],
)
def test_only_bare_moves_open_at_their_end(text, node):
    assert study_of(text).first_node == node
