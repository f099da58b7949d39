"""The AlphaGo recipe, on a board small enough for seconds."""

import numpy as np
import pytest

import plyforge as pf
from plyforge.core.inference import encode_states
from plyforge.games.encodings import encoding_of
from plyforge.learn.alphago.policy_games import play_games
from plyforge.learn.alphago.reinforcement import ReinforceLearner
from plyforge.learn.network.export import to_model
from plyforge.learn.network.resnet import NetworkShape, new_network
from plyforge.learn.runs import Run
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network

GAME = pf.game("go", size=5, komi=0.5)
ENCODING = encoding_of(GAME, "48-planes")


def games_between(count, network_for):
    return play_games(GAME, ENCODING, count, network_for, np.random.default_rng(0))


def test_reinforcement_alone_teaches_a_policy_to_beat_random_play(tmp_path):
    blank = to_model(
        new_network(NetworkShape.of(ENCODING, 1, 16, heads=["ownership"]), seed=0),
        GAME,
        ENCODING,
        {},
    )
    run = Run(tmp_path, "reinforcement", GAME.spec, {"seed": 0})
    run.save_settings()
    learner = ReinforceLearner(run, GAME, blank)
    for _ in range(21):
        learner.step(0.3)
    learner.evaluate_and_save({})
    assert len(run.models) == 3
    improved = Network(read_model(run.model), GAME)
    games = games_between(100, lambda number, ply: None if (number + ply) % 2 else improved)
    assert sum(game.result == (-1) ** number for number, game in enumerate(games)) > 65


def test_the_recipe_makes_a_player_and_repeats_its_report(tmp_path):
    records, out = tmp_path / "games.sgf", tmp_path / "run"
    ends = (
        GAME.start().play_all(map(GAME.move_text, game.moves.tolist()))
        for game in games_between(40, lambda *_: None)
    )
    pf.write_records(records, map(pf.GameRecord.of, ends))
    result = pf.alphago(GAME, records, out, minutes=0.03, nodes=4, threads=1, seed=1)
    assert list(result.stages) == [
        "policy",
        "rollouts",
        "reinforcement",
        "rollout-policy",
        "value",
        "matches",
    ]
    assert sum(match["games"] for match in result.stages["matches"]["matches"]) > 0
    assert str(pf.alphago(GAME, records, out)) == str(result)

    inputs = encode_states(ENCODING, [GAME.start().play("C3")])
    both, policy, value = (
        Network(read_model(out / stage / "best.onnx"), GAME).evaluate(*inputs)
        for stage in (".", "policy", "value")
    )
    np.testing.assert_allclose(both.policy, policy.policy, atol=1e-5)
    np.testing.assert_allclose(both.value, value.value, atol=1e-5)
    move = pf.player(result.player, GAME).analyze(GAME.start(), nodes=8).move
    assert move in GAME.start().legal_moves()
    assert pf.alphago(GAME, records, out, minutes=1) == result
    with pytest.raises(pf.InputError, match="nodes 4, not 5"):
        pf.alphago(GAME, records, out, nodes=5)


def test_the_recipe_is_for_go(tmp_path):
    with pytest.raises(pf.OptionError, match="for go"):
        pf.alphago("tictactoe", "games.pgn", tmp_path)
