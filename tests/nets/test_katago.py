"""KataGo's files and features, against KataGo itself and its recorded output."""

import functools
import gzip
import itertools
import json
import re

import numpy as np
import pytest
from katago_reference import G170, RULES, differences, katago, ours, real_games, theirs
from random_models import katago_file
from support import data, program, random_game

import plyforge as pf
from plyforge.caches import DiskCache
from plyforge.core.inference import encode_states
from plyforge.games.go import states
from plyforge.nets import loading, model_file
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import ModelError
from plyforge.nets.network import Network

CLOSE = {"whiteLead": 0.01, "whiteOwnership": 1e-3}


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "CACHE", DiskCache(str(tmp_path / "store"), size_limit=2**30))


@pytest.fixture(scope="module")
def ask():
    with katago(program("katago"), data(G170)) as asking:
        yield asking


@functools.cache
def g170(size, precision="float"):
    return Network(read_model(data(G170)), pf.game("go", size=size), precision=precision)


def assert_same(network, ask, state):
    for key, gap in differences(ours(network, state), theirs(ask, state)).items():
        assert gap < CLOSE.get(key, 2e-4), f"{key} in {state.position}"


def test_the_recorded_output_on_a_tiny_board():
    text = data("go/networks/reference/g170-b6c96-tiny-board.txt").read_text()
    game = pf.game("go:size=5,rules=tromp-taylor")
    # It was recorded under symmetry 3, which is half a turn.
    turned = states.with_stones(game.start(), ["B2", "D4", "C4"], ["C3", "B4"])
    found = ours(g170(5), states.with_turn(turned, "second"))
    assert found["whiteWin"] == pytest.approx(
        float(re.search(r"Win (.*)c", text)[1]) / 100, abs=1e-4
    )
    assert found["whiteLead"] == pytest.approx(float(re.search(r"Lead (.*)", text)[1]), abs=0.01)
    words = text.split("Pass")[1].split()[1:51]
    policy, owners = np.array([float(w) if w != "-" else np.nan for w in words]).reshape(2, 25)
    assert 1000 * found["policy"][24::-1] == pytest.approx(policy, abs=1.1, nan_ok=True)
    assert 1000 * found["whiteOwnership"][::-1] == pytest.approx(owners, abs=1.1)


def test_the_recorded_analysis_of_a_long_game_under_japanese_rules():
    query, answer = (
        [json.loads(line) for line in data(path).read_text().splitlines() if line][-1]
        for path in (
            f"go/networks/reference/analysis-basic.{k}.jsonl" for k in ("queries", "responses")
        )
    )
    game = pf.game("go", size=9, rules=query["rules"], komi=query["komi"])
    found = ours(g170(9), game.start().play_all([move for _, move in query["moves"]]))
    assert found["noResult"] == pytest.approx(answer["rootInfo"]["rawNoResultProb"], abs=0.002)


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_random_games_on_small_boards(ask, size, rules):
    """They are full of kos, repetitions, suicides, passes and pass-alive groups."""
    for seed, komi in enumerate([7, -2.5, 0, 90]):
        start = pf.game("go", size=size, rules=rules, komi=komi).start()
        *line, _ = random_game(start, seed, plies=3 * size * size)
        for state in line[:: size - 1]:
            assert_same(g170(size), ask, state)


