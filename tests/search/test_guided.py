import math
import threading

import numpy as np
import pytest
from oracles import Answering, Arbitrary, guided, plain_puct
from support import random_game

import plyforge as pf
from plyforge.core.inference import NetworkOutput, encode_states, move_indices
from plyforge.search.mcts.guided.gumbel import scheduled_visits
from plyforge.search.mcts.guided.puct import _expected_arctan

CONNECT4, GO = pf.game("connect4"), pf.game("go:size=7")
NO_CACHE = 7  # megabytes


def root_moves(player):
    return player._context.tree.child_nodes()


def assert_tree_is_whole(player):
    tree = player._context.tree
    nodes = tree.nodes[: tree.used]
    assert not nodes["in_flight"].any()
    assert (nodes["first_child"] >= 0).all()
    assert (abs(nodes["value"]) <= 1 + 1e-9).all()
    for index in np.flatnonzero(nodes["child_count"]):
        assert tree.child_nodes(index)["visits"].sum() < nodes["visits"][index]


@pytest.mark.parametrize(
    ("game", "encoding", "moves"),
    [
        (CONNECT4, None, ""),
        (CONNECT4, None, "4"),
        (GO, "katago", "C3"),
        (GO, "katago", "C3 D4 D3 C4 E4 E5 F5"),
    ],
)
def test_it_is_plain_puct(game, encoding, moves):
    """KataGo's planes hold five moves, so this checks history from the game and the tree."""
    state, network = game.start().play_all(moves), Arbitrary(game, encoding)
    twin = plain_puct(state, network, 60, 2.0, 0.3)
    player = guided(game, network, megabytes=NO_CACHE, exploration=2.0, first_play=0.3)
    player.prepare()
    player._context.threads[0].checks_wins = False
    analysis = player.analyze(state, nodes=60, multipv=2)
    assert root_moves(player)["visits"].tolist() == [c.visits for c in twin.children.values()]
    best = twin.children[analysis.move]
    assert analysis.score.value == pytest.approx(-best.total / best.visits, abs=1e-6)
    assert analysis.policy == pytest.approx(
        {m: c.prior for m, c in twin.children.items()}, abs=1e-5
    )


def test_the_cache_and_symmetries_change_nothing_but_the_work():
    plain = Arbitrary(CONNECT4)

    def symmetrical(planes):
        extras = np.zeros((len(planes), plain.encoding.extras), np.float32)
        one, other = plain.evaluate(planes, extras), plain.evaluate(planes[..., ::-1], extras)
        mirror = plain.encoding.symmetries[1].moves
        return NetworkOutput(one.policy + other.policy[:, mirror], (one.value + other.value) / 2)

    visits, work = [], []
    for options in {"megabytes": NO_CACHE}, {}, {"symmetries": True}:
        player = guided(CONNECT4, Answering(CONNECT4, symmetrical), **options)
        player.analyze(CONNECT4.position("43"), nodes=1500)
        visits.append(root_moves(player)["visits"].tolist())
        work.append(player._context.batches[0].evaluations)
    assert visits[0] == visits[1] == visits[2]
    assert work[1] < 0.9 * work[0]


def test_ownership_and_priors_are_turned_back():
    def own_stones(planes):
        mine = planes[:, 1].reshape(len(planes), -1)
        beside = np.roll(planes[:, 1], 1, -1) + np.roll(planes[:, 1], -1, -1)
        beside += np.roll(planes[:, 1], 1, -2) + np.roll(planes[:, 1], -1, -2)
        policy = np.pad(9 * beside.reshape(len(planes), -1), ((0, 0), (0, 1)))
        return NetworkOutput(policy, None, None, mine - planes[:, 2].reshape(len(planes), -1))

    player = guided(GO, Answering(GO, own_stones, "katago"), symmetries=True)
    analysis = player.analyze(GO.start().play_all("B3 E6"), nodes=25, multipv=4)
    assert (analysis.ownership["B3"], analysis.ownership["E6"]) == (1, -1)
    assert analysis.ownership["G1"] == 0
    for line in analysis.lines:
        assert line.move in ("A3", "C3", "B2", "B4")
        assert line.pv[1] in ("D6", "F6", "E5", "E7")


