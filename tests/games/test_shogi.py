import random

import cshogi
import pytest

import plyforge as pf
from plyforge.core.perft import perft
from plyforge.errors import IllegalMoveError, PositionError, UnreadableMoveError
from plyforge.games.shogi.sfen import HANDICAPS, START, ShogiMove, ShogiSetup
from plyforge.games.shogi.text import setup_of

SHOGI = pf.game("shogi")
MATSURI = "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w RGgsn5p 1"
MOST_MOVES = "R8/2K1S1SSk/4B4/9/9/9/9/9/1L1L1L3 b RBGSNLP3g3n17p 1"
ENTERED = "+R+BGG1SS2/+P+P+P+P5/4K4/9/9/9/9/9/4k4 b 10P 1"
ENTERED_BY_WHITE = "4K4/9/9/9/9/9/4k4/5+p+p+p+p/2ss1gg+b+r w 9p 1"


@pytest.mark.parametrize(
    ("sfen", "counts"),
    [
        (START, [30, 900, 25470, 719731, 19861490]),
        (MATSURI, [207, 28684, 4809015]),
        (MOST_MOVES, [593, 105677, 53393368]),
        ("4k4/9/9/9/9/9/9/9/9 b 16P 1", [72, 355]),
        ("r7k/6K2/7SP/4s2bb/9/9/9/9/9 b r4g2s4n4l17p 1", [4]),
        ("l7l/5bS2/p1np5/6Sk1/4p2B1/PSpPPn1G1/1P1G2g1N/2+l6/L1KN1+r3 b R3Pgs7p 1", [1]),
    ],
)
def test_published_perft(sfen, counts):
    state = SHOGI.position(sfen)
    assert [perft(state, depth + 1) for depth in range(len(counts))] == counts


def play_in_step(sfen, seed, plies):
    chance, state, board = random.Random(seed), SHOGI.position(sfen), cshogi.Board(sfen)
    for _ in range(plies):
        if state.outcome is not None and state.outcome.reason != "checkmate":
            return
        expected = {cshogi.move_to_usi(move) for move in board.legal_moves}
        listed = state.legal_moves()
        assert sorted(listed) == sorted(expected | ({"win"} if board.is_nyugyoku() else set()))
        if not expected:
            assert state.outcome.winner != state.to_move
            break
        move = chance.choice(sorted(expected))
        state = state.play(move)
        board.push_usi(move)
    assert setup_of(state.record) == ShogiSetup.from_sfen(board.sfen())
    assert SHOGI.position(state.position).key == state.key


def test_random_games_agree_with_cshogi():
    for seed in range(2000):
        play_in_step(MATSURI if seed % 8 else START, seed, 25 if seed % 8 else 150)
    for seed, sfen in enumerate([*HANDICAPS.values(), MOST_MOVES, ENTERED, ENTERED_BY_WHITE] * 5):
        play_in_step(sfen, seed, 100)


def test_a_pawn_drop_may_not_mate_when_the_defender_is_pinned():
    assert "P*1b" not in SHOGI.position("R6sk/9/7G1/9/9/9/9/9/K8 b P 1").legal_moves()
    assert "P*1b" in SHOGI.position("7sk/9/7G1/9/9/9/9/9/K8 b P 1").legal_moves()


def test_a_pushed_pawn_may_mate():
    state = SHOGI.position("7nk/9/7GP/9/9/9/9/9/K8 b - 1").play("1c1b")
    assert (state.outcome.winner, state.outcome.reason) == ("first", "checkmate")


def test_having_no_move_loses_even_without_check():
    state = SHOGI.position("8k/6G2/7G1/9/9/9/9/9/K8 w - 1")
    assert (state.outcome.winner, state.outcome.reason) == ("first", "no-moves")


@pytest.mark.parametrize(
    ("sfen", "cycle", "winner", "reason"),
    [
        (START, "2h3h 8b7b 3h2h 7b8b", None, "repetition"),
        ("8k/9/9/9/7R1/9/9/9/K8 b - 1", "2e1e 1a2a 1e2e 2a1a", "second", "perpetual-check"),
        ("8k/9/9/9/8R/9/9/9/K8 w - 1", "1a2a 1e2e 2a1a 2e1e", "second", "perpetual-check"),
        ("8K/9/9/9/7r1/9/9/9/k8 w - 1", "2e1e 1a2a 1e2e 2a1a", "first", "perpetual-check"),
        ("8k/9/9/9/6R2/9/9/9/K8 b - 1", "3e1e 1a2a 1e3e 2a1a", None, "repetition"),
    ],
)
def test_the_fourth_repetition_ends_the_game(sfen, cycle, winner, reason):
    state = SHOGI.position(sfen).play_all(cycle.split() * 3)
    assert state.previous.outcome is None
    assert (state.outcome.winner, state.outcome.reason) == (winner, reason)
    assert state.play_on().outcome is None


def test_one_quiet_move_in_the_whole_repetition_makes_it_a_draw():
    checks, detour = "2e1e 1a2a 1e2e 2a1a ", "2e1e 1a2a 1e3e 2a1a 3e1e 1a2a 1e2e 2a1a "
    state = SHOGI.position("8k/9/9/9/7R1/9/9/9/K8 b - 1").play_all(detour + checks + "2e1e")
    assert (state.outcome.winner, state.outcome.reason) == (None, "repetition")


