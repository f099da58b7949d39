"""What `train`, `imitate`, `alphago`, `nnue` and `tune` get from the one loop."""

import errno
import math
import os
import shutil
import subprocess
import sys
import threading
import time

import pytest
from support import ROOT

import plyforge as pf
from plyforge.learn import plots
from plyforge.learn.budget import TimeBudget
from plyforge.learn.resume import lock_run
from plyforge.learn.runs import Run
from plyforge.learn.schedule import ScheduledLoop, scheduled_run
from plyforge.web.library import Library
from plyforge.web.operations import watch
from plyforge.web.watched import checkpoints_for, find_all

GO, CHECKERS = pf.game("go:size=5"), pf.game("checkers")
TINY = {"blocks": 1, "channels": 16}
SELF_PLAY = TINY | {"simulations": 8, "width": 8, "moves": 150, "batch": 64, "rating_games": 0}
GAMES = {"games": 100, "nodes": 20, "threads": 1}

COMMANDS = {
    "train": lambda out, records: pf.train(
        "tictactoe", out, iterations=2, config=SELF_PLAY, threads=1
    ),
    "imitate": lambda out, records: pf.imitate(GO, records, out, positions=64, threads=1, **TINY),
    "alphago": lambda out, records: pf.alphago(GO, records, out, minutes=0.01, nodes=2, threads=1),
    "nnue": lambda out, records: pf.train_nnue(CHECKERS, out, **GAMES),
    "tune": lambda out, records: pf.tune(CHECKERS, out, **GAMES),
}
KINDS = {"train": "self-play", "imitate": "imitation", "nnue": "evaluation", "tune": "evaluation"}
CURVES = {"alphago": "value/held_out_accuracy", "nnue": "held_out_loss", "tune": "held_out_loss"}


@pytest.fixture(autouse=True, scope="module")
def no_plots():
    """These tests want the plots."""


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(ROOT / "tests/formats/v1/learning.tar.xz", folder, filter="data")
    return folder / "games.sgf"


@pytest.fixture(scope="module", params=COMMANDS)
def command(request):
    return request.param


@pytest.fixture(scope="module")
def folder(command, records, tmp_path_factory):
    folder = tmp_path_factory.mktemp(command)
    COMMANDS[command](folder, records)
    return folder


def test_each_command_leaves_a_run_that_is_read_and_plotted(command, folder):
    run = pf.read_run(folder)
    assert (run.kind, run.model.exists()) == (KINDS.get(command, command), True)
    assert isinstance(run.settings["seed"], int)
    first = run.metrics[0]["iteration"]
    assert [line["iteration"] - first for line in run.metrics] == [*range(len(run.metrics))]
    for total in ("seconds", "cpu_seconds", "positions"):
        values = [line[total] for line in run.metrics]
        assert values == sorted(values) and values[-1] > 0
    assert CURVES.get(command, "policy_loss") in plots.curves(run.metrics)
    assert (folder / "progress.png").read_bytes().startswith(b"\x89PNG")


def test_each_run_is_watched_and_its_model_is_offered_as_an_opponent(command, folder):
    view = watch._run(find_all([folder])[0], Library([], {}))
    assert CURVES.get(command, "policy_loss") in [curve["key"] for curve in view["curves"]]
    assert view["totals"]["positions"] == pf.read_run(folder).metrics[-1]["positions"]
    game = pf.game(pf.read_run(folder).game)
    best = checkpoints_for([folder], game)[0]
    assert best.to_json() == view["checkpoints"][0]
    with pf.player(best.spec, game) as player:
        assert player.analyze(game.start(), nodes=4).move in game.start().legal_moves()


def test_each_command_keeps_out_of_a_busy_folder_and_of_another_kind_of_run(
    command, folder, records, tmp_path
):
    with lock_run(folder), pytest.raises(pf.InputError, match="another trainer is running"):
        COMMANDS[command](folder, records)
    Run(tmp_path, "other", "go:size=5", {}).save_settings()
    before = (tmp_path / "run.json").read_bytes()
    if command in ("nnue", "tune"):
        result = COMMANDS[command](tmp_path, records)
        assert pf.read_run(tmp_path / "evaluation-run").model == result.path
        assert (result.path.parent, pf.read_run(tmp_path).model) == (tmp_path, None)
    else:
        with pytest.raises(pf.InputError, match="holds a run with kind other"):
            COMMANDS[command](tmp_path, records)
    assert (tmp_path / "run.json").read_bytes() == before


def test_tune_makes_room_for_train_and_both_go_on_without_a_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.learn.loop.plot", lambda *_, **__: None)
    options = {"minutes": math.inf, "threads": 1}
    for count in 1, 2:
        pf.tune(CHECKERS, tmp_path, games=50 * count, rounds=1, nodes=20, **options)
        run = pf.train("tictactoe", tmp_path, iterations=1, config=SELF_PLAY, **options)
    assert [line["iteration"] for line in run.metrics] == [0, 1, 2]
    tuned = pf.read_run(tmp_path / "evaluation-run")
    assert [line["games"] for line in tuned.metrics] == [50, 100]
    assert tuned.settings["minutes"] is None


