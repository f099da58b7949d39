"""Scoring a player on EPD and on problem records."""

import json
import sys
import zipfile

import chess
import pytest
from dice_games import PIG
from proof_claims import mates
from support import ROOT, data, random_game, run

import plyforge as pf
from plyforge.arena import suite as suites
from plyforge.arena.suite import SuiteExaminer, SuiteResults, read_suite
from plyforge.cli.suites import summary
from plyforge.core.limits import Limits
from plyforge.records.epd import parse_epd

CHESS = pf.game("chess")
LADDER = "7k/8/8/8/8/8/R7/1R2K3 w - -"  # Ra7 and Rb7 both mate in two
BACK_RANK = "6k1/5ppp/8/8/8/8/8/R2RK3 w - -"


class Scripted(pf.Player):
    def __init__(self, game, move, score=None):
        super().__init__(game)
        self.line = pf.Line([move], score or pf.Score(0.0))

    def search(self, request):
        return pf.Analysis([self.line])


@pytest.fixture
def problems(tmp_path):
    def read(text, game="chess", name="suite.epd"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_suite(tmp_path / name, pf.game(game))

    return read


def answer(problem, move, score=None):
    return SuiteExaminer(lambda game: Scripted(game, move, score), Limits()).answer(problem)


def solvers(problem):
    player = Scripted(problem.state.game, "")
    examiner, found = SuiteExaminer(lambda game: player, Limits()), set()
    for move in problem.state.legal_moves():
        player.line = pf.Line([move], pf.Score(0.0))
        if examiner.answer(problem).solved:
            found.add(problem.state.label(move))
    return found


@pytest.mark.parametrize(("name", "count"), [("wac", 300), ("sts", 1500)])
def test_the_published_suites_read_as_python_chess_reads_them(name, count):
    path = data(f"chess/suites/{name}.epd")
    found, skipped = read_suite(path, CHESS)
    assert (len(found), skipped) == (count, [])
    for problem, line in zip(found, path.read_text().splitlines(), strict=True):
        board, operations = chess.Board.from_epd(line)
        assert (problem.name, problem.state.position) == (operations["id"], board.fen())
        assert problem.best == [move.uci() for move in operations["bm"]]
        moves, points = (operations.get(opcode, "").split() for opcode in ("c9", "c8"))
        assert problem.points == {move: int(points[moves.index(move)]) for move in moves}


@pytest.mark.parametrize(
    ("operations", "right"),
    [
        ("bm Ra8#;", {"Ra8#"}),
        ("bm Ra8 d1d7", {"Ra8#", "Rd7"}),
        ('bm Ra8, Rd7! id "no semicolon, bm Ra2";', {"Ra8#", "Rd7"}),
        ('acd 9; c0 "depth=20"; bm Ra2;', {"Ra2"}),
        ("0 1; bm Ra2;", {"Ra2"}),
        ("dm 1;", {"Ra8#", "Rd8#"}),
        ("dm 1; am Ra8;", {"Rd8#"}),
        ("bm Ra8; dm 1;", {"Ra8#", "Rd8#"}),
        ('c0 "Ra8#=10, Rd8=10, Ra7=3";', {"Ra8#", "Rd8#"}),
    ],
)
def test_which_moves_solve_a_line(problems, operations, right):
    (problem,), skipped = problems(f"{BACK_RANK} {operations}")
    assert (solvers(problem), skipped) == (right, [])


def test_any_move_but_those_to_avoid_solves_am(problems):
    (problem,), _ = problems(f"{BACK_RANK} am Ra2 Ke2;")
    assert set(map(problem.state.label, problem.state.legal_moves())) - solvers(problem) == {
        "Ra2",
        "Ke2",
    }
    assert answer(problem, "a1a2").expected == "anything but Ra2 or Ke2"


@pytest.mark.parametrize(
    "points", ['c0 "a8=Q+=10, a8=R = 4";', 'c8 "10 4"; c9 "a7a8q a7a8r";', "c1 “a8=Q=10,a8=R=4”"]
)
def test_points(problems, points):
    (problem,), _ = problems(f"7k/P7/8/8/8/8/8/K7 w - - bm a8=Q; {points}")
    found = [answer(problem, move) for move in ("a7a8q", "a7a8r", "a1a2")]
    assert [(each.solved, each.points, each.max_points) for each in found] == [
        (True, 10, 10),
        (False, 4, 10),
        (False, 0, 10),
    ]


def test_a_line_keeps_its_squares_counters_and_strings():
    line = r'4k3/8/8/1Pp5/8/8/8/4K3 w - c6 bm bxc6; id "a \"b\"; c"; hmvc 0; fmvn 31;'
    epd = parse_epd(line)
    assert epd.state(CHESS).position == "4k3/8/8/1Pp5/8/8/8/4K3 w - c6 0 31"
    assert (epd.operations["bm"], epd.operations["id"]) == (["bxc6"], ['a "b"; c'])


def test_a_line_from_a_word_processor(problems):
    (problem,), _ = problems(
        "4k3/8/8/8/8/8/8/4K2R w K – bm O–O; id “Réti – Lasker”;".encode("cp1252")
    )
    assert (problem.best, problem.name) == (["e1g1"], "Réti – Lasker")


def test_a_direct_mate_is_solved_by_just_the_moves_that_force_it(problems):
    (problem,), _ = problems(f"{LADDER} dm 2;")
    board, right = chess.Board(LADDER), set()
    for move in board.legal_moves:
        after = board.copy()
        after.push(move)
        if mates(after, 2, False):
            right.add(board.san(move))
    assert solvers(problem) == right == {"Ra7", "Rb7"}


STICKS = """
from plyforge import rules
class Position:
    def __init__(self):
        self.sticks, self.side = 10, 0
    def moves(self):
        return range(1, min(self.sticks, 3) + 1)
    def play(self, move):
        self.sticks, self.side = self.sticks - move, 1 - self.side
    def to_move(self):
        return self.side
    def outcome(self):
        return rules.ONGOING if self.sticks else rules.win_for(1 - self.side)
"""


def test_a_mate_is_checked_in_a_game_that_is_not_compiled(problems, tmp_path):
    (tmp_path / "sticks.py").write_text(STICKS)
    (enough, too_few), _ = problems("dm 3\ndm 2", tmp_path / "sticks.py")
    assert (solvers(enough), solvers(too_few)) == ({"2"}, set())
    assert answer(too_few, "2").note is None


def test_a_claim_of_mate_counts_only_where_it_cannot_be_checked(problems, monkeypatch):
    (short, long), _ = problems(f"{LADDER} dm 2;\n{LADDER} dm 9;")
    assert not answer(short, "e1e2", pf.Score.proof("win", 3)).solved
    monkeypatch.setattr(suites, "_MATE_CHECK_EFFORT", 0.0001)
    claimed, unclaimed = answer(long, "e1e2", pf.Score.proof("win", 17)), answer(long, "e1e2")
    assert (claimed.solved, unclaimed.solved) == (True, False)
    assert "own proof" in claimed.note
    assert "neither proven nor ruled out" in unclaimed.note


def test_bad_lines_are_named_and_left_out_of_the_count(problems):
    lines = [
        "My suite",
        "# a remark",
        f"{BACK_RANK} bm Qd8;",
        f"{BACK_RANK} bm Rd8;",
        f'{BACK_RANK} id "no answer";',
        f"{BACK_RANK} dm two;",
        f'{BACK_RANK} c0 "Ra8=10, Qd8=3";',
        "R5k1/5ppp/8/8/8/8/8/4K3 b - - bm Kh8;",
    ]
    (problem,), skipped = problems("\r\n".join(lines).encode("utf-16"), name="suite.txt")
    assert problem.name == "suite.txt, line 4"
    causes = {1: "", 3: "Qd8", 5: "no bm", 6: "'two'", 7: "Qd8", 8: "is over"}
    for message, (line, words) in zip(skipped, causes.items(), strict=True):
        assert f"line {line}: " in message
        assert words in message


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.epd", "", "no problem of chess"),
        ("a.epd", BACK_RANK, "line 1: it has no bm"),
        ("a.pgn", '[Event "?"]\n\n1. e4 e5 *', "game 1: it is a whole game"),
        ("a.pgn", f'[FEN "{BACK_RANK} 0 1"]\n\n*', "it has no answer"),
        ("a.sgf", "(;SZ[9]AB[aa];W[ba])", "a game of go"),
        ("a.doc", "Dear sir", "not a game record"),
    ],
)
def test_a_file_without_problems_is_refused(problems, name, text, words):
    with pytest.raises(pf.InputError, match=words):
        problems(text, name=name)


