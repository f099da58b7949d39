import functools
import math
import threading
from dataclasses import fields

import numpy as np
import pytest
from support import ROOT, data, random_game

import plyforge as pf
from plyforge.core import contract, memory
from plyforge.jit import kernel
from plyforge.search.alphabeta import Margins, Techniques

CHESS, CONNECT4, TICTACTOE = pf.game("chess"), pf.game("connect4"), pf.game("tictactoe")
MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - {} 1"
KIWIPETE = CHESS.position("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -")
WIN = 100_000


def alphabeta(game, options="", **keywords):
    """Endgame tables would answer in place of the search."""
    keywords |= {"endgames": "off"} if game == CHESS else {}
    return pf.player(f"alphabeta:{options}", game, memory=4, **keywords)


@functools.cache
def minimax(state, depth):
    """The plain twin. A win is worth WIN less the plies to it."""
    if state.outcome is not None:
        winner = state.outcome.winner
        return 0 if winner is None else WIN if winner == state.to_move else -WIN
    if depth == 0:
        return state.evaluate()
    return max(value_of_move(state, move, depth) for move in state.legal_moves())


def value_of_move(state, move, depth):
    child = state.play(move)
    value = minimax(child, depth - 1) * (1 if child.to_move == state.to_move else -1)
    return value - (value > WIN / 2) + (value < -WIN / 2)


def raw_value(player, score):
    if score.proven:
        return round(score.value * (WIN - (score.plies or 0)))
    if score.points is not None:
        return round(score.points * player.game.rules.POINT)
    return round(math.atanh(score.value) * player.scale)


def assert_minimax(player, state, depth):
    analysis = player.analyze(state, depth=depth)
    expected = minimax(state, depth)
    if analysis.score.proven or abs(analysis.score.value) < 0.99:
        assert raw_value(player, analysis.score) == expected, state
    assert value_of_move(state, analysis.move, depth) == expected, state


def ongoing(game, seeds, step):
    games = (list(random_game(game.start(), seed, plies=90)) for seed in range(seeds))
    return [state for states in games for state in states[::step] if state.outcome is None]


def all_positions(start):
    seen, layer = {}, [start]
    while layer:
        seen |= dict.fromkeys(layer)
        layer = dict.fromkeys(s.play(move) for s in layer for move in s.legal_moves())
    return list(seen)


def test_every_tic_tac_toe_position_with_one_table():
    player = alphabeta(TICTACTOE)
    for state in all_positions(TICTACTOE.start()):
        if state.outcome is None:
            analysis = player.analyze(state, depth=9)
            assert analysis.score.proven, state
            expected = minimax(state, state.position.count("."))
            assert raw_value(player, analysis.score) == expected, state
            assert value_of_move(state, analysis.move, state.position.count(".")) == expected


@pytest.mark.parametrize(("game", "depth", "step"), [(CONNECT4, 5, 4), (CHESS, 3, 30)], ids=repr)
def test_without_selective_techniques_the_value_is_minimax(game, depth, step):
    player = alphabeta(game, "selective=off")
    for state in ongoing(game, 3, step):
        for each in (depth, depth - 1, 1):
            assert_minimax(player, state, each)


@pytest.mark.parametrize(
    "name", [f.name for f in fields(Techniques) if not f.metadata["selective"]]
)
def test_each_safe_technique_changes_the_work_and_not_the_value(name):
    without = alphabeta(CONNECT4, f"selective=off,{name}=off")
    for state in ongoing(CONNECT4, 3, 4):
        assert_minimax(without, state, 5)
    nodes = [
        alphabeta(CHESS, f"selective=off,{name}={on}").analyze(CHESS.start(), depth=6).nodes
        for on in ("on", "off")
    ]
    assert nodes[0] != nodes[1]


@pytest.mark.parametrize("name", [f.name for f in fields(Techniques) if f.metadata["selective"]])
def test_each_selective_technique_can_be_switched_off(name):
    states = KIWIPETE, CHESS.position("8/5pk1/6p1/R6p/5P1P/r5P1/5K2/8 w")
    players = [alphabeta(CHESS, f"{name}={on}") for on in (1, 0)]
    nodes = [[player.analyze(state, depth=10).nodes for state in states] for player in players]
    assert nodes[0] != nodes[1]


@pytest.mark.parametrize("name", [f.name for f in fields(Margins) if f.name != "time_share"])
def test_each_margin_is_an_option_that_changes_the_search(name):
    players = [alphabeta(CHESS), alphabeta(CHESS, f"{name}={getattr(Margins(), name) // 3}")]
    assert len({player.analyze(KIWIPETE, depth=11).nodes for player in players}) == 2


