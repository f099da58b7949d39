"""Damaged specs, positions, moves, time controls and pattern files are read or refused."""

import json
import math
import pickle
import shutil
import zlib

import pytest
from fuzzing import fuzz, fuzz_file
from support import ROOT, random_game

import plyforge as pf
from plyforge.arena.time_control import Clocks, TimeControl
from plyforge.core.specs import parse_spec
from plyforge.diagrams.scenes import scene
from plyforge.games.go.patterns.policy import move_probabilities
from plyforge.games.go.patterns.storage import read_patterns

CHOMP = str(ROOT / "examples" / "chomp.py")
POSITIONS = {
    "tictactoe": ["X.O.X....", "xo./.x./..o", "X O . | . X . | . . O"],
    "connect4": ["4453", "4, 4, 5", "......./......./......./......./...O.../..OXX.."],
    "chess": [
        "startpos",
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/Pp2P3/2N2Q1p/1PPBBPPP/R3K2R b KQkq a3 0 1",
        '4k3/1P6/8/8/8/8/8/R3K3 w Q - bm Ra8+ O-O-O; id "a; b"; hmvc 7; fmvn 12;',
    ],
    "checkers": ["B:W21-32:B1-12", '"W:W18,K27,30:BK9-11,14:H12:F30."', "B:W6,7,8,14,15,16:BK4"],
    "shogi": [
        "position startpos moves 7g7f 3c3d 8h2b+ 3a2b B*5e",
        "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w RGgsn5p 1",
        "sfen +R+BGG1SS2/+P+P+P+P5/4K4/9/9/9/9/9/4k4 b 10P 1 moves win",
        "4k4/9/9/9/9/9/9/9/9 b 16P",
    ],
    "go:size=5": [
        "(;GM[1]SZ[5]KM[0.5]RU[Japanese]AB[ca:ce]AW[da:de][ac];B[];W[tt]TB[ac][aa]TW[ea])",
        "(;SZ[7]HA[2]RU[aga]C[a \\] b];W[dd](;B[cc];AE[dd]AW[aa]PL[B];B[bb])(;B[ee]))",
        "(;SZ[3:3]AP[foxwq]KM[375]RU[Tromp-Taylor];B[ab];W[aa];B[ba];W[cc];W[bc])",
    ],
    CHOMP: ["c3 d1 B2"],
}
MOVES = {
    "tictactoe": ("X.O.X....", ["b3", "C1"]),
    "connect4": ("444444", ["1", " 7 "]),
    "chess": (
        "r3k3/1P6/8/3pP3/8/1N3N2/8/R3K2R w KQq d6",
        ["e1g1", "O-O-O", "0-0!?", "exd6 e.p.", "bxa8=Q+", "b8(N)", "Nb3-d4", "♘fd2", "B7B8Q"],
    ),
    "checkers": ("B:W14,22,23:B9,10", ["9x18x27", "9-25", "10 × 17 : 26"]),
    "shogi": (POSITIONS["shogi"][2].partition(" moves")[0], ["win", "5c5d", "P*1e", "4A5B+"]),
    "go:size=5": ("(;SZ[5]AB[ba][ab][bc]AW[bb][ca][db][cc];B[cb])", ["D1", "e5", "PASS"]),
    CHOMP: ("c3", ["d1", "B2"]),
}
every_game = pytest.mark.parametrize("spec", POSITIONS, ids=lambda spec: spec[-9:])


def test_game_specs():
    def reopen(spec):
        game = pf.game(spec)
        assert pf.game(game.spec) == game

    specs = ['go:size=9, komi="-7.5",rules=AGA,handicap=2', "shogi:handicap=2-piece", "Chess"]
    fuzz(reopen, [*specs, "connect4:width=5,height=4", "mnk:width=4,k=3", f"{CHOMP}:width=2"])


@pytest.mark.parametrize("item", ["{0}a=b=c", "a{0}b,c", "a={0}b=c", 'a="b"{0}c=d'])
def test_a_spec_full_of_spaces_is_refused_without_a_hang(item):
    with pytest.raises(pf.OptionError):
        parse_spec(f"go:{item.format(' ' * 1_000_000)}")


@every_game
def test_positions(spec):
    game = pf.game(spec)

    def play_from(text):
        state = game.position(text)
        again = game.position(state.position)
        assert (again.key, again.draw()) == (state.key, state.draw())
        assert len(scene(state)["moves"]) == len(state.legal_moves())
        assert pickle.loads(pickle.dumps(state)) == state
        for later in random_game(state, 0, 6):
            assert all(later.read_move(later.label(m)) == m for m in later.legal_moves()[:3])

    fuzz(play_from, POSITIONS[spec], refusals=(pf.PositionError,))


@every_game
def test_moves(spec):
    position, spellings = MOVES[spec]
    state = pf.game(spec).position(position)

    def play(text):
        assert state.play(text).last_move in state.legal_moves()

    fuzz(play, spellings, refusals=(pf.MoveError,))


def test_time_controls():
    def spend(text):
        clocks = Clocks(TimeControl.read(text, None, None))
        clocks.charge("first", 0.01)
        typical, most = clocks.of("first").budget()
        assert 0 <= typical <= most < math.inf

    fuzz(spend, ["60", "10+0.1", "40/5:00+3", ".5+5.b"], 1000, refusals=(pf.OptionError,))


def test_nested_lists():
    def explain(text):
        try:
            tree = json.loads(text)
        except (ValueError, RecursionError):
            return
        for search in "alphabeta", "mcts":
            assert "<svg" in pf.explanation(tree, search, nodes=50).svg()

    fuzz(explain, ["[[3,12,8],[2,[4,-6]],14]", f"[[{10**400},1],[2,3]]"], refusals=(pf.InputError,))


@pytest.fixture
def patterns(tmp_path):
    return shutil.copy(ROOT / "tests/formats/v1/go.patterns", tmp_path / "go.patterns")


def predict(path):
    state = pf.game("go:size=5").start().play_all("C3 C4")
    assert sum(move_probabilities(read_patterns(path), state).values()) == pytest.approx(1)


def test_pattern_files(patterns):
    fuzz_file(predict, patterns)


def test_pattern_files_behind_their_checksum(patterns):
    heading, _, packed = patterns.read_bytes().partition(b"\n")
    card, _, tables = zlib.decompress(packed).partition(b"\n")

    def repack(card, tables):
        patterns.write_bytes(b"%s\n%s" % (heading, zlib.compress(b"%s\n%s" % (card, tables), 1)))
        predict(patterns)

    fuzz(lambda damaged: repack(damaged, tables), [card])
    fuzz(lambda damaged: repack(card, damaged), [tables], 100)
