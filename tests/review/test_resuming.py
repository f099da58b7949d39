"""A review that is stopped keeps its finished games, and the same command goes on."""

import json
import re
import signal
import subprocess
import sys

import pytest
from support import random_game, run

import plyforge as pf
from plyforge.cli.commands.review import command as review_command
from plyforge.review.journal import Journal

GAMES = 24


def record_of(seed):
    *_, end = random_game(pf.game("tictactoe").start(), seed)
    return pf.GameRecord.of(end)


def stopped(arguments, lines, ending):
    """The exit status and the messages. The pipe is so small that the review cannot run ahead."""
    command = [sys.executable, "-m", "plyforge", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pipesize": 4096}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        for _ in range(lines):
            assert json.loads(process.stdout.readline())["complete"]
        if ending is None:
            process.stdout.close()
        else:
            process.send_signal(ending)
            process.stdout.read()
        said = process.stderr.read().decode()
    assert "Traceback" not in said
    return process.returncode, said


def resumed_at(said):
    return int(re.search(r"Resuming: (\d+) of", said)[1])


@pytest.mark.skipif(sys.platform != "linux", reason="sets the size of a pipe")
def test_a_review_goes_on_after_every_kind_of_ending(tmp_path):
    records, out = [record_of(seed) for seed in range(GAMES)], tmp_path / "marked.pgn"
    pf.write_records(tmp_path / "games.pgn", records)
    arguments = ["review", tmp_path, "--player", "best:memory=1", "--out", out, "--json"]

    assert stopped(arguments, 2, signal.SIGTERM)[0] == 128 + signal.SIGTERM
    assert 2 <= len(list(pf.read_records(out))) < GAMES
    assert resumed_at(stopped(arguments, 7, signal.SIGKILL)[1]) >= 2
    assert resumed_at(stopped(arguments, 12, signal.SIGHUP)[1]) >= 7
    assert resumed_at(stopped(arguments, 17, None)[1]) >= 12
    assert 17 <= len(list(pf.read_records(out))) < GAMES

    ours = out.read_bytes()
    out.write_bytes(ours + b"{A remark of the user's}\n")
    with pytest.raises(pf.InputError, match="is being reviewed"):
        review_command([tmp_path], player="best:memory=1", out=out)
    out.write_bytes(ours)

    done = run(*arguments)
    assert resumed_at(done.stderr) >= 17
    unbroken = [pf.review_record(record, "best:memory=1").annotated() for record in records]
    assert list(pf.read_records(out)) == unbroken


@pytest.fixture
def review():
    return pf.review_record(record_of(1))


def test_a_journal_survives_a_torn_line_and_knows_its_games(review, tmp_path, monkeypatch):
    other = pf.review_record(record_of(2))
    monkeypatch.setenv("PLYFORGE_CACHE", str(tmp_path))
    journal = Journal("a")
    journal.save(other)
    journal.path.write_bytes(journal.path.read_bytes()[:-9])
    journal.save(review)
    assert Journal("a").load(review.record) == review
    assert Journal("a").load(other.record) is None
    assert Journal("b").load(review.record) is None
    journal.path.write_text(journal.path.read_text().replace('"version": 1', '"version": 2'))
    assert Journal("a").load(review.record) is None


def test_a_review_goes_on_without_a_journal(review, tmp_path, monkeypatch, caplog):
    (tmp_path / "reviews").touch()
    monkeypatch.setenv("PLYFORGE_CACHE", str(tmp_path))
    journal = Journal()
    journal.save(review)
    journal.save(review)
    assert caplog.text.count("cannot be resumed") == 1