@pytest.mark.parametrize(
    ("moves", "right"),
    [
        ("1. Ra7 Kg8 2. Rb8#", {"Ra7", "Rb7"}),  # the other mates as quickly
        ("1. Ra7 (1. Rb7?) Kg8 2. Rb8#", {"Ra7"}),
        ("1. Ke2 (1. Kd2)", {"Ke2"}),
        ("1. Ke2? (1. Kd2!) (1. Kf2!!) (1. Kf1)", {"Kd2", "Kf2"}),
    ],
)
def test_a_problem_in_pgn(problems, moves, right):
    (problem,), _ = problems(f'[FEN "{LADDER} 0 1"]\n\n{moves} *', name="a.pgn")
    assert solvers(problem) == right


@pytest.mark.parametrize(
    ("tree", "right"),
    [
        ("(;W[ba];B[ca])(;W[ca])", ["B9", "C9"]),
        ("(;W[ba];B[ca])(;W[ca];B[ba](;W[da];B[ea]C[Wrong])(;W[ea]C[Well done. RIGHT]))", ["C9"]),
        ("(;W[ba];B[ca]C[Incorrect.])(;W[ca])(;W[da]BM[1])(;W[ea]WV[])", ["C9"]),
        ("(;W[ba]C[Correct would be C9])(;W[ca]C[Correct!])(;W[da]TE[1])", ["C9", "D9"]),
        ("(;W[ba])(;B[ba])", ["B9"]),  # the second shows what Black threatens
        ("(;W[ba]C[不正解])(;W[ca]C[正解])(;W[da])", ["C9"]),
    ],
)
def test_a_problem_in_sgf_is_on_its_own_board(problems, tree, right):
    (problem,), _ = problems(f"(;SZ[9];AB[aa][bb]{tree})", "go", "a.sgf")
    assert (problem.best, problem.state.to_move) == (right, "second")
    assert problem.state.game == pf.game("go:size=9")


