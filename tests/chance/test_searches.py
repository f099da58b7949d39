"""Every search of a game with dice, against expectiminimax or the values by brute force."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from dice_games import (
    EINSTEIN,
    GRAPH,
    PIG,
    PLAIN_GRAPH,
    graph_state,
    move_value,
    results_by_any_dice,
)
from oracles import Arbitrary, guided

import plyforge as pf
from plyforge.core.contract import CHANCE
from plyforge.learn.selfplay.samples import value_targets
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.selfplay import SelfPlay, SelfPlayConfig
from plyforge.textbook import Meter, expectiminimax, star1

RESULTS = {"win": 1, "draw": 0, "loss": -1}
SEEDS = range(150)


def clamped(score):
    return max(-0.99, min(score, 0.99))


def assert_proofs_hold(state, analysis):
    if analysis.score.proven:
        assert results_by_any_dice(state, 40) == (RESULTS[analysis.score.result],) * 2


def test_star1_is_expectiminimax_with_less_work():
    pruned, full = Meter(), Meter()
    for seed in SEEDS:
        state = graph_state(seed)
        assert star1(state, 3, pruned) == pytest.approx(expectiminimax(state, 3, full))
    assert pruned.nodes < 0.8 * full.nodes


def test_alpha_beta_is_expectiminimax():
    player, proofs = pf.player("alphabeta:selective=off", GRAPH, memory=1), 0
    for seed in SEEDS:
        state, depth = graph_state(seed), 1 + seed % 5
        player.new_game()
        found = player.analyze(state, depth=depth, multipv=1 + seed % 2)
        for line in found.lines:
            after = state.play(line.move)
            value = expectiminimax(after, depth - 1) * (-1) ** (after.to_move != state.to_move)
            assert clamped(line.score.value) == pytest.approx(clamped(value), abs=3e-4)
        best = expectiminimax(state, depth)
        assert clamped(found.score.value) == pytest.approx(clamped(best), abs=3e-4)
        assert_proofs_hold(state, found)
        proofs += found.score.proven
    assert 10 < proofs < 100


def test_star1_prunes_in_the_compiled_search():
    full = Meter()
    player = pf.player("alphabeta:selective=off,table=off,scout=off", GRAPH, memory=1)
    nodes = 0
    for state in map(graph_state, range(40)):
        found = player.analyze(state, depth=4)
        nodes += found.nodes
        for depth in range(1, found.depth + 1):
            expectiminimax(state, depth, full)
    assert nodes < 0.7 * full.nodes


def test_the_plain_alpha_beta_player_is_expectiminimax():
    for seed in range(20):
        game = pf.game(PLAIN_GRAPH, seed=seed)
        found = pf.player("alphabeta", game).analyze(game.start(), depth=3)
        expected = expectiminimax(graph_state(seed), 3)
        assert clamped(found.score.value) == pytest.approx(clamped(expected))


def test_a_long_run_of_rolls_is_sampled():
    start = pf.game(EINSTEIN).start()  # it has three million ways to the first move
    assert abs(expectiminimax(start, 0, Meter(5000))) < 1


def searchers():
    game = pf.game(GRAPH)
    yield pytest.param(lambda: pf.player("mcts", game, seed=1, memory=8), 30_000, id="uct")
    rave = "mcts:rave=50,threads=2"
    yield pytest.param(lambda: pf.player(rave, game, seed=1, memory=8), 30_000, id="threads")
    yield pytest.param(lambda: guided(game, Arbitrary(game, scale=0), 4), 2000, id="guided")


def has_cycle(state, path=()):
    children = map(state.play, state.legal_moves())
    return state in path or any(has_cycle(child, (*path, state)) for child in children)


@pytest.mark.parametrize(("make", "nodes"), list(searchers()))
def test_mcts_finds_expected_values_and_proves_only_what_no_dice_can_change(make, nodes):
    player, kinds = make(), Counter()
    for state in map(graph_state, range(400)):
        is_finite = not has_cycle(state)
        found = player.analyze(state, nodes=nodes if is_finite else 60)
        assert_proofs_hold(state, found)
        assert not any(after.is_chance for after in state.play_all(found.pv).history()[:-1])
        if is_finite:
            best = max(move_value(state, move) for move in state.legal_moves())
            assert found.score.value == pytest.approx(best, abs=0.06)
            kinds[found.score.proven, state.play(found.move).is_chance] += 1
    assert len(kinds) == 4  # with and without a proof, through a roll and not


def test_the_plain_mcts_player_finds_expected_values():
    finite = (seed for seed in range(400) if not has_cycle(graph_state(seed)))
    for seed in islice(finite, 8):
        game, twin = pf.game(PLAIN_GRAPH, seed=seed), graph_state(seed)
        found = pf.player("mcts", game, seed=1).analyze(game.start(), nodes=3000)
        assert found.score.value == pytest.approx(move_value(twin, found.move), abs=0.12)


def test_mcts_does_not_prove_a_likely_win_and_reuses_its_tree_across_a_roll():
    game = pf.game(PIG, goal=10)
    player = pf.player("mcts", game, seed=1, memory=8)
    near = game.position("roll 6 roll 2")
    assert not player.analyze(near, nodes=20_000).score.proven  # five faces in six win at once
    player.analyze(game.start(), nodes=6000)
    found = player.analyze(game.position("roll 3"), nodes=10, multipv=2)
    assert sum(line.visits for line in found.lines) == pytest.approx(1000, abs=15)


def test_a_depth_ends_mcts_in_a_tree_that_has_nowhere_to_grow():
    player = pf.player("mcts", GRAPH, seed=1, memory=8)
    for state in map(graph_state, range(60)):
        if not has_cycle(state):
            assert player.analyze(state, depth=12).nodes <= 120_000


def test_a_guided_search_goes_on_in_a_full_tree():
    game = pf.game(GRAPH)
    player = guided(game, Arbitrary(game), batch=4, megabytes=0)
    for state in map(graph_state, range(20)):
        found = player.analyze(state, nodes=300)
        tree = player._context.tree
        assert found.score.proven or found.nodes == 300
        assert tree.used <= len(tree.nodes)
        assert not tree.nodes["in_flight"][: tree.used].any()


def test_self_play_rolls_by_weight_and_learns_nothing_from_a_roll():
    game = pf.game(GRAPH)
    start = next(s for node in range(9) if (s := graph_state(1, node)).is_chance)
    network, config = Arbitrary(game), SelfPlayConfig(PuctConfig(gumbel=2), 8, max_plies=30)

    def engine():
        return SelfPlay(game, network.encoding, config, 8, 1, lambda number: start, games=600)

    episodes = list(engine().play(network))
    firsts = Counter(str(episode.codes[0]) for episode in episodes)
    shares = {move: count / 600 for move, count in firsts.items()}
    assert shares == pytest.approx(start.probabilities(), abs=0.06)
    for episode in episodes[:50]:
        is_roll = [state.is_chance for state in episode.final().history()[:-1]]
        assert (episode.movers == CHANCE).tolist() == is_roll == (~episode.full).tolist()
        assert np.isfinite(value_targets(episode, 0.2, 4)).all()
    paused = engine()
    resumed = [*paused.play(network, moves=40), *paused.play(network)]
    rolls = [{e.number: e.codes[0] for e in games} for games in (episodes, resumed)]
    assert rolls[0] == rolls[1]


def test_a_network_is_trained_and_played(tmp_path):
    pytest.importorskip("torch")
    game = pf.game(GRAPH)  # it raises if a network is shown a roll
    config = {
        "moves": 300,
        "rating_games": 4,
        "opponents": ["random"],
        "max_plies": 20,
        "batch": 16,
    }
    run = pf.train(game, tmp_path / "run", iterations=2, config=config, seed=1, threads=1)
    assert run.metrics[-1]["steps"] > 0
    with pf.player(f"zero:{tmp_path / 'run'}", game, precision="int8", memory=8) as player:
        assert player.analyze(game.start(), nodes=20).move in ("0", "1")


@pytest.mark.parametrize("spec", ["random", "first", "tactician", "level:1", "level:4", "mcts"])
def test_a_player_moves_for_a_side_and_never_for_the_dice(spec):
    game = pf.game(GRAPH)
    player = pf.player(spec, game, seed=1, nodes=200)
    for node in range(9):
        if (state := graph_state(1, node)).is_chance:
            with pytest.raises(pf.InputError, match="the dice are to be rolled"):
                player.analyze(state)
        else:
            assert player.analyze(state).move in state.legal_moves()
