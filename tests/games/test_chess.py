import random
import re

import chess
import pytest
from support import data, random_game

import plyforge as pf
from plyforge.games.chess import search_hooks
from plyforge.jit import kernel

GAME = pf.game("chess")
CHESS960 = pf.game("chess:chess960=on")
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
REASONS = {
    chess.Termination.CHECKMATE: "checkmate",
    chess.Termination.STALEMATE: "stalemate",
    chess.Termination.INSUFFICIENT_MATERIAL: "insufficient-material",
}


def assert_perft(position, counts, most_nodes, game=GAME):
    state = game.position(position)
    affordable = [(int(depth), int(n)) for depth, n in counts if int(n) <= most_nodes]
    affordable = affordable or [tuple(map(int, counts[0]))]
    assert [(depth, pf.perft(state, depth)) for depth, _ in affordable] == affordable, position


@pytest.mark.parametrize(("name", "most_nodes"), [("standard", 5_000_000), ("random", 200_000)])
def test_perft_suites(name, most_nodes):
    for line in data(f"chess/perft/{name}.epd").read_text().splitlines():
        assert_perft(line, re.findall(r"D(\d+) (\d+)", line), most_nodes)


def test_tricky_perft():
    blocks = re.split(r"^id ", data("chess/perft/tricky.perft").read_text(), flags=re.M)[1:]
    assert len(blocks) > 10
    for block in blocks:
        game = CHESS960 if block.startswith(("xfen", "asymmetrical")) else GAME
        position = re.search(r"^epd (.*)", block, re.M)[1]
        assert_perft(position, re.findall(r"^perft (\d+) (\d+)", block, re.M), 20_000_000, game)


def test_chess960_perft():
    for line in data("chess/chess960/perft.epd").read_text().splitlines():
        assert_perft(line, re.findall(r"D(\d+) (\d+)", line), 1_000_000, CHESS960)


def expected_reason(board):
    if not any(board.legal_moves) or board.is_insufficient_material():
        return "stalemate" if board.is_stalemate() else REASONS[board.outcome().termination]
    if board.halfmove_clock >= 100:
        return "fifty-moves"
    return "repetition" if board.is_repetition(3) else None


@pytest.mark.parametrize("seed", range(4))
def test_random_games_agree_with_python_chess(seed):
    for number in range(12):
        start = GAME.position(KIWIPETE) if number % 2 else GAME.start()
        board = chess.Board(start.position)
        for state in random_game(start, 100 * seed + number):
            if state.last_move:
                move = chess.Move.from_uci(state.last_move)
                assert state.previous.label(state.last_move) == board.san(move)
                assert state.previous.read_move(board.san(move)) == state.last_move
                board.push(move)
            assert state.position == board.fen()
            assert (state.outcome and state.outcome.reason) == expected_reason(board)
            assert state.can_win("first") != board.has_insufficient_material(chess.WHITE)
            assert set(state.play_on().legal_moves()) == {m.uci() for m in board.legal_moves}


def test_evaluation_is_the_same_for_both_colours():
    for seed in range(6):
        for state in random_game(GAME.start(), seed, plies=200):
            mirrored = GAME.position(chess.Board(state.position).mirror().fen())
            assert state.evaluate() == mirrored.evaluate(), state.position


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("4k3/8/8/3N4/8/8/P7/4K3 w", "4k3/8/8/8/8/8/P7/N3K3 w"),  # a central knight
        ("4k3/p7/8/6P1/8/8/8/4K3 w", "4k3/7p/8/6P1/8/8/8/4K3 w"),  # a passed pawn
        ("r2q2k1/5ppp/8/8/8/8/5PPP/R2Q2K1 w", "r2q2k1/5ppp/8/8/8/8/PPP5/R2Q2K1 w"),  # shelter
        ("7k/8/5K2/8/8/8/8/R7 w", "8/8/8/4k3/8/8/8/R6K w"),  # a cornered king
    ],
)
def test_evaluation_knows(better, worse):
    assert GAME.position(better).evaluate() > GAME.position(worse).evaluate()


@kernel
def exchange(pos, move):
    threshold = -2000
    while search_hooks.gains(pos, move, threshold + 10):
        threshold += 10
    return threshold


