import functools
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
from checkers_references import fen_of, plain_moves, random_board
from support import run, run_json

import plyforge as pf
from plyforge.search.alphabeta import AlphaBeta, Techniques
from plyforge.solve.tablebase import (
    build_endgames,
    open_endgames,
)
from plyforge.solve.tablebase.checkers.material import materials

GAME = pf.game("checkers")
PLACEMENTS = [120, 6_972, 261_224, 7_092_774, 148_688_232]
TWO_KINGS = "B:WK32:BK1,K5"
OPPOSITE = {"win": "loss", "draw": "draw", "loss": "win"}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return build_endgames(GAME, 4, tmp_path_factory.mktemp("endgames"), threads=2)


@pytest.fixture
def small(tmp_path):
    """A folder of three-piece tables that a test may spoil."""
    build_endgames(GAME, 3, tmp_path / "built")
    return shutil.copytree(tmp_path / "built", tmp_path / "copy")


def sample(count, most=4):
    states = (GAME.position(fen_of(*random_board(seed, 2, most))) for seed in range(count))
    return [state for state in states if state.outcome is None]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_placements_as_counted_in_the_tables_and_by_formula(tables):
    assert [summary.placements for summary in tables.summary()] == PLACEMENTS[:4]
    assert [sum(m.placements for m in materials(n)) for n in range(1, 6)] == PLACEMENTS


def test_each_entry_follows_from_the_entries_one_move_on(tables):
    for state in sample(3000):
        plies = {"win": [], "draw": [], "loss": []}
        for after in map(state.play, state.legal_moves()):
            further = tables.distance(after) if after.record.quiet else 0
            plies[OPPOSITE[tables.result(after)]].append(1 + (further or 0))
        if plies["win"]:
            expected = "win", min(plies["win"])
        else:
            expected = ("draw", None) if plies["draw"] else ("loss", max(plies["loss"]))
        assert (tables.result(state), tables.distance(state)) == expected, state


def test_two_pieces_against_plain_forward_search(tables):
    @functools.cache
    def children(board, turn):
        return [frozenset(after.items()) for after in plain_moves(dict(board), turn).values()]

    @functools.cache
    def value(board, turn, depth):
        if not children(board, turn):
            return -1
        other = "w" if turn == "b" else "b"
        return depth and max(-value(after, other, depth - 1) for after in children(board, turn))

    for seed in range(500):
        board, turn = random_board(seed, 2, 2)
        expected = ("draw", "win", "loss")[value(frozenset(board.items()), turn, 24)]
        assert tables.result(GAME.position(fen_of(board, turn))) == expected


def test_against_alpha_beta_without_tables(tables):
    player, proofs = AlphaBeta(GAME, megabytes=4, techniques=Techniques.exact(cycles=True)), 0
    for state in sample(300):
        score = player.analyze(state, nodes=20_000).score
        if score.proven:
            proofs += 1
            assert score.result == tables.result(state), state
            assert score.plies is None or score.plies >= tables.distance(state)
    assert proofs > 80


def test_a_verdicts_line_ends_in_its_result(tables):
    for state in sample(200):
        analysis = tables.verdict(state)
        end = state.play_all(analysis.pv)
        if analysis.score.result == "draw":
            assert tables.result(end) == "draw"
        else:
            assert (end.outcome.winner == state.to_move) == (analysis.score.result == "win")
            assert end.outcome.winner == tables.winner(state)


@pytest.mark.parametrize("depth", [1, 5])
def test_alpha_beta_converts_wins_with_no_ply_to_spare(tables, depth):
    player = AlphaBeta(GAME, megabytes=1, evaluator=tables._proof_evaluator())
    chance = random.Random(depth)
    wins = [state for state in sample(2000) if tables.result(state) == "win"]
    for number, won in enumerate(sorted(wins, key=tables.distance)[-12:]):
        state = GAME.position(f"{won.position}:H{80 - tables.distance(won)}")
        while state.outcome is None:
            if state.to_move == won.to_move:
                move = player.analyze(state, depth=depth).move
            else:
                stubborn = tables.verdict(state).move
                move = stubborn if number % 3 else chance.choice(state.legal_moves())
            state = state.play(move)
        assert state.outcome.winner == won.to_move, won


def test_the_player_searches_into_the_tables_and_then_proves(tables):
    player = pf.player(f'alphabeta:endgames="{tables.folder}",memory=1', GAME)
    defender = pf.player("alphabeta:endgames=off,memory=1", GAME)
    state = GAME.position("W:W18,26,30:B17,19,20")
    first = player.analyze(state, depth=3)
    assert (first.move, first.score.proven) == ("26-22", False)
    assert first.score.points > 100
    state = state.play_all(first.pv)
    assert player.analyze(state, depth=1).score.result == tables.result(state)
    while state.outcome is None:
        mover = player if state.to_move == "second" else defender
        state = state.play(mover.analyze(state, depth=6).move)
    assert state.outcome.winner == "second"


def test_a_game_played_on_past_its_draw_still_takes_a_win(tables):
    state = GAME.position("B:WK32:BK1,4:H90").play_on()
    assert tables.verdict(state).move == "4-8"


def test_the_forty_move_rule_is_exact(tables):
    spare = 80 - tables.distance(GAME.position(TWO_KINGS))
    in_time, late = (GAME.position(f"{TWO_KINGS}:H{quiet}") for quiet in (spare, spare + 1))
    assert (tables.result(in_time), tables.result(late)) == ("win", "draw")
    while late.outcome is None:
        late = late.play(tables.verdict(late).move)
    assert late.outcome.winner is None
    assert tables.result(GAME.position("W:WK27:B28:H79")) == "win"


