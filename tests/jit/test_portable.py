"""Code for a processor with no extensions visits the same nodes as code for this one."""

import os

import pytest
from support import run_json

GENERIC = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


@pytest.mark.parametrize(
    "command",
    [
        "analyze chess --depth 11",
        "analyze connect4 --player mcts --nodes 5000 --seed 1",
        "solve connect4 --position 44532667 --no-book --threads 1",
    ],
)
def test_a_generic_processor_gets_the_same_answer(command):
    (here,), (generic,) = (
        run_json(*command.split(), env=os.environ | cpu) for cpu in ({}, GENERIC)
    )
    assert here["nodes"] > 1000
    assert here | {"seconds": 0} == generic | {"seconds": 0}
