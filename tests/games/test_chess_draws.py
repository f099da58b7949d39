"""Drawn endings and fortresses. The benchmark has other positions."""

import chess
import pytest

import plyforge as pf

GAME = pf.game("chess")
NODES = 150_000

DRAWS = {
    "Philidor's defence": "4k3/7R/r7/3KP3/8/8/8/8 w",
    "rook and pawn against queen": "6k1/6p1/5r2/8/8/8/3Q4/6K1 w",
    "wrong bishop": "7k/8/8/6KP/7P/3B4/8/8 w",
    "blocked knight pawn": "1k6/1p6/1P6/3K4/8/3B4/8/8 w",
    "blocked rook pawn": "6k1/7p/7P/4K3/8/8/1B6/8 w",
    "advanced knight pawn against queen": "8/6k1/6p1/5r2/3K4/8/1Q6/8 w",
    "locked board": "8/4k3/8/1p1p1p1p/1P1P1P1P/8/3BK3/8 w",
    "Vancura's defence": "R7/6k1/P4r2/8/2K5/8/8/8 w",
    "rook before its pawn": "R7/P5k1/8/8/8/5K2/8/r7 w",
    "king before its rook pawn": "K7/P2k4/8/8/8/8/7R/1r6 w",
    "long side": "r7/4K1k1/3RP3/8/8/8/8/8 b",
    "frontal checks": "3r4/8/8/5k2/3P4/3K4/8/4R3 w",
    "doubled pawns": "8/3k4/8/3P4/3PK3/7r/R7/8 w",
    "three against two": "8/5pk1/6p1/8/5PPP/r7/1R4K1/8 w",
    "opposite bishops": "8/3k1b2/8/3PP3/3K1B2/8/8/8 w",
    "rook and bishop against rook": "8/4k3/1r6/8/3KB3/8/8/5R2 w",
    "rook and knight against rook": "8/4k3/1r6/8/3KN3/8/8/5R2 w",
    "wrong rook pawn": "7k/8/8/6KP/8/8/2b5/R7 w",
    "Karstedt's fortress": "6k1/6b1/8/4n3/4K3/8/8/1Q6 w",
}
WINS = {
    "Lucena's position": "1K6/1P1k4/8/8/8/8/r7/2R5 w",
    "passive defence": "5rk1/R7/5PK1/8/8/8/8/8 w",
    "king cut off": "2r5/8/8/2P2k2/2K5/8/8/4R3 w",
    "king too far from a rook pawn": "K7/P4k2/8/8/8/8/4R3/1r6 w",
    "right bishop": "7k/8/8/6KP/7P/4B3/8/8 w",
    "queen against a centre pawn's rook": "8/4k3/3p4/2r5/8/8/5Q2/6K1 w",
    "opposite bishops, pawns far apart": "8/3k4/8/1P3P2/4K3/2b5/4B3/8 w",
    "two bishops against knight": "8/8/3nk3/8/8/2BBK3/8/8 w",
}


def pawns(player, position):
    score = player.analyze(GAME.position(position), nodes=NODES).score
    return 100 * score.value if score.points is None else score.points


@pytest.fixture
def player():
    return pf.player("best", GAME, threads=1, memory=4)


@pytest.mark.parametrize("name", DRAWS)
def test_a_textbook_draw_shows_within_a_pawn(player, name):
    assert abs(pawns(player, DRAWS[name])) < 1


@pytest.mark.parametrize("name", WINS)
def test_a_textbook_win_stays_one(player, name):
    assert pawns(player, WINS[name]) > 1.25


def test_the_rules_hold_for_either_colour_and_wing():
    for position in (*DRAWS.values(), *WINS.values()):
        board = chess.Board(position)
        images = [board, board.mirror(), board.transform(chess.flip_horizontal)]
        assert len({GAME.position(image.fen()).evaluate() for image in images}) == 1, position


def test_a_lead_fades_without_progress_whatever_the_table_holds(player):
    walled_off = "8/4k3/8/p1p1p1p1/P1P1P1P1/8/4K3/1B1B4 w - - {} 90"
    fresh, stale, nearly_drawn = (pawns(player, walled_off.format(n)) for n in (0, 40, 60))
    assert nearly_drawn < stale < 0.7 * fresh
    assert pawns(player, walled_off.format(0)) > 0.8 * fresh
