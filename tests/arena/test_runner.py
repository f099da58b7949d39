import csv
import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from support import run, run_json

import plyforge as pf
from plyforge.arena import game_runner
from plyforge.arena.tournament import tournament
from plyforge.records import read_records

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


def untimed(results):
    return [replace(game, seconds=[]) for game in results.games]


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_command_rates_players_without_importing_ray():
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run("tournament", "tictactoe", "tactician", "random", "random", env=profiled)
    assert "round-robin, no clock: 30 games" in done.stdout
    assert "random #2" in done.stdout
    assert "ray" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_json_has_the_standings_and_the_anchor_is_fixed():
    arguments = ("tactician", "random,name=base", "--games", 60, "--anchor", "base=1000")
    (answer,) = run_json("tournament", "connect4", *arguments, "--seed", 1, "--tc", "60+1")
    top, base = answer["standings"]
    assert answer["games"] == top["wins"] + top["draws"] + top["losses"] == 60
    assert (base["name"], base["elo"], base["wins"]) == ("base", 1000, top["losses"])
    assert 1000 < top["elo_low"] < top["elo"] < top["elo_high"]


def test_faulty_bots_forfeit_and_the_event_goes_on(classroom, tmp_path):
    classroom.add_player("sound", "print('thinking')")
    classroom.add_player("crash", "1 / 0")
    classroom.add_player("illegal-move", "return 7")
    classroom.add("_helper", "raise SystemExit")
    classroom.add("protocol", "x = 1")
    hangs = f"py:{classroom.add_player('_hang', 'while True: pass')},name=time,time=0.2"
    players = ["random", classroom.folder, hangs]
    results = tournament("connect4", players, format="gauntlet", games=4, out=tmp_path / "out")
    forfeits = [(game.loser_name, game.reason) for game in results.games if game.forfeit]
    reasons = ("crash", "illegal-move", "protocol", "time")
    assert forfeits == [(reason, reason) for reason in reasons for _ in range(4)]
    assert len(results.games) == 20
    with pytest.raises(pf.InputError, match="unknown player 'nobody'"):
        results.games[0].points("nobody")
    logs = tmp_path / "out" / "logs"
    assert set((logs / "sound.log").read_text().split()) == {"thinking"}
    assert "    1 / 0" in (logs / "crash.log").read_text()
    classroom.assert_all_have_left()


ENGINE = """
import sys, time
for line in sys.stdin:
    word = line.split()[0]
    if word == "quit":
        time.sleep(600)
    if word == "go":
        moves += 1
        {on_go}
        print("bestmove", (["f3g1", "g1f3"] if white else ["f6g8", "g8f6"])[moves % 2])
    if word == "position":
        white = len(line.partition("moves")[2].split()) % 2 == 0
    if word == "ucinewgame":
        moves = 0
    print(dict(uci="uciok", isready="readyok").get(word, ""), flush=True)
"""


def test_engines_that_exit_or_never_answer_forfeit_and_none_outlives_the_event(classroom):
    faults = {"stays": "pass", "exits": "assert moves < 3", "mute": "continue"}
    files = {name: classroom.add(name, ENGINE.format(on_go=code)) for name, code in faults.items()}
    players = [f"uci:{sys.executable} {file},name={name}" for name, file in files.items()]
    results = tournament("chess", players, format="gauntlet", games=1, time=0.1, opening_plies=0)
    assert [(game.loser_name, game.reason) for game in results.games] == [
        ("exits", "crash"),
        ("mute", "time"),
    ]
    assert len(results.games[0].moves) == 5
    classroom.assert_all_have_left()


def test_the_games_depend_on_the_seed_but_not_on_jobs_or_restarts(classroom, monkeypatch):
    for name in "abc":
        classroom.add_player(name)
    event = {"players": [classroom.folder, "random"], "games": 4, "format": "swiss", "time": 60}
    alone = tournament("connect4", **event, seed=1)
    assert len(list(classroom.pids.iterdir())) == 3
    assert untimed(tournament("connect4", **event, seed=1, jobs=2)) == untimed(alone)
    assert untimed(tournament("connect4", **event, seed=2)) != untimed(alone)
    init = game_runner.GameRunner.__init__
    monkeypatch.setattr(
        game_runner.GameRunner, "__init__", lambda b, c: init(b, replace(c, max_processes=2))
    )
    assert untimed(tournament("connect4", **event, seed=1)) == untimed(alone)
    classroom.assert_all_have_left()


