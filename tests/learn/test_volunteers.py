"""Volunteers on loopback: honest ones, and those that vanish, lag, repeat themselves or lie."""

import json
import random
import socket
import sqlite3
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import httpx2
import numpy as np
import onnx
import pytest
from support import ROOT

import plyforge as pf
from plyforge.learn.budget import TimeBudget
from plyforge.learn.runs import read_lines
from plyforge.learn.selfplay.actors import ActorJob, ActorResult
from plyforge.learn.selfplay.recipes import recipe_for
from plyforge.learn.selfplay.replay_buffer import ReplayBuffer
from plyforge.learn.volunteers import client, server
from plyforge.learn.volunteers.desk import VolunteerDesk
from plyforge.learn.volunteers.protocol import MAX_UPLOAD_BYTES, Task
from plyforge.learn.volunteers.roll import Roll
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import ModelError
from plyforge.players.zero import model_path
from plyforge.sockets import listen
from plyforge.web.library import Library
from plyforge.web.operations import watch
from plyforge.web.watched import find_all

GAME = pf.game("connect4")
MODEL = read_model(model_path("", GAME))
SETTINGS = {"width": 2, "simulations": 16, "window": 1000, "precision": "float"}
JOB = ActorJob(GAME, replace(recipe_for(GAME, "default"), **SETTINGS), 1, MODEL)
TINY = {"blocks": 1, "channels": 16, "simulations": 4, "width": 4, "moves": 40, "batch": 16}


class Local:
    """Stands for the run's own games."""

    positions = 0

    def play(self, job, actors, budget, learn):
        return [ActorResult(None, [], [b""] * self.positions, 0)]


class Venue:
    def __init__(self, folder, stack, job=JOB):
        self.local, self.roll, self.job, self._stack = Local(), Roll(folder), job, stack
        self.desk = VolunteerDesk(self.roll, self.local)
        listener = stack.enter_context(listen("127.0.0.1", [0]))
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        stack.enter_context(server.serving(self.desk, listener))
        self.collect()

    def collect(self):
        results = self.desk.play(self.job, {}, TimeBudget(), None)
        return [game for result in results for game in result.games]

    def http(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        made = httpx2.Client(base_url=self.address, headers=headers, trust_env=False)
        return self._stack.enter_context(made)

    def volunteer(self, name="ada"):
        return self.http(self.roll.invite(name))


@pytest.fixture
def venue(tmp_path):
    with ExitStack() as stack:
        yield Venue(tmp_path, stack)


def honest_upload(http):
    """The games of a new task, as JSON that a test may then spoil."""
    budget = TimeBudget()
    helper = client._Helper(client._Connection(http, budget), None, budget, None)
    task = Task.model_validate_json(http.post("/task").content)
    return {"seed": task.seed, "games": [game.model_dump() for game in helper._play(task)]}


def test_honest_games_are_taken_and_pass_the_audit(venue):
    token = venue.roll.invite("ada")
    given = pf.contribute(venue.address, token, games=22, threads=2)
    games = venue.collect()
    assert (given.games, given.late, len(games)) == (22, 0, 22)
    for game in games:
        assert game["volunteer"] == "ada"
        assert GAME.start().play_all(game["moves"]).outcome.winner == game["winner"]
    assert venue.roll.named("ada").standing == "welcome"


def test_games_that_are_sent_again_count_once(venue):
    http = venue.volunteer()
    upload = honest_upload(http)
    twice = upload | {"games": upload["games"][:1] * 2}
    assert http.post("/games", json=twice).json() == {"accepted": 1, "repeated": 1}
    assert http.post("/games", json=upload).json() == {"accepted": 3, "repeated": 1}
    assert http.post("/games", json=upload).json() == {"accepted": 0, "repeated": 4}
    assert venue.volunteer("bob").post("/games", json=upload).status_code == 410
    assert len(venue.collect()) == 4


def test_late_games_are_taken_until_the_replay_buffer_has_moved_on(venue):
    http = venue.volunteer()
    first, second = honest_upload(http), honest_upload(http)
    venue.local.positions = 600
    venue.collect()
    assert http.post("/games", json=first).json()["accepted"] == 4
    venue.collect()
    assert http.post("/games", json=second).status_code == 410
    assert venue.roll.named("ada").refused == 0


def test_games_wait_with_their_sender_while_the_trainer_is_behind(tmp_path):
    with ExitStack() as stack:
        venue = Venue(tmp_path, stack, replace(JOB, recipe=replace(JOB.recipe, moves=1)))
        http = venue.volunteer()
        first, second = honest_upload(http), honest_upload(http)
        assert http.post("/games", json=first).is_success
        assert http.post("/games", json=second).status_code == http.post("/task").status_code == 429
        venue.collect()
        assert http.post("/games", json=second).json()["accepted"] == 4


def test_one_who_vanishes_in_mid_upload_holds_nobody_up(venue):
    token = venue.roll.invite("ada")
    head = f"POST /games HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Length: 99"
    with socket.create_connection(("127.0.0.1", int(venue.address.rpartition(":")[2]))) as link:
        link.sendall(f"{head}\r\n\r\n{{".encode())
        other = venue.volunteer("bob")
        assert other.post("/games", json=honest_upload(other)).json()["accepted"] == 4
    back = venue.http(token)
    assert back.post("/games", json=honest_upload(back)).json()["accepted"] == 4


def first_turn(**changes):
    return lambda game: game["turns"][0].update(changes)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (first_turn(move=7), "not a legal move"),
        (first_turn(indices=[0], weights=[1.0]), "not a distribution over the legal moves"),
        (first_turn(weights=[1.0] * 7), "not a distribution over the legal moves"),
        (first_turn(indices=[], weights=[]), "has no policy"),
        (first_turn(value=float("nan")), "finite number"),
        (lambda game: game["turns"].pop(), "stops before its end"),
        (lambda game: game["turns"].append(game["turns"][0]), "not a legal move"),
        (lambda game: game.update(number=4), "only 4 games"),
    ],
)
def test_one_false_game_has_its_whole_upload_refused(venue, spoil, cause):
    http = venue.volunteer()
    upload = honest_upload(http)
    spoil(upload["games"][2])
    answer = http.post("/games", content=json.dumps(upload))
    assert answer.status_code == 422 and cause in answer.json()["detail"]
    assert (venue.collect(), venue.roll.named("ada").refused) == ([], 1)