def test_a_win_is_worth_one_to_the_mover():
    analysis = guided(CONNECT4, Arbitrary(CONNECT4)).analyze(CONNECT4.position("121212"), nodes=50)
    assert (analysis.move, analysis.score) == ("1", pf.Score.proof("win", 1))


def test_proofs_agree_with_the_solver():
    player, checked = guided(CONNECT4, Arbitrary(CONNECT4), batch=4), 0
    for seed in range(60):
        states = list(random_game(CONNECT4.start(), seed))
        if len(states) > 33:
            state = states[32]
            analysis = player.analyze(state, nodes=10**6, multipv=7)
            for line in analysis.lines:
                assert line.score.proven
                assert line.score.value == worth_of(state, line.move)
                checked += 1
    assert checked > 10


def worth_of(state, move):
    after = state.play(move)
    if after.outcome:
        return int(after.outcome.winner is not None)
    best = -1
    for reply in after.legal_moves():
        if (best := max(best, worth_of(after, reply))) == 1:
            break
    return -best


def test_noise_leaves_a_full_column_out_differs_by_move_and_reaches_a_reused_root():
    player = guided(CONNECT4, Arbitrary(CONNECT4, scale=0), noise=0.25)
    state = CONNECT4.position("444444")
    for _ in range(2):
        analysis = player.analyze(state, nodes=200, multipv=7)
        priors = root_moves(player)["prior"]
        assert "4" not in analysis.policy
        assert len(set(priors.tolist())) == 6
        assert priors.sum() == pytest.approx(1)
        assert set(analysis.policy.values()) == {round(1 / 6, 6)}
        state = state.play(analysis.move)
    assert player._context.tree.root["visits"] > 200


def test_noise_has_dirichlets_variance():
    player = guided(CONNECT4, Arbitrary(CONNECT4, scale=0), noise=1.0, concentration=2.1)
    player.analyze(CONNECT4.start(), nodes=1)
    draws = []
    for _ in range(3000):
        player._context.prepare_root(0)
        draws.append(root_moves(player)["prior"].copy())
    assert np.mean(draws, axis=0) == pytest.approx(1 / 7, abs=0.015)
    assert np.var(draws) == pytest.approx(1 / 7 * 6 / 7 / 3.1, rel=0.05)


@pytest.mark.parametrize("rest", [-1e30, -math.inf, math.nan])
def test_a_network_with_all_its_weight_on_a_full_column(rest):
    def stubborn(planes):
        policy = np.full((len(planes), network.encoding.policy_size), rest, np.float32)
        policy[:, 3::7] = 1e30
        return NetworkOutput(policy, np.full((len(planes), 3), math.nan, np.float32))

    network, state = Answering(CONNECT4, stubborn), CONNECT4.position("444444")
    analysis = guided(CONNECT4, network).analyze(state, nodes=50)
    assert analysis.move in state.legal_moves()
    assert math.isfinite(analysis.score.value)
    assert sum(analysis.policy.values()) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("moves", ["a3 b2 c2 c1 a1 a2 c3", "b2 a3 a2 c2 c3 a1 b1"])
def test_a_proven_draw_is_not_given_up_for_a_move_that_was_never_tried(moves):
    def hopeful(planes):
        policy = np.zeros((len(planes), 9), np.float32)
        policy[:, move_indices(network.encoding, state)[state.legal_moves().index("b3")]] = 20
        return NetworkOutput(policy, np.tile(np.float32([0.9, 0, 0.1]), (len(planes), 1)))

    game = pf.game("tictactoe")
    network, state = Answering(game, hopeful), game.start().play_all(moves)
    assert guided(game, network).analyze(state, nodes=50).move == "b3"


def test_outputs_of_the_wrong_shape_are_refused():
    network = Answering(
        CONNECT4, lambda planes: NetworkOutput(np.zeros((len(planes), 2), np.float32))
    )
    with pytest.raises(pf.InputError, match="does not fit"):
        guided(CONNECT4, network).analyze(CONNECT4.start(), nodes=5)