@on_linux
def test_a_match_killed_in_game_six_resumes_as_planned(classroom, tmp_path):
    bot, out = classroom.add_staller("bot", games=5), tmp_path / "out"
    arguments = ["tournament", "connect4", bot, "random", "--time", "600", "--out", out]
    with subprocess.Popen([sys.executable, "-m", "plyforge", *arguments]) as first_run:
        try:
            classroom.await_stall()
            assert "is running" in run(*arguments, status=2).stderr
        finally:
            first_run.kill()
    classroom.assert_all_have_left()
    assert "Resuming after 5 games" in run(*arguments).stderr
    resumed = tournament("connect4", [bot, "random"], time=600, out=out)
    unbroken = tournament("connect4", [bot, "random"], time=600, seed=resumed.seed)
    assert untimed(resumed) == untimed(unbroken)
    assert [row["number"] for row in rows(out / "games.csv")] == [str(n) for n in range(1, 11)]
    assert rows(out / "games.csv")[0]["moves"].split() == pf.read_record(out / "games.pgn").moves


@on_linux
def test_a_game_whose_worker_dies_is_played_again(classroom):
    event = {"players": [classroom.add_staller("bot", games=1), "random"], "time": 600, "seed": 1}
    with ThreadPoolExecutor() as threads:
        running = threads.submit(tournament, "connect4", **event, jobs=2)
        os.kill(classroom.await_stall(), signal.SIGKILL)
        assert untimed(running.result()) == untimed(tournament("connect4", **event))
    classroom.assert_all_have_left()


def test_a_swiss_event_resumes_in_the_middle_of_a_round(tmp_path):
    def interrupt(results):
        if len(results.games) == 7:
            raise KeyboardInterrupt

    event = {"players": ["random"] * 5, "format": "swiss", "games": 2, "seed": 4}
    with pytest.raises(KeyboardInterrupt):
        tournament("tictactoe", **event, out=tmp_path, on_update=interrupt)
    assert len(rows(tmp_path / "games.csv")) == 7
    resumed = tournament("tictactoe", **event, out=tmp_path)
    assert untimed(resumed) == untimed(tournament("tictactoe", **event))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"games": 1}, "games was 2 and is now 1"),
        ({"game": "connect4"}, "game was tictactoe"),
        ({"players": ["random", "tactician"]}, "player: first"),
        ({"tc": "1+1"}, "time: base"),
        ({"seed": 2}, "seed was 1"),
        ({"opening_plies": 0}, "openings"),
    ],
)
def test_a_different_event_in_the_folder_is_refused(tmp_path, change, words):
    event = {"game": "tictactoe", "players": ["random", "first"], "games": 2, "seed": 1}
    before = tournament(**event, out=tmp_path)
    with pytest.raises(pf.InputError, match=f"different event.*{words}"):
        tournament(**event | change, out=tmp_path)
    assert tournament(**event, out=tmp_path, anchor="first").games == before.games


def test_an_edited_bot_makes_a_different_event(classroom, tmp_path):
    players = [classroom.add_player("bot"), "random"]
    tournament("connect4", players, games=1, out=tmp_path / "out")
    classroom.add_player("bot", "pass  # improved")
    with pytest.raises(pf.InputError, match="player: bot"):
        tournament("connect4", players, games=1, out=tmp_path / "out")


@pytest.mark.parametrize("name", ["results.sqlite", "report.html"])
def test_someone_elses_file_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("precious " * 100)
    with pytest.raises(pf.InputError, match=name):
        tournament("tictactoe", ["random", "first"], out=tmp_path)
    assert (tmp_path / name).read_text() == "precious " * 100


def test_a_store_of_another_version_is_refused(tmp_path):
    tournament("tictactoe", ["random", "first"], out=tmp_path)
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(pf.InputError, match="format 3"):
        tournament("tictactoe", ["random", "first"], out=tmp_path)


