import functools
import math
import random
import threading

import numpy as np
import pytest
from go_diagrams import with_komi
from support import ROOT as ROOT_FOLDER
from support import random_game

import plyforge as pf
from plyforge.search.mcts.nodes import REWARD_SCALE, ROOT
from plyforge.search.mcts.simulation import back_up, descend
from plyforge.search.mcts.thread import MAX_DEPTH

TICTACTOE, CONNECT4 = pf.game("tictactoe"), pf.game("connect4")


def mcts(game, **options):
    return pf.player("mcts", game, **{"seed": 1, "memory": 32} | options)


@functools.cache
def minimax(state):
    """The first side's value."""
    if state.outcome:
        return {"first": 1, None: 0, "second": -1}[state.outcome.winner]
    best = max if state.to_move == "first" else min
    return best(minimax(state.play(move)) for move in state.legal_moves())


def assert_proof_is_true(state, line):
    sign = 1 if state.to_move == "first" else -1
    assert line.score.proven
    assert line.score.value == sign * minimax(state.play(line.move))


def assert_tree_is_whole(player):
    """Each node but the root has one parent, which has been visited at least as often."""
    tree = player._context.tree
    nodes, parents = tree.nodes[: tree.used], np.zeros(tree.used, int)
    for node in nodes[nodes["child_count"] > 0]:
        family = slice(node["first_child"], node["first_child"] + node["child_count"])
        parents[family] += 1
        assert nodes["visits"][family].sum() <= node["visits"]
    assert (parents[1:] == 1).all()
    assert (nodes["reward"] <= nodes["visits"] * REWARD_SCALE).all()


@pytest.mark.parametrize("options", [{}, {"threads": 3}, {"rave": 100, "expand": 3}])
def test_proofs_equal_minimax(options):
    player = mcts(TICTACTOE, **options)
    for seed in range(12):
        for state in list(random_game(TICTACTOE.start(), seed))[:-1]:
            lines = player.analyze(state, nodes=10**6, multipv=9).lines
            assert sorted(line.move for line in lines) == sorted(state.legal_moves())
            assert [line.score.value for line in lines] == sorted(
                (line.score.value for line in lines), reverse=True
            )
            for line in lines:
                assert_proof_is_true(state, line)


def test_a_win_is_the_movers_and_ends_the_search():
    analysis = mcts(CONNECT4).analyze(CONNECT4.position("121212"), time=math.inf)
    assert (analysis.move, analysis.score) == ("1", pf.Score.proof("win", 1))
    lost = mcts(CONNECT4).analyze(CONNECT4.position("44335"), time=math.inf)
    assert lost.score == pf.Score.proof("loss", 2)


def test_a_forecast_is_no_proof():
    analysis = mcts(CONNECT4).analyze(CONNECT4.start(), nodes=50_000)
    assert (analysis.move, analysis.nodes, analysis.score.proven) == ("4", 50_000, False)
    assert 0 < analysis.score.value < 0.5
    assert len(CONNECT4.start().play_all(analysis.pv).moves) > 5


def test_proofs_see_superko_history():
    go = pf.game("go")
    player, results = mcts(go), set()
    for seed in range(20):
        state, chance = go.position("(;SZ[2]KM[0.5])"), random.Random(seed)
        while len(state.legal_moves()) > 1:
            state = state.play(chance.choice(state.legal_moves()[:-1]))
        for late in state.history()[-3:]:
            player.new_game()
            analysis = player.analyze(late, nodes=300)
            if analysis.score.proven and analysis.depth <= 14:
                results.add(analysis.score.result)
                winner = late.play_all(analysis.pv).outcome.winner
                assert (winner == late.to_move) == (analysis.score.result == "win")
                assert can_force(late, winner, analysis.depth)
    assert results == {"win", "loss"}


def can_force(state, side, plies):
    if state.outcome or plies == 0:
        return bool(state.outcome) and state.outcome.winner == side
    after = (can_force(state.play(move), side, plies - 1) for move in state.legal_moves()[::-1])
    return any(after) if state.to_move == side else all(after)


def test_cycles_end_and_repetition_is_a_draw():
    checkers = pf.game("checkers")
    player, state = mcts(checkers), checkers.position("B:WK32:BK1")
    assert player.analyze(state, nodes=10_000).move in state.legal_moves()
    state = state.play_all("1-5 32-28 5-1 28-32 1-5 32-28 5-1")
    assert player.analyze(state, moves=["28-32"]).score == pf.Score.proof("draw", 1)


def test_a_seed_repeats_a_search_exactly():
    def lines(player):
        return player.analyze(CONNECT4.start(), nodes=30_000, multipv=7).lines

    player = mcts(CONNECT4, memory=1)
    first = lines(player)
    player.new_game()
    assert lines(player) == first == lines(mcts(CONNECT4, memory=1))
    assert first != lines(mcts(CONNECT4, memory=1, seed=2))


