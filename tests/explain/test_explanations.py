from xml.etree import ElementTree

import pytest
from support import run, run_json

import plyforge as pf
from plyforge import textbook
from plyforge.explain import explanation

SVG = "{http://www.w3.org/2000/svg}"


def boxes(explained):
    return list(explained.diagram.root.walk())


def test_the_full_tree_has_a_box_for_each_node_and_every_kind():
    state = pf.game("tictactoe").position("XO..X....")
    explained = explanation(state, depth=4, levels=4, deepening=False, ordering=False)
    search = textbook.Search(ordering=False)
    search.run(state, 4)
    assert sum(box.kind != "cut" for box in boxes(explained)) == search.meter.nodes
    assert {"proof", "table", "cut"} <= {box.kind for box in boxes(explained)}
    assert [(stage.value, stage.proven) for stage in explained.stages][-1] == ("loss", True)
    assert not any(stage.proven for stage in explained.stages[:-1])


def test_every_value_and_bound_drawn_is_true():
    def check(state, box, depth):
        value = textbook.minimax(state, depth) * (1 if state.to_move == "first" else -1)
        *bound, text = box.value.split()
        shown = {"win": textbook.WIN, "loss": -textbook.WIN}.get(text) or int(text)
        assert {"≥": value >= shown, "≤": value <= shown, "": value == shown}["".join(bound)]
        for child in box.children:
            if child.kind != "cut":
                check(state.play(child.move), child, depth - 1)

    state = pf.game("connect4").position("4453")
    check(state, explanation(state, depth=4, levels=4).diagram.root, 4)


def test_the_counts_compare_the_switches():
    state = pf.game("connect4").start()
    plain, table, pruning, ordering, *_ = explanation(state, depth=4).counts
    assert plain.nodes == 1 + 7 + 49 + 343 + 2401
    assert ordering.nodes < pruning.nodes < table.nodes < plain.nodes


def test_a_limit_lowers_the_depth_and_marks_the_counts():
    explained = explanation(pf.game("connect4").start(), depth=20, nodes=500)
    assert explained.stages[-1].depth < 20
    assert "over        500" in str(explained)


def test_mcts_shows_visits_and_win_rates():
    explained = explanation(pf.game("connect4").position("121212"), "mcts", nodes=150, seed=1)
    best = explained.diagram.root.children[0]
    assert (best.move, best.value, best.is_best) == ("1", "100%", True)
    assert sum(int(box.note.split()[0]) for box in explained.diagram.root.children) == 150
    assert [stage.nodes for stage in explained.stages] == [10, 100, 150]


def test_the_command_saves_the_tree_as_svg(tmp_path):
    file = tmp_path / "tree.svg"
    (answer,) = run_json("explain", "[[3,12,8],[2,4,6],[14,5,2]]", "--svg", file)
    assert (answer["move"], [count["nodes"] for count in answer["counts"]]) == ("0", [13, 11])
    texts = [text.text for text in ElementTree.parse(file).iter(f"{SVG}text")]
    assert {"root  3  ▲", "[1]  ≤ 2  ▼", "cut:  [1] [2]"} <= set(texts)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["[[1,2],[]]"], "a tree is"),
        (["[1,"], "cannot read the nested list"),
        (["[1]", "--svg", "no/such/folder.svg"], "cannot write"),
        (["[1]", "--search", "best"], "unknown search"),
        (["[1]", "--search", "mcts", "--depth", "2"], "alpha-beta's"),
        (["[1]", "--nodes", "1"], "too small"),
        (["tictactoe", "--position", "XXXOO...."], "the game is over"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    assert cause in run("explain", *arguments, status=2).stderr


def test_a_misspelt_switch_is_refused():
    with pytest.raises(pf.OptionError, match="did you mean 'pruning'"):
        pf.explanation([1, 2], prunning=False)


def test_a_nested_list_shows_its_integers_exactly():
    assert pf.explanation([10**17 + 1, 1]).stages[-1].value == "100000000000000001"
