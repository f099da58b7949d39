"""A Go pattern model of version 1 opens whole, and its features mean what they meant."""

import shutil

import numpy as np
import pytest
from support import ROOT

import plyforge as pf
from plyforge.games.go.patterns.policy import move_probabilities
from plyforge.games.go.patterns.storage import read_patterns, write_patterns
from plyforge.games.go.patterns.weights import FEATURE_SLOTS

# The sample has made-up weights for every fact, and for the smaller patterns of this position.
MOVES = "C3 C4 D4 B3 B4 D3 C5 C2"
CHANCES = {"A1": 0.0547, "B2": 0.0061, "A3": 0.2375, "C4": 0.1087, "B5": 0.0016, "pass": 0.0353}


@pytest.fixture(params=["v1", "v2"])
def stored(tmp_path, request):
    sample = ROOT / "tests/formats" / request.param / "go.patterns"
    return shutil.copy(sample, tmp_path / "go.patterns")


def test_a_pattern_model_gives_the_chances_that_it_gave(stored):
    model = read_patterns(stored)
    assert model.made == {"by": "formula, as a sample of the format"}
    patterns = [np.count_nonzero(words[FEATURE_SLOTS:]) for words in (model.full, model.quick)]
    assert patterns == [116, 29]
    chances = move_probabilities(model, pf.game("go:size=5").start().play_all(MOVES))
    assert {move: round(chances[move], 4) for move in CHANCES} == CHANCES


def test_a_pattern_model_is_written_again_without_loss(stored, tmp_path):
    write_patterns(model := read_patterns(stored), tmp_path / "again")
    again = read_patterns(tmp_path / "again")
    np.testing.assert_array_equal(again.full, model.full)
    np.testing.assert_array_equal(again.quick, model.quick)


def test_a_later_version_is_refused(stored):
    stored.write_bytes(b"plyforge patterns 3\n" + stored.read_bytes().partition(b"\n")[2])
    with pytest.raises(pf.InputError, match="format 3, and this plyforge reads up to 2"):
        pf.player(f"zero:{stored}", pf.game("go:size=5"))
