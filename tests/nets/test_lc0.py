"""Leela Chess Zero's networks: against Lc0's own output for Maia, and a twin on random weights."""

import gzip
import json

import numpy as np
import pytest
from fuzzing import fuzz
from lc0_files import BFLOAT16, FLOAT16, FLOAT32, RandomLc0, field, lc0_file
from support import data

import plyforge as pf
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.chess import lc0_encoding
from plyforge.games.encodings import encoding_of
from plyforge.nets import loading
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network

CHESS = pf.game("chess")
ENCODING = encoding_of(CHESS, "lc0")
KING_TAKES_ROOK = {"e1h1": "e1g1", "e1a1": "e1c1", "e8h8": "e8g8", "e8a8": "e8c8"}
MIDDLE_GAME = CHESS.start().play_all("e4 e5 Nf3 Nc6 Bb5 Nf6 O-O Bc5 Nc3")


def planes_of(state):
    """As Lc0 has them, with the clock in plies."""
    planes = encode_states(ENCODING, [state])[0][0]
    planes[lc0_encoding.CLOCK] *= 100
    return planes


def indices_of(state):
    return dict(zip(state.legal_moves(), move_indices(ENCODING, state).tolist(), strict=True))


def maia(rating, **options):
    return pf.player(f"zero:{data(f'chess/networks/maia-{rating}.pb.gz')}", CHESS, **options)


@pytest.mark.parametrize("rating", [1100, 1500, 1900])
def test_maia_gives_lc0s_policy_and_value(rating):
    rows = map(json.loads, data("chess/networks/reference.jsonl").read_text().splitlines())
    rows = [row for row in rows if row["network"] == f"maia-{rating}.pb.gz"]
    player = maia(rating, precision="float", memory=8)
    assert len(rows) == 30
    for row in rows:
        found = player.analyze(CHESS.start().play_all(row["moves"]), nodes=1)
        priors = {
            move if move in found.policy else KING_TAKES_ROOK[move]: prior
            for move, prior in row["priors"].items()
        }
        assert found.policy == pytest.approx(priors, abs=0.001)
        assert found.score.value == pytest.approx(row["value"], abs=0.001)
        assert found.move == row["best"]


def test_a_search_gives_each_leaf_the_planes_of_its_whole_game():
    player, seen = maia(1500, precision="float", memory=8), []
    state = CHESS.position("7k/8/8/8/8/8/P7/K7 w - - 0 1").play_all("Kb1 Kg8 Ka1")
    network = player.network_for(state)
    player.prepare()
    evaluate = network.evaluate
    network.evaluate = lambda *inputs: seen.extend(inputs[0].copy()) or evaluate(*inputs)
    player.analyze(state, nodes=2, moves=["Kh8"])
    assert np.array_equal(seen[-1], encode_states(ENCODING, [state.play("Kh8")])[0][0])
    assert seen[-1][12].all(), "a repetition"


def test_zero_searches_with_maia_and_promotes_as_people_do():
    player = maia(1900, memory=8)
    found = player.analyze(CHESS.position("6k1/5ppp/8/8/8/8/5PPP/1R2R1K1 w - - 0 30"), nodes=50)
    assert found.score.result == "win"
    for fen in "8/P7/8/8/8/2k5/8/6K1 w - - 0 60", "6k1/8/2K5/8/8/8/p7/8 b - - 0 60":
        assert player.analyze(CHESS.position(fen), nodes=1).move in ("a7a8q", "a2a1q")


@pytest.mark.parametrize(
    "kinds",
    [
        {},
        {"structure": 2, "number_type": FLOAT16},
        {"structure": 3, "policy": 2, "value": 1, "number_type": BFLOAT16},
        {"structure": 4, "policy": 1, "value": 2, "activation": 1, "channels": 48},
        {"input": 1, "structure": 4, "policy": 2, "value": 2, "number_type": FLOAT32},
    ],
)
def test_each_tower_and_head_agrees_with_a_plain_twin(kinds, tmp_path):
    twin = RandomLc0(planes_of(MIDDLE_GAME), **kinds)
    (tmp_path / "net").write_bytes(twin.file)
    network = Network(read_model(tmp_path / "net"), CHESS)
    found = network.evaluate(*encode_states(ENCODING, [MIDDLE_GAME]))
    moves = range(ENCODING.policy_size) if kinds.get("policy") == 2 else lc0_encoding.listed_moves()
    assert found.policy[0][moves] == pytest.approx(twin.policy[: len(moves)], abs=0.002)
    assert found.value[0] @ [1, 0, -1] == pytest.approx(twin.value, abs=0.001)


