"""Damaged model files and settings are refused, whatever the damage."""

import pytest
from fuzzing import fuzz, fuzz_file

import plyforge as pf
from plyforge.learn.recipes import read_changes, recipe_for

SETTINGS = 'blocks = 2\nrate = 0.01\npooling = true\noptimiser = "sgd"\nopponents = ["random"]\n'


def test_settings(tmp_path):
    game, path = pf.game("tictactoe"), tmp_path / "settings.toml"
    path.write_text(SETTINGS)
    fuzz_file(lambda p: recipe_for(game, "default").changed(*read_changes(p)).check(game), path)


def test_the_fuzzer_notices_a_careless_parser():
    with pytest.raises(ValueError, match="The input"):
        fuzz(int, ["12"])
