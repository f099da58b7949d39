import numpy as np
import pytest
from support import random_game

import plyforge as pf
from plyforge.games.shogi import movegen, search_hooks
from plyforge.games.shogi.sfen import FILES, RANKS, ShogiSetup
from plyforge.games.shogi.weights import IN_HAND, ON_BOARD

SHOGI = pf.game("shogi")
MATSURI = "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w RGgsn5p 1"
STATES = [
    state
    for seed in range(20)
    for state in random_game(SHOGI.position(MATSURI) if seed % 2 else SHOGI.start(), seed, 80)
    if state.outcome is None
][::4]


def turned(state):
    """The same position with the colours exchanged."""
    setup = ShogiSetup.from_sfen(state.position)
    opposite = str.maketrans(FILES + RANKS, FILES[::-1] + RANKS[::-1])
    board = {square.translate(opposite): piece.swapcase() for square, piece in setup.board.items()}
    hands = {piece.swapcase(): count for piece, count in setup.hands.items()}
    return SHOGI.position(ShogiSetup(board, hands, "w" if setup.turn == "b" else "b").sfen)


def worth(sfen):
    return SHOGI.position(sfen).evaluate()


def test_the_evaluation_favours_neither_colour():
    assert [state.evaluate() for state in STATES] == [turned(state).evaluate() for state in STATES]


def test_a_pawn_is_worth_about_a_hundred():
    start = SHOGI.start()
    assert 70 < start.evaluate() - worth(start.position.replace("PPPPPPPPP", "1PPPPPPPP")) < 130


def test_a_castle_is_worth_more_than_its_pieces():
    top = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP"
    assert worth(f"{top}/1B1RG1SK1/LNS2G1NL b - 1") > worth(f"{top}/KB1RG1S2/LNS2G1NL b - 1") + 100


def test_a_piece_in_hand_is_worth_more_against_an_exposed_king():
    def gold_in_hand(board):
        return worth(f"{board} b G 1") - worth(f"{board} b - 1")

    exposed, sheltered = "7k1/9/6+P2/9/9/9/9/9/K8", "6gk1/6s2/9/9/9/+P8/9/9/K8"
    assert gold_in_hand(exposed) > gold_in_hand(sheltered) + 20


def test_the_checks_are_the_moves_that_give_check():
    out = np.zeros(SHOGI.max_moves, np.int64)
    for state in STATES:
        listed = out[: movegen.forcing_moves(state.record, out)].tolist()
        checks = [move for move in state.legal_codes() if state.play_code(move).threatened]
        assert sorted(listed) == sorted(checks)


def test_noisy_moves_are_the_captures_and_the_promotions_that_matter():
    for state in (state for state in STATES if not state.threatened):
        board, legal = ShogiSetup.from_sfen(state.position).board, state.legal_moves()

        def is_noisy(move, board=board, legal=legal):
            if board.get(move[:2], "").upper() in ("P", "B", "R") and move[:4] + "+" in legal:
                return move.endswith("+")
            return move[2:4] in board

        assert sorted(state.noisy_moves()) == sorted(filter(is_noisy, legal))


PAWN, SILVER, ROOK = (int(ON_BOARD[kind] + IN_HAND[kind]) for kind in (1, 4, 6))


@pytest.mark.parametrize(
    ("sfen", "move", "gain"),
    [
        ("k8/9/9/9/4p4/9/9/4R4/8K b - 1", "5h5e", PAWN),
        ("k8/9/9/4s4/4p4/9/9/4R4/8K b - 1", "5h5e", PAWN - ROOK),
        ("k8/9/9/4s4/4p4/9/9/4R4/4L3K b - 1", "5h5e", PAWN - ROOK + SILVER),
        ("k8/9/9/4p4/9/9/9/9/8K b S 1", "S*5e", -SILVER),
        ("9/9/9/4k4/4p4/9/9/4R4/8K b - 1", "5h5e", PAWN - ROOK),
        ("9/9/9/4k4/4p4/9/9/4R4/4L3K b - 1", "5h5e", PAWN),
    ],
)
def test_static_exchange(sfen, move, gain):
    state = SHOGI.position(sfen)
    assert search_hooks.gains(state.record, state.code_of(move), gain)
    assert not search_hooks.gains(state.record, state.code_of(move), gain + 1)


@pytest.mark.parametrize(
    ("sfen", "move", "plies"),
    [
        ("3sks3/9/4+P4/9/9/+B8/9/9/9 b S2rb4gs4n4l17p 1", "9f5b", 3),
        ("+R+BGG1SS2/+P+P+P+P5/4K4/9/9/9/9/9/4k4 b 10P 1", "win", 1),
    ],
)
def test_alpha_beta_wins(sfen, move, plies):
    analysis = pf.player("alphabeta", SHOGI).analyze(SHOGI.position(sfen), nodes=200_000)
    assert (analysis.move, analysis.score.result, analysis.score.plies) == (move, "win", plies)
