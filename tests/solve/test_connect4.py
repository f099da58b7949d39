import random
import threading

import pytest
from support import data, random_game

import plyforge as pf
from plyforge import textbook
from plyforge.solve.connect4 import book, bookmaker
from plyforge.solve.connect4.solver import Connect4Solver, _solution, score_of
from plyforge.solve.solution import Budget
from plyforge.solve.whole import plain
from plyforge.solve.whole.compiled import WholeGameSolver

GAME = pf.game("connect4")
SAMPLES = {"L3_R1": 100, "L2_R1": 100, "L2_R2": 60, "L1_R1": 60, "L1_R2": 15, "L1_R3": 3}


@pytest.mark.parametrize(("name", "count"), SAMPLES.items())
def test_published_scores_match_in_result_and_distance(name, count):
    solver = Connect4Solver(GAME, book=False)
    lines = data(f"connect4/Test_{name}").read_text().splitlines()
    for moves, score in map(str.split, random.Random(1).sample(lines, count)):
        state = GAME.position(moves)
        found = solver.solve(state, Budget())
        assert score_of(found.score, 42 - len(moves)) == int(score), moves
        end = state.play_all(found.pv)
        assert end.outcome is None or len(found.pv) == found.score.plies
        assert end.outcome is not None or -solver.score(state.play(found.move)) == int(score)


def test_a_small_board_agrees_with_the_whole_game():
    game = pf.game("connect4:width=4,height=5")
    solver, whole = Connect4Solver(game, megabytes=2), WholeGameSolver(game, 1024)
    whole.solve(game.start(), Budget())
    for seed in range(100):
        for state in list(random_game(game.start(), seed))[:-1]:
            found, truth = solver.solve(state, Budget()), plain.score_of(state, whole.win_in(state))
            assert found.score.result == truth.result
            assert truth.plies in (None, found.score.plies)


def test_a_board_that_takes_all_64_bits_agrees_with_the_textbook():
    game = pf.game("connect4:width=8,height=7")
    solver, chance = Connect4Solver(game, megabytes=2), random.Random(1)
    solved = 0
    while solved < 25:
        state = game.start()
        while quiet := [
            after for after in map(state.play, state.legal_moves()) if not after.outcome
        ]:
            state = chance.choice(quiet)
            if len(state.moves) == 46 and not state.noisy_moves():
                *_, answer = textbook.Search(ordering=False).deepen(state)
                found = solver.solve(state, Budget())
                assert found.score.result == answer.score().result
                assert answer.plies in (None, found.score.plies)
                solved += 1


def test_the_first_player_wins_the_empty_board_without_the_book():
    found = Connect4Solver(GAME, threads=2, megabytes=256, book=False).solve(GAME.start(), Budget())
    assert (str(found), found.move) == ("proven win in 41 plies", "4")


def test_out_of_budget_it_says_only_what_is_true():
    solver, state = Connect4Solver(GAME, megabytes=2, book=False), GAME.position("4444452")
    said = set()
    for nodes in (1, 3000, 30_000, 100_000, 200_000, 300_000, 400_000, 10**7):
        solver.engine.clear()
        found = solver.solve(state, Budget(nodes=nodes))
        assert found.score.result in (None, "loss")
        assert found.score.plies in (None, 34)
        assert found.known != "at least a draw"
        assert found.nodes < nodes + 100
        said.add(found.score.proven)
    assert said == {False, True}


def test_a_bound_of_a_draw_is_put_into_words():
    assert _solution(-5, 0, 30).known == "at most a draw"
    assert _solution(0, 5, 30).known == "at least a draw"


def test_it_stops_on_time_and_when_told():
    solver = Connect4Solver(GAME, threads=2, book=False)
    assert not solver.solve(GAME.position("1"), Budget.of(0.02)).score.proven
    stop = threading.Event()
    stop.set()
    assert solver.solve(GAME.start(), Budget(stop=stop)).nodes == 0


def test_a_table_larger_than_the_free_memory_is_refused():
    with pytest.raises(pf.OptionError, match="not enough memory"):
        Connect4Solver(GAME, megabytes=2**40)


def test_the_book_is_right_and_ends_only_where_winning_is_easy():
    entries = {GAME.position(entry.moves): entry for entry in book.shipped(7, 6)}
    solver, chance = Connect4Solver(GAME, megabytes=8, book=False), random.Random(1)
    late = [state for state in entries if len(state.moves) >= 6]
    for state in chance.sample(late, 8):
        assert solver.score(state) == entries[state].score > 0
        assert -solver.score(state.play(entries[state].column)) == entries[state].score
    afters = [state.play(entry.column) for state, entry in entries.items()]
    exits = [
        s for after in afters for s in map(after.play, after.legal_moves()) if s not in entries
    ]
    for state in chance.sample(exits, 100):
        solver.engine.clear()
        found = solver.solve(state, Budget(nodes=3 * bookmaker.EASY_NODES), distance=False)
        assert found.score.result == "win"


def test_a_stopped_book_goes_on_where_it_was(tmp_path, monkeypatch):
    game = pf.game("connect4:width=4,height=5")
    bookmaker.make_book(game, tmp_path / "straight", easy_nodes=300, megabytes=2)
    judge, judged = bookmaker._SolverBookBuilder._solve_entry, []

    def judge_until_killed(maker, moves):
        judged.append(moves)
        if len(judged) == 4:
            raise KeyboardInterrupt
        return judge(maker, moves)

    monkeypatch.setattr(bookmaker._SolverBookBuilder, "_solve_entry", judge_until_killed)
    with pytest.raises(KeyboardInterrupt):
        bookmaker.make_book(game, tmp_path / "book", easy_nodes=300, megabytes=2)
    with (tmp_path / "book.progress").open("a") as progress:
        progress.write("33 1")
    with pytest.raises(pf.InputError, match="other settings"):
        bookmaker.make_book(game, tmp_path / "book", easy_nodes=5, megabytes=2)
    bookmaker.make_book(game, tmp_path / "book", easy_nodes=300, megabytes=2)
    assert judged.count("") == 1
    made, straight = (book.read((tmp_path / name).read_text()) for name in ("book", "straight"))
    assert made == straight


@pytest.mark.parametrize("text", ["", "plyforge connect4 book 2\n", f"{book.FORMAT}\n44 4\n"])
def test_what_is_not_a_book_is_refused(text):
    with pytest.raises(pf.InputError, match="book"):
        book.read(text)