@kernel
def count_sure_moves(pos, sure):
    count = 0
    for move in range(2**15):
        if contract.surely_legal(pos, move):
            sure[count] = move
            count += 1
    return count


@pytest.mark.parametrize("spec", ["chess", "chess:start=77", "shogi"])
def test_of_all_codes_a_game_is_sure_only_of_legal_moves_and_of_nearly_all(spec):
    sure, found, legal = np.zeros(2**15, np.int64), 0, 0
    for state in ongoing(pf.game(spec), 4, 2):
        moves = set(sure[: count_sure_moves(state.record, sure)].tolist())
        assert moves <= set(state.legal_codes()), state.position
        found, legal = found + len(moves), legal + len(state.legal_codes())
    assert found > 0.97 * legal


@pytest.mark.parametrize("threads", [1, 2])
def test_proofs_agree_with_solved_connect_four_positions(threads):
    player, proofs = alphabeta(CONNECT4, threads=threads), 0
    for name in ("Test_L3_R1", "Test_L2_R1", "Test_L2_R2"):
        for line in data(f"connect4/{name}").read_text().splitlines()[:60]:
            moves, solved = line.split()[0], int(line.split()[1])
            score = player.analyze(CONNECT4.position(moves), nodes=60_000).score
            if score.proven:
                proofs += 1
                assert score.value == (solved > 0) - (solved < 0), moves
                if solved:
                    winner_is_first = (solved > 0) == (len(moves) % 2 == 0)
                    assert score.plies >= 2 * (22 - abs(solved)) - winner_is_first - len(moves)
    assert proofs > 100


def test_a_mate_keeps_its_distance_in_the_table():
    player, state = alphabeta(CHESS), CHESS.position(MATE_IN_TWO.format(0))
    for depth in range(4, 12):
        assert player.analyze(state, depth=depth).score == pf.Score.proof("win", 3)
    analysis = player.analyze(state.play_all("c6c7 a8a7"), depth=6)
    assert (analysis.pv, analysis.score) == (["h1a1"], pf.Score.proof("win", 1))
    assert player.analyze(state.play("c6c7"), depth=6).score == pf.Score.proof("loss", 2)


def test_a_mate_in_the_table_does_not_outlive_the_fifty_move_rule():
    player = alphabeta(CHESS)
    scores = [
        player.analyze(CHESS.position(MATE_IN_TWO.format(n)), depth=8).score for n in (0, 97, 98)
    ]
    assert scores == [pf.Score.proof("win", 3), pf.Score.proof("win", 3), pf.Score.proof("draw")]


def test_a_mate_in_the_table_does_not_outlive_a_repetition():
    """Kb6 Kb8 Rh8 mates, but not once the position after Kb8 has arisen twice already."""
    player = alphabeta(CHESS)
    repeated = CHESS.position("1k6/8/1K6/8/8/8/8/7R w").play_all("Rh2 Ka8 Rh1 Kb8 Kc6 Ka8")
    fresh = CHESS.position(repeated.position)
    assert player.analyze(fresh, depth=6, moves=["Kb6"]).score == pf.Score.proof("win", 3)
    assert player.analyze(repeated, depth=6, moves=["Kb6"]).score.value == 0


def test_perpetual_check_saves_a_lost_game_but_is_no_proof():
    analysis = alphabeta(CHESS).analyze(CHESS.position("6k1/6p1/8/7Q/8/8/qrr5/7K w"), depth=12)
    assert (analysis.move, analysis.score) == ("h5e8", pf.Score(0.0, 0.0))


def test_a_level_forecast_is_no_proof():
    assert not alphabeta(CONNECT4).analyze(CONNECT4.start(), depth=12).score.proven


def test_quiescence_sees_a_recapture():
    state = CHESS.position("4k3/8/4p3/3p4/8/8/8/3QK3 w")
    assert (
        alphabeta(CHESS, "quiescence=off,evaluation=rules").analyze(state, depth=1).move == "d1d5"
    )
    assert alphabeta(CHESS).analyze(state, depth=1).move != "d1d5"


def test_quiescence_ends_in_a_melee():
    state = CHESS.position("k7/pp6/qqqqqqqq/qqqqqqqq/QQQQQQQQ/QQQQQQQQ/PP6/K7 w")
    assert alphabeta(CHESS).analyze(state, depth=2, nodes=5_000_000).depth == 2


