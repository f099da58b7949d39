"""Nothing is replaced unasked."""

import io
import logging
import xml.dom.minidom

import pytest
from matplotlib import image
from matplotlib.figure import Figure
from support import run

import plyforge as pf
from plyforge.core import text
from plyforge.outputs import check_output, check_reports, write_report, writing_reports


def picture(kind):
    figure = Figure(figsize=(1, 1))
    figure.savefig(stream := io.BytesIO(), format=kind)
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["html", "svg", "png", "pdf"])
def test_a_report_is_ours_to_replace_until_someone_edits_it(tmp_path, kind):
    path, suffixes = tmp_path / f"report.{kind}", [f".{kind}"]
    contents = b"<p>Hello</p>\n" if kind == "html" else picture(kind)
    write_report(path, contents)
    check_output(path, suffixes, force=False)
    sealed = path.read_bytes()
    for edited in (contents, sealed[:5] + b"?" + sealed[6:], sealed + b"A note\n"):
        path.write_bytes(edited)
        with pytest.raises(pf.InputError, match="--force"):
            check_output(path, suffixes, force=False)
        check_output(path, suffixes, force=True)


def test_a_sealed_picture_is_the_same_picture(tmp_path):
    write_report(png := tmp_path / "a.png", picture("png"))
    assert (image.imread(png) == image.imread(io.BytesIO(picture("png")))).all()
    write_report(svg := tmp_path / "a.svg", picture("svg"))
    assert xml.dom.minidom.parse(str(svg)).documentElement.tagName == "svg"


def test_a_folder_vouches_only_for_the_reports_that_were_written(tmp_path):
    ours, theirs = tmp_path / "ours.csv", tmp_path / "theirs.csv"
    theirs.write_text("marks")
    with pytest.raises(KeyboardInterrupt), writing_reports(tmp_path, [ours.name, theirs.name]):
        ours.write_text("results")
        raise KeyboardInterrupt
    check_reports(tmp_path, [ours.name, "absent.csv"], force=False)
    with pytest.raises(pf.InputError, match=r"theirs\.csv exists"):
        check_reports(tmp_path, [ours.name, theirs.name], force=False)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("tree.svg", ["explain", "[[3,5],[2,9]]", "--svg"]),
        ("mine.book", ["book", "tictactoe", "lines.txt", "--out"]),
        ("game.pgn", ["play", "tictactoe", "--vs", "human", "--save"]),
        ("win.json", ["solve", "tictactoe", "--position", "XX.OO....", "--proof"]),
    ],
)
def test_a_command_keeps_a_file_unless_forced_and_needs_a_fitting_name(tmp_path, name, command):
    (tmp_path / "lines.txt").write_text("b2 a1\n")
    (path := tmp_path / name).write_text("Another program's")
    here = {"cwd": tmp_path, "input": "quit\n"}
    assert "--force" in run(*command, name, status=2, **here).stderr
    assert path.read_text() == "Another program's"
    assert path.suffix in run(*command, "notes.txt", "--force", status=2, **here).stderr
    assert not (tmp_path / "notes.txt").exists()
    run(*command, name, "--force", **here)
    assert "Another" not in path.read_text()
    run(*command, name, status=0 if name == "tree.svg" else 2, **here)


@pytest.mark.parametrize("name", ["games.jsonl", "progress.png", "checkpoint.arrays"])
def test_a_new_run_refuses_a_folder_with_a_file_that_it_would_write_over(tmp_path, name):
    from plyforge.learn.resume import lock_run

    (tmp_path / name).write_text("mine")
    with pytest.raises(pf.InputError, match=name), lock_run(tmp_path):
        pass


def test_book_and_accuracy_show_progress_and_list_each_game_skipped(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(text, "_SECONDS_A_LINE", 0)
    game = pf.game("tictactoe")
    lines = ["b2 a1", "", "a1 b2", ""]
    records = [pf.GameRecord.of(game.start().play_all(line)) for line in lines]
    pf.write_records(path := tmp_path / "games.pgn", records)
    with caplog.at_level(logging.INFO, "plyforge"):
        pf.build_book(game, path)
        pf.accuracy(game, path, "first")
    assert "Read 3 games and lines" in caplog.text
    assert "So far: " in caplog.text
    skips = [line for line in caplog.messages if line.startswith("Skipped")]
    assert sorted("game 2" in line for line in skips) == [False, True]
    assert any("game 4" in line for line in skips)
