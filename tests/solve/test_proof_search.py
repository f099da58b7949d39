import functools
import threading

import cshogi
import pytest
from support import data, random_game

import plyforge as pf
from plyforge.errors import GameOverError, InputError, OptionError
from plyforge.records import read_records
from plyforge.solve.proof.checker import checked_states
from plyforge.solve.proof.proofs import ProofError
from plyforge.solve.proof.search import ProofSearch
from plyforge.solve.tablebase import build_endgames
from plyforge.solve.tablebase.checkers.probing import TableEvaluator

CHESS, SHOGI, CHECKERS = map(pf.game, ("chess", "shogi", "checkers"))
MATSURI = "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w RGgsn5p 1"
ROOK_MATE = "k7/8/2K5/8/8/8/8/7R w - - {} 1"


@functools.cache
def search_for(game, memory=8):
    """Checkers gets empty tables: they steer the search, and share a compile with real ones."""
    return ProofSearch(game, memory, TableEvaluator() if game == CHECKERS else None)


def prove(state, memory=8, **question):
    """Ask, and check any proof that comes back."""
    finding = search_for(state.game, memory).prove(state, **question)
    assert (finding.proof is not None) == (finding.status == "proved")
    if finding.proof is not None:
        list(checked_states(finding.proof))
        assert len(finding.line) == finding.proof.plies
        assert state.play_all(finding.line).outcome.winner == finding.proof.attacker
    return finding


def plies_to_win(state, attacker, most):
    """The plain twin: the quickest win within `most` plies, or None."""

    def wins(state, plies):
        if state.outcome is not None or plies == 0:
            return state.outcome is not None and state.outcome.winner == attacker
        suffices = any if state.to_move == attacker else all
        return suffices(wins(state.play(move), plies - 1) for move in state.legal_moves())

    return next((plies for plies in range(1, most + 1) if wins(state, plies)), None)


def assert_agrees_with_twin(state, most):
    for attacker in ("first", "second"):
        expected = plies_to_win(state, attacker, most)
        finding = prove(state, attacker=attacker, plies=most)
        assert finding.status == ("proved" if expected else "disproved"), state
        assert len(finding.line) == (expected or 0), state


def test_tictactoe_agrees_with_plain_search():
    start = pf.game("tictactoe").start()
    assert prove(start).status == "disproved"
    for seed in range(25):
        for state in list(random_game(start, seed))[3:-1]:
            assert_agrees_with_twin(state, 6)


def test_checkers_kings_agree_with_plain_search_whatever_their_history():
    for seed in range(12):
        start = CHECKERS.position(("B:WK1:BK10,K19", "W:WK5,K14:BK4", "B:WK32:BK1")[seed % 3])
        for state in list(random_game(start, seed))[-13:-1:4]:
            assert_agrees_with_twin(state, 6)


def test_every_mate_in_two_is_proved_or_refuted():
    for record in read_records(data("chess/pgn/mate-in-2-latin1.pgn")):
        finding = prove(record.start, plies=3)
        if finding.status != "proved":
            assert finding.status == "disproved"
            assert plies_to_win(record.start, record.start.to_move, 3) is None


def test_the_published_shogi_problem():
    (record,) = read_records(data("shogi/kif/taichitsume.kif"))
    finding = prove(record.start, forcing=True)
    assert (finding.line[0], len(finding.line), finding.shortest) == (record.moves[0], 7, True)


def test_short_shogi_mates_agree_with_cshogi():
    mates = 0
    for seed in range(20):
        for state in list(random_game(SHOGI.position(MATSURI), seed, 40))[4:-1:3]:
            board = cshogi.Board(state.position)
            if not board.is_check():
                expected = bool(board.mate_move_in_1ply() or board.mate_move(5))
                finding = prove(state, forcing=True, plies=5)
                assert finding.status == ("proved" if expected else "disproved"), state
                mates += expected
    assert mates > 20


def test_forcing_leaves_out_quiet_moves():
    state = CHESS.position(ROOK_MATE.format(0))
    assert len(prove(state).line) == 3
    assert prove(state, forcing=True, plies=3).status == "disproved"
    smothered = prove(CHESS.position("1r5k/6pp/8/4N3/2Q5/8/8/7K w - - 0 1"), forcing=True)
    assert smothered.line == ["e5f7", "h8g8", "f7h6", "g8h8", "c4g8", "b8g8", "h6f7"]


def test_endless_checks_are_no_mate():
    dragon = SHOGI.position("8k/9/9/9/7+R1/9/9/9/9 b - 1")
    assert prove(dragon, forcing=True, nodes=100_000).status == "disproved"


