import itertools
import random
from collections import Counter

import pytest
from support import data

import plyforge as pf
from plyforge import textbook
from plyforge.arena.games import PlayedGame
from plyforge.arena.openings import OpeningSuite, random_openings, read_openings
from plyforge.arena.schedule import Schedule
from plyforge.records.openings import Opening


def played(format, players, games, rounds=None, winner=lambda fixture: "first"):
    schedule = Schedule.of(format, [f"p{n:02}" for n in range(players)], games, rounds)
    book = OpeningSuite(Opening(None, (str(number),)) for number in itertools.count())
    done = []
    for batch in schedule.batches(done, book, seed=1):
        for f in list(batch):
            who = (f.number, f.round, f.pair, f.first, f.second)
            done.append(PlayedGame(*who, winner(f), "", None, None, None, f.opening.moves, 1, []))
    assert [game.number for game in done] == list(range(1, schedule.total_games + 1))
    return done


def test_a_round_robin_plays_each_opening_once_with_each_colour():
    games = played("round-robin", 5, 14)
    assert set(Counter((game.first, game.second) for game in games).values()) == {7}
    for one, other in zip(games[::2], games[1::2], strict=True):
        assert (one.first, one.second, one.moves) == (other.second, other.first, other.moves)
    assert len({game.moves for game in games}) == 70


def test_single_games_share_out_the_first_move():
    assert set(Counter(game.first for game in played("round-robin", 7, 1)).values()) == {3}


def test_a_gauntlet_is_the_first_player_against_each_other():
    meetings = {frozenset((game.first, game.second)) for game in played("gauntlet", 4, 2)}
    assert meetings == {frozenset(("p00", other)) for other in ("p01", "p02", "p03")}


@pytest.mark.parametrize("players", [4, 7, 16, 31])
def test_swiss_has_no_rematch_and_no_second_bye(players):
    chance = random.Random(players)
    games = played("swiss", players, 2, winner=lambda _: chance.choice(["first", "second", None]))
    assert max(Counter((game.first, game.second) for game in games).values()) == 1
    counts = Counter(game.first for game in games)
    assert len(counts) == players
    assert max(counts.values()) - min(counts.values()) <= 1


def test_swiss_pairs_winners_with_winners():
    games = played("swiss", 8, 1, 2, lambda f: "first" if f.first < f.second else "second")
    losers = {game.loser_name for game in games if game.round == 1}
    assert all((game.first in losers) == (game.second in losers) for game in games[4:])


def test_random_openings_are_distinct_and_repeat_with_the_seed():
    game = pf.game("connect4")
    first, again, other = (list(itertools.islice(random_openings(game, s), 200)) for s in (1, 1, 2))
    assert first == again != other
    assert len({opening.state(game).key for opening in first}) == 200


def test_no_tictactoe_opening_is_lost_for_either_side():
    game = pf.game("tictactoe")
    openings = list(random_openings(game, 1))
    assert len(openings) > 100
    assert {textbook.alphabeta(opening.state(game)) for opening in openings} == {0}


def test_the_barred_ballots_are_left_out():
    ballots = list(read_openings(data("checkers/three-move-ballots.tsv"), pf.game("checkers")))
    assert len(ballots) == 156
    assert ballots[0] == Opening(None, ("9-13", "21-17", "5-9"))


def test_a_table_may_come_from_a_spreadsheet(tmp_path):
    file = tmp_path / "openings.tsv"
    file.write_text('"Name"\t"Moves "\r\n"a"\t"1. 4 4"\r\n\t\r\nb\t3\r\n', encoding="utf-16")
    assert [line.moves for line in read_openings(file, pf.game("connect4"))] == [("4", "4"), ("3",)]


def test_pgn_and_epd_give_the_same_openings():
    game = pf.game("chess")
    files = (data(f"chess/openings/balanced-8moves.{suffix}") for suffix in ("pgn", "epd"))
    for line, position in itertools.islice(zip(*(read_openings(f, game) for f in files)), 20):  # noqa: B905
        assert len(line.moves) == 16
        assert line.state(game).key == position.state(game).key


def test_sgf_openings_take_the_events_komi_but_must_fit_its_board(tmp_path):
    file = tmp_path / "openings.sgf"
    file.write_text("(;SZ[9]KM[0.5];B[ee];W[cc];B[gc])(;SZ[9]KM[0.5]AB[cc][gg]PL[W];W[ee])")
    game = pf.game("go:size=9")
    even, handicap = read_openings(file, game, plies=2)
    assert even == Opening(None, ("E5", "C7"))
    assert "C7" not in handicap.state(game).legal_moves()
    assert handicap.moves == ("E5",)
    assert "KM[7.5]" in handicap.state(game).position
    with pytest.raises(pf.InputError, match="not on the board"):
        list(read_openings(file, pf.game("go")))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "44\n# a comment\n48\n", "line 3"),
        ("a.txt", "", "no opening"),
        ("a.txt", "1212121", "no opening"),
        ("a.tsv", "name\n1\n", "column"),
        ("a.tsv", "moves\n4 9\n", "line 2"),
    ],
)
def test_a_bad_file_of_openings_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(pf.InputError, match=cause):
        list(read_openings(tmp_path / name, pf.game("connect4")))


def test_swiss_pairs_thousands():
    assert len(played("swiss", 5001, 1, rounds=2)) == 5000