def test_a_win_that_earlier_repetitions_spoil(tables):
    state = GAME.position("B:WK32:BK19,K23").play_all("19-15 32-28 15-19 28-32 19-15 32-28 15-19")
    assert tables.result(GAME.position(state.position)) == "loss"
    assert (tables.result(state), tables.verdict(state).move) == ("draw", "28-32")


def test_repetitions_against_plain_search_of_the_game_itself(tables):
    def wins(state, side, depth):
        if state.outcome is not None or state.record.quiet == 0:
            return tables.winner(state) == side
        replies = (wins(state.play(move), side, depth - 1) for move in state.legal_moves())
        return depth > 0 and (any if state.to_move == side else all)(replies)

    chance, changed = random.Random(0), 0
    for state in [s for s in sample(1500, 3) if (tables.distance(s) or 0) > 3][:150]:
        state = GAME.position(f"{state.position}:H{80 - 7 - 6}")
        there = [chance.choice(state.legal_moves())]
        there.append(chance.choice(state.play(there[0]).legal_moves() or ["1-1"]))
        back = ["-".join(move.split("-")[::-1]) for move in there]
        try:
            state = state.play_all(((there + back) * 2)[: chance.randint(5, 7)])
        except pf.MoveError:
            continue
        expected = next((side for side in ("first", "second") if wins(state, side, 8)), None)
        assert tables.winner(state) == expected, state.moves
        changed += expected != tables.winner(
            GAME.position(f"{state.position}:H{state.record.quiet}")
        )
    assert changed


def test_what_the_tables_do_not_cover(tables, tmp_path):
    assert tables.verdict(GAME.start()) is None
    assert pf.open_endgames(GAME, tmp_path / "nothing") is None
    assert pf.open_endgames(GAME, tmp_path) is None
    assert pf.open_endgames(pf.game("tictactoe"), tables.folder) is None


def test_a_stopped_build_goes_on_to_the_same_files(small, tmp_path):
    def interrupt(done, total):
        if 2 * done > total:
            raise KeyboardInterrupt

    folder = tmp_path / "stopped"
    with pytest.raises(KeyboardInterrupt):
        build_endgames(GAME, 3, folder, on_progress=interrupt)
    assert open_endgames(GAME, folder).pieces == 2
    kept = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    (folder / ".checkers-2m0k-1m0k.table.0123.part").write_text("half a table")
    build_endgames(GAME, 3, folder, threads=1)
    assert contents(folder) == contents(small)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[:-9] + b"\xff" + whole[-8:], "checksum"),
        (lambda whole: whole[:32] + b"\xff" + whole[33:], "checksum"),
        (lambda whole: whole[:-8], "bytes instead of"),
        (lambda whole: b"", "not an endgame table"),
        (lambda whole: whole[:16] + b"\x00" + whole[17:], "not an endgame table"),
        (lambda whole: whole[:24] + b"\x01" + whole[25:], "other pieces"),
    ],
)
def test_a_damaged_file_is_refused_and_built_again(small, spoil, cause):
    sound, path = contents(small), small / "checkers-0m2k-0m1k.table"
    path.write_bytes(spoil(sound[path.name]))
    with pytest.raises(pf.InputError, match=f"{path.name}.*{cause}"):
        open_endgames(GAME, small)
    build_endgames(GAME, 3, small)
    assert contents(small) == sound


@pytest.mark.parametrize(
    ("limit", "cause"), [("storage.free_disk", "disk"), ("build.free_memory", "memory")]
)
def test_what_cannot_fit_is_refused_before_starting(monkeypatch, tmp_path, limit, cause):
    monkeypatch.setattr(f"plyforge.solve.tablebase.checkers.{limit}", lambda *_: 5_000_000)
    with pytest.raises(pf.InputError, match=f"MB (more )?of {cause}.*5.0 MB"):
        build_endgames(GAME, 5, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_command_builds_lists_and_answers(tmp_path):
    built = run_json("endgames", "checkers", "--pieces", 3, "--dir", tmp_path)
    assert [row["placements"] for row in built] == PLACEMENTS[:3]
    there = {"env": os.environ | {"PLYFORGE_ENDGAMES": str(tmp_path)}}
    assert "261,224" in run("endgames", "checkers", **there).stdout
    batch = f"{TWO_KINGS}\nB:W21-32:B1-12\nB:WK32:BK1\n"
    won, many, drawn = run_json("endgames", "checkers", "--batch", "-", input=batch, **there)
    assert won["score"] == {"value": 1, "proven": True, "result": "win"}
    assert (won["distance"], drawn["distance"], drawn["score"]["result"]) == (31, None, "draw")
    assert "24 pieces" in many["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("checkers", "no endgame tables in"),
        ("tictactoe --pieces 3", "only for checkers and chess"),
        ("checkers --pieces 0", "from 1 to 8"),
        ("checkers --pieces 12", "of disk"),
        ("checkers --pieces 3 --threads 0", "threads"),
    ],
)
def test_command_refuses(tmp_path, arguments, cause):
    assert cause in run("endgames", *arguments.split(), "--dir", tmp_path, status=2).stderr
    assert not contents(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_build_and_keeps_its_tables(tmp_path):
    command = [sys.executable, "-m", "plyforge", "endgames", "checkers", "--pieces", "5"]
    with subprocess.Popen(
        [*command, "--dir", tmp_path], stderr=subprocess.PIPE, text=True
    ) as build:
        while build.poll() is None and len(list(tmp_path.glob("*.table"))) < 10:
            time.sleep(0.02)
        build.send_signal(signal.SIGINT)
        assert "run the same command" in build.communicate()[1]
    assert open_endgames(GAME, tmp_path).pieces < 5