@pytest.mark.parametrize(
    "lie",
    [
        lambda turn, rng: turn.update(value=-turn["value"]),
        lambda turn, rng: rng.shuffle(turn["weights"]),
    ],
    ids=["values", "policies"],
)
def test_legal_games_with_made_up_searches_get_their_sender_barred(venue, lie):
    http, rng = venue.volunteer(), random.Random(0)
    assert http.post("/games", json=honest_upload(http)).is_success
    for taken in range(1, 60):  # noqa: B007
        upload = honest_upload(http)
        for turn in (turn for game in upload["games"] for turn in game["turns"]):
            lie(turn, rng)
        if not (answer := http.post("/games", json=upload)).is_success:
            break
    assert "not what the task's network finds" in answer.json()["detail"]
    assert http.post("/task").json() == {"detail": "ada has been barred"}
    assert len(venue.collect()) == 4 * taken


def test_tokens_and_limits(venue, monkeypatch, tmp_path):
    old, new = venue.roll.invite("ada"), venue.roll.invite("Ada")
    assert new.encode() not in (tmp_path / "volunteers.sqlite").read_bytes()
    with pytest.raises(pf.InputError, match="refused: it does not know that token"):
        pf.contribute(venue.address, old, threads=1)
    http = venue.http(new)
    assert http.get(f"/network/{'0' * 64}").status_code == 410
    assert http.post("/games", content=iter([b"{}"])).status_code == 411
    assert http.post("/games", content=bytes(MAX_UPLOAD_BYTES + 1)).status_code == 413
    monkeypatch.setattr(server, "_BURST_BYTES", 2 * server._REQUEST_BYTES)
    monkeypatch.setattr(server, "_BYTES_A_SECOND", 0)
    assert [http.post("/task").status_code for _ in range(5)] == [200, 200, 200, 429, 429]
    assert venue.volunteer("bob").post("/task").is_success


