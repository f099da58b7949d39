"""A stored event never mixes the games of a built-in player with those of its next revision."""

import sqlite3
from contextlib import closing, suppress

import pytest

import plyforge as pf
from plyforge.arena.spsa import reports
from plyforge.arena.store import read_results, read_store
from plyforge.core.specs import parse_spec
from plyforge.players.revisions import REVISIONS, revisions_of

PLAYERS = ["tactician", "random"]
REFUSAL = "another version of plyforge, in which tactician played differently.*another folder"


@pytest.fixture
def revise(monkeypatch):
    return lambda part: monkeypatch.setitem(REVISIONS, part, REVISIONS.get(part, 1) + 1)


def event(out, players=PLAYERS, games=4, stop_at=None, game="tictactoe", **settings):
    def interrupt(results):
        if len(results.games) == stop_at:
            raise KeyboardInterrupt

    settings |= {"games": games, "out": out, "seed": 1, "opening_plies": 2, "max_plies": 4}
    with suppress(KeyboardInterrupt):
        return pf.tournament(game, players, on_update=interrupt, **settings)


@pytest.mark.parametrize(
    ("game", "part", "changed", "unchanged"),
    [
        ("chess", "alphabeta", "alphabeta BEST level:1 level:10 level:elo=1500 amateur", "mcts"),
        ("connect4", "alphabeta", "best solver level:3 level:10", "random zero py:a.py"),
        ("go", "alphabeta", "alphabeta", "best level:1 level:9 gtp:gnugo human"),
        ("go", "candidates", "level:1 level:5 level:rank=12k", "level:6 level:rank=1d best mcts"),
        ("go", "zero", "best level:6", "level:5"),
        ("go:size=7", "zero", "zero best:network=g170", "best level:6 best:network=shipped"),
        ("go:size=9", "zero", "best best:network=shipped", "level:6"),
    ],
)
def test_the_players_that_a_revision_changes(game, part, changed, unchanged, revise):
    def revisions():
        specs = f"{changed} {unchanged}".split()
        return {spec: revisions_of(parse_spec(spec), pf.game(game)) for spec in specs}

    before = revisions()
    revise(part)
    assert [spec for spec, now in revisions().items() if now != before[spec]] == changed.split()


def test_a_new_shipped_network_revises_only_those_who_play_with_it():
    def is_revised(spec, game="go"):
        return "shipped network" in revisions_of(parse_spec(spec), pf.game(game))

    assert all(map(is_revised, ["best", "best:network=shipped", "zero", "zero:network=shipped"]))
    assert not any(map(is_revised, ["level:9", "zero:net.onnx", "zero:network=g170"]))
    assert not is_revised("zero", "connect4")


def test_an_unfinished_event_stops_but_is_reported(tmp_path, revise):
    event(tmp_path, stop_at=2)
    stored = read_store(tmp_path)
    (tmp_path / "cross-table.csv").unlink()
    revise("tactician")
    with pytest.raises(pf.InputError, match=REFUSAL):
        event(tmp_path)
    assert read_store(tmp_path) == stored
    assert (tmp_path / "cross-table.csv").exists()
    assert len(read_results(tmp_path, lambda name, options: pf.game(name)).games) == 2


@pytest.mark.parametrize(
    "settings", [{}, {"players": [*PLAYERS, "first"], "format": "swiss", "rounds": 2, "games": 3}]
)
def test_a_finished_event_is_read_again_but_does_not_grow(settings, tmp_path, revise):
    results = event(tmp_path, **settings)
    stored = read_store(tmp_path)
    revise("tactician")
    assert event(tmp_path, **settings).to_json() == results.to_json()
    with pytest.raises(pf.InputError, match=REFUSAL):
        event(tmp_path, **settings | {"games": 6})
    assert read_store(tmp_path) == stored


def test_a_revised_player_may_join_an_old_event_and_then_resumes(tmp_path, revise):
    event(tmp_path, ["first", "random"], stop_at=2)
    revise("tactician")
    event(tmp_path, ["first", *PLAYERS], stop_at=7)
    assert len(event(tmp_path, ["first", *PLAYERS]).games) == 12


def test_gos_low_levels_are_not_those_of_an_event_that_names_no_revisions(tmp_path):
    event(tmp_path, ["first,name=level:1", "random"], stop_at=1, game="go:size=5")
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as database, database:
        database.execute("DELETE FROM event WHERE setting = 'revisions'")
        database.execute("UPDATE event SET value = replace(value, '\"first\"', '\"level:1\"')")
    with pytest.raises(pf.InputError, match="in which level:1 played differently"):
        event(tmp_path, ["level:1", "random"], game="go:size=5")


def test_an_spsa_run_is_read_again_but_does_not_go_on(tmp_path, revise, monkeypatch):
    def run(games):
        settings = {"games": games, "max_plies": 4, "seed": 1, "out": tmp_path}
        return pf.spsa("connect4", "mcts:nodes=8,memory=1", "exploration=0.1..4", **settings)

    monkeypatch.setattr(reports, "_write_plot", lambda path, results: None)
    values = run(4).values
    revise("mcts")
    assert run(4).values == values
    with pytest.raises(pf.InputError, match=f"differently.*exploration={values['exploration']}"):
        run(6)
