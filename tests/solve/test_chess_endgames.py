"""The chess tables that ship, and the players and solvers that use them."""

import functools
import random

import chess.syzygy
import pytest
from chess_endings import PLAYABLE, en_passant_board, ongoing_board, true_results
from support import data, run, run_json

import plyforge as pf
from plyforge.games.chess.syzygy.files import SHIPPED

CHESS = pf.game("chess")
TABLES = pf.open_endgames(CHESS)
OPPOSITE = {"win": "loss", "draw": "draw", "loss": "win"}
PHILIDOR_QUEEN = "1k6/1r6/2K5/Q7/8/8/8/8 w"


@pytest.fixture(scope="module")
def player():
    return pf.player("best", CHESS, memory=1)


def with_clock(state, clock):
    return CHESS.position(" ".join([*state.position.split()[:4], str(clock), "100"]))


def sample(each):
    chance = random.Random(each)
    boards = [ongoing_board(material, chance) for material in PLAYABLE for _ in range(each)]
    return [CHESS.position(board.fen()) for board in boards]


@pytest.mark.parametrize("board", ["7k/8/8/6KP/8/3B4/8/8", "8/6K1/8/7Q/8/8/p7/1k6"])
def test_textbook_draws_are_proven(player, board):
    state = CHESS.position(f"{board} w")
    assert player.analyze(state, nodes=1).score == pf.Score.proof("draw")
    assert pf.solution(state, memory=16).score == pf.Score.proof("draw")


def test_every_line_has_the_result_that_syzygy_gives(player):
    chance = random.Random(0)
    boards = [ongoing_board(material, chance) for material in PLAYABLE for _ in range(6)]
    for board in boards[::2]:
        board.halfmove_clock = chance.randrange(70, 99)
    with chess.syzygy.open_tablebase(str(data("chess/syzygy"))) as syzygy:
        for board in boards + [en_passant_board(chance) for _ in range(10)]:
            found = player.analyze(CHESS.position(board.fen()), nodes=300, multipv=3)
            assert found.score.result in true_results(syzygy, board), board.fen()
            for line in found.lines:
                after = board.copy()
                after.push_uci(line.move)
                assert OPPOSITE[line.score.result] in true_results(syzygy, after), after.fen()


def test_each_entry_follows_from_the_entries_one_move_on():
    for state in sample(20):
        plies = {"win": [], "draw": [], "loss": []}
        for after in map(state.play, state.legal_moves()):
            further = TABLES.distance(after) if after.record.clock else 0
            plies[OPPOSITE[TABLES.result(after)]].append(1 + (further or 0))
        if plies["win"]:
            expected = "win", min(plies["win"])
        else:
            expected = ("draw", None) if plies["draw"] else ("loss", max(plies["loss"]))
        assert (TABLES.result(state), TABLES.distance(state)) == expected, state.position


@pytest.mark.parametrize("spare", [0, 100])
def test_wins_are_converted_even_with_no_ply_to_spare(player, spare):
    for won in [state for state in sample(1) if TABLES.result(state) == "win"]:
        state = with_clock(won, max(100 - TABLES.distance(won) - spare, 0))
        while state.outcome is None:
            state = state.play(player.analyze(state, nodes=200).move)
        assert state.outcome == pf.Outcome(won.to_move, "checkmate"), won.position


def test_one_ply_too_late_is_a_draw(player):
    won = CHESS.position(PHILIDOR_QUEEN)
    late = with_clock(won, 101 - TABLES.distance(won))
    assert player.analyze(late, nodes=1000).score == pf.Score.proof("draw")


def test_a_bare_king_is_given_the_exact_distance_to_mate(player):
    state = CHESS.position("8/8/8/4k3/8/8/8/4KBN1 w")
    found = player.analyze(state, nodes=1)
    assert (found.score.plies, found.score.within) == (len(found.pv), False)
    assert state.play_all(found.pv).outcome == pf.Outcome("first", "checkmate")


@pytest.mark.parametrize(
    ("position", "plies"),
    [
        ("K7/8/8/8/8/1R6/R7/6k1 w", 1),
        ("K7/8/8/8/1R6/R7/6k1/8 w", 3),
        ("k6n/8/1K6/p7/8/8/8/7R w", 1),
        ("k7/2n5/2K5/8/8/7p/8/1R6 w", 3),
    ],
)
def test_the_tables_hide_no_mate(player, position, plies):
    state = CHESS.position(position)
    assert player.analyze(state, nodes=100_000).score == pf.Score.proof("win", plies)
    assert pf.solution(state, memory=16).score == pf.Score.proof("win", plies)