def test_a_volunteer_needs_their_own_copy_of_a_users_game(tmp_path):
    source = (ROOT / "examples" / "nim.py").read_text()
    (tmp_path / "nim.py").write_bytes(source.replace("\n", "\r\n").encode() + b"# mine\r\n")
    nim = pf.game(ROOT / "examples" / "nim.py")
    with ExitStack() as stack:
        venue = Venue(tmp_path, stack, replace(JOB, game=nim))
        token = venue.roll.invite("ada")
        for game, cause in [
            (None, "plays nim.py:heaps=3; give your own copy"),
            (f"{tmp_path / 'nim.py'}:heaps=2", "plays nim.py:heaps=3, and not"),
            (tmp_path / "nim.py", "a model for connect4"),  # so the rules were found to be the same
        ]:
            with pytest.raises(pf.InputError, match=cause):
                pf.contribute(venue.address, token, game=game, threads=1)


def test_a_network_that_would_read_a_file_is_not_run():
    client.require_plain_graph(MODEL)
    graph = onnx.ModelProto.FromString(MODEL.graph.SerializeToString())
    graph.graph.initializer[0].external_data.add(key="location", value="notes.txt")
    with pytest.raises(ModelError, match="not a plain graph"):
        client.require_plain_graph(replace(MODEL, graph=graph))


def test_an_address_where_nothing_listens_is_reported():
    with closing(socket.socket()) as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(pf.PlyforgeError, match="cannot reach"):
            pf.contribute(f"127.0.0.1:{bound.getsockname()[1]}", "abc", threads=1)


def test_withdrawn_samples_are_never_drawn_again(tmp_path):
    buffer, rng = ReplayBuffer(tmp_path, []), np.random.default_rng(0)
    buffer.add(1, [b"own", b"ada", b"bob"], 10, [0, 1, 2])
    buffer.add(2, [b"new"], 10, [0])
    for each in buffer, ReplayBuffer(tmp_path, buffer.parts, buffer.size):
        each.withdraw({1})
        assert set(each.sample(100, rng)) == {b"own", b"bob", b"new"}


@contextmanager
def training(folder, caplog):
    """A run that takes volunteers, on another thread. Gives its address."""
    stop, config = threading.Event(), TINY | {"rating_games": 0}
    settings = {"config": config, "threads": 1, "volunteers": True, "port": 0, "stop": stop}
    thread = threading.Thread(target=pf.train, args=("tictactoe", folder), kwargs=settings)
    caplog.set_level("INFO", "plyforge")
    thread.start()
    try:
        wait_for(lambda: (folder / "best.onnx").exists() or not thread.is_alive())
        yield caplog.text.partition("plyforge contribute ")[2].split()[0]
    finally:
        stop.set()
        thread.join()


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_run_learns_from_volunteers_shows_them_and_can_withdraw_one(tmp_path, caplog):
    folder = tmp_path / "run"
    with training(folder, caplog) as address:
        for name in "ada", "<b>bob":
            pf.contribute(address, pf.invite_volunteer(folder, name), games=8, threads=1)
        wait_for(lambda: [each.games for each in pf.read_volunteers(folder)] == [8, 8])
    ada, bob = pf.read_volunteers(folder)
    logged = [game.get("volunteer") for game in read_lines(folder / "games.jsonl")]
    assert (logged.count("ada"), logged.count("<b>bob")) == (8, 8)
    shown = watch._run(find_all([folder])[0], Library([], {}))["volunteers"]["rows"]
    assert ["<b>bob", "8", str(bob.positions), "0", "welcome"] in shown

    before = pf.export_samples(folder, tmp_path / "before.npz")
    assert int(pf.withdraw_volunteer(folder, "ada").stem) < ada.first_iteration
    assert pf.export_games(folder, tmp_path / "games.pgn") == len(logged) - 8
    assert pf.export_samples(folder, tmp_path / "after.npz") == before - ada.positions
    with pytest.raises(pf.OptionError, match="has been withdrawn"):
        pf.invite_volunteer(folder, "ada")
    with pytest.raises(pf.OptionError, match="unknown volunteer 'eve'"):
        pf.withdraw_volunteer(folder, "eve")
    with closing(sqlite3.connect(folder / "volunteers.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(pf.InputError, match="has format 2"):
        pf.read_volunteers(folder)