@pytest.mark.parametrize("moves", ["", "4"])
def test_a_batch_gets_different_leaves_and_leaves_no_virtual_loss(moves):
    network, state = Arbitrary(CONNECT4, scale=0), CONNECT4.position(moves)
    player = guided(CONNECT4, network, batch=7)
    player.analyze(state, nodes=1)
    for thread in player._context.threads:
        thread.node_limit = 100
    assert player._context.run_batch(player._context.batches[0], 7) == (7, False)
    children = encode_states(network.encoding, [state.play(move) for move in "1234567"])[0]
    seen = network.batches[-1][:, : children[0].size]
    assert set(map(bytes, seen)) == set(map(bytes, children.reshape(7, -1)))
    assert root_moves(player)["visits"].tolist() == [1] * 7
    assert not root_moves(player)["value"].any()
    assert_tree_is_whole(player)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_full_tree_is_pruned_and_the_search_goes_on(threads):
    player = guided(CONNECT4, Arbitrary(CONNECT4), batch=16, threads=threads, megabytes=1)
    analysis = player.analyze(CONNECT4.position("4"), nodes=6000)
    assert analysis.nodes == player._context.tree.root["visits"] == 6000
    assert_tree_is_whole(player)


def test_mirror_images_are_searched_once_unless_lines_are_wanted():
    player = guided(CONNECT4, Arbitrary(CONNECT4, scale=0))
    player.analyze(CONNECT4.start(), nodes=100)
    assert (root_moves(player)["visits"] > 0).sum() == 4
    assert len(player.analyze(CONNECT4.start(), nodes=100, multipv=7).lines) == 7


def test_only_the_requested_moves_are_searched():
    player, state = guided(CONNECT4, Arbitrary(CONNECT4)), CONNECT4.position("121212")
    analysis = player.analyze(state, nodes=100, moves="2 5", multipv=7)
    assert [line.move for line in analysis.lines] == ["2", "5"]
    assert analysis.lines[1].score.result == "loss"
    assert player.analyze(state, nodes=100).move == "1"


def test_one_node_plays_the_policys_choice():
    player, state = guided(CONNECT4, Arbitrary(CONNECT4), symmetries=True), CONNECT4.start()
    while state.outcome is None:
        player.analyze(state, nodes=30)
        analysis = player.analyze(state, nodes=1)
        assert analysis.move == max(analysis.policy, key=analysis.policy.get)
        assert analysis.nodes == 1
        state = state.play(analysis.move)


def test_stop_depth_and_clock_end_a_search():
    player, stop, state = guided(CONNECT4, Arbitrary(CONNECT4)), threading.Event(), CONNECT4.start()
    assert player.analyze(state, depth=3).depth == 3
    assert player.analyze(state, clock=pf.Clock(0.2)).move in "1234567"
    assert player.analyze(state, time=math.inf, stop=stop, on_update=lambda _: stop.set()).nodes


def test_a_failed_evaluation_does_not_spoil_the_next_search():
    network = Arbitrary(CONNECT4)
    player, evaluate = guided(CONNECT4, network, batch=4), network.evaluate
    player.analyze(CONNECT4.start(), nodes=100)
    network.evaluate = lambda *_: 1 / 0
    with pytest.raises(ZeroDivisionError):
        player.analyze(CONNECT4.start(), nodes=100)
    network.evaluate = evaluate
    assert player.analyze(CONNECT4.start(), nodes=100).nodes == 100
    assert_tree_is_whole(player)


def test_sequential_halving():
    """The paper's first figure: 200 simulations for 16 moves."""
    visits = [0] * 16
    for done in range(3 * 16 + 6 * 8 + 12 * 4 + 25 * 2):
        visits[visits.index(scheduled_visits(done, 200, 16))] += 1
    assert visits == [46] * 2 + [21] * 2 + [9] * 4 + [3] * 8


def test_gumbel_search_halves_its_moves_and_plays_a_survivor():
    player = guided(CONNECT4, Arbitrary(CONNECT4), gumbel=4)
    analysis = player.analyze(CONNECT4.position("3"), nodes=33)
    assert sorted(root_moves(player)["visits"]) == [0, 0, 0, 4, 4, 12, 12]
    assert analysis.lines[0].visits == 12


@pytest.mark.parametrize(("lead", "spread"), [(0, 5), (3, 0), (4, 3), (-20, 6)])
def test_the_expected_score_utility(lead, spread):
    leads = np.random.default_rng(0).normal(lead, spread, 400_000)
    wanted = np.mean(2 / np.pi * np.arctan(leads / 7))
    assert _expected_arctan(float(lead), float(spread), 7.0) == pytest.approx(wanted, abs=0.005)