def test_a_proof_never_outlasts_the_move_counter():
    """With `left` plies on the counter, the wins are exactly those that take no longer."""
    fen, statuses = "{} w - - {} 1", set()
    for board in ("4k3/8/8/4K3/8/8/8/R7", "1k6/8/8/2K5/8/8/8/7R", "k7/8/8/1K6/8/8/8/2Q5"):
        for left in range(2, 8):
            expected = prove(CHESS.position(fen.format(board, 0)), plies=left).status
            assert prove(CHESS.position(fen.format(board, 100 - left))).status == expected
            statuses.add(expected)
    assert statuses == {"proved", "disproved"}


@pytest.mark.parametrize(("clock", "status"), [(97, "proved"), (98, "disproved")])
def test_the_fifty_move_rule(clock, status):
    assert prove(CHESS.position(ROOK_MATE.format(clock))).status == status


def test_a_first_proof_that_the_counter_spoils_is_replaced():
    finding = prove(CHESS.position("8/6Q1/4K3/8/8/8/5k2/8 w - - 85 1"), nodes=200_000)
    assert 0 < len(finding.line) <= 15


def test_a_win_may_not_pass_through_a_third_repetition():
    start = CHESS.position("k7/2K5/8/8/8/8/8/7R b - - 0 1")
    state = start.play_all("a8a7 c7c6 a7a8 c6c7 a8a7 c7c6 a7a8")
    assert prove(state).line[0] != "c6c7"
    assert_agrees_with_twin(state, 3)


def test_a_defender_who_must_give_perpetual_check_loses():
    """Going round in a circle is the attacker's only way to win."""
    start = SHOGI.position("8k/9/9/9/7R1/9/9/9/K8 b - 1")
    state = start.play_all(("2e1e 1a2a 1e2e 2a1a " * 3).split()[:-1])
    assert prove(state, plies=1).line == ["2a1a"]


def test_a_tiny_table_costs_time_but_not_truth():
    (record,) = read_records(data("shogi/kif/taichitsume.kif"))
    assert len(prove(record.start, memory=0.002, forcing=True, plies=7).line) == 7


def test_superko():
    state = pf.game("go:size=2,komi=0.5").position("(;SZ[2]KM[0.5];B[aa];W[bb];B[ab])")
    assert_agrees_with_twin(state, 6)


def test_a_shot_that_ends_in_the_tables(tmp_path):
    tables = build_endgames(CHECKERS, 3, tmp_path)
    state = CHECKERS.position("W:W32,28,23,19:B20,11,9,5")
    proof = ProofSearch(CHECKERS, 8, tables._proof_evaluator()).prove(state, nodes=20_000).proof
    assert (proof.line[0], proof.uses_tables) == ("28-24", True)
    list(checked_states(proof, tables.winner))
    with pytest.raises(ProofError, match="nor known from tables"):
        list(checked_states(proof))


def test_the_evaluation_leads_the_way_to_the_tables(tmp_path):
    """By counting replies alone, this proof takes some 12,000 nodes."""
    search = ProofSearch(CHECKERS, 8, build_endgames(CHECKERS, 3, tmp_path)._proof_evaluator())
    assert search.prove(CHECKERS.position("B:W12,19:B6,8,10,25"), nodes=4000).status == "proved"


def test_limits_give_no_guess():
    assert prove(CHESS.start(), nodes=500).nodes == 500
    assert prove(CHESS.start(), time=0.05).status == "unknown"
    stop = threading.Event()
    threading.Timer(0.05, stop.set).start()
    assert prove(CHESS.start(), stop=stop).status == "unknown"
    assert prove(CHESS.position(ROOK_MATE.format(0))).status == "proved"


def test_bad_questions():
    search, start = search_for(CHESS), CHESS.start()
    with pytest.raises(GameOverError):
        search.prove(start.play_all("f3 e5 g4 Qh4"))
    with pytest.raises(InputError, match="for chess, not shogi"):
        search.prove(SHOGI.start())
    for bad in ({"plies": 0}, {"plies": 1001}, {"time": 0}, {"nodes": -1}, {"attacker": "white"}):
        with pytest.raises(OptionError, match=next(iter(bad))):
            search.prove(start, **bad)
    with pytest.raises(OptionError, match="memory"):
        ProofSearch(CHESS, 0)
    with pytest.raises(OptionError, match="not enough memory"):
        ProofSearch(CHESS, 1e12).prepare()
