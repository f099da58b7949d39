"""Go's rules, against a plain twin, sgfmill and GNU Go."""

import pickle
import random
import subprocess

import pytest
from sgfmill import boards
from support import program, random_game, run, run_json

import plyforge as pf
from plyforge.games.go import states
from plyforge.games.go.points import POINT_NAMED, SIDEWAYS, STRIDE, board_points, name_of
from plyforge.games.go.settings import RULE_SETS, fixed_handicap, free_handicap, most_fixed_handicap

GO = pf.game("go")
SEKI = "SZ[5]KM[0]AB[ba][ab:ce]AW[da][db:ee]"
KO = "SZ[5]AB[ba][ab][bc]AW[bb][ca][db][cc]"
ONE_DEAD = "SZ[5]KM[0]AB[ca:ce]AW[da:de][ac]"


class PlainGo:
    """The rules as they are written: a board is a dict of stones, and nothing is incremental."""

    def __init__(self, size, rules):
        self.points, self.rules = set(board_points(size)), rules
        self.seen = [({}, "first")]

    def chain(self, board, point):
        """A chain's stones and its liberties."""
        stones = [point]
        for stone in stones:
            stones += [p for p in self.beside(stone) - {*stones} if board.get(p) == board[point]]
        return stones, {p for stone in stones for p in self.beside(stone) if p not in board}

    def beside(self, point):
        return {point + step for step in SIDEWAYS} & self.points

    def after(self, move):
        board, side = self.seen[-1]
        if move != "pass":
            board = board | {POINT_NAMED[move]: side}
            enemies = [p for p in self.beside(POINT_NAMED[move]) if board.get(p, side) != side]
            for point in [*enemies, POINT_NAMED[move]]:
                stones, liberties = self.chain(board, point) if point in board else ([], True)
                board = {p: s for p, s in board.items() if liberties or p not in stones}
        return board, "second" if side == "first" else "first"

    def is_legal(self, point):
        if point in self.seen[-1][0]:
            return False
        board, side = self.after(name_of(point))
        if point not in board and self.rules != "tromp-taylor":
            return False
        if self.rules == "aga":
            return (board, side) not in self.seen
        forbidden = self.seen[-2:] if self.rules == "japanese" else self.seen
        return all(board != earlier for earlier, _ in forbidden)

    def legal_moves(self):
        return [*map(name_of, filter(self.is_legal, sorted(self.points))), "pass"]


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize(("size", "games"), [(2, 60), (3, 40), (4, 10), (7, 1)])
def test_random_games_agree_with_the_plain_twin(rules, size, games):
    for seed in range(games):
        twin = PlainGo(size, rules)
        for state in random_game(GO.position(f"(;SZ[{size}]RU[{rules}])"), seed, plies=120):
            if state.last_move:
                twin.seen.append(twin.after(state.last_move))
            pos, board = state.record, twin.seen[-1][0]
            assert state.outcome or state.legal_moves() == twin.legal_moves(), state.position
            assert sorted(pos.empties[: pos.empty_count]) == sorted(twin.points - set(board))
            for point in board:
                stones, liberties = twin.chain(board, point)
                head = pos.head[point]
                assert (pos.stones[head], pos.liberties[head]) == (len(stones), len(liberties))
                assert len(liberties) > 1 or {pos.liberty_xor[head]} == liberties


@pytest.mark.parametrize(("size", "games"), [(5, 2000), (9, 60), (19, 3)])
def test_random_games_agree_with_sgfmill(size, games):
    start = GO.position(f"(;SZ[{size}]KM[0]RU[tromp-taylor])")
    for seed in range(games):
        board = boards.Board(size)
        for state in random_game(start, seed, plies=2 * size * size):
            if state.last_move not in (None, "pass"):
                row, column = divmod(POINT_NAMED[state.last_move], STRIDE)
                board.play(row - 1, column - 1, "w" if state.to_move == "first" else "b")
        for side, letter in (("first", "b"), ("second", "w")):
            theirs = [place for colour, place in board.list_occupied_points() if colour == letter]
            names = [name_of((row + 1) * STRIDE + column + 1) for row, column in theirs]
            assert states.stones(state, side) == names
        assert states.score(state) == board.area_score()


def test_perft_counts_passes_and_ends_after_two():
    assert [pf.perft(GO.position("(;SZ[9])"), depth) for depth in (1, 2)] == [82, 81 * 81 + 82]


@pytest.mark.parametrize("rules", RULE_SETS)
def test_sending_two_returning_one_repeats_only_positionally(rules):
    state = pf.game("go", rules=rules).position("(;SZ[5]AB[be][cd][de]AW[ad][bd];B[ae];W[ce])")
    if rules in ("aga", "japanese"):
        assert states.stones(state.play("B1"), "first") == ["B1", "D1", "C2"]
    else:
        with pytest.raises(pf.IllegalMoveError, match="superko"):
            state.play("B1")


@pytest.mark.parametrize(
    ("move", "error", "cause"),
    [
        ("B4", pf.IllegalMoveError, "retakes the ko"),
        ("A5", pf.IllegalMoveError, "suicide"),
        ("B5", pf.IllegalMoveError, "occupied"),
        ("F1", pf.IllegalMoveError, "off the 5x5 board"),
        ("I1", pf.UnreadableMoveError, "there is no I"),
        ("", pf.UnreadableMoveError, "a move is pass"),
    ],
)
def test_a_refused_move_says_why(move, error, cause):
    state = GO.position(f"(;{KO})").play("C4")
    with pytest.raises(error, match=cause):
        state.play(move)


def finished(properties, dead=None):
    state = GO.position(f"(;{properties})").play_all("pass PASS")
    return state if dead is None else state.agree(dead)


