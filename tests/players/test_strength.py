"""Opponents by rating and by rank, with and without a human-style network."""

import logging

import pytest
from random_models import katago_file
from support import data

import plyforge as pf
from plyforge.nets.go import human
from plyforge.nets.installing import install
from plyforge.players import strength
from plyforge.web.library import Library, find_player

CHESS, GO = pf.game("chess"), pf.game("go:size=7")


@pytest.fixture(autouse=True)
def _own_networks(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path / "data"))


@pytest.fixture
def maias():
    return [install(data(f"chess/networks/maia-{rating}.pb.gz")) for rating in (1100, 1500)]


@pytest.fixture
def human_network(tmp_path):
    (path := tmp_path / "people.bin").write_bytes(katago_file(15, metadata=1))
    return install(path)


@pytest.mark.parametrize(
    ("elo", "about"),
    [
        (914, "level 1"),
        (1000, "the human-style network maia-1100"),
        (1300, "a blend of levels 2 and 3"),
        (1450, "the human-style network maia-1500"),
        (1601, "a blend of levels 3 and 4"),
    ],
)
def test_a_rating_takes_a_maia_only_if_one_is_near(maias, elo, about):
    assert pf.player(f"level:elo={elo}", CHESS).about == about


def test_maia_plays_from_its_policy_and_says_so_once(maias, caplog):
    def moves(seed):
        player = pf.player("level:elo=1500", CHESS, seed=seed)
        return [player.analyze(CHESS.start(), time=60) for _ in range(40)]

    with caplog.at_level(logging.INFO, "plyforge"):
        found = moves(1)
    assert caplog.messages.count("level:elo=1500 uses the human-style network maia-1500.") == 1
    assert {(each.network, each.nodes) for each in found} == {("maia-1500", 1)}
    played = [each.move for each in found]
    assert 20 < played.count("e2e4") < 40
    assert played == [each.move for each in moves(1)] != [each.move for each in moves(2)]


def test_a_level_by_number_ignores_what_is_installed_and_a_rating_can(maias):
    for spec in "level:3", "level:elo=1500,network=shipped":
        assert pf.player(spec, CHESS).analyze(CHESS.start()).network is None
    assert strength.network_for(CHESS, {"elo": "1500"}) == maias[1]
    assert pf.player("level:elo=1500,book=on", CHESS).about.endswith("maia-1500")


@pytest.mark.parametrize(
    ("spec", "game", "words"),
    [
        ("level:rank=5k", CHESS, "have no ranks; choose level:elo=RATING or level:1"),
        ("level:elo=1500", GO, "have no ratings; choose level:rank=RANK or level:1"),
        ("level:rank=5k,elo=1500", GO, "or level:rank=RANK"),
        ("level:3,rank=5k", GO, "or level:rank=RANK"),
        *((f"level:rank={rank}", GO, "from 30k") for rank in ("5", "0k", "31k", "10d", "1p", "")),
        ("level:elo=1900,network=maia-1100", CHESS, "maia-1100 does not imitate people of that"),
        ("level:rank=5k,network=maia-1100", GO, "maia-1100 does not imitate people of that"),
        ("level:elo=1900,network=maia-1900", CHESS, "is not installed"),
    ],
)
def test_a_strength_that_cannot_be_had_is_refused(maias, spec, game, words):
    with pytest.raises(pf.OptionError, match=words):
        pf.player(spec, game)


def test_ranks_are_read_as_people_write_them():
    assert {strength.read_rank(text) for text in ("5k", "5K", "5kyu", "5 kyu", "5-Kyu")} == {-4}
    assert strength.read_rank("1 dan") == strength.read_rank("1k") + 1
    assert tuple(map(strength.rank_text, reversed(strength.RANKS))) == human.RANKS


def test_without_a_network_a_higher_rank_gets_a_higher_level():
    levels = [opponent.level for _, _, opponent in strength.usual_strengths(GO)]
    assert levels == sorted(levels)
    assert (levels[0], levels[-1]) == (1, 10)
    for level, rank in enumerate(GO.description.level_ranks, start=1):
        assert pf.player(f"level:rank={strength.rank_text(rank)}", GO).about == f"level {level}"
    assert "level 1, the weakest" in pf.player("level:rank=30k", GO).about
    assert "has been measured" in pf.player("level:rank=9d", GO).about
    assert pf.player("level:rank=10k", GO).analyze(GO.start()).move != "pass"


def test_a_human_style_network_is_told_the_rank(human_network):
    def policy(spec):
        found = pf.player(spec, GO).analyze(GO.start(), nodes=1)
        assert found.network == "people"
        return found.policy

    direct = "zero:network=people,precision=float,profile=rank_"
    assert policy("level:rank=5k") == policy(f"{direct}5k") != policy("level:rank=2d")
    assert policy("level:rank=25k") == policy(f"{direct}20k")
    assert pf.player("level:rank=25k", GO).about == "the human-style network people, as a 20k"


def test_the_web_app_offers_each_strength_with_what_is_installed_now():
    def offered(game, key):
        bot = find_player(Library([], {}).opponents(game), key)
        return bot.about, pf.player(bot.spec, game).about

    assert offered(GO, "rank-20k")[0].startswith("20k uses level 1, the weakest")
    assert offered(CHESS, "elo-1100")[1] == "a blend of levels 1 and 2"
    install(data("chess/networks/maia-1100.pb.gz"))
    maia = "the human-style network maia-1100"
    assert offered(CHESS, "elo-1100") == (f"Rated 1100 uses {maia}.", maia)
    assert len(Library([], {}).opponents(pf.game("tictactoe"))) == 10
