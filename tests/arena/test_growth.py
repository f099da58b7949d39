"""An event takes more games, rounds and players, and keeps what it has played."""

from collections import Counter, defaultdict

import pytest

import plyforge as pf
from plyforge.arena import tables
from plyforge.arena.store import read_results

FIELD = [f"random,name={name}" for name in "abcdefgh"]


def event(out, players, stop_at=None, game="connect4", **settings):
    """Runs it, or as far as `stop_at` games, and returns what was stored."""

    def interrupt(results):
        if len(results.games) == stop_at:
            raise KeyboardInterrupt

    players = FIELD[:players] if isinstance(players, int) else players
    try:
        results = pf.tournament(game, players, out=out, seed=1, on_update=interrupt, **settings)
    except KeyboardInterrupt:
        return read_results(out, lambda name, options: pf.game(name))
    stored = read_results(out, lambda name, options: pf.game(name))
    assert (stored.to_json(), stored.planned) == (results.to_json(), results.planned)
    return results


def opening_of(game):
    return tuple(game.moves[: game.opening_plies])


def assert_is_fair(results, games):
    """Each pairing has its games, in pairs that swap colours, and no opening twice."""
    assert [game.number for game in results.games] == list(range(1, results.planned + 1))
    meetings, pairs = defaultdict(list), defaultdict(list)
    for game in results.games:
        meetings[game.round, frozenset((game.first, game.second))].append(game)
        pairs[game.pair].append(game)
    for met in meetings.values():
        assert len(met) == games
        assert len({game.pair for game in met}) == len(set(map(opening_of, met))) == -(-games // 2)
    for one, *others in pairs.values():
        partners = [(other.second, other.first, opening_of(other)) for other in others]
        assert partners in ([], [(one.first, one.second, opening_of(one))])


@pytest.mark.parametrize("format", ["round-robin", "gauntlet"])
@pytest.mark.parametrize("stop_at", [None, 0, 4])
def test_more_games_and_late_entrants(tmp_path, format, stop_at):
    results = event(tmp_path, 3, stop_at, games=3, format=format)
    for players, games in (3, 4), (4, 4), (6, 13):
        before = results.games
        results = event(tmp_path, players, games=games, format=format)
        assert results.games[: len(before)] == before
        assert_is_fair(results, games)
    pairings = {"round-robin": 15, "gauntlet": 5}[format]
    assert len(results.cross_table()) == 2 * pairings
    assert len(set(map(opening_of, results.games))) == 7 * pairings


def test_a_stage_that_is_interrupted_resumes_or_grows_again(tmp_path):
    for out, stop_at in (tmp_path / "whole", None), (tmp_path / "broken", 9):
        event(out, 3, games=2)
        event(out, 4, stop_at, games=3)
    whole, broken = (event(tmp_path / name, 4, games=6) for name in ("whole", "broken"))
    assert [game.moves for game in broken.games] == [game.moves for game in whole.games]
    assert_is_fair(broken, 6)


def test_a_late_entrant_may_be_listed_anywhere(tmp_path):
    event(tmp_path, [FIELD[0], FIELD[2]], games=2)
    grown = event(tmp_path, 3, games=2)
    assert (grown.players, len(grown.games)) == (["a", "c", "b"], 6)
    assert event(tmp_path, 3, games=2).games == grown.games
    assert not any("extended" in note for note in tables.notes(grown, grown.standings))


def test_a_size_that_is_written_as_a_float_spoils_no_event(tmp_path):
    event(tmp_path, 2, games=2)
    with pytest.raises(pf.OptionError, match="games must be a whole number"):
        event(tmp_path, 2, games=4.5)
    assert_is_fair(event(tmp_path, 2, games=1e1), 10)


def test_an_extended_event_says_so(tmp_path):
    event(tmp_path, 2, games=2)
    assert event(tmp_path, 2, games=4).to_json()["grown_from"] == [
        {"players": 2, "games": 2, "rounds": 1}
    ]
    assert "was extended after it began" in (tmp_path / "report.html").read_text("utf-8")


def test_a_file_of_openings_goes_on_and_no_pairing_repeats_one_early(tmp_path):
    book = tmp_path / "book.txt"
    book.write_text("\n".join(f"{column} 4" for column in "123567"))
    for games in 2, 4, 8, 12:  # in the third stage, plain cycling would give each the same again
        results = event(tmp_path / "out", 3, games=games, openings=book)
        assert_is_fair(results, games)
    book.write_text("1 1\n" + book.read_text())
    with pytest.raises(pf.InputError, match="openings was 6 from a file"):
        event(tmp_path / "out", 3, games=14, openings=book)


def test_a_swiss_event_takes_rounds_games_and_late_entrants(tmp_path):
    results = event(tmp_path, 5, format="swiss", games=1, rounds=2)
    for players, games, rounds in (5, 1, 3), (5, 4, 3), (8, 4, 5):
        before = results.games
        results = event(tmp_path, players, format="swiss", games=games, rounds=rounds)
        assert results.games[: len(before)] == before
        assert_is_fair(results, games)
    assert Counter(game.round for game in results.games) == {1: 8, 2: 8, 3: 8, 4: 16, 5: 16}
    assert {games for _, games in results.cross_table().values()} == {4}
    assert {game.round for game in results.games if game.first == "h"} == {4, 5}


def test_more_swiss_rounds_are_those_of_a_longer_event(tmp_path):
    event(tmp_path / "grown", 6, format="swiss", games=2, rounds=2)
    grown, whole = (
        event(tmp_path / name, 6, format="swiss", games=2, rounds=4) for name in ("grown", "whole")
    )
    assert [game.moves for game in grown.games] == [game.moves for game in whole.games]


def test_a_late_entrant_joins_the_first_swiss_round_that_has_not_begun(tmp_path):
    before = event(tmp_path, 6, 8, format="swiss", games=2, rounds=4).games
    results = event(tmp_path, 8, format="swiss", games=2, rounds=4)
    assert results.games[:8] == before
    assert Counter(game.round for game in results.games) == {1: 6, 2: 6, 3: 8, 4: 8}
    assert_is_fair(results, 2)


def test_a_higher_ceiling_gives_the_sprt_that_had_it_from_the_start(tmp_path):
    players = ["tactician", "random"]
    assert event(tmp_path / "grown", players, sprt="0,50", games=6).sprt.accepted is None
    grown, whole = (event(tmp_path / name, players, sprt="0,50") for name in ("grown", "whole"))
    assert grown.sprt == whole.sprt
    assert grown.sprt.accepted == "H1"
    assert [game.moves for game in grown.games] == [game.moves for game in whole.games]
    assert not any("extended" in note for note in tables.notes(grown, grown.standings))


SPRT = {"players": ["tactician", "random"], "sprt": "0,200", "games": 100}
SWISS = {"players": 4, "format": "swiss", "games": 1, "rounds": 2}


@pytest.mark.parametrize(
    ("first", "change", "words"),
    [
        (SPRT, {"games": 200}, "cannot grow: its SPRT has already accepted H1"),
        (SPRT, {"sprt": "0,100"}, "bounds are chosen before the first game"),
        (SPRT | {"sprt": None, "games": 2}, SPRT, "bounds are chosen before the first game"),
        (SPRT, {"players": ["random", "tactician"]}, "SPRT of tactician, who must stay first"),
        (SWISS, {"players": 5}, "round 2 is the last; add one with --rounds 3"),
        (SWISS | {"players": 3, "rounds": 3}, {"players": 4}, "the last that 4 players can play"),
        (SWISS, {"rounds": 1}, r"\(rounds was 2 and is now 1\)"),
        ({"players": 3}, {"players": 2, "games": 20}, r"\(player: c was random and is now not"),
        ({"players": 2}, {"players": 3, "max_plies": 9}, "max_plies was 2000"),
        ({"players": 2, "format": "gauntlet"}, {"players": FIELD[2::-1]}, "gauntlet of a"),
    ],
)
def test_what_cannot_grow_says_why_and_loses_nothing(tmp_path, first, change, words):
    before = event(tmp_path, **first)
    with pytest.raises(pf.InputError, match=words):
        event(tmp_path, **first | change)
    assert event(tmp_path, **first).to_json() == before.to_json()
