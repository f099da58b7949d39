"""What networks see of each game, beside the same thing worked out from its text."""

import itertools
import zlib

import chess
import numpy as np
import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.core.inference import encode_states, final_count, move_indices
from plyforge.games.encodings import encoding_of

EXAMPLES = ROOT / "examples"
OTHELLO = EXAMPLES / "othello.py"


def ongoing(game, seeds=3, plies=150):
    states = (s for seed in range(seeds) for s in random_game(game.start(), seed, plies))
    return [state for state in states if state.outcome is None]


def planes_of(state, name=None):
    return encode_states(encoding_of(state.game, name), [state])[0][0]


def index_of(state, move):
    return move_indices(encoding_of(state.game), state)[state.legal_moves().index(move)]


@pytest.mark.parametrize(
    "spec",
    [
        *("tictactoe", "connect4", "chess", "shogi", "go:size=5"),
        *(OTHELLO, EXAMPLES / "nim.py", EXAMPLES / "dots_and_boxes.py"),
    ],
)
def test_moves_and_positions_are_told_apart(spec):
    game = pf.game(spec)
    encoding, states = encoding_of(game), ongoing(game)
    planes, extras = encode_states(encoding, states)
    keys = {}
    for state, seen, extra in zip(states, planes, extras, strict=True):
        indices = move_indices(encoding, state).tolist()
        assert len(set(indices)) == len(indices)
        assert 0 <= min(indices) <= max(indices) < encoding.policy_size
        assert keys.setdefault(seen.tobytes() + extra.tobytes(), state.key) == state.key


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        *[(spec, None) for spec in ("tictactoe", "connect4", OTHELLO)],
        *[("go:size=5", name) for name in ("chains", "history")],
    ],
)
def test_a_turned_game_has_turned_features(spec, name):
    game = pf.game(spec)
    encoding = encoding_of(game, name)
    assert len({symmetry.cells.tobytes() for symmetry in encoding.symmetries}) in (2, 8)
    start = planes_of(game.start(), name)
    for symmetry in encoding.symmetries:
        if not np.array_equal(symmetry.apply(start), start):
            continue  # Othello's start has only four of the eight
        turned = game.start()
        for state, after in itertools.pairwise(random_game(game.start(), 1, 40)):
            assert np.array_equal(symmetry.apply(planes_of(state, name)), planes_of(turned, name))
            wanted = symmetry.inverse().moves[index_of(state, after.last_move)]
            indices = move_indices(encoding, turned).tolist()
            turned = turned.play(turned.legal_moves()[indices.index(wanted)])


def test_chess_planes_match_python_chess():
    game = pf.game("chess")
    assert encoding_of(game).policy_size == 8 * 8 * 73
    for state in ongoing(game):
        board = chess.Board(state.position)
        board = board if board.turn else board.mirror()
        sets = [board.pieces(kind, side) for side in chess.COLORS for kind in chess.PIECE_TYPES]
        sets.append([board.ep_square] if board.has_legal_en_passant() else [])
        sets += [[s for s in range(64) if board.attackers(side, s)] for side in chess.COLORS]
        found = [np.flatnonzero(plane[::-1]).tolist() for plane in planes_of(state)]
        assert found == [sorted(squares) for squares in sets]


def test_both_chess_sides_see_the_same_game():
    game = pf.game("chess")
    board = chess.Board("r3k2r/1P6/8/3pP3/8/8/8/R3K2R w Kq d6 0 1")
    white, black = game.position(board.fen()), game.position(board.mirror().fen())
    for seen in encode_states(encoding_of(game), [white, black]):
        assert np.array_equal(seen[0], seen[1])
    indices = [sorted(move_indices(encoding_of(game), state)) for state in (white, black)]
    assert indices[0] == indices[1]
    assert len(set(indices[0])) == len(white.legal_moves())


def test_the_593_shogi_moves_have_an_index_each():
    state = pf.game("shogi").position("R8/2K1S1SSk/4B4/9/9/9/9/9/1L1L1L3 b RBGSNLP3g3n17p 1")
    assert len(set(move_indices(encoding_of(state.game), state).tolist())) == 593


def test_both_shogi_sides_see_the_same_game():
    start = pf.game("shogi").start()
    after = start.play_all("2h3h 8b7b 3h4h 7b8b 4h2h")
    assert np.array_equal(planes_of(start), planes_of(after))
    assert index_of(start, "7g7f") == index_of(after, "3c3d")