@pytest.mark.parametrize(("sfen", "winner"), [(ENTERED, "first"), (ENTERED_BY_WHITE, "second")])
def test_a_declaration_wins(sfen, winner):
    state = SHOGI.position(sfen).play("win")
    assert (state.outcome.winner, state.outcome.reason) == (winner, "declaration")
    assert SHOGI.position(state.position).outcome == state.outcome


@pytest.mark.parametrize(
    ("sfen", "move", "cause"),
    [
        (ENTERED.replace("10P", "9P"), "win", "28 points, and has 10 and 27"),
        (ENTERED_BY_WHITE.replace("9p", "8p"), "win", "27 points, and has 10 and 26"),
        ("+R+BGG1S3/+P+P+P+P5/4K4/9/9/9/9/9/4k4 b S10P 1", "win", "has 9 and 28"),
        (ENTERED.replace("4K4/9", "4K4/4g4"), "win", "in check"),
        (START, "win", "king must be in the promotion zone"),
        (START, "P*5e", "Black has no pawn in hand"),
        (START, "3c3d", "Black has no piece on 3c"),
        (START, "7g7e", "a pawn cannot move from 7g to 7e"),
        (START, "8h2b+", "bishop is blocked"),
        (START, "2h2g", "rook is blocked"),
        (START, "7g7f+", "farthest three ranks"),
        (START, "6i7h+", "a gold cannot promote"),
        (MATSURI, "P*1c", "White already has a pawn on file 1"),
        (MATSURI, "N*5h", "a knight on 5h could never move"),
        (MATSURI, "G*1a", "1a is occupied"),
        ("4k4/P8/9/9/9/9/9/9/4K4 b - 1", "9b9a", "a pawn must promote on 9a"),
        ("k3r4/9/9/9/9/9/9/4G4/4K4 b - 1", "5h4h", "leaves the king in check"),
        ("k3r4/9/9/9/9/9/9/9/4K4 b P 1", "P*1e", "leaves the king in check"),
        ("R6sk/9/7G1/9/9/9/9/9/K8 b P 1", "P*1b", "a pawn drop may not mate"),
    ],
)
def test_an_illegal_move_is_refused_with_the_rule(sfen, move, cause):
    with pytest.raises(IllegalMoveError, match=cause):
        SHOGI.position(sfen).play(move)


@pytest.mark.parametrize("text", ["", "7g", "7g7j", "K*5e", "P*5e+", "resign"])
def test_unreadable_moves(text):
    with pytest.raises(UnreadableMoveError, match="written like"):
        SHOGI.start().play(text)


@pytest.mark.parametrize(
    ("sfen", "cause"),
    [
        ("", "has 0 fields"),
        ("4k4/9/9 b - 1", "9 ranks, not 3"),
        ("4k5/9/9/9/9/9/9/9/9 b - 1", "rank a has 10 squares"),
        ("4k4/4Q4/9/9/9/9/9/9/9 b - 1", "'Q' on rank b"),
        ("4k4/9/4+G4/9/9/9/9/9/9 b - 1", "on rank c is not a piece"),
        ("4k4/9/9/9/9/9/9/9/9 x - 1", "b or w"),
        ("4k4/9/9/9/9/9/9/9/9 b K 1", "the hands"),
        ("4k4/9/9/9/9/9/9/9/9 b 2 1", "the hands"),
        ("4k4/9/9/9/9/9/9/9/9 b - -1", "not a move number"),
        ("9/9/9/9/9/9/9/9/9 b - 1", "no king"),
        ("3kk4/9/9/9/9/9/9/9/9 b - 1", "White has 2 kings"),
        ("4k4/9/9/9/9/9/+P8/9/9 b 9P9p 1", "19 pawns"),
        ("4k4/9/9/9/9/9/9/9/9 b 3R 1", "3 rooks"),
        ("4k4/9/9/9/9/P8/P8/9/9 b - 1", "Black has two pawns on file 9"),
        ("4k4/9/9/9/9/9/9/n8/9 b - 1", "White's knight on 9h could never move"),
        ("L3k4/9/9/9/9/9/9/9/9 b - 1", "Black's lance on 9a"),
        ("4k4/4G4/9/9/9/9/9/9/9 b - 1", "Black's turn, but White is in check"),
        ("startpos moves 7g7f 7g7f", "move 2"),
    ],
)
def test_an_unplayable_position_is_refused_with_the_cause(sfen, cause):
    with pytest.raises(PositionError, match=cause):
        SHOGI.position(sfen)


def test_other_spellings_of_positions_and_moves():
    after = SHOGI.start().play("7G7F")
    assert after.position == "lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL w - 2"
    for text in ("startpos moves 7g7f", f"position sfen {START} moves 7g7f"):
        assert SHOGI.position(text) == after
    assert SHOGI.position(START.removesuffix(" 1")) == SHOGI.start()
    assert SHOGI.position(MATSURI).read_move("g*5e") == "G*5e"


def test_a_handicap_takes_whites_pieces_and_gives_white_the_move():
    state = pf.game("shogi:handicap=rook-lance").start()
    assert state.position == "lnsgkgsn1/7b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
    assert state.to_move == "second"


def test_plain_moves_and_setups_write_what_they_read():
    assert ShogiMove.from_usi("8h2b+") == ShogiMove("8h", "2b", promotes=True)
    assert ShogiMove.from_usi("P*5e") == ShogiMove(None, "5e", drop="P")
    assert ShogiMove(None, "5e", drop="P").usi == "P*5e"
    setup = ShogiSetup.from_sfen(MATSURI)
    assert (setup.board["4b"], setup.hands["p"], setup.turn) == ("+P", 5, "w")
    assert setup.sfen == MATSURI