@pytest.mark.parametrize("archive", ["pro-9x9", "pro-13x13", "unusual-rules"])
def test_real_games(ask, archive):
    for line in itertools.islice(real_games(data(f"go/games/{archive}.tar.xz"), seed=1), 4):
        for state in line[:: -max(len(line) // 5, 1)]:
            assert_same(g170(states.settings_of(state).size), ask, state)


@pytest.mark.parametrize("rules", RULES)
def test_handicap_compensation(ask, rules):
    assert_same(g170(9), ask, pf.game("go", size=9, rules=rules, handicap=3).start().play("E5"))


@pytest.mark.parametrize(
    ("version", "suffix", "activation"),
    [
        (8, "txt.gz", "relu"),
        (9, "bin", "relu"),
        (10, "txt", "relu"),
        (11, "bin.gz", "mish"),
        (12, "bin.gz", "identity"),
        (13, "txt.gz", "relu"),
        (14, "bin.gz", "mish"),
        (15, "bin.gz", "mish"),
        (16, "bin.gz", "relu"),
    ],
)
def test_random_weights_of_each_version(tmp_path, version, suffix, activation):
    contents, path = katago_file(version, "bin" in suffix, activation), tmp_path / f"net.{suffix}"
    path.write_bytes(gzip.compress(contents, 1) if "gz" in suffix else contents)
    with katago(program("katago"), path) as ask:
        for size, rules in (7, "japanese"), (12, "aga"):
            game = pf.game("go", size=size, rules=rules)
            *_, state = random_game(game.start(), version, plies=25)
            assert_same(Network(read_model(path), game), ask, state)


def test_version_17_adds_only_options_to_a_convolutional_model(tmp_path):
    for version in 16, 17:
        (tmp_path / str(version)).write_bytes(katago_file(version))
    assert read_model(tmp_path / "16").graph.graph == read_model(tmp_path / "17").graph.graph


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (katago_file(15, metadata=2), "version 15 .* version 2 of the human metadata"),
        (katago_file(7), "version 7 .* 8 to 17"),
        (katago_file(18), "version 18 .* 8 to 17"),
        (katago_file(11, activation="swirl"), "version 11 .*SWIRL"),
        (katago_file(8)[:-20], "damaged KataGo model of version 8: .* cut short"),
        (gzip.compress(katago_file(9))[:-99], "damaged KataGo model of version 9: .* cut short"),
        (katago_file(8) + b"more", "after its last layer"),
        (katago_file(8)[:-5] + np.float32("nan").tobytes(), "not finite"),
        (katago_file(8, False).replace(b" -0.1", b" -O.1", 1), "not a number"),
        (katago_file(8).replace(b"matrix\n19", b"matrix\n18"), "size of 18, not 19"),
        (gzip.compress(b"a letter"), "not a plyforge, KataGo, Leela Zero or Lc0 model"),
        (b"1 2 3\n", "version 2"),
        (b"PK\3\4 and so on", "zip archive"),
        (b"", "not a plyforge, KataGo, Leela Zero or Lc0 model"),
    ],
    ids=itertools.count(),
)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, contents, message):
    (tmp_path / "net").write_bytes(contents)
    with pytest.raises(ModelError, match=message):
        read_model(tmp_path / "net")


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_huge_file_is_refused(tmp_path, monkeypatch, packed):
    monkeypatch.setattr(loading, "MAX_BYTES", 2**20)
    (tmp_path / "net").write_bytes(packed(b"net 8 22 19" + b" " * 2**22))
    with pytest.raises(ModelError, match="too large"):
        read_model(tmp_path / "net")


def test_a_file_is_converted_once_and_again_if_the_cache_is_damaged(tmp_path, caplog):
    (tmp_path / "net").write_bytes(katago_file(8))
    with caplog.at_level("INFO", "plyforge"):
        first = read_model(tmp_path / "net")
        assert read_model(tmp_path / "net") == first
        assert caplog.text.count("Converted") == 1
        [stored] = model_file.CACHE.folder.iterdir()
        stored.write_bytes(stored.read_bytes()[:-1])
        assert read_model(tmp_path / "net") == first


def test_int8_stays_close_to_float_in_a_real_game():
    line = next(real_games(data("go/games/pro-9x9.tar.xz"), seed=0))
    gaps = [differences(ours(g170(9, "int8"), state), ours(g170(9), state)) for state in line]
    assert 0 < np.mean([gap["whiteWin"] for gap in gaps]) < 0.03
    assert np.mean([gap["policy"] for gap in gaps]) < 0.03


def test_8_bits_give_the_policy_at_a_huge_komi(monkeypatch):
    monkeypatch.setattr("plyforge.nets.native.session.beats_onnx_int8", lambda graph: False)
    game, exact = pf.game("go:size=9"), g170(9)
    line = list(random_game(game.start(), 0, plies=16))
    rough = Network(
        exact.model, game, precision="int8", samples=encode_states(exact.encoding, line)
    )
    inputs = encode_states(exact.encoding, [state.add_komi(150) for state in line[::4]])
    assert rough.evaluate(*inputs).policy == pytest.approx(exact.evaluate(*inputs).policy, abs=0.01)


def test_a_calibration_is_cached_unless_samples_are_given(tmp_path):
    (tmp_path / "net").write_bytes(katago_file(8))
    model, game = read_model(tmp_path / "net"), pf.game("go:size=5")
    inputs = encode_states(model.encoding_for(game), list(random_game(game.start(), 0, plies=20)))
    Network(model, game, precision="int8", samples=inputs)
    assert len(list(model_file.CACHE.folder.iterdir())) == 1
    first, second = (Network(model, game, precision="int8").evaluate(*inputs) for _ in range(2))
    assert len(list(model_file.CACHE.folder.iterdir())) == 2
    assert (first.policy == second.policy).all()
    assert first.value == pytest.approx(Network(model, game).evaluate(*inputs).value, abs=0.1)
    with pytest.raises(pf.OptionError, match="auto, float, int8"):
        Network(model, game, precision="half")
