"""Each sentence of an animation is parsed, and what it says is checked against plain minimax."""

import functools
import math
import re
from operator import eq, ge, le

import pytest
from support import ROOT

import plyforge as pf
from plyforge.explain.alphabeta_steps import animate_alphabeta
from plyforge.explain.mcts_steps import animate_uct
from plyforge.textbook import WIN, Meter, minimax
from plyforge.textbook.nodes import sign

PLACE = r"(at the start|after [^,]+?)"
VALUE = r"([+-]\d+|a draw|a win for \w+)"
WORTH = rf"(at least |at most |){VALUE}"
OPENING = rf"(\w+) moves {PLACE}, and wants the (highest|lowest) value\."
CONCLUSION = (
    rf"(?:The position|The game ends) {PLACE}(, in| is worth| is at the depth limit, so it is "
    rf"evaluated:| was searched before, and the table says that it is worth) {WORTH}\."
    rf"(?: So (α|β) becomes {VALUE}\.)?"
)
CUT = (
    rf"Cut: α \({VALUE}\) is no less than β \({VALUE}\)\. (\w+)'s choice of (\S+) here set (α|β)\. "
    rf"(α|β) comes from (\w+)'s choice of (\S+) {PLACE}, which is at least as good for \7 as "
    r"coming here\. So \3's (\d+) other moves? cannot matter\."
)
HOLDS = {"at least ": ge, "at most ": le, "": eq}


class Referee:
    """It knows the truth about a tree. A place is the list of moves that leads to it."""

    def __init__(self, root, depth, names):
        self.root, self.depth, self.names = root, depth, names
        self.state = functools.cache(root.play_all)
        self.truth = functools.cache(self._truth)

    def _truth(self, place):
        state = self.state(place)
        return sign(self.root, state) * minimax(state, self.depth - len(place))

    def mover(self, place):
        return self.names[self.state(place).to_move == "second"]

    def maximises(self, place):
        return self.mover(place) == self.mover(())

    def number(self, text):
        if text.startswith("a win for "):
            assert text.split()[-1] in self.names
            return WIN if text.endswith(f" {self.mover(())}") else -WIN
        return 0 if text == "a draw" else int(text)


def place_of(text):
    return () if text == "at the start" else tuple(text.split()[1:])


def check_conclusion(referee, place, how, bound, value, letter, new_end):
    assert HOLDS[bound](referee.truth(place), referee.number(value))
    assert (how == ", in") == (referee.state(place).outcome is not None)
    if "depth limit" in how:
        assert len(place) == referee.depth
    if value == "a draw":  # a word is a proof, so it holds to the end of the game
        state = referee.state(place)
        assert HOLDS[bound](sign(referee.root, state) * minimax(state), 0)
    if letter:
        assert (letter == "α", new_end) == (referee.maximises(place[:-1]), value)
        assert bound != ("at most " if letter == "α" else "at least ")


def check_cut(referee, here, searched, found):
    alpha, beta, mover, move, own, other, opponent, earlier, where, count = found.groups()
    ends, above = {"α": referee.number(alpha), "β": referee.number(beta)}, place_of(where)
    side = 1 if referee.maximises(here) else -1
    assert ends["α"] >= ends["β"]
    assert (own, other) == ("α", "β")[::side]
    assert (mover, opponent) == (referee.mover(here), referee.mover(above))
    assert mover != opponent
    assert here[: len(above)] == above
    assert here[len(above)] != earlier
    assert side * referee.truth((*here, move)) >= side * ends[own]
    assert referee.truth((*above, earlier)) == ends[other]
    assert side * referee.truth(here) >= side * ends[other]
    assert int(count) == len(referee.state(here).legal_moves()) - searched


def boxes():
    game = pf.game(ROOT / "examples" / "dots_and_boxes.py", width=2, height=1)
    return game.start().play(game.start().legal_moves()[0])


@pytest.mark.parametrize(
    "switches", [{}, {"ordering": False}, {"ordering": False, "table": False}, {"pruning": False}]
)
@pytest.mark.parametrize(
    ("make_root", "depth", "names"),
    [
        (lambda: pf.game("connect4").position("44553"), 3, ("Red", "Yellow")),
        (lambda: pf.game("tictactoe").start().play_all("b2 a1 c3"), 6, ("X", "O")),
        (lambda: pf.game("tictactoe").start().play_all("b2 a2"), 4, ("X", "O")),
        (boxes, 6, None),  # a side may move twice running
    ],
)
def test_every_sentence_about_alphabeta_is_true(make_root, depth, names, switches):
    root = make_root()
    referee = Referee(root, depth, names or root.game.sides)
    animation = animate_alphabeta(root, depth, Meter(), **switches)
    *steps, last = animation.steps
    cuts = 0
    for step in steps:
        if found := re.fullmatch(OPENING, step["words"]):
            place = place_of(found[2])
            assert found[1] == referee.mover(place)
            assert (found[3] == "highest") == referee.maximises(place)
        elif found := re.fullmatch(CONCLUSION, step["words"]):
            check_conclusion(referee, place_of(found[1]), *found.groups()[1:])
        else:
            parent = animation.nodes[step["at"]]["parent"]
            searched = sum(node["parent"] == parent for node in animation.nodes) - 1
            here = place_of(animation.place(parent))
            check_cut(referee, here, searched, re.fullmatch(CUT, step["words"]))
            cuts += 1
    assert (cuts > 0) == switches.get("pruning", True)
    assert f" {cuts} cut" in animation.title
    line = tuple(re.fullmatch(r"The best line is (.*)\.", last["words"])[1].split())
    assert {referee.truth(line[:plies]) for plies in range(len(line) + 1)} == {referee.truth(())}


def test_the_terms_that_uct_shows_are_those_of_the_simulations_so_far():
    root = pf.game("connect4").position("44553")
    referee, tallies = Referee(root, 0, ("Red", "Yellow")), {}
    animation = animate_uct(root, 250, Meter(), seed=2)

    def terms(place, move):
        visits, wins = tallies[*place, move]
        rate = wins / visits if referee.maximises(place) else 1 - wins / visits
        return rate, math.sqrt(2 * math.log(tallies[place][0]) / visits)

    for step in animation.steps[1:-1]:
        path = place_of(animation.place(step["at"]))
        picks = re.findall(
            r"(\w+) picks (\S+) \(win rate (\S+) \+ exploration (\S+)", step["words"]
        )
        assert len(picks) == len(step["selections"]) == len(path) - (path not in tallies)
        for plies, (side, move, *shown) in enumerate(picks):
            place = path[:plies]
            assert (side, move) == (referee.mover(place), path[plies])
            assert list(map(float, shown)) == pytest.approx(terms(place, move), abs=0.0051)
            sums = [sum(terms(place, each)) for each in referee.state(place).legal_moves()]
            assert sum(terms(place, move)) == pytest.approx(max(sums))
        assert ("so it is added" in step["words"]) == (path not in tallies)
        result = referee.number(re.search(rf"{VALUE}\.$", step["words"])[1])
        if referee.state(path).outcome is not None:
            assert result == sign(root, referee.state(path)) * minimax(referee.state(path))
        for place in (path[:plies] for plies in range(len(path) + 1)):
            visits, wins = tallies.get(place, (0, 0))
            tallies[place] = visits + 1, wins + (1 + result / WIN) / 2
    assert max(len(step["selections"]) for step in animation.steps[1:-1]) > 1