def test_seki_has_area_but_no_territory():
    assert finished(SEKI).outcome == pf.Outcome("first", "all-stones-alive", 4)
    assert finished(SEKI + "RU[Japanese]").outcome == pf.Outcome(None, "all-stones-alive", 0)


def test_seki_with_two_point_eyes_has_no_territory():
    seki = "SZ[7]KM[0]RU[Japanese]AB[ca][ab:dg]AW[ea][eb:gg]"
    assert states.score(finished(seki)) == 0
    assert states.score(finished(seki + ";AE[ab:cc]")) == 8 - 2


def test_unfilled_dame_are_not_seki():
    assert states.score(finished("SZ[5]KM[0]RU[Japanese]AB[ba:be]AW[da:de]AW[ea]")) == 5 - 4


def test_stones_are_alive_until_agreed_dead():
    assert finished(ONE_DEAD).outcome == pf.Outcome("second", "all-stones-alive", 6)
    agreed = finished(ONE_DEAD, ["a3"])
    assert agreed.outcome == pf.Outcome("first", "dead-stones-agreed", 5)
    assert GO.position(agreed.position) == agreed != finished(ONE_DEAD)
    assert finished(ONE_DEAD + "RU[Japanese]", ["A3"]).outcome.margin == 10 + 1 - 5
    assert not states.with_turn(agreed, "first").play("A1").record.dead.any()
    for wrong, cause in (("A1", "no stone on A1"), ("pass", "not a point"), ("Z9", "not a point")):
        with pytest.raises(pf.PositionError, match=cause):
            agreed.agree([wrong])


@pytest.mark.parametrize(("rules", "lead"), [("Chinese", 6.5), ("AGA", 7.5), ("Tromp-Taylor", 8.5)])
def test_handicap_compensation(rules, lead):
    state = finished(f"SZ[9]HA[2]KM[0.5]RU[{rules}]AB[ea:ei]AW[fa:fi]")
    assert (state.outcome.winner, state.outcome.margin) == ("first", lead)


def test_fixed_handicap_is_gnu_gos():
    cases = [
        (s, n) for s in (7, 8, 9, 10, 11, 13, 14, 19) for n in range(2, most_fixed_handicap(s) + 1)
    ]
    script = "".join(f"boardsize {size}\nclear_board\nfixed_handicap {n}\n" for size, n in cases)
    said = subprocess.run(
        [program("gnugo"), "--mode", "gtp"], input=script, capture_output=True, text=True
    )
    for case, answer in zip(cases, said.stdout.split("\n\n")[2::3], strict=True):
        assert sorted(fixed_handicap(*case)) == sorted(answer.split()[1:]), case


@pytest.mark.parametrize(("size", "count"), [(2, 3), (5, 4), (9, 12), (19, 2), (9, 80)])
def test_free_handicap_is_playable(size, count):
    state = states.with_handicap(GO.position(f"(;SZ[{size}])"), free_handicap(size, count))
    assert (len(states.stones(state, "first")), state.to_move) == (count, "second")
    assert GO.position(state.position) == state


def test_options():
    start = pf.game("go:size=9,handicap=2,rules=japanese").start()
    assert start.position == "(;SZ[9]KM[0.5]RU[Japanese]HA[2]AB[cg][gc])"
    assert start.to_move == "second"
    assert pf.game("go:rules=japanese").options["komi"] == 6.5
    assert pf.game("go:size=9,komi=7").Position._dtype == GO.Position._dtype  # no new compile


@pytest.mark.parametrize(
    "options", ["size=1", "size=20", "komi=nan", "rules=ing", "size=5,handicap=2"]
)
def test_bad_options_are_refused(options):
    with pytest.raises(pf.OptionError):
        pf.game(f"go:{options}")


def test_equality_sees_the_history_that_the_rules_see():
    for rules, are_equal in (("japanese", True), ("chinese", False)):
        start = pf.game("go", size=9, rules=rules).start()
        one, other = start.play_all("A1 B2 C3 D4"), start.play_all("C3 D4 A1 B2")
        assert one.key == other.key
        assert (one == other) == are_equal
        assert pickle.loads(pickle.dumps(one)) == one


@pytest.mark.parametrize("seed", range(40))
def test_edited_games_read_back_equal(seed):
    chance = random.Random(seed)
    rules, handicap = chance.choice(list(RULE_SETS)), chance.choice([0, 0, 2])
    state = pf.game("go", size=7, rules=rules, handicap=handicap).start()
    for _ in range(chance.randrange(25)):
        if state.outcome or chance.random() < 0.2:
            state = states.with_turn(state, chance.choice(["first", "second"]))
        if chance.random() < 0.1:
            state = states.with_stones(state, empty=states.stones(state, "first")[:2])
        state = state.play(chance.choice([*state.legal_moves(), *["pass"] * 20]))
    assert state.game.position(state.position) == state


def test_faults_finds_what_play_refuses():
    state = GO.position(f"(;{KO})")
    sides, moves = ["first", "second", "second", "first", "first"], ["C4", "B4", "A1", "A1", "E1"]
    found = [
        (f.index, f.reason, f.is_playable) for f in states.find_violations(state, sides, moves)
    ]
    assert found == [(1, "it retakes the ko at once", True), (3, "the point is occupied", False)]
    assert "B4" in states.stones(states.forced(state.play("C4"), "B4"), "second")


def test_command_line():
    [shown] = run_json("show", "go", "--position", f"(;{ONE_DEAD})", "--moves", "pass pass")
    assert shown["outcome"] == {"winner": "second", "reason": "all-stones-alive", "margin": 6}
    refusal = run("show", "go", "--position", "(;SZ[5]AB[aa]AW[ab][ba])", status=2)
    assert "A5 has no liberty" in refusal.stderr
