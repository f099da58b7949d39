"""Puzzles have one good move, open in other programs, and outlast an interruption."""

import json
import threading

import chess.pgn
import pytest
from support import ROOT, random_game, run

import plyforge as pf
from plyforge.cli.commands.puzzles import command
from plyforge.core.limits import Limits
from plyforge.review import puzzles as making
from plyforge.textbook import minimax
from plyforge.textbook.nodes import sign

BOXES = f"{ROOT / 'examples' / 'dots_and_boxes.py'}:width=2,height=1"
JUDGE = "best:memory=1"  # a small table is cleared sooner
ENOUGH = 100_000  # nodes to solve a tiny game


def random_records(spec, count):
    games = (list(random_game(pf.game(spec).start(), seed)) for seed in range(count))
    return [pf.GameRecord.of(states[-1], players=("Ann", "Bob")) for states in games]


@pytest.fixture
def folder(tmp_path):
    (games := tmp_path / "games").mkdir()
    for number, record in enumerate(random_records("tictactoe", 6)):
        pf.write_records(games / f"{number}.pgn", record)
    return games


@pytest.mark.parametrize("spec", ["tictactoe", BOXES], ids=["tictactoe", "boxes"])
def test_the_answer_is_the_only_move_that_minimax_allows(spec, tmp_path):
    source, out = tmp_path / "games.pgn", tmp_path / "puzzles.pgn"
    pf.write_records(source, random_records(spec, 8))
    command([source], out, game=spec, player=JUDGE, nodes=ENOUGH)
    puzzles = list(pf.read_records(out, pf.game(spec)))
    assert len({puzzle.start.key for puzzle in puzzles}) == len(puzzles) > 1
    for puzzle in puzzles:
        afters = {move: puzzle.start.play(move) for move in puzzle.start.legal_moves()}
        values = {move: sign(puzzle.start, s) * minimax(s) for move, s in afters.items()}
        answer = values.pop(puzzle.moves[0])
        assert answer > max(values.values())


def test_chess_puzzles_open_in_python_chess_with_the_answer_first(tmp_path):
    games = [
        "1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qf3 *",
        "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Bxc6 dxc6 *",
        "1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7# 1-0",
    ]
    (source := tmp_path / "games.pgn").write_text("\n\n".join(games))
    done = run("puzzles", source, "--out", tmp_path / "out.pgn", "--nodes", 500, "--json")
    assert json.loads(done.stdout)["puzzles"] == 1
    with (tmp_path / "out.pgn").open() as stream:
        puzzle = chess.pgn.read_game(stream)
    answer, mistake = puzzle.variations
    assert (answer.san(), answer.nags, mistake.san(), mistake.nags) == ("Qxf7#", {1}, "Qf3", {2})
    assert "punishes 3... Nf6" in answer.comments[0]
    assert "It misses mate in 1 move." in mistake.comments[0]
    assert puzzle.comments == ["Find the only good move."]


@pytest.mark.parametrize(
    ("spec", "moves", "suffix", "answer"),
    [
        ("shogi", "7g7f 3c3d 8h5e", "kif", "2b5e"),
        ("shogi", "7g7f 3c3d 8h5e", "csa", "2b5e"),
        ("shogi", "7g7f 3c3d 7i6h", "kif", None),  # the bishop is won with or without promoting
        ("connect4", "4 4 5 5", "pgn", "4"),
    ],
)
def test_other_games_have_puzzles_in_their_own_formats(spec, moves, suffix, answer, tmp_path):
    source, out = tmp_path / f"game.{suffix}", tmp_path / f"puzzles.{suffix}"
    pf.write_records(source, pf.GameRecord.of(pf.game(spec).start().play_all(moves)))
    command([source], out, nodes=500)
    assert ([p.moves[0] for p in pf.read_records(out)] if out.exists() else [None]) == [answer]


def test_a_go_puzzle_keeps_its_stones_and_its_turn(tmp_path):
    source = ROOT / "tests" / "cases" / "verdicts" / "dying-group.sgf"
    command([source], out := tmp_path / "puzzles.sgf", nodes=200)
    puzzles = [(puzzle.start.to_move, puzzle.moves[0]) for puzzle in pf.read_records(out)]
    assert puzzles == [("first", "E9"), ("second", "E9")]


def test_an_interrupted_run_keeps_its_work_and_goes_on(folder, tmp_path, monkeypatch, capsys):
    command([folder], whole := tmp_path / "whole.pgn", player=JUDGE)
    usual, seen = making.puzzles_in, []

    def dying_at_the_fourth(engine, record, *rest):
        seen.append(record.place.file)
        if len(seen) == 4:
            raise SystemExit
        return usual(engine, record, *rest)

    monkeypatch.setattr(making, "puzzles_in", dying_at_the_fourth)
    with pytest.raises(SystemExit):
        command([folder], out := folder / "puzzles.pgn", player=JUDGE)
    assert 0 < len(list(pf.read_records(out))) < len(list(pf.read_records(whole)))
    command([folder], out, player=JUDGE)
    assert "Resuming: 3 of 6 games" in capsys.readouterr().err
    assert len(seen) == 7
    assert out.read_text() == whole.read_text()


def test_a_stopped_check_confirms_nothing():
    stop = threading.Event()
    record = random_records("tictactoe", 1)[0]
    with pf.player("best", record.game) as player:
        engine = making.puzzle_engine(player, Limits())
        assert making.puzzles_in(engine, record)
        on_progress = lambda done, total: done == total and stop.set()  # noqa: E731
        assert not making.puzzles_in(engine, record, stop, on_progress)


def test_for_one_player_and_no_file_is_replaced_unasked(folder, tmp_path):
    command([folder], out := tmp_path / "puzzles.pgn", name="bob", player=JUDGE)
    assert {puzzle.start.to_move for puzzle in pf.read_records(out)} == {"second"}
    with pytest.raises(pf.InputError, match="--force"):
        command([folder], out)
    with pytest.raises(pf.InputError, match="is being reviewed"):
        command([folder], folder / "0.pgn", force=True)