def test_several_lines_are_the_best_moves_in_order():
    player, state = alphabeta(CONNECT4, "selective=off"), CONNECT4.position("4453")
    lines = player.analyze(state, depth=5, multipv=20).lines
    values = [value_of_move(state, line.move, 5) for line in lines]
    assert sorted(line.move for line in lines) == state.legal_moves()
    assert [raw_value(player, line.score) for line in lines] == values == sorted(values)[::-1]


@pytest.mark.parametrize("nodes", [1, 10, 1000, 50_000])
def test_an_answer_is_ready_at_any_node_limit_and_repeats(nodes):
    first, second = (alphabeta(CHESS).analyze(KIWIPETE, nodes=nodes) for _ in range(2))
    assert (first.lines, first.nodes) == (second.lines, second.nodes)
    assert first.nodes == max(nodes, alphabeta(CHESS).analyze(KIWIPETE, depth=1).nodes)
    KIWIPETE.play_all(first.pv)


def test_a_new_game_forgets_everything():
    player = alphabeta(CHESS)
    first = player.analyze(KIWIPETE, depth=8)
    player.analyze(CHESS.start(), depth=8)
    player.new_game()
    assert player.analyze(KIWIPETE, depth=8).nodes == first.nodes


def test_an_endless_search_reports_and_stops():
    stop, depths = threading.Event(), []

    def on_update(update):
        depths.append(update.depth)
        if update.depth >= 6:
            stop.set()

    player = alphabeta(CHESS, threads=2)
    analysis = player.analyze(KIWIPETE, time=math.inf, stop=stop, on_update=on_update)
    assert depths[:6] == [1, 2, 3, 4, 5, 6]
    assert analysis.move in KIWIPETE.legal_moves()


def test_a_forced_move_is_played_at_once_on_a_clock():
    state = CHESS.position("k7/p7/8/8/8/8/P5q1/7K w")
    assert alphabeta(CHESS).analyze(state, clock=pf.Clock(3600)).depth == 1


@pytest.mark.parametrize(
    "position",
    [
        *("8/8/8/4k3/8/8/8/1Q2K3 w", "q6k/8/8/8/3K4/8/8/8 b"),
        *("8/8/8/4k3/8/8/8/R3K3 w", "7k/8/8/8/8/2K5/8/7r b"),
        *("8/8/8/4k3/8/8/8/2B1KB2 w", "k5bb/8/8/8/8/5K2/8/8 b"),
    ],
)
def test_it_mates_a_bare_king(position):
    player, start = alphabeta(CHESS), CHESS.position(position)
    state = start
    while state.outcome is None:
        state = state.play(player.analyze(state, nodes=20_000).move)
    assert state.outcome == pf.Outcome(start.to_move, "checkmate")


def test_the_fingerprint():
    """A refactoring keeps this number. A change to the search or the evaluation records its own."""
    assert pf.bench(CHESS, depth=8).nodes == 164_205


def test_a_table_too_large_for_the_free_memory_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 3 * 2**20)
    with pytest.raises(pf.OptionError, match="a table of 4 MB: 3 MB are free"):
        alphabeta(CHESS).prepare()


def test_a_win_found_after_a_null_move_does_not_lead_through_a_repetition():
    game = pf.game(ROOT / "tests" / "search" / "detour.py")
    player, state = alphabeta(game), game.start().play_all("gate door gate hall")
    player.analyze(state, depth=14, moves=["road", "lane"])
    assert player.analyze(state.play("fork"), depth=14).score == pf.Score(0.0)


def test_proofs_hold_where_a_key_and_a_counter_are_both_small_numbers():
    @functools.cache
    def result(state):
        """For the first side."""
        if state.outcome is not None:
            return {"first": 1, "second": -1, None: 0}[state.outcome.winner]
        choose = max if state.to_move == "first" else min
        return choose(result(state.play(move)) for move in state.legal_moves())

    proofs = 0
    for seed in range(40):
        game = pf.game(ROOT / "tests" / "solve" / "maze.py", seed=seed)
        player = alphabeta(game)
        for state in all_positions(game.start()):
            if state.outcome is None and (score := player.analyze(state, depth=8).score).proven:
                proofs += 1
                assert score.value * (1 if state.to_move == "first" else -1) == result(state)
    assert proofs > 100


def test_the_widest_position_and_the_deepest_search():
    widest = CHESS.position("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w")
    assert len(alphabeta(CHESS).analyze(widest, depth=2, multipv=999).lines) == 218
    locked = CHESS.position("8/8/k7/p1p1p1p1/P1P1P1P1/8/8/K7 w")
    deepest = alphabeta(CHESS, "fading=off")  # or each stage of the fade would be searched apart
    assert deepest.analyze(locked, depth=10**20, nodes=10**30).depth == 253
