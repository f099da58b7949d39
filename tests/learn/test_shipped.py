import pytest

import plyforge as pf
from plyforge.learn.network.export import from_model
from plyforge.learn.selfplay.rating import greedy_moves
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.players.zero import model_path


@pytest.mark.parametrize("spec", ["connect4", "go:size=9"])
def test_a_shipped_network_beats_chance_without_search_and_can_be_trained_further(spec):
    game = pf.game(spec)
    model = read_model(model_path("", game))
    first = model.card.made.get("from", model.card.made)
    assert (first["method"], first["settings"]["from"]) == ("self-play", None)
    assert from_model(model).shape.blocks == model.card.made["settings"]["blocks"]
    network, chance = Network(model, game), pf.player("random", game, seed=1)
    for side in ["first", "second"] * 3:
        state = game.start()
        while state.outcome is None:
            is_ours = state.to_move == side
            moves = greedy_moves(network, [state]) if is_ours else [chance.analyze(state).move]
            state = state.play(moves[0])
        assert state.outcome.winner == side
