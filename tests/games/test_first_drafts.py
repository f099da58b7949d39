"""The first drafts that the benchmarks race against OpenSpiel still compile as they stand."""

from pathlib import Path

import pytest

import plyforge as pf

DRAFTS = Path(__file__).parents[2] / "benchmarks" / "drafts"


@pytest.mark.parametrize(
    ("name", "depth", "paths"),
    [
        ("breakthrough", 4, 256_036),
        ("clobber", 3, 80_063),
        ("lines_of_action", 3, 44_952),
        ("mancala", 6, 23_233),
        ("pentago", 2, 80_640),
        ("y", 2, 35_910),
    ],
)
def test_a_draft_compiles_and_has_the_perft_of_openspiel(name, depth, paths):
    assert pf.perft(pf.game(str(DRAFTS / f"{name}.py")).start(), depth) == paths
