import random

import chess
import pytest
from support import run

import plyforge as pf
from plyforge.core.inference import move_indices
from plyforge.diagrams.scenes import scene
from plyforge.games.chess.chess960 import read_fen
from plyforge.games.encodings import encoding_of

CHESS, CHESS960 = pf.game("chess"), pf.game("chess:chess960=on")
SHUFFLED = "nrbbqkrn/pppppppp/8/8/8/8/PPPPPPPP/NRBBQKRN w KQkq - 0 1"


def test_starts_have_scharnagls_numbers():
    starts = {CHESS960.random_start(random.Random(seed)).position for seed in range(3000)}
    assert len(starts) > 900
    assert starts <= {chess.Board.from_chess960_pos(number).fen() for number in range(960)}
    for number in (0, 1, 4, 16, 96, 518, 959):
        game = pf.game("chess", start=number)
        assert game.start().position == chess.Board.from_chess960_pos(number).fen()
        assert game.random_start(random.Random(1)) == game.start() == game.position("startpos")
        assert game.start().is_variant()
    assert CHESS.random_start(random.Random(1)) == CHESS.start()


@pytest.mark.parametrize("options", ["start=960", "start=5,chess960=off"])
def test_bad_options_are_refused(options):
    with pytest.raises(pf.OptionError, match="start"):
        pf.game(f"chess:{options}")


def bare_start(chance):
    """A start with little but kings and rooks, so that castling comes often."""
    board = chess.Board.from_chess960_pos(chance.randrange(960))
    for square, piece in board.piece_map().items():
        if piece.piece_type not in (chess.KING, chess.ROOK) and chance.random() < 0.75:
            board.remove_piece_at(square)
    return bare_start(chance) if board.was_into_check() else board


def test_random_games_agree_with_python_chess():
    chance, castlings = random.Random(1), 0
    for _ in range(250):
        board = bare_start(chance)
        state = CHESS960.position(board.fen())
        while board.castling_rights and state.outcome is None:
            assert state.position == board.fen()
            assert state.key == CHESS960.position(board.shredder_fen()).key
            assert state.key == CHESS.position(read_fen(CHESS, board.fen()).position).key
            assert set(state.legal_moves()) == {move.uci() for move in board.legal_moves}
            castles = list(board.generate_castling_moves())
            move = chance.choice(castles * 3 + list(board.legal_moves))
            assert state.label(move.uci()) == board.san(move)
            state = state.play(board.san(move))
            castlings += move in castles
            board.push(move)
    assert castlings > 100


def test_it_matters_which_rook_may_castle():
    inner, outer = (CHESS960.position(f"4k3/8/8/8/8/8/8/1K3R1R w {right} -") for right in "FH")
    assert [state.position.split()[2] for state in (inner, outer)] == ["F", "K"]
    assert inner.key != outer.key
    assert inner.read_move("O-O") == "b1f1"
    with pytest.raises(pf.PositionError, match="two rooks"):
        CHESS960.position("4k3/8/8/8/8/8/8/1K3R1R w FH -")


def test_the_rook_may_be_all_that_shields_the_king():
    assert "c1b1" not in CHESS960.position("4k3/8/8/8/8/8/8/qRK5 w Q -").legal_moves()


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        (SHUFFLED, True),
        (SHUFFLED.replace("KQkq", "GBgb"), True),
        ("4k3/8/8/8/8/8/8/R3K1R1 w GA -", True),
        ("r3k2r/8/8/8/8/8/8/R3K2R w HAha -", False),
        ("r3k2r/8/8/8/8/8/8/R3K1R1 w KQkq -", False),
        ("r4rk1/8/8/8/8/8/8/R4RK1 w KQkq -", False),
    ],
)
def test_chess_takes_a_position_that_is_plainly_of_chess960(position, expected):
    state = CHESS.position(position)
    assert state.is_variant() == expected
    assert CHESS.position(state.position) == state


@pytest.mark.parametrize("text", ["O-O", "e1g1", "e1h1", "Kxh1"])
def test_each_game_reads_the_others_castling(text):
    position = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
    assert CHESS.position(position).read_move(text) == "e1g1"
    assert CHESS960.position(position).read_move(text) == "e1h1"
    assert CHESS.position(position) != read_fen(CHESS, position)


def test_a_kings_step_is_not_taken_for_castling():
    state = CHESS960.position("4k3/8/8/8/8/8/8/5K1R w K -")
    assert [state.label(move) for move in ("f1g1", "Kg1", "f1h1")] == ["Kg1", "Kg1", "O-O"]
    assert scene(state.play("O-O"))["announcement"] == "White: castles kingside"


def test_castling_has_one_place_in_the_policy():
    encoding = encoding_of(pf.game("chess"))
    position = "r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1"
    usual, shuffled = (move_indices(encoding, g.position(position)) for g in (CHESS, CHESS960))
    assert usual.tolist() == shuffled.tolist()
    for home in ("RK5R", "5RKR", "2RKR3"):
        indices = move_indices(encoding, CHESS960.position(f"k7/p7/8/8/8/8/8/{home} w KQ -"))
        assert len(set(indices)) == len(indices)


def test_search_mates_by_castling():
    state = CHESS960.position("2rkr3/2p1p3/8/8/8/8/8/RK6 w Q -")
    with pf.player("alphabeta", CHESS960) as player:
        assert state.label(player.analyze(state, depth=3).move) == "O-O-O#"


def test_the_shipped_book_serves_the_orthodox_start_alone():
    line = "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6"
    orthodox, shuffled = CHESS960.start().play_all(line), pf.game("chess:start=7").start()
    assert "e1h1" in pf.open_book(CHESS960).moves(orthodox)
    assert pf.opening_name(orthodox) == pf.opening_name(CHESS.start().play_all(line))
    assert pf.open_book(shuffled.game).moves(shuffled) == {}
    assert pf.opening_name(shuffled.play("e4")) is None


def test_a_book_keeps_its_own_start(tmp_path):
    game = pf.game("chess:start=7")
    pf.build_book(game, lines=["g3 g6"], out=tmp_path / "seven.book")
    book = pf.open_book(CHESS960, tmp_path / "seven.book")
    assert book.moves(CHESS960.position(game.start().position)) == {"g2g3": 1}
    assert book.moves(CHESS960.start()) == {}


def test_a_tournament_plays_each_drawn_start_from_both_sides():
    players = ["random:name=a", "random:name=b"]
    games = pf.tournament(CHESS960, players, games=8, max_plies=20, seed=1, jobs=1).games
    firsts = {}
    for game in games:
        assert game.opening_plies == 0
        firsts.setdefault(game.position, set()).add(game.first)
    assert list(firsts.values()) == [{"a", "b"}] * 4


def test_play_draws_a_start_from_its_seed():
    shown = run("play", CHESS960.spec, "--vs", "human", "--seed", 5, input="quit\n").stdout
    assert CHESS960.random_start(random.Random(5)).draw() in shown
