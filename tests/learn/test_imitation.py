"""Learning from records: reading, splitting, shuffling, labels, resuming and accuracy."""

import contextlib
import random
import threading

import numpy as np
import pytest
from support import data, random_game, run, run_json

import plyforge as pf
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.encodings import encoding_of
from plyforge.games.go.patterns.storage import read_patterns
from plyforge.learn.imitation import examples
from plyforge.learn.imitation.dataset import GameDataset, shuffled
from plyforge.learn.imitation.examples import BatchMaker, with_random_moves
from plyforge.learn.imitation.games import TrainingGame
from plyforge.learn.runs import CHECKPOINT_FORMAT, read_run
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.players.zero import model_path

CONNECT4, GO = pf.game("connect4"), pf.game("go", size=9)
SMALL = {"blocks": 1, "channels": 16, "threads": 1, "seed": 1}


def copycat_game(seed):
    """The second side always drops its stone on the first's."""
    chance, state = random.Random(seed), CONNECT4.start()
    while state.outcome is None:
        is_copy = state.to_move == "second"
        state = state.play(state.last_move if is_copy else chance.choice(state.legal_moves()))
    return pf.GameRecord.of(state)


@pytest.fixture(scope="module")
def copycats(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games.pgn"
    pf.write_records(path, map(copycat_game, range(300)))
    return path


class StopAfter(threading.Event):
    def __init__(self, questions):
        super().__init__()
        self.left = questions

    def is_set(self):
        self.left -= 1
        return self.left < 0


def read_dataset(path, files, game=CONNECT4, should_continue=lambda: True):
    dataset = GameDataset(path, game)
    dataset.read(files, False, should_continue)
    return contextlib.closing(dataset)


def games_on(split):
    return [tuple(split.game(number).moves) for number in range(split.games)]


@pytest.mark.parametrize("size", [1, 2, 12, 1000, 1024])
def test_each_round_of_the_shuffle_has_everything_once(size):
    stream = shuffled(size, 7, 0, 3 * size)
    assert all(sorted(stream[n * size : (n + 1) * size]) == list(range(size)) for n in range(3))
    assert shuffled(size, 7, size // 2, size) == stream[size // 2 :][:size]


def test_a_batch_is_spread_over_all_the_games():
    assert len({number // 100_000 for number in shuffled(1_000_000, 3, 12_345, 20)}) == 10


def test_no_game_is_on_both_sides_of_the_split_even_if_it_comes_twice(copycats, tmp_path):
    with read_dataset(tmp_path / "c", [copycats, copycats]) as dataset:
        assert dataset.games == 600
        assert 0 < dataset.held_out.games < 60
        assert not set(games_on(dataset.training)) & set(games_on(dataset.held_out))
        plies = [dataset.held_out.position(n)[1] for n in range(dataset.held_out.positions)]
        assert plies == [ply for game in games_on(dataset.held_out) for ply in range(len(game))]


def test_bad_games_are_counted_once_however_often_reading_stops(tmp_path):
    path = tmp_path / "games.sgf"
    bad = "(;SZ[9];B[aa];W[aa])(;SZ[9])(;SZ[13];B[aa])(;SZ[9];B[aa];B[bb])(;SZ[9];B[aa];AW[cc])"
    path.write_text("".join(f"{bad}(;SZ[9];B[e{row}];W[aa])" for row in "bcdef"))
    for patience in (1, 3, 99):
        stop = StopAfter(patience)
        with read_dataset(tmp_path / "c", [path], GO, lambda s=stop: not s.is_set()) as dataset:
            counts, games = dict(dataset.skipped.counts), dataset.games
    assert games == 5
    reasons = "illegal-move", "no-moves", "other-size", "out-of-turn", "set-up"
    assert counts == dict.fromkeys(reasons, 5)


@pytest.mark.parametrize(("game", "name"), [(CONNECT4, None), (GO, "48-planes")])
def test_examples_are_what_the_states_give(game, name):
    states, encoding = list(random_game(game.start(), 4, 120)), encoding_of(game, name)
    training_game = TrainingGame.of(pf.GameRecord.of(states[-1]))
    batch = examples.move_batch(encoding, [(training_game, ply) for ply in range(len(states) - 1)])
    np.testing.assert_array_equal(batch.planes, encode_states(encoding, states[:-1])[0])
    policy, reply = batch.targets["policy"], batch.targets["reply"]
    for ply, (state, move) in enumerate(zip(states, states[-1].moves, strict=False)):
        indices = move_indices(encoding, state)
        assert set(np.flatnonzero(policy.legal[ply])) == set(indices)
        assert policy.labels[ply].argmax() == indices[state.legal_moves().index(move)]
    np.testing.assert_array_equal(reply.labels[:-1], policy.labels[1:])
    assert reply.weights[-1] == 0


def test_results_are_labelled_from_the_movers_side():
    text = "(;SZ[9]RE[{}]AB[fa:fi][ba:bi]AW[ga:gi][hc:ic][hg:ig]PL[B];B[dc];W[he])"
    counted, resigned, unknown = (
        TrainingGame.of(next(pf.parse_records(text.format(result))))
        for result in ("B+19.5", "W+R", "?")
    )
    asked = [(counted, 0), (counted, 1), (resigned, 0), (unknown, 0)]
    targets = examples.result_targets(encoding_of(GO, "48-planes"), asked)
    assert targets["value"].labels.tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0]]
    assert targets["value"].weights.tolist() == [1, 1, 1, 0]
    assert targets["score"].labels[:2].tolist() == [19.5, -19.5]
    assert (
        targets["score"].weights.tolist() == targets["ownership"].weights.tolist() == [1, 1, 0, 0]
    )
    assert np.sign(targets["ownership"].labels[:2, [0, 8]]).tolist() == [[1, -1], [-1, 1]]


def test_a_network_learns_a_habit_and_is_measured(copycats, tmp_path):
    done = pf.imitate(CONNECT4, copycats, tmp_path, positions=6000, **SMALL)
    assert (done.games, done.complete, done.skipped) == (300, True, {})
    assert read_run(tmp_path).model == done.model
    learnt = pf.accuracy(CONNECT4, copycats, f"zero:{tmp_path}", positions=1000, symmetries=True)
    blind = pf.accuracy(CONNECT4, copycats, "random:seed=1", positions=1000)
    assert learnt.positions == blind.positions == 1000
    assert learnt.top1 > 0.45 and done.top1 > 0.45 and blind.top1 < 0.25


def test_a_stopped_run_resumes_as_the_same_run(copycats, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    pf.imitate(CONNECT4, copycats, whole, positions=320, **SMALL)
    first = pf.imitate(CONNECT4, copycats, parts, positions=320, **SMALL, stop=StopAfter(303))
    assert not first.complete and 0 < first.positions < 320
    assert pf.imitate(CONNECT4, copycats, parts, threads=1).positions == 320
    expected, got = (CHECKPOINT_FORMAT.read(f / "checkpoint.arrays")[1] for f in (whole, parts))
    for name in expected.keys() - {"best"}:
        np.testing.assert_array_equal(got[name], expected[name])
    with pytest.raises(pf.InputError, match="blocks 1, not 2"):
        pf.imitate(CONNECT4, copycats, parts, blocks=2)


def test_a_run_that_has_moved_resumes_but_not_on_other_files_of_the_same_name(copycats, tmp_path):
    pf.imitate(CONNECT4, copycats, tmp_path / "run", positions=32, **SMALL)
    (tmp_path / "deep").mkdir()
    moved = (tmp_path / "run").rename(tmp_path / "deep" / "run")
    assert pf.imitate(CONNECT4, copycats, moved, positions=64, threads=1).positions == 64
    namesake = tmp_path / "deep" / copycats.name
    namesake.write_bytes(copycats.read_bytes())
    with pytest.raises(pf.InputError, match="holds a run with files"):
        pf.imitate(CONNECT4, namesake, moved, positions=96)


def test_a_finished_run_goes_on_if_it_is_given_minutes(copycats, tmp_path):
    first = pf.imitate(CONNECT4, copycats, tmp_path, minutes=0.002, **SMALL)
    assert pf.imitate(CONNECT4, copycats, tmp_path).positions == first.positions
    assert pf.imitate(CONNECT4, copycats, tmp_path, minutes=0.002).positions > first.positions


def test_its_model_starts_a_self_play_run(copycats, tmp_path):
    taught = pf.imitate(CONNECT4, copycats, tmp_path / "a", positions=320, **SMALL)
    begun = pf.train(
        CONNECT4, tmp_path / "b", start_from=tmp_path / "a", stop=StopAfter(0), threads=1
    )
    inputs = encode_states(encoding_of(CONNECT4), [CONNECT4.position("445")])
    old, new = (Network(read_model(it.model), CONNECT4).evaluate(*inputs) for it in (taught, begun))
    np.testing.assert_allclose(new.policy, old.policy, atol=1e-4)


def test_a_run_starts_from_what_another_has_learnt(copycats, tmp_path):
    first = pf.imitate(CONNECT4, copycats, tmp_path / "a", positions=3000, **SMALL)
    further = {"start_from": tmp_path / "a", "positions": 32, "threads": 1}
    second = pf.imitate(CONNECT4, copycats, tmp_path / "b", **further)
    assert second.top1 == pytest.approx(first.top1, abs=0.1) and first.top1 > 0.4
    assert read_model(second.model).card.made["from"] == read_model(first.model).card.made
    with pytest.raises(pf.OptionError, match="has blocks 1, not 2"):
        pf.imitate(CONNECT4, copycats, tmp_path / "c", blocks=2, **further)


def test_a_run_may_give_a_network_other_inputs_of_the_same_shape(tmp_path):
    record = tmp_path / "game.sgf"
    record.write_text(f"(;SZ[{GO.options['size']}];B[cc];W[cd];B[bd];W[dc])")
    pf.imitate(GO, record, tmp_path / "a", positions=32, **SMALL)
    further = {"start_from": tmp_path / "a", "positions": 32, "threads": 1}
    hinted = pf.imitate(GO, record, tmp_path / "b", model="pattern-planes", **further)
    assert read_model(hinted.model).card.encoding == "pattern-planes"
    with pytest.raises(pf.OptionError, match="has model 48-planes, not 12-planes"):
        pf.imitate(GO, record, tmp_path / "c", model="12-planes", **further)


def test_a_teacher_labels_the_value_and_is_credited(copycats, tmp_path):
    teacher = pf.imitate(CONNECT4, copycats, tmp_path / "t", positions=32, **SMALL).model
    student = pf.imitate(CONNECT4, copycats, tmp_path / "p", positions=32, teacher=teacher, **SMALL)
    made = read_model(student.model).card.made
    assert (made["model_labelled"], made["teacher"]["file"]) == (["value"], "best.onnx")
    network, record = Network(read_model(teacher), CONNECT4), copycat_game(0)
    targets = examples.teacher_targets(network, [(TrainingGame.of(record), p) for p in range(4)], 2)
    expected = network.evaluate(*encode_states(network.encoding, record.states()[:2])).value
    assert targets.keys() == {"value"}
    np.testing.assert_allclose(targets["value"].labels[:2], expected)
    assert targets["value"].weights.tolist() == [2, 2, 0, 0]


def test_distilling_learns_the_teachers_policy_in_every_position(copycats, tmp_path):
    teacher = model_path("", CONNECT4)
    network, record = Network(read_model(teacher), CONNECT4), copycat_game(0)
    maker = examples.BatchMaker(network.encoding, network, distils=True)
    batch = maker.batch(
        [(TrainingGame.of(record), ply) for ply in range(4)], np.random.default_rng(0)
    )
    policy = batch.targets["policy"]
    expected = examples.legal_softmax(
        network.evaluate(batch.planes, batch.extras).policy, policy.legal
    )
    np.testing.assert_allclose(policy.labels, expected, atol=1e-6)
    assert batch.targets["value"].weights.tolist() == [1] * 4

    with pytest.raises(pf.OptionError, match="distil needs a teacher"):
        pf.imitate(CONNECT4, copycats, tmp_path, distil=True)
    pf.imitate(CONNECT4, copycats, tmp_path, positions=32, teacher=teacher, distil=True, **SMALL)
    resumed = pf.imitate(CONNECT4, copycats, tmp_path, positions=64, threads=1)
    assert read_model(resumed.model).card.made["model_labelled"] == ["policy", "value"]


def test_a_game_with_random_moves_is_legal_and_teaches_no_move(copycats, tmp_path):
    chance, changed = np.random.default_rng(1), 0
    games = [TrainingGame.of(copycat_game(seed)) for seed in range(40)]
    for training_game in games:
        other, ply = with_random_moves((training_game, len(training_game.moves) - 1), chance)
        CONNECT4.start().play_all(map(CONNECT4.move_text, other.moves.tolist()))
        assert (other.result, ply) == (None, len(other.moves) - 1)
        changed += other.moves[:ply].tolist() != training_game.moves[:ply].tolist()
    assert 10 < changed < 40
    model = pf.imitate(CONNECT4, copycats, tmp_path, positions=32, **SMALL).model
    teacher = Network(read_model(model), CONNECT4)
    batch = BatchMaker(teacher.encoding, teacher).batch([(x, 5) for x in games[:8]], chance)
    assert np.flatnonzero(batch.targets["policy"].weights).tolist() == [*range(1, 8)]
    assert np.flatnonzero(batch.targets["value"].weights).tolist() == [0, 1]


def test_the_pattern_model_learns_and_resumes_as_the_same_run(tmp_path):
    games, options = data("go/games/pro-9x9.tar.xz"), {"model": "patterns", "seed": 1}
    whole = pf.imitate(GO, games, tmp_path / "whole", positions=30_000, **options)
    pf.imitate(GO, games, tmp_path / "parts", positions=30_000, **options, stop=StopAfter(470))
    parts = pf.imitate(GO, games, tmp_path / "parts")
    assert whole.top1 == parts.top1 > 0.3
    np.testing.assert_array_equal(
        read_patterns(whole.model).quick, read_patterns(parts.model).quick
    )
    assert pf.accuracy(GO, games, f"zero:{tmp_path / 'whole'}", every=20).top1 > 0.3


def test_files_with_no_usable_game_leave_the_folder_free(copycats, tmp_path):
    (tmp_path / "notes.pgn").write_text("not a game")
    with pytest.raises(pf.InputError, match="none of the games can be used"):
        pf.imitate(CONNECT4, tmp_path / "notes.pgn", tmp_path / "run", **SMALL)
    assert pf.imitate(CONNECT4, copycats, tmp_path / "run", positions=1, **SMALL).games == 300


@pytest.mark.parametrize("name", ["games.sqlite", "checkpoint.arrays"])
def test_a_damaged_run_is_refused_by_name(copycats, tmp_path, name):
    pf.imitate(CONNECT4, copycats, tmp_path, positions=1, **SMALL)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:5000])
    with pytest.raises(pf.InputError, match=f"{name} is damaged"):
        pf.imitate(CONNECT4, copycats, tmp_path, positions=100)


def test_a_full_disk_is_not_called_damage(copycats, tmp_path):
    with contextlib.closing(GameDataset(tmp_path / "c", CONNECT4)) as dataset:
        dataset.row("PRAGMA max_page_count = 1")
        with pytest.raises(pf.PlyforgeError, match="is full; the same command resumes"):
            dataset.read([copycats], False, lambda: True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"minutes": 0}, "minutes must be"),
        ({"minutes": float("nan")}, "minutes must be"),
        ({"model": "patterns"}, "unknown model of connect4"),
        ({"channels": 0}, "channels must be"),
        ({"teacher": "nobody.onnx"}, "nobody.onnx"),
    ],
)
def test_bad_options_are_refused(copycats, tmp_path, options, complaint):
    with pytest.raises(pf.InputError, match=complaint):
        pf.imitate(CONNECT4, copycats, tmp_path, **options)


def test_the_commands(copycats, tmp_path):
    [done] = run_json("imitate", "connect4", copycats, "--out", tmp_path, "--minutes", 0.01)
    assert done["complete"] and done["model"] == str(tmp_path / "best.onnx")
    [measured] = run_json("accuracy", "connect4", copycats, "--player", "first", "--every", 9)
    moves = [
        (move, state.legal_moves()[0])
        for record in pf.read_records(copycats)
        for move, state in zip(record.moves, record.states(), strict=False)
    ][::9]
    assert measured["positions"] == len(moves)
    assert measured["top1"] == pytest.approx(np.mean([one == other for one, other in moves]))
    assert "no such file" in run("accuracy", "go", "missing.sgf", status=2).stderr