def test_a_search_from_outside_ends_in_the_tables_and_repeats(player):
    state = CHESS.position("8/8/8/3k4/8/1n6/7P/1K1B4 w")
    first, second = (
        pf.player("best", CHESS, memory=1).analyze(state, nodes=20_000) for _ in range(2)
    )
    assert (first.lines, first.nodes) == (second.lines, second.nodes)
    assert first.table_hits == second.table_hits > 0
    won = CHESS.position("8/8/8/3k4/8/1n6/6P1/1K1B4 w")
    assert player.analyze(won, nodes=20_000).score == pf.Score.proof("win")


def plain_result(state):
    """By every line to the end of the game, or to a position with no castling rights."""

    @functools.cache
    def sign(position):
        state = CHESS.position(position)
        if state.outcome is not None or not state.record.castling:
            return {"win": 1, "draw": 0, "loss": -1}[TABLES.result(state)]
        return max(-sign(state.play(move).position) for move in state.legal_moves())

    return ("draw", "win", "loss")[sign(state.position)]


@pytest.mark.parametrize(
    "position",
    [
        "8/8/8/8/8/8/7k/R3K3 w Q",
        "3k4/8/8/8/8/8/1r6/R3K3 w Q",
        "r3k3/8/8/8/8/8/8/4K2R b Kq",
        "8/8/8/8/8/8/8/k3K2R w K",
        "8/8/8/8/8/8/6R1/k3K2R b K",
    ],
)
def test_castling_rights_count(position):
    for clock in (95, 97, 98, 99):
        state = CHESS.position(f"{position} - {clock} 100")
        assert TABLES.result(state) == plain_result(state), state.position


def test_only_castling_wins(player):
    board = "3k4/8/8/8/8/8/1r6/R3K3 w"
    assert player.analyze(CHESS.position(f"{board} -"), nodes=1).score.result == "draw"
    found = player.analyze(CHESS.position(f"{board} Q"), nodes=1)
    assert (found.move, found.score.result) == ("e1c1", "win")


def test_a_third_repetition_is_a_draw_for_either_side(player):
    start = CHESS.position("8/8/8/4k3/8/8/8/R3K3 w")
    state = start.play_all("Ra2 Ke6 Ra1 Ke5 Ra2 Ke6 Ra1")
    found = player.analyze(state, nodes=1000, multipv=2)
    assert (found.move, found.score.result) == ("e6e5", "draw")
    state = start.play_all("Ra2 Ke6 Ra1 Ke5 Ra2 Ke6 Ra1 Kd5")
    while state.outcome is None:
        state = state.play(player.analyze(state, nodes=200, playing=True).move)
    assert state.outcome == pf.Outcome("first", "checkmate")


def test_the_tables_can_be_switched_off_and_low_levels_lack_them():
    state = CHESS.position("8/6K1/8/7Q/8/8/p7/1k6 w")
    for spec, is_proven in ("best:endgames=off", False), ("level:8", False), ("level:9", True):
        assert pf.player(spec, CHESS).analyze(state, depth=2).score.proven == is_proven


def test_the_command_builds_the_files_that_ship_and_mends_them(tmp_path):
    (tmp_path / "KRvK.rtbw").write_bytes(b"half a table")
    (row,) = run_json("endgames", "chess", "--pieces", 3, "--dir", tmp_path)
    assert (row["pieces"], row["wdl"], row["dtz"]) == (3, 5, 5)
    for path in tmp_path.iterdir():
        assert path.read_bytes() == (SHIPPED / path.name).read_bytes(), path.name


def test_the_command_looks_a_position_up():
    batch = f"{PHILIDOR_QUEEN}\nstartpos\n"
    won, many = run_json("endgames", "chess", "--batch", "-", input=batch)
    assert (won["score"]["result"], "32 pieces" in many["error"]) == ("win", True)
    assert CHESS.position(PHILIDOR_QUEEN).play_all(won["pv"]).outcome.winner == "first"
    assert "use Syzygy's" in run("endgames", "chess", "--pieces", 5, status=2).stderr