@pytest.mark.parametrize(("attacker", "defender"), [("B", "W"), ("W", "B")])
def test_a_surrounded_group_is_framed_so_that_it_decides_the_game(problems, attacker, defender):
    stones = f"A{defender}[ar:dr][ds]A{attacker}[aq:eq][er:es]"  # a straight three
    (problem,), _ = problems(f"(;SZ[19]RU[Japanese]{stones};{attacker}[bs])", "go", "a.sgf")
    mover = problem.state.to_move
    killed = problem.state.play_all("B1 pass pass").agree(["A2"])
    lived = problem.state.play_all("pass B1 pass pass").agree([])
    assert (killed.outcome.winner == mover, lived.outcome.winner == mover) == (True, False)
    assert max(killed.outcome.margin, lived.outcome.margin) < 20
    assert problem.state.conditions()[1] in ("komi 6.5", "komi 7.5", "komi 8.5")
    assert {"A1", "B1", "C1", "pass"} < set(problem.area)
    assert len(problem.area) < 20


@pytest.mark.parametrize(
    ("setup", "near", "far"),
    [
        ("AB[dp][cp][eq]AW[cq][dq][br]", "E2", "Q16"),  # a joseki
        ("AB[dp][pd]AW[dd][pp]VW[ao:fs]", "F5", "G5"),
        ("AB[dp][pd][cn]AW[dd][pp][fq]", "Q17", None),
    ],
)
def test_an_open_problem_gets_no_frame_and_is_local_only_if_it_looks_so(problems, setup, near, far):
    (problem,), _ = problems(f"(;SZ[19]{setup};B[er])", "go", "a.sgf")
    assert problem.state.position.count("[") < 12
    assert (answer(problem, "E2").solved, problem.area is None) == (True, far is None)
    assert far is None or (near in problem.area and far not in problem.area)


def test_a_player_is_kept_to_a_local_problem_if_it_can_be(tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[19]AB[gc][gd][fd]AW[hc][hd][ge];B[he])")
    (kept,) = pf.suite("go", tmp_path / "a.sgf", "first").answers
    (free,) = pf.suite("go", tmp_path / "a.sgf", lambda state: "T1").answers
    assert (int(kept.move[1:]) > 10, free.move) == (True, "T1")


def test_an_unlisted_move_that_is_proven_to_save_the_marked_group_is_right(problems):
    (problem,), _ = problems("(;SZ[9]AW[ah:eh]AB[ag:fg][fh][gi]MA[ah];W[bi])", "go", "a.sgf")
    found = [answer(problem, move) for move in ("B1", "E1", "A1")]
    assert [each.solved for each in found] == [True, True, False]
    assert found[1].note == "it does as well for the stones on A2"


def test_an_engine_that_resigns_solves_nothing(tmp_path):
    engine = tmp_path / "engine.py"
    engine.write_text(
        "import sys\nfor line in sys.stdin: print('= resign' if 'genmove' in line else '=', "
        "end='\\n\\n', flush=True)"
    )
    (tmp_path / "a.sgf").write_text("(;SZ[9]AB[aa];W[ba]BM[1])")
    (found,) = pf.suite("go", tmp_path / "a.sgf", f"gtp:{sys.executable} {engine}").answers
    assert (found.solved, found.move, found.note) == (False, None, "it resigned")


