"""The pattern model: its hashes, its chances, its file and its player."""

import math
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import data, random_game

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.games.go import tactics
from plyforge.games.go.patterns import hashing, storage
from plyforge.games.go.patterns.policy import move_probabilities
from plyforge.games.go.patterns.scorer import MoveScorer, score_all_moves, use_weights
from plyforge.games.go.patterns.weights import FEATURE_SLOTS, keys_and_weights
from plyforge.games.go.points import STRIDE, board_points
from plyforge.jit import kernel

GAME = pf.game("go", size=9)
RADII = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14)


@pytest.fixture(scope="module")
def model():
    return storage.read_patterns(storage.SHIPPED)


@kernel
def list_keys(pos, view, point, keys):
    hashing.draw_view(pos, view)
    lanes = (0, 0, 0, 0)
    for ring in range(len(keys)):
        lanes = hashing.with_ring(lanes, pos, view, point, ring)
        keys[ring] = hashing.key_of(lanes)


def plain_patterns(pos, point):
    """For each radius, the least of the eight turns of what lies within it."""
    picture, distances = np.full((15, 15), 3), np.zeros((15, 15), int)
    for row, column in np.ndindex(15, 15):
        up, along = point // STRIDE + row - 7, point % STRIDE + column - 7
        distances[row, column] = tactics.distance.function(row - 7, column - 7)
        if 1 <= up <= pos.size and 1 <= along <= pos.size:
            at = up * STRIDE + along
            kind = 0 if pos.colour[at] == 0 else 1 if pos.colour[at] == pos.mover else 2
            liberties = pos.liberties[pos.head[at]] if kind and distances[row, column] == 2 else 4
            picture[row, column] = kind + 10 * min(liberties, 4)
    turns = [np.rot90(side, times) for side in (picture, picture.T) for times in range(4)]
    return [min(tuple(turn[distances <= radius]) for turn in turns) for radius in RADII]


def test_two_keys_are_equal_exactly_if_their_patterns_are():
    pairs, keys = set(), np.zeros(len(RADII), np.int64)
    for state in list(random_game(GAME.start(), 1, 70))[::7]:
        pos = state.record
        for point in (point for point in board_points(9) if pos.colour[point] == 0):
            list_keys(pos, np.zeros(hashing.VIEW_SIZE, np.int8), point, keys)
            pairs |= set(zip(keys.tolist(), plain_patterns(pos, point), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({pattern for _, pattern in pairs}) > 2000


def test_chances_are_the_softmax_of_the_features_weights(model):
    scorer, weights = MoveScorer(), keys_and_weights(model.full)[1]
    use_weights(scorer, model.full)
    score_all_moves(scorer, list(random_game(GAME.start(), 2, 40))[-1].record)
    slots = np.split(scorer.slots, scorer.starts[1 : scorer.count + 1])[:-1]
    odds = [math.exp(weights[features].sum()) for features in slots]
    np.testing.assert_allclose(scorer.probabilities[: scorer.count], np.divide(odds, sum(odds)))


def test_chances_turn_with_the_board(model):
    encoding = encoding_of(GAME)
    names = [*encoding.cell_names, "pass"]
    for state in list(random_game(GAME.start(), 3, 60))[::12]:
        for turn in encoding.symmetries:
            turned_name = dict(zip((names[index] for index in turn.moves), names, strict=True))
            turned = GAME.start().play_all([turned_name[move] for move in state.moves])
            expected = {
                turned_name[move]: p for move, p in move_probabilities(model, state).items()
            }
            assert move_probabilities(model, turned) == pytest.approx(expected)


@pytest.fixture
def small_file(tmp_path):
    chance = np.random.default_rng(0)
    keys = np.unique(chance.integers(1 << 31, size=500) * 2 + 1).astype(np.uint32)
    words = storage.build_table(keys, chance.integers(-99, 99, FEATURE_SLOTS + len(keys)) / 32)
    storage.write_patterns(storage.PatternModel(words, words, {"by": "a test"}), tmp_path / "m")
    return tmp_path / "m", words


def test_a_file_reads_back(small_file):
    path, words = small_file
    read = storage.read_patterns(path)
    np.testing.assert_array_equal(read.full, words)
    assert read.made == {"by": "a test"}
    assert storage.is_pattern_file(path)


def test_threads_that_load_a_model_together_get_the_one_copy_that_is_kept(tmp_path):
    (path := tmp_path / "copy.patterns").write_bytes(storage.SHIPPED.read_bytes())
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(storage.read_patterns, [path] * 4))
    assert all(each is storage.read_patterns(path) for each in models)


def test_a_file_whose_arrays_do_not_fit_is_refused(small_file):
    path, _ = small_file
    card, arrays = storage.FORMAT.read(path)
    storage.FORMAT.write(path, card, arrays | {"quick_weights": arrays["quick_weights"][1:]})
    with pytest.raises(pf.InputError, match="keys and weights do not fit"):
        storage.read_patterns(path)


VERSION_1 = b"plyforge patterns 1\n"


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda whole: b"", "not a pattern model"),
        (lambda whole: whole[:-1], "damaged"),
        (lambda whole: whole[:900] + bytes([whole[900] ^ 1]) + whole[901:], "damaged"),
        (lambda whole: VERSION_1 + zlib.compress(b'{"patterns": [9, 9]}\n'), "damaged"),
        (lambda whole: VERSION_1 + zlib.compress(b'{"patterns": [%d]}\n' % 10**20), "damaged"),
        (lambda whole: VERSION_1 + zlib.compress(b"[" * 100_000), "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name(small_file, spoil, complaint):
    path, _ = small_file
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(pf.InputError, match=f"{path}.*{complaint}"):
        storage.read_patterns(path)


def test_the_shipped_model_predicts_games_that_it_never_saw(model):
    assert "part-8.tar.xz" not in model.made["files"]
    games = data("go/games/pro-19x19/part-8.tar.xz")
    assert pf.accuracy("go", games, "best", positions=3000, every=5).top1 > 0.35


def test_best_on_a_large_board_saves_its_stones_and_says_what_it_sees():
    game = pf.game("go", size=13)
    state = game.position("(;SZ[13]AB[dd][de][df][cj][jj]AW[cd][ce][cf][dc][ed][ee][jd];W[ef])")
    analysis = pf.player("best", game, seed=1).analyze(state, nodes=500)
    assert analysis.move == "D7" == max(analysis.policy, key=analysis.policy.get)
    assert analysis.lines[0].prior == analysis.policy["D7"]
    assert analysis.policy.keys() == set(state.legal_moves())
    assert len(analysis.ownership) == 169


def test_learnt_rollouts_tell_a_won_game_from_a_lost_one():
    player = pf.player("mcts:patterns=shipped,rollouts=patterns,seed=1", GAME)
    walls = "(;SZ[9]KM[0]AB[fa:fi][ca:ci]AW[ga:gi][he:ie]PL[{}])"
    assert player.analyze(GAME.position(walls.format("B")), nodes=200).score.value > 0.5
    assert player.analyze(GAME.position(walls.format("W")), nodes=200).score.value < -0.5


def test_a_pattern_model_plays_only_go():
    with pytest.raises(pf.OptionError, match="plays go"):
        pf.player(f"zero:{storage.SHIPPED}", pf.game("tictactoe"))