@pytest.mark.parametrize(("order", "accepted"), [(1, "H1"), (-1, "H0")])
def test_sprt_stops_the_match_and_stays_decided(tmp_path, order, accepted):
    event = {"players": ["tactician", "random"][::order], "sprt": "0,50", "out": tmp_path}
    results = tournament("connect4", **event, seed=1)
    assert results.sprt.accepted == accepted
    assert len(results.games) == 2 * sum(results.sprt.pairs) < 200
    assert tournament("connect4", **event).to_json() == results.to_json()


def test_repeated_games_are_counted():
    assert tournament("connect4", ["first", "first"], opening_plies=0).repeats == 8
    assert tournament("connect4", ["first", "first"]).repeats == 0


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.attributes = set(), [], set()
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("game", ["connect4", "chess", "checkers", "shogi", "go:size=9"])
def test_names_stay_text_and_records_read_back(tmp_path, game):
    names = ["<script>x</script>", '=HYPERLINK("x")', "[red]$a\u200c_é$\\ ']"]
    players = ['random,name="{}"'.format(name.replace('"', '""')) for name in names]
    results = tournament(game, players, games=2, max_plies=30, out=tmp_path)
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert {"svg", "circle"} <= page.tags
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert all(page.texts.count(name) == 3 for name in names)
    in_csv = {row["name"] for row in rows(tmp_path / "standings.csv")}
    assert in_csv == {names[0], f"'{names[1]}", names[2]}
    (file,) = (path for path in tmp_path.glob("games.*") if path.suffix != ".csv")
    found = [(*r.players, r.moves, r.outcome.winner) for r in read_records(file, results.game)]
    assert found == [(g.first, g.second, g.moves, g.winner) for g in results.games]


def test_the_terminal_shows_names_as_text():
    arguments = ("tournament", "tictactoe", "random,name=[/b]:smile:", "first,name=a\x1b[2Jb")
    done = run(*arguments, env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"})
    assert "[/b]:smile:" in done.stdout
    assert "[/b]:smile:" in done.stderr
    assert "0 of 10 games" in done.stderr
    assert "\x1b[2J" not in done.stdout + done.stderr


def test_a_human_plays_resigns_and_may_leave():
    arguments = ("tournament", "tictactoe", "human", "first", "--games", 2, "--opening-plies", 0)
    (answer,) = run_json(*arguments, input="z9\na1\nb1\nc1\nresign\n")
    assert [(row["wins"], row["losses"]) for row in answer["standings"]] == [(1, 1), (1, 1)]
    assert "human player left" in run(*arguments, input="a1\n", status=1).stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"players": ["random"]}, "two players"),
        ({"players": ["random", "rando"]}, "did you mean 'random'"),
        ({"players": ["random", "first:colour=red"]}, "colour"),
        ({"players": ["random", "missing.py"]}, "no bot file"),
        ({"players": ["random", "human"], "jobs": 2}, "one game at a time"),
        ({"players": ["random", "x" * 300]}, "unknown player"),
        ({"out": "x" * 300}, "cannot use the path"),
        ({"games": 0}, "at least 1"),
        ({"jobs": 0}, "at least 1"),
        ({"format": "knockout"}, "swiss"),
        ({"rounds": 3}, "Swiss"),
        ({"format": "swiss", "rounds": 2}, "1 to 1"),
        ({"tc": "1", "time": 1}, "not both"),
        ({"time": float("nan")}, "greater than zero"),
        ({"anchor": "nobody"}, "unknown anchor"),
        ({"anchor": "first=high"}, "NAME=ELO"),
        ({"adjudicate": "win=2"}, "win must be"),
        ({"sprt": (0, 5), "games": 7}, "even number"),
        ({"openings": "missing.epd"}, "cannot read"),
        ({"opening_plies": 9}, "no fair random opening"),
        ({"cluster": "local"}, "HOST:PORT"),
    ],
)
def test_bad_settings_are_refused_and_leave_the_folder_free(tmp_path, settings, words):
    event = {"game": "tictactoe", "players": ["random", "first"], "out": tmp_path}
    with pytest.raises(pf.InputError, match=words):
        tournament(**event | settings)
    assert len(tournament(**event, games=1).games) == 1