@pytest.mark.parametrize(
    ("position", "move", "gain"),
    [
        ("4k3/8/8/3p4/8/8/8/3RK3 w", "Rxd5", 100),
        ("4k3/8/4p3/3p4/8/8/8/3RK3 w", "Rxd5", -420),
        ("3rk3/8/8/3p4/8/8/3R4/3RK3 w", "Rxd5", 100),  # the second rook backs the first
        ("3qk3/3r4/8/3p4/8/8/3R4/3RK3 w", "Rxd5", -420),
        ("4k3/5p2/8/6N1/2B5/8/8/4K3 w", "Bxf7", 100),  # the king cannot take back
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "exd6", 100),
        ("4k3/8/4p3/8/8/2N5/8/4K3 w", "Nd5", -330),
    ],
)
def test_static_exchange(position, move, gain):
    state = GAME.position(position)
    assert exchange(state.record, state.code_of(move)) == gain


@pytest.mark.parametrize(("rank_8", "extra"), [("k3r3", ""), ("k7", "h1g3")])
def test_en_passant_counts_for_repetition_only_if_legal(rank_8, extra):
    state = GAME.position(f"{rank_8}/3p4/8/4P3/8/8/8/4K2N b - - 0 1")
    state = state.play_all("d7d5 " + "h1g3 a8b8 g3h1 b8a8 " * 2 + extra)
    assert state.outcome == pf.Outcome(None, "repetition")


def test_capturing_a_rook_ends_its_castling():
    assert (
        GAME.position("r3k2r/8/8/8/8/8/1B6/4K3 w kq - 0 1").play("b2h8").position.split()[2] == "q"
    )


def test_rights_that_the_board_denies_are_dropped():
    state = GAME.position("4k3/8/8/8/8/8/8/R3K1R1 w KQ e6 0 1")
    assert state.position.split()[2:4] == ["Q", "-"]
    assert "e1g1" not in state.legal_moves()


def test_mate_outranks_the_fifty_move_rule():
    state = GAME.position("k7/2K5/8/8/8/8/8/1R6 w - - 99 80")
    assert state.play("Ra1").outcome == pf.Outcome("first", "checkmate")
    assert state.play("Rb2").outcome == pf.Outcome(None, "fifty-moves")


def test_a_game_can_go_on_past_a_claimable_draw():
    drawn = GAME.start().play_all("Nf3 Nf6 Ng1 Ng8 " * 2)
    assert drawn.legal_moves() == []
    with pytest.raises(pf.GameOverError, match="repetition"):
        drawn.play("e4")
    assert drawn.play_on().play_all("Nf3 Nf6 Ng1 Ng8 e4").outcome is None


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ("", "empty"),
        ("8/8/8/8/8/8/8/4K3 w", "Black has no king"),
        ("k7/8/8/8/8/8/8/KK6 w", "White has 2 kings"),
        ("k7/8/8/8/8/8/8/K6P w", "pawn"),
        ("k7/8/8/8/8/8/8/R3K3 w", "Black is in check"),
        ("kK6/8/8/8/8/8/8/8 w", "in check"),
        ("k7/8/8/8/8/8/4K3 w", "8 ranks"),
        ("k8/8/8/8/8/8/8/4K3 w", "rank 8 has 9"),
        ("k7/8/8/8/8/8/8/4K2X w", "'X'"),
        ("k7/8/8/8/8/8/8/4K3 x", "side to move"),
        ("k7/8/8/8/8/8/8/4K3 w HAha -", "castling"),
        ("k7/8/8/8/8/8/8/4K3 w - e4", "en passant"),
        ("k7/8/8/8/8/8/8/4K3 w - - -1 1", "counter"),
        ("k7/8/8/8/8/8/8/4K3 w - - 0 99999999999", "counter"),
    ],
)
def test_unplayable_positions_are_refused(position, cause):
    with pytest.raises(pf.PositionError, match=cause):
        GAME.position(position)


def test_unreachable_positions_play_as_python_chess_plays_them():
    chance, tried = random.Random(1), 0
    while tried < 300:
        board = chess.Board.empty()
        squares = chance.sample(range(8, 56), chance.randint(3, 40))
        symbols = ["K", "k", *chance.choices("QQRBNPqrbnp", k=len(squares) - 2)]
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, symbols), strict=True)))
        if not board.was_into_check():
            tried += 1
            moves = GAME.position(board.fen()).play_on().legal_moves()
            assert sorted(moves) == sorted(move.uci() for move in board.legal_moves)


