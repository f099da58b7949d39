"""Once networks are installed, `best` takes the strongest, says which, and stored work keeps it."""

import io
import json
import logging
import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from mirror import G170, G170_PATH, install_random, mirror_in
from support import ROOT, data

import plyforge as pf
from plyforge.cli import networks as cli_networks
from plyforge.cli.commands.review import command as review_command
from plyforge.cli.go import print_score
from plyforge.core.limits import Clock, Limits
from plyforge.core.specs import parse_spec
from plyforge.games.go import search_hooks
from plyforge.games.go.points import POINTS
from plyforge.nets.installed import InstalledNetwork
from plyforge.nets.installing import install, remove
from plyforge.players import network_choice
from plyforge.review.journal import Journal

GO = "go:size=9"
SMALL = InstalledNetwork("small", "go", "model", "0", 1, weights=1_030_000, elo=9_960)
MEDIUM = replace(SMALL, name="medium", weights=10_500_000, elo=13_710)
LARGE = replace(SMALL, name="large", weights=72_800_000, elo=14_160)
SECONDS = {"small": 0.003, "medium": 0.1, "large": 1.5, "quick": 0.001, "slow": 1.0}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path / "data"))


@pytest.fixture
def known_speeds(monkeypatch):
    monkeypatch.setattr(network_choice, "seconds_per_visit", lambda each, _: SECONDS[each.name])


def chosen(limits, networks=(LARGE, MEDIUM, SMALL), effort=1):
    return network_choice.choose(list(networks), pf.game(GO), limits, effort)


def test_the_choice_follows_the_time(known_speeds):
    assert chosen(Limits(time=0.001)) == chosen(Limits(time=0.5)) == SMALL
    assert chosen(Limits(time=1)) == chosen(Limits(time=math.inf)) == MEDIUM
    assert [chosen(Limits(clock=Clock(left))) for left in (300, 5)] == [MEDIUM, SMALL]
    assert chosen(Limits(time=60, nodes=10)) == LARGE
    assert chosen(Limits(time=0.1), [LARGE, MEDIUM]) is None


def test_work_that_is_counted_is_never_timed(monkeypatch):
    monkeypatch.delattr(network_choice, "seconds_per_visit")
    assert chosen(Limits(nodes=5)) == chosen(Limits(depth=2)) == LARGE
    assert [chosen(Limits(), effort=effort) for effort in (0.2, 1, 12)] == [SMALL, MEDIUM, LARGE]
    assert chosen(Limits(), [LARGE]) == LARGE


def test_a_speed_is_measured_once(tmp_path, monkeypatch):
    network = install_random(tmp_path, "quick", elo=1)
    seconds = network_choice.seconds_per_visit(network, pf.game(GO))
    network_choice._cached_seconds.cache_clear()
    monkeypatch.delattr(network_choice, "_load")
    assert network_choice.seconds_per_visit(network, pf.game(f"{GO},komi=5")) == seconds > 0


def test_best_chooses_for_each_search_and_says_which(tmp_path, known_speeds, caplog):
    caplog.set_level(logging.INFO, "plyforge")
    start = pf.game(GO).start()
    install_random(tmp_path, "unrated", version=10)
    assert pf.player("best", GO).analyze(start, nodes=2).network is None
    install_random(tmp_path, "slow", elo=2000, version=9)
    with pf.player("best:memory=1", GO) as best:
        assert best.analyze(start, time=0.01).network is None
    install_random(tmp_path, "quick", elo=1000)
    with pf.player("best:memory=1", GO) as best:
        assert best.analyze(start, time=0.01).to_json()["network"] == "quick"
        updates = []
        found = best.analyze(start, nodes=3, on_update=updates.append)
        assert {each.network for each in (found, *updates)} == {"slow"}
        assert pf.search_tree(best).visits == 3
    assert "best:memory=1 uses the network quick." in caplog.text

    for spec, network in ("best:network=shipped", None), ("zero:network=Unrated", "unrated"):
        assert pf.player(spec, GO).analyze(start, nodes=2).network == network
    with pytest.raises(pf.OptionError, match="`plyforge networks get g170` downloads it"):
        pf.player("zero:network=g170", GO)
    with pytest.raises(pf.OptionError, match="unknown zero option 'colour'"):
        pf.player("best:colour=red", GO)
    with pytest.raises(pf.InputError, match="quick is a model for go, not for connect4"):
        pf.player("best:network=quick", "connect4")


def test_the_levels_use_no_installed_network(tmp_path):
    start = pf.game("go").start()
    before = pf.player("level:6", "go", seed=1).analyze(start)
    install_random(tmp_path, "quick", elo=1000)
    after = pf.player("level:6", "go", seed=1).analyze(start)
    assert (after.lines, after.network) == (before.lines, None)


