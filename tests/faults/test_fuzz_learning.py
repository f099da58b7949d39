"""Damaged models, evaluations, runs and settings are refused, whatever the damage."""

import hashlib
import shutil

import onnx
import pytest
from fuzzing import fuzz, fuzz_file
from random_models import katago_file, leela_file
from support import ROOT

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.learn.imitation.dataset import GameDataset
from plyforge.learn.imitation.examples import move_batch
from plyforge.learn.migration import read_safetensors
from plyforge.learn.plots import curves
from plyforge.learn.selfplay.planning import SelfPlayOptions, plan_run
from plyforge.learn.selfplay.recipes import read_changes, recipe_for
from plyforge.nets import loading, model_file
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.nets.nnue.evaluation import load_evaluation

GO = pf.game("go:size=5")
SETTINGS = 'blocks = 2\nrate = 0.01\npooling = true\noptimiser = "sgd"\nopponents = ["random"]\n'


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(ROOT / "tests/formats/v1/learning.tar.xz", folder, filter="data")
    return folder


def test_the_fuzzer_notices_a_careless_parser():
    with pytest.raises(ValueError, match="The input"):
        fuzz(int, ["12"])


def test_settings(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text(SETTINGS)
    fuzz_file(lambda _: recipe_for(GO, "default").changed(*read_changes(path)).check(GO), path)


def test_a_model_and_the_card_behind_its_checksum(stored):
    path = stored / "self-play" / "best.onnx"
    fuzz_file(read_model, path)
    graph = onnx.load(path)
    card = graph.metadata_props[0].value

    def read_sealed(text):
        onnx.helper.set_model_props(graph, {"plyforge.card": text})
        body = graph.SerializeToString()
        Model.from_bytes(body + model_file._checksum_entry(body)).encoding_for(GO)

    fuzz(read_sealed, [card])


@pytest.mark.parametrize(
    "make",
    [
        lambda: katago_file(8, False, channels=4),
        lambda: katago_file(16, channels=4),
        lambda: katago_file(17, channels=4, metadata=1, transformer=True, last_norm="board"),
    ],
)
def test_katagos_models(make):
    fuzz(convert, [make()])


def test_leela_zeros_networks():
    fuzz(convert, [leela_file(1, blocks=1, channels=2)], 10)


def convert(contents):
    """As `read_model` does, but without filling the cache."""
    if loading.is_foreign(contents):
        loading._convert(contents, "the file")


def test_an_evaluation_behind_its_checksum(stored, tmp_path):
    path, game = tmp_path / "file", pf.game("checkers")
    title, _, rest = (stored / "nnue" / "nnue.evaluation").read_bytes().split(b"\n", 2)

    def read_sealed(rest):
        path.write_bytes(b"\n".join([title, hashlib.sha256(rest).hexdigest().encode(), rest]))
        load_evaluation(game, path).evaluator()

    fuzz(read_sealed, [rest])
    fuzz_file(lambda path: load_evaluation(game, path), stored / "nnue" / "tuned.evaluation")


def numbers_to_plot(lines):
    keys = ["seconds", "iteration", *curves(lines)]
    return [line[key] / 60 for line in lines for key in keys if key in line]


def test_the_files_of_a_run(stored, tmp_path):
    folder = stored / "self-play"
    fuzz_file(
        lambda _: plan_run(GO, folder, SelfPlayOptions(), pf.read_run(folder)), folder / "run.json"
    )
    fuzz_file(lambda _: numbers_to_plot(pf.read_run(folder).metrics), folder / "metrics.jsonl")
    fuzz_file(
        lambda _: pf.export_games(folder, tmp_path / "a.sgf", force=True),
        folder / "games.jsonl",
        60,
    )
    fuzz_file(read_safetensors, folder / "checkpoint.safetensors")


def test_the_games_that_an_imitation_has_read(stored):
    def learn_from(path):
        dataset = GameDataset(path, GO)
        try:
            split = dataset.training
            if numbers := range(0, split.positions, split.positions // 20 + 1):
                move_batch(encoding_of(GO, "48-planes"), list(map(split.position, numbers)))
        finally:
            dataset.close()

    fuzz_file(learn_from, stored / "alphago" / "policy" / "games.sqlite")
