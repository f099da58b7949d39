"""The compiled evaluator against a plain twin, and the files that hold evaluations."""

import functools
import random

import numpy as np
import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.arrays import ArrayFormat
from plyforge.core import contract
from plyforge.core.evaluator import evaluate, update
from plyforge.jit import kernel
from plyforge.nets.nnue.evaluation import (
    FORMAT,
    Evaluation,
    feature_counts,
    find_evaluation,
    terms_of,
)
from plyforge.nets.nnue.layers import Layers

BUILT_IN = ["chess", "shogi", "checkers"]
OTHELLO = str(ROOT / "examples" / "othello.py")
CHECKERS = pf.game("checkers")


@kernel
def evaluated(evaluator, pos):
    return evaluate(evaluator, pos, 0)


@kernel
def visited(evaluator, before, pos, ply, evaluates):
    """As the search does, which does not evaluate every position that it passes through."""
    update(evaluator, before, 0, pos, ply - 1)
    return evaluate(evaluator, pos, ply) if evaluates else 0


@kernel
def count_inputs(pos, words, counts, buckets):
    """How many features feed each input: in the mover's view, and in the other's."""
    contract.piece_features(pos, words)
    for side in range(2):
        view = contract.feature_view(pos, contract.to_move(pos) ^ side)
        buckets[side] = contract.king_bucket(pos, contract.to_move(pos) ^ side)
        for feature in range(64 * len(words)):
            if words[feature // 64] >> feature % 64 & 1:
                counts[side, contract.feature_input(pos, view, feature)] += 1
    buckets[2] = contract.output_bucket(pos)
    return contract.needs_network(pos)


def inputs_and_buckets(state):
    features, inputs = feature_counts(state.game)
    counts, buckets = np.zeros((2, inputs), np.int64), np.zeros(3, np.int64)
    words = np.zeros(-(-features // 64), np.int64)
    return counts * count_inputs(state.record, words, counts, buckets), buckets


def inputs_of(state):
    return inputs_and_buckets(state)[0]


def random_network(game, width=64, **settings):
    draw, own = functools.partial(np.random.default_rng(1).integers, dtype=np.int16), game.constants
    rows = draw(-60, 60, (own.king_buckets * own.feature_inputs, width))
    bias, output = draw(200, size=width), draw(-127, 128, (own.output_buckets, 2, width))
    layers = Layers(rows, bias, output, 7 + np.arange(own.output_buckets), np.int64(40_000))
    return Evaluation(game, None, layers, **settings)


def plain_forward(layers, state):
    inputs, (*kings, bucket) = inputs_and_buckets(state)
    rows = layers.rows.reshape(-1, inputs.shape[1], len(layers.bias))
    sums = [own[own > 0] @ rows[king, own > 0] for king, own in zip(kings, inputs, strict=True)]
    total = (np.clip(layers.bias + np.array(sums), 0, 255) ** 2 * layers.output[bucket]).sum()
    return layers.offset[bucket] + (total * layers.multiplier >> 32)


def states_of(game):
    games = (random_game(game.start(), seed, plies=150) for seed in range(3))
    return [s for states in games for s in states if s.outcome is None and inputs_of(s).any()]


@pytest.mark.parametrize("name", [*BUILT_IN, OTHELLO])
def test_updates_in_any_order_agree_with_a_plain_network(name):
    network = random_network(pf.game(name))
    evaluator, states = network.evaluator(), states_of(network.game)
    corrections = set()
    for state in states + random.Random(0).sample(states, 50):
        correction = plain_forward(network.layers, state)
        assert evaluated(evaluator, state.record) == state.evaluate() + correction, state.position
        corrections.add(correction)
    assert len(corrections) > 50


@pytest.mark.parametrize(("name", "width"), [("chess", 1024), ("shogi", 72), ("checkers", 8)])
def test_lazy_updates_along_a_deep_tree_agree_with_a_plain_network(name, width):
    network, chance = random_network(pf.game(name), width), random.Random(0)
    evaluator, line, checked = network.evaluator(), [network.game.start()], set()
    for _ in range(700):
        if line[-1].outcome is not None or chance.random() < 0.15:
            del line[max(len(line) - chance.choice([1, 1, 2, 9]), 1) :]
        line.append(state := line[-1].play(chance.choice(line[-1].legal_moves())))
        evaluates = state.outcome is None and inputs_of(state).any() and chance.random() < 0.6
        value = visited(evaluator, line[-2].record, state.record, len(line) - 1, evaluates)
        if evaluates and (name != "chess" or inputs_of(state).sum() > 40):  # clear of any scaling
            assert value == state.evaluate() + plain_forward(network.layers, state), state.position
            checked.add(len(line))
    assert len(checked) > 30


def test_the_widest_network_sums_past_32_bits_and_can_stand_alone():
    layers, start = random_network(CHECKERS, 1024).layers, CHECKERS.position("B:W21-28:B1-12")
    layers.rows[:], layers.bias[:], layers.output[:] = 0, 255, 127
    evaluator = Evaluation(CHECKERS, None, layers, stands_alone=True).evaluator()
    assert evaluated(evaluator, start.record) == 7 + (2048 * 255**2 * 127 * 40_000 >> 32)


def test_a_network_of_version_1_ignores_the_buckets_that_its_game_has_now(tmp_path):
    layers = random_network(chess := pf.game("chess")).layers
    rows, output = layers.rows[:768], layers.output[0]
    arrays = layers._replace(rows=rows, output=output, offset=np.int64(7))._asdict()
    card = {"game": "chess", "features": 768}
    ArrayFormat("evaluation", version=1).write(tmp_path / "old", card, arrays)
    alike = Layers(
        np.tile(rows, (4, 1)), layers.bias, np.tile(output, (8, 1, 1)), np.full(8, 7), 40_000
    )
    old, new = (
        find_evaluation(chess, tmp_path / "old").evaluator(),
        Evaluation(chess, None, alike).evaluator(),
    )
    for state in states_of(chess):
        assert evaluated(old, state.record) == evaluated(new, state.record)


def test_players_and_their_threads_share_one_copy_of_the_weights():
    players = [pf.player("alphabeta:memory=1,threads=2", CHECKERS) for _ in range(2)]
    for player in players:
        player.analyze(CHECKERS.start(), depth=2)
    workers = [worker for player in players for worker in player._resources.workers]
    assert len({worker.evaluator.stack.rows_address for worker in workers}) == 1
    assert {worker.evaluator.stack.units.ctypes.data % 64 for worker in workers} == {0}


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("chess", "r3k3/1p6/8/8/8/5N2/P7/6K1 w", "6k1/p7/5n2/8/8/8/1P6/R3K3 b"),
        ("chess", "r3k3/1p6/8/8/8/5N2/P7/6K1 w", "3k3r/6p1/8/8/8/2N5/7P/1K6 w"),
        ("shogi", "1k6l/9/2+B6/9/9/9/7P1/4K4/9 b 2Gp 1", "9/4k4/1p7/9/9/9/6+b2/9/L6K1 w P2g 1"),
        ("checkers", "B:W21,22,K14:B1,9,K30", "W:W32,24,K3:B12,11,K19"),
    ],
)
def test_a_turned_position_has_the_same_inputs(name, one, other):
    inputs = [inputs_of(pf.game(name).position(text)) for text in (one, other)]
    assert np.array_equal(*inputs)
    assert not np.array_equal(*inputs[0])


def test_the_network_leaves_a_bare_king_to_the_hand_written_evaluation():
    network = random_network(pf.game("chess"))
    state = network.game.position("8/8/8/4k3/8/8/8/R3K3 w")
    assert evaluated(network.evaluator(), state.record) == state.evaluate()


@pytest.mark.parametrize("name", BUILT_IN)
def test_what_ships_is_best_says_how_it_was_made_and_fits_the_game(name):
    game = pf.game(name)
    best, tuned = (find_evaluation(game, each) for each in ("best", "tuned"))
    assert (best.layers is None, tuned.layers is None) == (False, True)
    assert np.abs(best.weights - tuned.weights).mean() < 2
    assert sum(source["games"] for source in best.made["sources"]) == best.made["games"]
    evaluator = best.evaluator()
    values = [(evaluated(evaluator, s.record), s.evaluate()) for s in states_of(game)]
    assert 0.8 < np.corrcoef(np.transpose(values))[0, 1] < 1


def test_loaded_weights_take_the_place_of_the_games_own(tmp_path):
    weights = terms_of(CHECKERS).table().copy()
    terms_of(CHECKERS).split(weights)["king"][:] += 50
    Evaluation(CHECKERS, weights, made={"games": 3}).save(tmp_path / "tuned.evaluation")
    loaded, state = find_evaluation(CHECKERS, tmp_path), CHECKERS.position("B:W21,22:B1,K9")
    assert evaluated(loaded.evaluator(), state.record) == state.evaluate() + 50
    assert loaded.made == {"games": 3}


def test_a_player_searches_with_the_file_that_it_is_given(tmp_path):
    network = random_network(CHECKERS)
    network.save(tmp_path / "mine")
    evaluator, start = network.evaluator(), CHECKERS.start()
    best = max(-evaluated(evaluator, start.play(move).record) for move in start.legal_moves())
    player = pf.player("alphabeta:selective=off", CHECKERS, evaluation=tmp_path / "mine", memory=1)
    assert player.analyze(start, depth=1).score.points == best / 100


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda data: data[:-9], "is damaged: its checksum is wrong"),
        (lambda data: data.replace(b"checkers", b"chequers"), "is damaged"),
        (lambda data: data.replace(b"evaluation 2", b"evaluation 3"), "has format 3"),
        (lambda data: data.replace(b"evaluation 2", b"games 2"), "not a plyforge evaluation"),
        (lambda data: b"", "not a plyforge evaluation"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, spoil, problem):
    path = tmp_path / "mine"
    random_network(CHECKERS).save(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(pf.InputError, match=f"mine .*{problem}"):
        pf.player("alphabeta", CHECKERS, evaluation=path)


@pytest.mark.parametrize(
    ("card", "arrays", "problem"),
    [
        ({"game": "chess"}, {}, "for chess, not for checkers"),
        ({"features": 3}, {}, "trained on 3 features"),
        ({}, {"bias": np.zeros(8, np.int16)}, "layers do not fit"),
        ({}, {"bias": np.zeros(64)}, "not whole numbers"),
        ({}, {"output": np.full((1, 2, 64), 128)}, "too large"),
        ({}, {"output": np.full((1, 2, 64), -(2**15), np.int16)}, "too large"),
        ({}, {"rows": np.zeros((280, 64), np.int16)}, "has 2 king buckets"),
        ({}, {"term.king": np.zeros(2, np.int32)}, "in its term 'first_king'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, card, arrays, problem):
    path = tmp_path / "mine"
    random_network(CHECKERS).save(path)
    own_card, own_arrays = FORMAT.read(path)
    FORMAT.write(path, own_card | card, own_arrays | arrays)
    with pytest.raises(pf.InputError, match=problem):
        find_evaluation(CHECKERS, path)


def test_an_unknown_evaluation_lists_those_that_there_are(tmp_path):
    with pytest.raises(pf.OptionError, match=r"'nnue'; choose from best, rules$"):
        pf.player("alphabeta:evaluation=nnue", pf.game("connect4"))
    with pytest.raises(pf.OptionError, match=r"has no nnue\.evaluation"):
        find_evaluation(CHECKERS, tmp_path)
