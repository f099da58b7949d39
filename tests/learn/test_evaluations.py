"""Learning an evaluation: the games, the labels, the tuner, the trainer and the two commands."""

import math
import shutil

import numpy as np
import pytest
from support import ROOT, run, run_json

import plyforge as pf
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING
from plyforge.learn.evaluation import labels, nnue, tuning
from plyforge.learn.evaluation.datagen import UNSEARCHED, PackedGames
from plyforge.learn.evaluation.game_store import GameStore
from plyforge.learn.evaluation.nnue import (
    BASE,
    COUNT,
    FIRST_INPUT,
    LABEL,
    LABEL_UNIT,
    samples_of,
)
from plyforge.nets.nnue.evaluation import Evaluation, find_evaluation, terms_of

CHECKERS = pf.game("checkers")
QUICK = {"nodes": 20, "start_from": "rules", "threads": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkers")
    pf.train_nnue(CHECKERS, folder, games=1000, **QUICK)
    return folder


@pytest.fixture(scope="module")
def data(folder):
    return labels.label_games(CHECKERS, GameStore(CHECKERS, folder).games())


def states_before_each_ply(games, count):
    for line in np.split(games.moves, np.cumsum(games.lengths))[:count]:
        state = CHECKERS.start()
        for move in line:
            yield state
            state = state.play(CHECKERS.move_text(move))


def test_the_games_are_legal_varied_and_valued_for_the_first_side(data):
    states = list(states_before_each_ply(data.games, 50))
    assert len({state.key for state in states}) > 0.7 * len(states)
    ends = np.cumsum(data.games.lengths) - 1
    assert (data.games.values[ends][data.games.results == FIRST_WINS] > 0).mean() > 0.95


def test_a_label_looks_ahead_to_the_result():
    values = np.array([UNSEARCHED, 3, 8, 0, 4, 6, 5], np.int16)
    results = np.array([FIRST_WINS, DRAW, ONGOING], np.int8)
    data = labels.label_games(
        CHECKERS, PackedGames(np.array([4, 2, 1], np.int32), results, None, values)
    )
    forecasts, decay = np.tanh(values / data.scale), labels.LAMBDA
    third = (1 - decay) * forecasts[2] + decay
    sixth = (1 - decay) * forecasts[5]
    expected = [math.nan, (1 - decay) * forecasts[1] + decay * third, third, 1]
    expected += [(1 - decay) * forecasts[4] + decay * sixth, sixth, forecasts[6]]
    assert data.labels == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_tuning_recovers_a_weight_from_labels_that_it_made(data):
    states = list(states_before_each_ply(data.games, 200))
    values = np.array([s.evaluate() * (1 if s.to_move == "first" else -1) for s in states])
    games = PackedGames(
        *(part[:n] for part, n in zip(data.games, [200] * 2 + [len(states)] * 2, strict=True))
    )
    exact = labels.LabelledGames(games, np.tanh(values / 200).astype(np.float32), 200.0)
    own = terms_of(CHECKERS).table()
    weights = own.copy()
    terms_of(CHECKERS).split(weights)["king"][:] -= 40
    tuned = tuning.tune_weights(CHECKERS, exact, weights)
    assert tuning.held_out_error(CHECKERS, exact, own) < 1e-12
    errors = [tuning.held_out_error(CHECKERS, exact, each) for each in (weights, tuned)]
    assert errors[1] < errors[0] / 20
    assert abs(tuned - own).max() < 10


def plain_error(net, samples, scale):
    errors = []
    for start in samples.starts:
        sample = samples.stream[start:]
        inputs = sample[FIRST_INPUT:][: 2 * sample[COUNT]].reshape(2, -1)
        active = np.clip(net.bias + net.rows[inputs].astype(float).sum(1), 0, 1)
        value = sample[BASE] / scale + net.offset[0] + (active**2 * net.output).sum()
        errors.append(math.tanh(value) - sample[LABEL] / LABEL_UNIT)
    return np.sum(np.square(errors))


def test_the_gradient_is_the_slope_of_a_plain_networks_error(data):
    samples = samples_of(Evaluation(CHECKERS), data, np.arange(2))
    net, gradient = (nnue.network_class(140, 64)() for _ in range(2))
    weights, slopes = (np.frombuffer(each._memory, np.float32) for each in (net, gradient))
    chance = np.random.default_rng(0)
    weights[:] = chance.normal(0, 0.1, len(weights))
    work = np.zeros((3, 64), np.float32)
    error = nnue._backpropagate(net, gradient, *samples, data.scale, work)
    assert error == pytest.approx(plain_error(net, samples, data.scale), rel=1e-4)
    step, errors = chance.normal(0, 1e-4, len(weights)), []
    for sign in (1, -2):
        weights += sign * step
        errors.append(plain_error(net, samples, data.scale))
    assert errors[0] - errors[1] == pytest.approx(4 * slopes @ step, rel=0.02)


def test_the_quantised_network_plays_as_it_was_trained(data):
    taught, held_out = (samples_of(Evaluation(CHECKERS), data, part) for part in data.split())
    net = nnue.train_network(taught, 140, data.scale, lambda _: None, width=64, epochs=4, seed=0)
    played = Evaluation(CHECKERS, None, nnue.quantise(net, data.scale))
    errors = [
        nnue.mean_error(network, samples, data.scale)
        for network, samples in (
            (type(net)(), held_out),
            (net, held_out),
            (type(net)(), samples_of(played, data, data.split()[1])),
        )
    ]
    assert errors[1] < errors[0]
    assert errors[2] == pytest.approx(errors[1], rel=0.02)


def test_an_evaluation_without_its_games_is_not_replaced(folder, tmp_path):
    kept = (folder / "nnue.evaluation").read_bytes()
    (tmp_path / "nnue.evaluation").write_bytes(kept)
    with pytest.raises(pf.InputError, match="lacks the games"):
        pf.train_nnue(CHECKERS, tmp_path, games=10, **QUICK)
    assert (tmp_path / "nnue.evaluation").read_bytes() == kept


def test_an_interrupted_run_on_two_threads_ends_with_the_same_file(folder, tmp_path, caplog):
    def interrupt(news):
        if news.msg.startswith("Played") and int(news.msg.split()[1].replace(",", "")) >= 750:
            raise KeyboardInterrupt

    caplog.set_level("INFO", "plyforge")
    with pytest.raises(KeyboardInterrupt), caplog.filtering(interrupt):
        pf.train_nnue(CHECKERS, tmp_path, games=1000, **QUICK)
    learned = pf.train_nnue(CHECKERS, tmp_path, games=1000, **QUICK | {"threads": 2})
    assert learned.path.read_bytes() == (folder / "nnue.evaluation").read_bytes()
    sources = find_evaluation(CHECKERS, tmp_path).made["sources"]
    assert [(each["player"], each["games"]) for each in sources] == [
        ("rules", 500),
        ("nnue from 500 games", 500),
    ]
    caplog.clear()
    assert pf.train_nnue("checkers", tmp_path, games=1000) == learned
    assert caplog.messages == []


def test_minutes_cut_the_playing_short_and_keep_its_games(tmp_path):
    learned = pf.train_nnue(CHECKERS, tmp_path, games=10**7, rounds=1, minutes=0.01, **QUICK)
    assert 0 < learned.games == len(GameStore(CHECKERS, tmp_path)) < 10**7


def test_the_command_tunes_on_the_same_games(folder):
    (learned,) = run_json("tune", "checkers", "--out", folder, "--games", 10)
    assert learned["games"] == 1000
    assert learned["error"] < learned["error_before"]
    assert find_evaluation(CHECKERS, learned["path"]).layers is None


def test_a_users_game_learns_with_no_evaluation_of_its_own(tmp_path):
    game = pf.game(ROOT / "examples" / "othello.py")
    learned = pf.train_nnue(game, tmp_path, games=800, rounds=1, nodes=1, threads=1)
    assert learned.error < 0.97 * learned.error_before


def test_damaged_or_foreign_games_are_refused(folder, tmp_path):
    shutil.copytree(folder / "games", tmp_path / "games")
    with pytest.raises(pf.InputError, match="holds games of checkers"):
        pf.tune(pf.game("chess"), tmp_path)
    archive = GameStore(CHECKERS, tmp_path)
    games = archive.games()
    archive.add(0, {}, games._replace(moves=games.moves[::-1].copy()))
    with pytest.raises(pf.InputError, match="break the rules of checkers"):
        pf.tune(CHECKERS, tmp_path, games=1)
    archive.add(0, {}, games._replace(moves=games.moves[1:]))
    with pytest.raises(pf.InputError, match=r"000000\.games is damaged"):
        pf.tune(CHECKERS, tmp_path, games=1)


@pytest.mark.parametrize(
    ("spec", "options", "problem"),
    [
        ("connect4", {}, "lists no features"),
        (ROOT / "examples" / "chomp.py", {}, "plain Python"),
        ("checkers", {"games": 0}, "games must be a whole number from 1"),
        ("checkers", {"width": 12}, "multiple of 8"),
        ("checkers", {"minutes": math.nan}, "minutes must be a number above 0"),
        ("checkers", {"start_from": "nothing"}, "unknown checkers evaluation"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, spec, options, problem):
    with pytest.raises(pf.InputError, match=problem):
        pf.train_nnue(pf.game(spec), tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_game_without_weights_cannot_be_tuned(tmp_path):
    assert "no weights to tune" in run("tune", "connect4", "--out", tmp_path, status=2).stderr