def test_the_classical_head_lists_steps_by_their_squares_and_then_promotions():
    listed = lc0_encoding.listed_moves()
    assert len(set(listed)) == len(listed) == 1858
    state = CHESS.position("1n5k/P7/8/8/8/8/8/R3K3 w Q - 0 1")
    places = {move: listed.index(index) for move, index in indices_of(state).items()}
    assert [places[move] for move in ("a1b1", "a1d1", "a1a2", "a1a3")] == [0, 2, 7, 10]
    promotions = [places[f"a7{target}{piece}"] for target in ("a8", "b8") for piece in "qrb"]
    assert promotions == list(range(1792, 1798))
    assert places["a7a8n"] < 1792
    assert places["e1c1"] == places["e1d1"] - 3, "as the king's move to a1"


def test_black_sees_the_board_as_white_would():
    white = CHESS.position("1r2k3/P7/8/8/8/8/8/R3K2R w K - 7 30")
    black = CHESS.position("r3k2r/8/8/8/8/8/p7/1R2K3 b k - 7 30")
    assert sorted(indices_of(white).values()) == sorted(indices_of(black).values())
    differing = (planes_of(white) != planes_of(black)).any((1, 2))
    assert np.flatnonzero(differing).tolist() == [108]
    assert planes_of(white)[104:, 0, 0].tolist() == pytest.approx([0, 1, 0, 0, 0, 7, 0, 1])


def test_castling_in_chess960_has_an_index_of_its_own():
    state = pf.game("chess:chess960=on").position("rk5r/8/8/8/8/8/8/RK5R w KQkq - 0 1")
    indices = move_indices(encoding_of(state.game, "lc0"), state).tolist()
    assert len(set(indices)) == len(indices)


def test_a_position_that_was_set_up_fills_the_history_and_the_start_does_not():
    assert not planes_of(CHESS.start().play("e4"))[26:104].any()
    game = CHESS.start().play_all("e4 a6 e5 d5")
    set_up = CHESS.position(game.position)
    assert np.array_equal(planes_of(set_up)[:26], planes_of(game)[:26]), "en passant shows d7-d5"
    assert np.array_equal(planes_of(set_up)[91:104], planes_of(game)[13:26])
    assert np.array_equal(planes_of(set_up.play("a3"))[26:39], planes_of(game.play("a3"))[26:39])


def test_a_repetition_is_seen_from_beyond_the_eight_positions():
    state = CHESS.start().play_all("Nf3 Nf6 Nh4 Nh5 Nf5 Nf4 Ne3 Ne6 Nc4 Nc5 Ne5 Ne4 Nf3 Nf6 a3")
    assert planes_of(state)[12:104:13, 0, 0].tolist() == [0, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (lc0_file(structure=6), "it is a transformer"),
        (lc0_file(structure=134), "it is a transformer"),
        (lc0_file(field(27, b""), structure=4), "it is a transformer"),
        (lc0_file(structure=5), "it wraps an ONNX model"),
        (lc0_file(structure=9), "architecture, number 9, is unknown"),
        (lc0_file(structure=4, policy=3), "an attention policy head"),
        (lc0_file(input=2), "INPUT_112_WITH_CASTLING_PLANE"),
        (lc0_file(input=5), "INPUT_112_WITH_CANONICALIZATION_V2"),
        (lc0_file(value=3), "neither a scalar nor WDL"),
        (lc0_file(activation=2), "neither ReLU nor Mish"),
        (lc0_file(field(1, field(1, field(4, 9)))), "numbers of an unknown type"),
        (lc0_file(), "damaged Leela Chess Zero network: the input has a layer of 0 weights"),
        (2 * lc0_file(), "damaged Leela Chess Zero network: another network follows it"),
        (lc0_file(b"weights")[:-3], "damaged Leela Chess Zero network: it is cut short"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(contents, words, tmp_path):
    (tmp_path / "net.pb.gz").write_bytes(gzip.compress(contents))
    with pytest.raises(pf.InputError, match=words):
        read_model(tmp_path / "net.pb.gz")


def test_a_file_is_the_same_network_however_it_was_zipped(tmp_path):
    plain = RandomLc0(planes_of(MIDDLE_GAME), channels=2).file
    zipped, in_parts = gzip.compress(plain), gzip.compress(plain[:99]) + gzip.compress(plain[99:])
    graphs = []
    for contents in plain, zipped, zipped + bytes(512), in_parts:
        (tmp_path / "weights (1).txt").write_bytes(contents)
        graphs.append(read_model(tmp_path / "weights (1).txt").graph.graph)
    assert all(graph == graphs[0] for graph in graphs)


def test_it_plays_no_other_game():
    with pytest.raises(pf.InputError, match="is a model for chess, not for connect4"):
        pf.player(f"zero:{data('chess/networks/maia-1100.pb.gz')}", "connect4")


def test_a_damaged_file_is_refused_and_never_crashes():
    def convert(contents):
        if loading.is_foreign(contents):
            loading._convert(contents, "the file")

    twin = RandomLc0(planes_of(MIDDLE_GAME), channels=1, structure=4, policy=2, value=2)
    fuzz(convert, [twin.file], 200)
