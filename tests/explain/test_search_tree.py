"""The tree of the compiled MCTS, as a user walks and draws it."""

from xml.etree import ElementTree

import pytest
from support import ROOT

import plyforge as pf
from plyforge import textbook

VALUES = {"win": textbook.WIN, "draw": 0, "loss": -textbook.WIN}


def searched(spec, state, **limits):
    player = pf.player(spec, state.game, seed=1, memory=16)
    return player, player.analyze(state, **limits), pf.search_tree(player)


@pytest.mark.parametrize(("spec", "game"), [("mcts", "connect4"), ("zero", "go:size=9")])
def test_the_tree_agrees_with_the_analysis_and_outlives_the_next_search(spec, game):
    state = pf.game(game).start()
    state = state.play(state.legal_moves()[1])
    player, analysis, root = searched(spec, state, nodes=60, multipv=3)
    player.analyze(state.play(analysis.move), nodes=20)
    assert root.state is state and analysis.move in root
    for line in analysis.lines:
        child = root[line.move.lower()]
        assert (child.visits, [child.move, *child.pv]) == (line.visits, line.pv)
        assert child.score.value == pytest.approx(line.score.value, abs=0.05 * (spec == "zero"))
        assert child.prior == pytest.approx(line.prior, abs=1e-6)
    nodes = list(root.walk())
    assert 30 < len(nodes) <= 61
    for node in nodes[1:]:
        assert node.state == node.parent.state.play(node.move)
        assert node.visits > sum(child.visits for child in node.children.values())
    assert pf.search_tree(player).state.last_move == analysis.move
    assert ElementTree.fromstring(root.svg()).tag.endswith("svg")
    assert f"* {root.pv[0]}" in str(root)


def test_every_proof_in_the_tree_is_true_for_the_side_at_the_root():
    state = pf.game("tictactoe").start().play_all("b2 a2 c1")
    _, analysis, root = searched("mcts", state, nodes=5000)
    assert root.score.result == analysis.score.result == "loss"
    proven = [node for node in root.walk() if node.score.proven]
    assert len(proven) > 20
    for node in proven:
        sign = 1 if node.state.to_move == state.to_move else -1
        assert sign * textbook.alphabeta(node.state) == VALUES[node.score.result]
    assert "loss" in root.draw(levels=1)


def test_a_search_of_some_moves_proves_no_loss_at_the_root():
    state = pf.game("tictactoe").start().play_all("a1 b2 a2")
    _, _, root = searched("mcts", state, nodes=100, moves=["c3"])
    assert (list(root.children), root["c3"].score.result) == (["c3"], "loss")
    assert not root.score.proven
    with pytest.raises(pf.InputError, match="not reached a3"):
        root["a3"]


def test_the_outcomes_of_a_roll_have_their_odds_and_average_to_its_value():
    game = pf.game(ROOT / "examples" / "pig.py")
    _, _, root = searched("mcts", game.start().after_rolls(1), nodes=3000)
    roll = next(node for node in root.walk(min_visits=200) if node.state.is_chance)
    odds = {outcome: child.prior for outcome, child in roll.children.items()}
    assert odds == pytest.approx(roll.state.probabilities())
    total = sum(child.score.value * child.visits for child in roll.children.values())
    assert total / roll.visits == pytest.approx(roll.score.value, abs=0.011)
    assert (roll.pv, "chance 17%" in roll.draw()) == ([], True)


def test_a_player_without_a_tree_says_why():
    with pytest.raises(pf.InputError, match="'random' is not an mcts or a zero"):
        pf.search_tree(pf.player("random", "tictactoe"))
    with pytest.raises(pf.InputError, match="call analyze"):
        pf.search_tree(pf.player("mcts", "tictactoe"))