def test_each_branch_that_sets_up_a_position_is_a_problem(problems):
    found, skipped = problems("(;SZ[9](;AB[aa];W[ba])(;AW[ii])(;AW[ia];B[ha]))", "go", "a.sgf")
    assert [(each.name, each.state.to_move, each.best) for each in found] == [
        ("a.sgf, game 1, branch 1", "second", ["B9"]),
        ("a.sgf, game 1, branch 3", "first", ["H9"]),
    ]
    assert skipped[0].endswith("branch 2: it has no answer")


@pytest.mark.parametrize(
    ("game", "path", "count", "first"),
    [
        ("go", "go/problems", 52, ["E8", "F6", "G7"]),
        ("shogi", "shogi/kif/taichitsume.kif", 1, ["S*1c"]),
        ("checkers", "checkers/pdn/tricks-traps-and-shots.pdn", 18, ["27-23"]),
        ("chess", "chess/pgn/mate-in-2-latin1.pgn", 166, ["d5f6"]),
    ],
)
def test_published_problem_records(game, path, count, first):
    found, _ = read_suite(data(path), pf.game(game))
    assert (len(found), found[0].best) == (count, first)
    assert found[0].win_plies == {"shogi": 7, "chess": 3}.get(game, 1)


def test_a_users_game_takes_lines_and_records_in_an_archive(tmp_path):
    game = pf.game(ROOT / "examples" / "nim.py")
    line = [state.last_move for state in random_game(game.start(), seed=1)][1:]
    state = game.start().play_all(line[:-1])
    record = pf.GameRecord(state)
    record.root.add(line[-1], marks=(1,))
    with zipfile.ZipFile(tmp_path / "suite.zip", "w") as archive:
        archive.writestr("a.epd", f'{state.position} bm {line[-1]}; id "last";\nam {line[0]};')
        archive.writestr("b.pgn", pf.record_text(record))
        archive.writestr("README", "Problems of Nim.")
    found, skipped = read_suite(tmp_path / "suite.zip", game)
    assert [(p.state, p.best, p.avoid) for p in found] == [
        (state, line[-1:], []),
        (game.start(), [], line[:1]),
        (state, line[-1:], []),
    ]
    assert not skipped


def test_a_game_with_dice_has_best_moves_but_no_mates(problems):
    (problem,), skipped = problems("roll 6 bm roll\nroll 6 dm 2\nroll bm 3", PIG)
    assert solvers(problem) == {"roll"}
    assert "a direct mate (dm) does not support chance" in skipped[0]
    assert "the dice are to be rolled" in skipped[1]


def test_a_function_that_raises_misses_only_that_problem(tmp_path):
    def choose(state):
        return str(4 // (len(state.position) - 5))

    (tmp_path / "a.epd").write_text('11223 am 1; id "block"\n112233 bm 4\n')
    results = pf.suite("connect4", tmp_path / "a.epd", choose)
    assert [(each.solved, each.move) for each in results.answers] == [(False, None), (True, "4")]
    assert "ZeroDivisionError" in results.answers[0].note
    assert "gave no move: 1" in summary(results)


def test_the_summary_adds_up_each_theme(problems):
    lines = [f'{BACK_RANK} c0 "Ra8=10, Ra7=3"; id "{t}.{n:03}";' for t in "AB" for n in range(5)]
    found, _ = problems("\n".join(lines))
    answers = [answer(p, "a1a8" if n < 4 else "a1a7") for n, p in enumerate(found)]
    lines = [" ".join(line.split()) for line in summary(SuiteResults("x", 10, answers)).split("\n")]
    assert {"A 4 of 5 43 of 50", "B 0 of 5 15 of 50"} < set(lines)
    assert lines[-1] == "x solved 4 of 10 (40.0%), and scored 58 of 100 points (58.0%)."


def test_the_command(tmp_path):
    (tmp_path / "a.epd").write_text('112233 bm 4; id "win"\n11223 bm 7\n8 bm 1\n')
    done = run("suite", "connect4", tmp_path / "a.epd", "--player", "tactician", "--json")
    won, missed, total = map(json.loads, done.stdout.splitlines())
    assert (won["name"], won["move"], won["solved"]) == ("win", "4", True)
    assert (missed["move"], missed["expected"], missed["solved"]) == ("4", "7", False)
    assert (total["solved"], total["positions"], len(total["skipped"])) == (1, 2, 1)
    assert "a.epd, line 3" in done.stderr
