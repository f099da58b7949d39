import itertools
from operator import eq, ge, le

import pytest

import plyforge as pf
from plyforge.explain.alphabeta_steps import animate_alphabeta
from plyforge.explain.mcts_steps import animate_uct
from plyforge.textbook import WIN, Meter, Search, uct
from plyforge.textbook.nodes import sign


def at_the_end(animation):
    found = {}
    for step in animation.steps:
        for node, change in step["changes"].items():
            assert animation.nodes[node]["parent"] in (None, *found)
            found[node] = found.get(node, {}) | change
        assert step["at"] in found
    return [node | found[number] for number, node in enumerate(animation.nodes)]


@pytest.mark.parametrize("pruning", [True, False])
def test_a_film_of_alphabeta_has_every_node_that_was_searched(pruning):
    state = pf.game("connect4").position("44")
    answer = Search(pruning=pruning).run(state, 3)
    nodes = at_the_end(animate_alphabeta(state, 3, Meter(), pruning=pruning))
    cuts = sum(node["kind"] == "cut" for node in nodes)
    assert (len(nodes) - cuts, cuts > 0) == (answer.nodes, pruning)
    assert nodes[0]["value"] == f"{answer.value:+}"
    assert [node["move"] for node in nodes[1:] if node.get("best")] == answer.pv


def minimax(state, depth, quiescence):
    return Search(False, False, False, quiescence).run(state, depth).value


def test_a_cut_is_worded_for_the_side_that_makes_it():
    animation = animate_alphabeta(pf.game("tictactoe").start().play_all("b2 a1 c3 a3"), 4, Meter())
    words = [step["words"] for step in animation.steps]
    after_wins = [b for a, b in itertools.pairwise(words) if "win for O" in a and "Cut" in b]
    assert after_wins
    assert all("than β (a win for O). O's choice of" in cut for cut in after_wins)


@pytest.mark.parametrize(
    ("game", "position", "depth", "switches"),
    [
        ("tictactoe", ".........", 4, {"ordering": False, "table": False}),
        ("tictactoe", "XO..X....", 5, {}),
        ("connect4", "4455", 2, {"quiescence": True}),
    ],
)
def test_every_bound_that_a_film_shows_is_true(game, position, depth, switches):
    root = pf.game(game).position(position)
    animation, truths = animate_alphabeta(root, depth, Meter(), **switches), {}
    states = {0: (root, depth)}
    for number, node in enumerate(animation.nodes):
        if node["move"]:
            parent, left = states[node["parent"]]
            states[number] = parent.play(node["move"]), left - 1
    for number, (state, left) in states.items():
        truths[number] = sign(root, state) * minimax(state, left, "quiescence" in switches)
    changes = [change for step in animation.steps for change in step["changes"].items()]
    shown = [(n, change["value"]) for n, change in changes if change.get("value", "…") != "…"]
    assert any(text[0] in "≥≤" for _, text in shown)
    for number, text in shown:
        bound, _, word = text.rpartition(" ")
        value = int({"win": WIN, "draw": 0, "loss": -WIN}.get(word, word))
        assert {"≥": ge, "≤": le, "": eq}[bound](truths[number], value), (number, text)


def test_a_film_keeps_its_depth_and_says_when_the_limits_stop_it():
    start = pf.game("connect4").start()
    pruned = animate_alphabeta(start, 3, Meter(200))
    plain = animate_alphabeta(start, 3, Meter(200), pruning=False, table=False)
    assert pruned.title.startswith("Depth 3: ")
    assert plain.title.startswith("Depth 3 needs more than the 200 nodes")
    assert (len(at_the_end(plain)), plain.work) == (200, "over 200 nodes")
    assert "unfinished" in plain.steps[-1]["words"]
    assert not any(node.get("best") for node in at_the_end(plain))
    with pytest.raises(pf.InputError, match="even one move"):
        animate_alphabeta(start, 2, Meter(1))


def test_a_film_of_uct_ends_with_the_tree_that_uct_grows():
    state = pf.game("tictactoe").position("XO..X....")
    animation, top = animate_uct(state, 200, Meter(), seed=1), uct(state, 200, seed=1)
    shown = {
        n["move"]: (n["visits"], n["value"]) for n in at_the_end(animation) if n["parent"] == 0
    }
    assert shown == {move: (b.visits, f"{b.win_rate:.0%}") for move, b in top.children.items()}
    assert len(animation.steps) == 200 + 2
