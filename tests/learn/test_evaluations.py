"""Learning an evaluation: the games, the labels, the tuner, the trainer and the two commands."""

import math
import shutil

import numpy as np
import pytest
import torch
from support import ROOT, program, random_game, run, run_json

import plyforge as pf
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING
from plyforge.learn.evaluation import labels, packing, trainer, tuning
from plyforge.learn.evaluation.datagen import UNSEARCHED, SearchedGame, TeacherLabels
from plyforge.learn.evaluation.game_store import GameStore
from plyforge.learn.evaluation.gpu import DeviceNetwork
from plyforge.learn.evaluation.jobs import record_jobs
from plyforge.learn.evaluation.labels import LabelledGames
from plyforge.learn.evaluation.network import FloatNetwork, NnueShape
from plyforge.learn.evaluation.packing import PackedPositions, pack_file
from plyforge.nets.nnue.evaluation import Evaluation, find_evaluation, terms_of

CHECKERS, CHESS = pf.game("checkers"), pf.game("chess")
QUICK = {"nodes": 20, "start_from": "rules", "threads": 1}


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr("plyforge.learn.loop.plot", lambda *_, **__: None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkers")
    pf.train_nnue(CHECKERS, folder, games=1000, **QUICK)
    return folder


@pytest.fixture(scope="module")
def data(folder):
    return LabelledGames(GameStore(CHECKERS, folder))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """Chess has buckets of both kinds."""
    folder = tmp_path_factory.mktemp("chess")
    teacher = f"uci:{program('stockfish')},depth=1,memory=1"
    pf.train_nnue(CHESS, folder, games=60, rounds=1, teacher=teacher, width=40, **QUICK)
    return folder


def states_before_each_ply(game, played):
    state = game.start()
    for move in played.moves:
        yield state
        state = state.play(game.move_text(move))


def packed(data, base, folder):
    """The training positions and the held-out ones."""
    both = PackedPositions(data.game, folder), PackedPositions(data.game, folder)
    for number in data.numbers:
        for positions, blocks in zip(both, pack_file(data, base, number), strict=True):
            positions.extend(blocks)
    return both


def test_the_games_are_legal_varied_and_valued_for_the_first_side(data):
    games = data.store.games(0)
    states = [state for played in games[:50] for state in states_before_each_ply(CHECKERS, played)]
    assert len({state.key for state in states}) > 0.7 * len(states)
    assert (
        np.mean([played.values[-1] > 0 for played in games if played.result == FIRST_WINS]) > 0.95
    )


def test_a_label_looks_ahead_to_the_result(data):
    def labels_of(values, result):
        return data.labels_of(SearchedGame(values, np.array(values, np.int16), result)).labels

    def blend(value, later):
        return (1 - labels.LAMBDA) * math.tanh(value / data.scale) + labels.LAMBDA * later

    won = [math.nan, blend(3, blend(8, 1)), blend(8, 1), 1]
    assert labels_of([UNSEARCHED, 3, 8, 0], FIRST_WINS) == pytest.approx(won, nan_ok=True)
    assert labels_of([4, 6], DRAW) == pytest.approx([blend(4, blend(6, 0)), blend(6, 0)])
    assert labels_of([5], ONGOING) == pytest.approx([math.tanh(5 / data.scale)])


def test_tuning_recovers_a_weight_from_labels_that_it_made(data, tmp_path):
    def with_own_labels(played):
        after = list(states_before_each_ply(CHECKERS, played))[1:]
        values = np.array([s.evaluate() * (1 if s.to_move == "first" else -1) for s in after])
        taught = TeacherLabels(np.arange(len(after)), played.moves[:-1], values)
        return played._replace(taught=taught)

    store = GameStore(CHECKERS, tmp_path)
    store.add(0, {}, list(map(with_own_labels, data.store.games(0))))
    exact, own = LabelledGames(store), terms_of(CHECKERS).table()
    weights = own.copy()
    terms_of(CHECKERS).split(weights)["king"][:] -= 40
    tuned = tuning.tune_weights(exact, weights)
    assert tuning.held_out_error(exact, own) < 1e-12
    errors = [tuning.held_out_error(exact, each) for each in (weights, tuned)]
    assert errors[1] < errors[0] / 20
    assert abs(tuned - own).max() < 10


def test_an_epoch_has_each_position_once_in_a_new_order(taught, tmp_path, monkeypatch):
    def epoch(seed):
        rng = np.random.default_rng(seed)
        batches = [
            b for blocks in positions.buffers(rng) for b in positions.batches(blocks, 500, rng)
        ]
        return [
            (*rest, batch.rows[first:end].tobytes())
            for batch in batches
            for first, end, *rest in batch.heads.tolist()
        ]

    monkeypatch.setattr(packing, "BLOCKS_PER_BUFFER", 3)
    data = LabelledGames(GameStore(CHESS, taught))
    positions, held_out = packed(data, Evaluation(CHESS), tmp_path)
    with positions, held_out:
        one, other = epoch(1), epoch(2)
        assert 0.95 * data.store.positions < len(one) + len(held_out) <= data.store.positions
        assert one != other
        assert sorted(one) == sorted(other)
        assert len(set(one)) > 0.95 * len(one)
        assert positions.bytes_used < 30 * len(positions)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("stands_alone", [False, True])
def test_our_step_is_the_one_that_pytorch_takes(taught, tmp_path, stands_alone):
    data, rng = LabelledGames(GameStore(CHESS, taught)), np.random.default_rng(0)
    shape = NnueShape.of(CHESS, 40, stands_alone)
    ours, theirs = (FloatNetwork(shape, data.scale, seed=1) for _ in range(2))
    twin = DeviceNetwork(theirs, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    positions, held_out = packed(data, Evaluation(CHESS), tmp_path)
    with positions, held_out:
        for batch in positions.batches(positions.buffers(rng)[0], 2500, rng):
            ours.step(batch, 1e-3, 0.1)
            twin.step(batch, 1e-3, 0.1)
    twin.copy_back()
    assert abs(ours.state[1]).max() > 0.1
    for own, other in zip(ours.state, theirs.state, strict=True):
        assert np.linalg.norm(own - other) < 0.02 * np.linalg.norm(other)
    assert np.allclose(ours.predict(batch), theirs.predict(batch), atol=0.01)


@pytest.mark.parametrize("alone", [False, True])
def test_the_quantised_network_plays_as_it_was_trained(folder, tmp_path, alone):
    shutil.copytree(folder / "games", tmp_path / "games")
    learned = pf.train_nnue(CHECKERS, tmp_path, games=1000, width=40, alone=alone, **QUICK)
    played, data = find_evaluation(CHECKERS, tmp_path), LabelledGames(GameStore(CHECKERS, tmp_path))
    positions, held_out = packed(data, played, tmp_path)
    with positions, held_out:
        any_network = FloatNetwork(NnueShape.of(CHECKERS, 8), data.scale, 0)
        in_play, _ = trainer.mean_errors(any_network, held_out)
    assert played.stands_alone == alone
    assert learned.error < learned.error_before * (1.5 if alone else 1)
    assert in_play == pytest.approx(learned.error, rel=0.02)


def test_training_resumes_from_its_checkpoint(folder, tmp_path, monkeypatch, caplog):
    def interrupt(news):
        if "epoch 3" in news.msg:
            raise KeyboardInterrupt

    shutil.copytree(folder / "games", tmp_path / "games")
    whole = pf.train_nnue(CHECKERS, tmp_path, games=1000, **QUICK).path
    expected = whole.read_bytes()
    whole.unlink()
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    caplog.set_level("INFO", "plyforge")
    with pytest.raises(KeyboardInterrupt), caplog.filtering(interrupt):
        pf.train_nnue(CHECKERS, tmp_path, games=1000, **QUICK)
    caplog.clear()
    assert pf.train_nnue(CHECKERS, tmp_path, games=1000, **QUICK).path.read_bytes() == expected
    assert "epoch 2" not in caplog.text
    assert not (tmp_path / trainer.CHECKPOINT).exists()


def test_an_engines_labels_are_for_the_first_side_and_it_is_credited(taught):
    (source,) = find_evaluation(CHESS, taught).made["sources"]
    assert source["teacher_name"].startswith("Stockfish")
    theirs, ours = [], []
    for played in GameStore(CHESS, taught).games(0)[:20]:
        states = list(states_before_each_ply(CHESS, played))
        for ply, move, value in zip(*played.taught, strict=True):
            after = states[ply].play(CHESS.move_text(move))
            assert not after.threatened
            theirs.append(value)
            ours.append(after.evaluate() * (1 if after.to_move == "first" else -1))
    assert len(ours) > 1000
    assert np.corrcoef(np.clip([ours, theirs], -800, 800))[0, 1] > 0.8


def test_any_player_can_teach(tmp_path):
    teacher = "alphabeta:depth=2,selective=off,memory=1"
    pf.train_nnue(CHECKERS, tmp_path, games=4, rounds=1, teacher=teacher, teacher_moves=2, **QUICK)
    played, judge = GameStore(CHECKERS, tmp_path).games(0)[0], pf.player(teacher, CHECKERS)
    states, scale = list(states_before_each_ply(CHECKERS, played)), CHECKERS.rules.EVALUATION_SCALE
    assert max(np.bincount(played.taught.plies)) == 2
    for ply, move, value in list(zip(*played.taught, strict=True))[:8]:
        after = states[ply].play(CHECKERS.move_text(move))
        expected = judge.analyze(after).score.value * (1 if after.to_move == "first" else -1)
        assert math.tanh(value / scale) == pytest.approx(expected, abs=0.005)


def test_records_are_learnt_from_once_with_their_own_starts(tmp_path):
    starts = [CHECKERS.start(), CHECKERS.position("W:W21-28:B5-12")] * 15
    ends = [list(random_game(start, seed, plies=200))[-1] for seed, start in enumerate(starts)]
    file, out = tmp_path / "games.pdn", tmp_path / "run"
    pf.write_records(file, map(pf.GameRecord.of, ends))
    learned = pf.train_nnue(CHECKERS, out, records=file, **QUICK)
    stored = GameStore(CHECKERS, out).games(0)
    assert [list(map(CHECKERS.move_text, each.moves)) for each in stored] == [e.moves for e in ends]
    assert [each.start for each in stored[:2]] == ["", starts[1].position]
    assert learned.games == 30
    assert pf.train_nnue(CHECKERS, out, records=[file, file], **QUICK) == learned
    (more,) = run_json("tune", "checkers", "--out", out, "--records", file, "--games", 40)
    assert more["games"] == 40
    file.write_text("Nothing here")
    with pytest.raises(pf.InputError, match="none of the games can be used"):
        pf.tune(CHECKERS, out, records=file)


def test_a_teacher_without_scores_is_refused_before_its_games_are_stored(tmp_path):
    with pytest.raises(pf.OptionError, match="random:nodes=1 gave no score"):
        pf.train_nnue(CHECKERS, tmp_path, games=20, teacher="random:nodes=1", **QUICK)
    assert len(GameStore(CHECKERS, tmp_path)) == 0


def test_tuning_ignores_a_teachers_labels(taught):
    store = GameStore(CHESS, taught)
    played, data = store.games(0)[0], LabelledGames(store, uses_teachers=False)
    assert len(data.labels_of(played).labels) == len(played.moves) != len(played.taught.moves)


def test_records_go_on_after_the_games_that_a_time_limit_left(tmp_path):
    ends = [list(random_game(CHESS.start(), seed, plies=10))[-1] for seed in range(5)]
    pf.write_records(file := tmp_path / "games.pgn", map(pf.GameRecord.of, ends))
    hidden_variant = """[Variant "Chess960"]
[FEN "rbbnknqr/pppppppp/8/8/8/8/PPPPPPPP/RBBNKNQR w KQkq - 0 1"]

1. e4 *"""
    file.write_text(f"{file.read_text()}\n{hidden_variant}")
    store = GameStore(CHESS, tmp_path)
    (whole,) = record_jobs(store, [file], {})
    begun = [game._replace(values=np.zeros(10)) for game in whole.recorded[:2]]
    store.add(whole.number, whole.card, begun)
    (rest,) = record_jobs(store, [file], {})
    assert (whole.games, rest.games) == (5, 3)
    assert np.array_equal(rest.recorded[0].moves, whole.recorded[2].moves)


def test_a_game_with_an_option_for_display_resumes(tmp_path):
    shogi = pf.game("shogi")
    moves = np.array(shogi.start().legal_codes()[:1])
    GameStore(shogi, tmp_path).add(0, {}, [SearchedGame(moves, np.zeros(1), ONGOING)])
    assert len(GameStore(pf.game("shogi:notation=western"), tmp_path)) == 1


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
    played = archive.games(0)[0]
    archive.add(0, {}, [played._replace(moves=played.moves[::-1])])
    with pytest.raises(pf.InputError, match="break the rules of checkers"):
        pf.tune(CHECKERS, tmp_path, games=1)
    for ply, move in (0, 12345), (len(played.moves), played.moves[0]):
        archive.add(0, {}, [played._replace(taught=TeacherLabels([ply], [move], [0]))])
        with pytest.raises(pf.InputError, match="break the rules of checkers"):
            pf.train_nnue(CHECKERS, tmp_path, games=1)
    archive.add(0, {}, [played._replace(moves=played.moves[1:])])
    with pytest.raises(pf.InputError, match=r"000000\.games is damaged"):
        pf.tune(CHECKERS, tmp_path, games=1)


@pytest.mark.parametrize(
    ("spec", "options", "problem"),
    [
        (ROOT / "examples" / "chomp.py", {}, "plain Python"),
        ("checkers", {"games": 0}, "games must be a whole number from 1"),
        ("checkers", {"width": 12}, "multiple of 8"),
        ("checkers", {"width": 1032}, "up to 1024"),
        ("checkers", {"teacher": "alphabeta"}, "needs a limit"),
        ("checkers", {"teacher": "alfabeta:depth=1"}, "unknown player"),
        ("checkers", {"records": "missing.pdn"}, "no such file"),
        ("checkers", {"device": "tpu"}, "no device 'tpu'"),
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