def test_checkers_moves_are_indexed_by_their_first_step():
    game = pf.game("checkers")
    black, white = game.position("B:W14,16,23:B9,12"), game.position("W:W24,21:B19,17,10")
    assert np.array_equal(planes_of(black), planes_of(white))
    assert index_of(black, "9x18x27") == index_of(white, "24x15x6") == 64 + 17
    assert index_of(black, "12x19x26") == 23
    assert index_of(game.start(), "9-13") == 17


def test_go_planes_show_liberties_ladders_and_areas():
    state = pf.game("go:size=9,komi=6").position("(;SZ[9]KM[6]AB[de][ed][ff]AW[ee]PL[B])")
    planes, extras = (part[0] for part in encode_states(encoding_of(state.game), [state]))
    from plyforge.games.go.features import chains

    assert np.argwhere(planes[chains.IN_LADDER]).tolist() == [[4, 4]]
    assert np.argwhere(planes[chains.THEIR_LIBERTIES + 1]).tolist() == [[4, 4]]
    assert extras[chains.KOMI] == pytest.approx(-0.4)


@pytest.mark.parametrize(
    ("rules", "checksum"), [("chinese", 2537828796), ("tromp-taylor", 79082965)]
)
def test_go_planes_are_those_that_models_were_trained_on(rules, checksum):
    game = pf.game(f"go:size=9,rules={rules}")
    states = [state for seed in range(8) for state in random_game(game.start(), seed, 150)]
    planes, _ = encode_states(encoding_of(game), states)
    assert zlib.crc32(np.packbits(planes > 0)) == checksum


def test_go_history_planes_go_back_eight_positions():
    state = pf.game("go:size=5").start().play_all("A1 A5 B1 B5 C1 C5 D1 D5 E1")
    counts = planes_of(state, "history").sum((1, 2)).tolist()
    assert counts == [4, 5, 4, 4, 3, 4, 3, 3, 2, 3, 2, 2, 1, 2, 1, 1, 0]


def test_go_is_counted_for_the_first_side():
    state = pf.game("go:size=5,komi=0").position("(;SZ[5]KM[0]AB[ca:ce]AW[da:de])")
    lead, owners = final_count(encoding_of(state.game), state)
    assert lead == 5
    assert owners.reshape(5, 5).tolist() == [[1, 1, 1, -1, -1]] * 5


def variant(tmp_path, old, new):
    source = OTHELLO.read_text()
    assert old in source
    path = tmp_path / "othello.py"
    path.write_text(source.replace(old, new))
    return path


def test_a_board_and_its_moves_are_inferred():
    encoding = encoding_of(pf.game(EXAMPLES / "dots_and_boxes.py"))
    assert (encoding.height, encoding.width, encoding.move_planes) == (7, 7, 1)


def test_an_inferred_encoding_never_changes():
    """Stored models carry this number."""
    assert encoding_of(pf.game(EXAMPLES / "nim.py")).version == 2844583185


def test_changed_features_change_the_version(tmp_path):
    changed = variant(tmp_path, "== -pos.colour\n        planes", "== EMPTY\n        planes")
    assert encoding_of(pf.game(changed)).version != encoding_of(pf.game(OTHELLO)).version


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("MOVE_INDICES = 65", "", "features\\(\\) is of no use without MOVE_INDICES"),
        ("(3, 8, 8)", "(8, 8)", "planes, rows, columns"),
        ("(3, 8, 8)", "(3, 8, 9)", "not square"),
        ('"square"', '"round"', "mirror"),
        ("MOVE_INDICES = 65", "MOVE_INDICES = 20", "move_index\\(\\) must return 0 to 19"),
        ("(3, 8, 8)", "(2, 8, 8)", "othello.py:\\d+"),
    ],
)
def test_mistaken_features_are_named(tmp_path, old, new, complaint):
    with pytest.raises(pf.RulesError, match=complaint):
        encoding_of(pf.game(variant(tmp_path, old, new)))


def test_check_finds_a_false_symmetry(tmp_path):
    path = variant(tmp_path, "8 * (move // 10 - 1) + move % 10 - 1", "(move * 7) % 64")
    assert "SYMMETRY" in pf.check(pf.game(path), positions=100).failure.promise


def test_plain_rules_are_refused_with_the_remedy():
    with pytest.raises(pf.OptionError, match="derive its Position from"):
        encoding_of(pf.game(EXAMPLES / "chomp.py"))