def test_the_tree_is_kept_between_moves():
    player, state = mcts(CONNECT4), CONNECT4.start()
    state = state.play_all(player.analyze(state, nodes=20_000).pv[:2])
    assert player.analyze(state, nodes=10).nodes == 10
    assert player._context.tree.nodes["visits"][ROOT] > 1000
    assert_tree_is_whole(player)
    player.analyze(CONNECT4.position("12"), nodes=10)
    assert player._context.tree.nodes["visits"][ROOT] == 10


def test_the_tree_is_dropped_if_the_position_was_edited():
    go = pf.game("go")
    player, state = mcts(go), go.position("(;SZ[3])")
    state = state.play(player.analyze(state, nodes=2000).move)
    player.analyze(with_komi(state, -20), nodes=10)
    assert player._context.tree.nodes["visits"][ROOT] == 10


@pytest.mark.parametrize("threads", [1, 4])
def test_a_search_goes_on_within_its_memory(threads):
    player = mcts(CONNECT4, memory=1, threads=threads)
    analysis = player.analyze(CONNECT4.start(), nodes=200_000)
    assert (analysis.move, analysis.nodes) == ("4", 200_000)
    assert player._context.tree.nodes.nbytes <= 2**20
    assert player._context.tree.nodes["visits"][ROOT] == 200_000
    assert_tree_is_whole(player)


def test_moves_restrict_the_choice_and_not_the_next_search():
    player, state = mcts(CONNECT4), CONNECT4.position("121212")
    analysis = player.analyze(state, moves=["3", "4"], multipv=5, nodes=1000)
    assert sorted(line.move for line in analysis.lines) == ["3", "4"]
    assert analysis.score.result == "loss"
    assert player.analyze(state).move == "1"


def test_stop_ends_an_unlimited_search_after_updates():
    stop, updates = threading.Event(), []

    def on_update(analysis):
        updates.append(analysis.nodes)
        if len(updates) == 2:
            stop.set()

    player = mcts(CONNECT4, memory=1)
    analysis = player.analyze(CONNECT4.start(), time=math.inf, stop=stop, on_update=on_update)
    assert updates[0] <= updates[1] <= analysis.nodes
    assert player.analyze(CONNECT4.position("1"), stop=stop).move in "1234567"


@pytest.mark.parametrize(
    "limit", [{"nodes": 1}, {"time": 1e-9}, {"clock": pf.Clock(0)}, {"clock": pf.Clock(2)}]
)
def test_any_limit_gives_a_move(limit):
    assert mcts(CONNECT4).analyze(CONNECT4.start(), **limit).move in "1234567"


def test_a_side_may_move_twice():
    boxes = pf.game(str(ROOT_FOLDER / "examples" / "dots_and_boxes.py"))
    player, repeats = mcts(boxes), 0
    for seed in range(6):
        state = list(random_game(boxes.start(), seed))[-7]
        for line in player.analyze(state, nodes=10**6, multipv=9).lines:
            assert_proof_is_true(state, line)
            repeats += state.play(line.move).to_move == state.to_move
    assert repeats


def test_depth_ends_the_search():
    analysis = mcts(CONNECT4).analyze(CONNECT4.start(), depth=4)
    assert analysis.depth == 4
    assert analysis.nodes > 7 * 7


@pytest.mark.parametrize("moves", ["", "4"])
def test_a_batch_gets_different_leaves_and_leaves_no_virtual_loss(moves):
    player, state = mcts(CONNECT4, threads=7), CONNECT4.position(moves)
    player.analyze(state, nodes=1)
    context, past = player._context, np.zeros(MAX_DEPTH, np.int64)
    nodes, threads = context.tree.nodes, context.threads
    threads[0].move_list.moves[:] = state.legal_codes()
    context.init_root(threads[0]._memory, nodes, state.record._memory, 7)
    leaves = [state.record for _ in threads]
    for thread, leaf in zip(threads, leaves, strict=True):
        thread.past_address = past.ctypes.data
        descend(thread, nodes, leaf)
    assert len(set(map(bytes, leaves))) == 7
    for thread in threads:
        back_up(thread, nodes, 1.0)
    assert nodes["visits"][1:8].tolist() == [1] * 7
    assert nodes["reward"][1:8].tolist() == [REWARD_SCALE if state.to_move == "first" else 0] * 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("rollouts=game", "no rollouts of its own"),
        ("priors=5", "priors need"),
        ("memory=0", "memory"),
    ],
)
def test_options_that_a_game_lacks_are_errors(options, cause):
    with pytest.raises(pf.OptionError, match=cause):
        pf.player(f"mcts:{options}", CONNECT4)