def test_the_count_uses_a_network_and_says_so(capsys):
    state = pf.read_record(ROOT / "tests/cases/verdicts/nakade.sgf").state_at()
    install(data(G170))
    print_score(state, dead=None, may_ask=False, as_json=True)
    counted = json.loads(capsys.readouterr().out)
    assert [counted[key] for key in ("network", "margin", "sure")] == ["g170", 29.5, True]


def test_a_review_counts_the_last_position_with_its_network(monkeypatch):
    def as_whites(state, network):
        return np.full(POINTS, -1.0)

    def last_lead(judge):
        return pf.review_record(record, judge, nodes=2).moves[-1].score.points

    record = pf.read_record(ROOT / "tests/cases/verdicts/nakade.sgf")
    install(data(G170))
    by_playouts = last_lead("best:memory=1,network=shipped")
    assert abs(by_playouts) == 29.5 and last_lead("best:memory=1") == by_playouts
    monkeypatch.setattr(search_hooks, "final_ownership", as_whites)
    assert last_lead("best:memory=1") == last_lead(f"zero:{data(G170)},memory=1") != by_playouts


def event(folder, games):
    settings = {"games": games, "max_plies": 6, "seed": 1, "out": folder}
    return pf.tournament(GO, ["best:nodes=3,memory=1", "random"], **settings).games


@pytest.mark.parametrize("has_network", [False, True])
def test_a_stored_tournament_keeps_its_player(tmp_path, has_network):
    if has_network:
        install_random(tmp_path, "quick", elo=1000)
    unbroken = [game.moves for game in event(tmp_path / "unbroken", 4)]
    event(tmp_path / "grown", 2)
    install_random(tmp_path, "slow", elo=2000, version=9)
    assert [game.moves for game in event(tmp_path / "grown", 4)] == unbroken
    assert [game.moves for game in event(tmp_path / "new", 4)] != unbroken
    remove("slow")
    with pytest.raises(pf.OptionError, match="'slow' is not installed"):
        event(tmp_path / "new", 6)


def test_an_opponent_by_strength_is_pinned_too():
    chess, spec = pf.game("chess"), parse_spec("level:elo=1500")
    assert network_choice.pin_for(spec, chess, Limits()) == "shipped"
    maia = install(data("chess/networks/maia-1500.pb.gz"))
    assert network_choice.pin_for(spec, chess, Limits()) == maia.pin
    assert str(network_choice.with_pin(spec, chess, "shipped")) == "level:elo=1500,network=shipped"


@pytest.mark.parametrize("text", ["py:bot.py,network=big", "zero:network=mine.py:f", "level:3"])
def test_other_meanings_of_network_are_left_alone(text):
    spec, game = parse_spec(text), pf.game(GO)
    assert network_choice.with_pin(spec, game, network_choice.pin_for(spec, game, Limits())) == spec


@pytest.fixture
def games(tmp_path):
    (file := tmp_path / "games.sgf").write_text("(;SZ[9];B[ee];W[cc])(;SZ[9];B[dd];W[ff])")
    return file


def judges(games, capsys):
    review_command([games], player="best:memory=1", nodes=2, as_json=True)
    out, err = capsys.readouterr()
    return [json.loads(line)["judge"] for line in out.splitlines()], err


def test_a_resumed_review_keeps_its_judge(tmp_path, games, capsys, monkeypatch):
    def stop_after_one(journal, review):
        save(journal, review)
        raise InterruptedError

    save = Journal.save
    install_random(tmp_path, "quick", elo=1000)
    for is_removed, judge, note in (False, "quick", "began with"), (True, "slow", "has gone"):
        with monkeypatch.context() as patch, pytest.raises(InterruptedError):
            patch.setattr(Journal, "save", stop_after_one)
            judges(games, capsys)
        install_random(tmp_path, "slow", elo=2000, version=9)
        if is_removed:
            remove("quick")
        found, said = judges(games, capsys)
        assert found == [f"best:memory=1 ({judge})"] * 2 and note in said
        assert ("Resuming: 1 of 2" in said) != is_removed
        remove("slow")


@pytest.mark.parametrize("answer", ["Yes\n", "\n", ""])
def test_a_review_at_a_terminal_offers_a_network_once(tmp_path, games, capsys, monkeypatch, answer):
    def review():
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        review_command([games], player="best:memory=1", number=1, nodes=2)
        return "".join(capsys.readouterr())

    with mirror_in(tmp_path / "data", monkeypatch) as mirror:
        assert "Download it" not in review()
        monkeypatch.setattr(cli_networks, "_may_ask", lambda: True)
        first, second = review(), review()
    assert "Download it now?" in first and "Download it" not in second
    is_wanted = answer.startswith("Y")
    assert mirror.asked == [G170_PATH] * is_wanted
    assert ("`plyforge networks get g170`" in second) != is_wanted
    assert ("Judged by best:memory=1 (g170)." in first) == is_wanted