def test_a_trainer_deletes_its_own_drafts_but_not_those_of_a_run_in_a_subfolder(tmp_path):
    Run(tmp_path, "test", "tictactoe", {}).save_settings()
    drafts = [tmp_path / name / ".file.0123.part" for name in (".", "models", "other")]
    for draft in drafts:
        draft.parent.mkdir(exist_ok=True)
        draft.touch()
    with lock_run(tmp_path):
        assert [draft.exists() for draft in drafts] == [False, False, True]


def test_tune_leaves_the_files_of_other_programs_alone(tmp_path):
    (tmp_path / "metrics.jsonl").write_text("mine")
    assert pf.tune(CHECKERS, tmp_path, **GAMES).path == tmp_path / "tuned.evaluation"
    assert (tmp_path / "metrics.jsonl").read_text() == "mine"


def test_a_round_that_lost_its_checkpoint_to_a_full_disk_is_recorded_once(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("plyforge.learn.loop.plot", lambda *_, **__: None)
    with monkeypatch.context() as patch:
        patch.setattr("plyforge.learn.evaluation.rounds.EvaluationLoop.state", fail)
        with pytest.raises(pf.PlyforgeError, match="The last checkpoint is whole"):
            pf.tune(CHECKERS, tmp_path, **GAMES)
    pf.tune(CHECKERS, tmp_path, **GAMES)
    assert [line["games"] for line in pf.read_run(tmp_path).metrics] == [50, 100]


def test_nnue_and_tune_need_nothing_of_the_train_extra(tmp_path):
    script = f"""if True:
        import sys
        sys.modules.update(torch=None, safetensors=None)
        import plyforge as pf
        for learn in pf.train_nnue, pf.tune:
            learn("checkers", sys.argv[1], **{GAMES})
    """
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert [line["games"] for line in pf.read_run(tmp_path).metrics] == [50, 100, 100]


def test_files_with_no_usable_game_leave_an_alphago_folder_free(tmp_path):
    (tmp_path / "notes.sgf").write_text("(;SZ[5])")
    with pytest.raises(pf.InputError, match="none of the games can be used"):
        pf.alphago(GO, tmp_path / "notes.sgf", tmp_path / "run")
    assert not list(tmp_path.glob("run/**/run.json"))


def test_a_stopped_alphago_run_shares_the_next_calls_minutes_among_the_stages_left(
    records, tmp_path, caplog
):
    stop = threading.Event()

    def stop_in_value(record):
        if record.getMessage() == "Stage 5 of 6: value":
            stop.set()

    def minutes_of(stage):
        return pf.read_run(tmp_path / stage).settings["budget"]["minutes"]

    caplog.set_level("INFO", "plyforge")
    options = {"nodes": 2, "threads": 1}
    with caplog.filtering(stop_in_value):
        first = pf.alphago(GO, records, tmp_path, minutes=0.01, stop=stop, **options)
    assert (first.player, len(first.stages)) == (None, 5)
    second = pf.alphago(GO, records, tmp_path, minutes=0.03, **options)
    assert second.player and second.stages["policy"] == first.stages["policy"]
    assert second.stages["value"]["games"] > first.stages["value"]["games"]
    assert 0.1 / 0.3 * 0.015 * 0.9 < minutes_of("value") <= 0.1 / 0.3 * 0.03
    stages = [line["stage"] for line in pf.read_run(tmp_path).metrics]
    assert stages.count("value") == len(pf.read_run(tmp_path / "value").metrics)


class Ticker:
    """A learner whose every step takes a second of a false clock, and records its progress."""

    now = 0.0

    def __init__(self, stop, stop_at):
        self.stop, self.stop_at, self.seen = stop, stop_at, []
        self.evaluate_and_save = self.state = self.restore = lambda *_: {}

    def step(self, progress):
        Ticker.now += 1
        self.seen.append(progress)
        if len(self.seen) == self.stop_at:
            self.stop.set()
        return 1, {}


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Makes one call on a run, and returns the seconds that it took and its loop."""
    monkeypatch.setattr(time, "perf_counter", lambda: Ticker.now)

    def call(minutes, stop_at=None, start_up=0):
        budget = TimeBudget(minutes, start=Ticker.now)
        Ticker.now += start_up
        with lock_run(tmp_path) as stored:
            run = scheduled_run(Run(tmp_path, "test", "tictactoe", {}), stored, minutes)
            loop = ScheduledLoop(run, budget, "Testing", lambda: Ticker(budget.stop, stop_at))
            list(loop.run_iterations())
        return Ticker.now - budget.start, loop

    return call


def test_minutes_limit_each_call_and_include_starting_up(call):
    seconds, first = call(2, stop_at=40, start_up=20)
    assert seconds == 60 and first.progress == pytest.approx(0.4, abs=0.01)
    seconds, second = call(2, start_up=20)
    assert (seconds, second._learner.seen[0], second.progress) == (117, first.progress, 1)
    assert second.totals["seconds"] == 60 + 117
    seconds, third = call(1)
    assert (seconds, third._learner.seen[0], third.progress) == (57, 0, 1)


def test_a_call_without_minutes_finishes_what_the_last_one_was_given(call):
    _, first = call(2, stop_at=59)
    seconds, second = call(None)
    assert (first.progress, seconds, second.progress) == (0.5, 57, 1)
    assert call(None)[0] == 0


def test_a_call_whose_start_up_took_all_its_time_still_trains_a_little(call):
    seconds, loop = call(1, start_up=100)
    assert (seconds, loop.progress) == (106, 1)