def test_who_can_possibly_win_agrees_with_python_chess():
    chance, lone = random.Random(2), 0
    for _ in range(1500):
        board = chess.Board("8/8/8/8/8/8/8/K6k w")
        for square in chance.sample(range(24, 56), chance.randint(0, 4)):
            board.set_piece_at(square, chess.Piece.from_symbol(chance.choice("BBNNPRQbbnnprq")))
        if not board.was_into_check():
            state = GAME.position(board.fen())
            lacks = [board.has_insufficient_material(side) for side in (chess.WHITE, chess.BLACK)]
            assert [not state.can_win("first"), not state.can_win("second")] == lacks, board.fen()
            lone += any(lacks)
    assert lone > 100
    assert pf.game("connect4").start().can_win("second")


@pytest.mark.parametrize("null", ["0000", "--", "Z0"])
def test_a_null_move_can_be_played_but_is_never_legal(null):
    before = GAME.start().play_all("e4 a6 e5 d5")
    board = chess.Board(before.position)
    board.push(chess.Move.null())
    after = before.play(null)
    assert (after.position, after.last_move, before.label(null)) == (board.fen(), "0000", "--")
    assert after.key == GAME.position(after.position).key
    assert GAME.start().play_all(after.moves) == after
    assert "0000" not in before.legal_moves()
    with pytest.raises(pf.IllegalMoveError, match="may not pass"):
        before.read_move(null)


def test_no_null_move_in_check_or_after_the_end():
    with pytest.raises(pf.IllegalMoveError, match="in check"):
        GAME.start().play_all("e4 f5 Qh5 --")
    with pytest.raises(pf.GameOverError):
        GAME.position("k7/2Q5/8/8/8/8/8/K7 b").play("--")
    with pytest.raises(pf.MoveError):
        pf.game("connect4").start().play("--")


def test_nothing_repeats_across_a_null_move():
    assert GAME.start().play_all("-- -- " * 3).outcome is None
    shuffle = "Nf3 Nf6 Ng1 Ng8 "
    assert GAME.start().play_all(f"{shuffle} -- -- {shuffle}").outcome is None
    assert GAME.start().play_all(f"-- -- {shuffle * 2}").outcome.reason == "repetition"


@pytest.mark.parametrize("spec", ["alphabeta:book=on", "amateur", "mcts"])
def test_players_search_on_after_a_null_move(spec):
    before = GAME.start().play_all("e4 e5 Bc4 Nc6 Qh5")
    with pf.player(spec, GAME, seed=1) as player:
        player.analyze(before, nodes=2000)
        assert player.analyze(before.play("--"), nodes=2000).move == "h5f7"


def test_the_position_with_most_moves():
    position = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
    assert len(GAME.position(position).legal_moves()) == 218


def test_epd():
    line = '4k3/8/8/8/8/8/8/R3K3 w Q - bm Ra8+ O-O-O; id "a; b"; hmvc 7;'
    assert GAME.position(line).position.endswith("w Q - 7 1")


@pytest.mark.parametrize(
    ("text", "move"),
    [
        ("0-0", "e1g1"),
        ("o-o-o!?", "e1c1"),
        ("Ne5xf7", "e5f7"),
        ("♘f7", "e5f7"),
        ("nf7", "e5f7"),
        ("de6", "d5e6"),
        ("E2A6", "e2a6"),
        ("bxa6", "e2a6"),
        ("g2-g4", "g2g4"),
    ],
)
def test_loose_spellings(text, move):
    assert GAME.position(KIWIPETE).read_move(text) == move


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("Nd2", pf.AmbiguousMoveError),
        ("a7a8", pf.AmbiguousMoveError),
        ("O-O", pf.IllegalMoveError),
        ("b8", pf.IllegalMoveError),
        ("hello", pf.UnreadableMoveError),
    ],
)
def test_bad_moves_quote_the_move_and_the_position(text, error):
    position = "1n2k3/P7/8/8/8/8/8/1N2KN2 w - - 0 1"
    with pytest.raises(error, match=f"'{text}' in '{position}'"):
        GAME.position(position).play(text)
