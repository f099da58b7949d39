import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

import plyforge as pf
from plyforge.errors import InputError
from plyforge.solve.proof.checker import checked_states
from plyforge.solve.proof.proofs import Proof, ProofError, read_proof
from plyforge.solve.proof.search import ProofSearch

CHESS = pf.game("chess")
NODES = [{"c6c7": 1}, {"a8a7": 2}, {"h1a1": 3}, {}]
PROOF = Proof(CHESS.position("k7/8/2K5/8/8/8/8/7R w - - 0 1"), "first", NODES)
REPEATED = CHESS.position("k7/2K5/8/8/8/8/8/7R b - - 0 1").play_all(
    "a8a7 c7c6 a7a8 c6c7 a8a7 c7c6 a7a8"
)


def test_a_sound_proof_passes():
    list(checked_states(PROOF))
    assert (PROOF.line, PROOF.plies, PROOF.size) == (["c6c7", "a8a7", "h1a1"], 3, 4)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"nodes": [{}]}, "at once: the game is not over"),
        ({"nodes": [{"c6c7": 1}, {"a8a7": 2}, {"h1h2": 3}, {}]}, "after c6c7 a8a7 h1h2"),
        ({"nodes": [{"c6c5": 1}, *NODES[1:]]}, "no answer to a8b7"),
        ({"nodes": [{"c6b7": 1}, {}]}, "c6b7 is not a legal move"),
        ({"nodes": [{"c6c7": 1}, {"a8a7": 0}]}, "does not lead to later nodes"),
        ({"attacker": "second"}, "no answer to"),
        ({"state": CHESS.position("k7/8/2K5/8/8/8/8/7R w - - 98 1")}, "the game ends: Draw"),
        ({"state": REPEATED}, "after c6c7: the game ends: Draw"),
    ],
)
def test_a_faulty_proof_is_refused_with_the_line(change, fault):
    with pytest.raises(ProofError, match=fault):
        list(checked_states(replace(PROOF, **change)))


def test_tables_must_name_the_attacker():
    proof = Proof(CHESS.start(), "first", [{"e2e4": 1}, {}], uses_tables=True)
    list(checked_states(proof, lambda state: "first"))
    with pytest.raises(ProofError, match="nor known"):
        list(checked_states(proof, lambda state: "second"))
    with pytest.raises(ProofError, match="nor known"):  # the start could still come back
        list(checked_states(replace(proof, nodes=[{"g1f3": 1}, {}]), lambda state: "first"))


def test_the_work_of_checking_does_not_grow_with_the_number_of_lines():
    state = CHESS.position("8/8/8/4k3/8/8/8/3QK3 w - - 0 1")
    proof = ProofSearch(CHESS, 8).prove(state, nodes=300_000).proof
    steps = itertools.islice(checked_states(proof, None), 20 * proof.size)
    assert sum(1 for _ in steps) < 20 * proof.size


@pytest.mark.parametrize("replies", [("1", "2"), ("2", "1")])
def test_a_repetition_on_only_one_of_two_ways_to_a_node_is_found(replies):
    start = pf.game(Path(__file__).with_name("maze.py")).start()
    maze = start.record
    arrows = {0: [1, 2], 1: [3, 9], 2: [3], 3: [1]}
    for room in range(10):
        maze.arrows[room] = sum(1 << to for to in arrows.get(room, []))
    maze.owners = 1 << 0 | 1 << 9
    nodes = [dict.fromkeys(replies, 1), {"3": 2}, {"1": 3}, {"9": 4}, {}]
    with pytest.raises(ProofError, match="after 1 3 1: the game ends"):
        list(checked_states(Proof(start.edited(maze), "first", nodes)))


@pytest.mark.parametrize("state", [PROOF.state, REPEATED, REPEATED.play_on().play("c6c7")])
def test_a_saved_proof_keeps_its_history(tmp_path, state):
    replace(PROOF, state=state).save(tmp_path / "proof.json")
    assert read_proof(tmp_path / "proof.json", CHESS) == replace(PROOF, state=state)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "not a plyforge proof"),
        ({"version": 2}, "version 2"),
        ({"game": "shogi"}, "about shogi, not chess"),
        ({"attacker": "white"}, "first or second"),
        ({"position": None}, "'position' is missing"),
        ({"position": "k7"}, "bad chess position"),
        ({"moves": [5]}, "move 1"),
        ({"nodes": []}, "no nodes"),
        ({"nodes": [{"c6c7": 1}]}, "node 0"),
        ({"nodes": [{"c6c7": True}, {}]}, "node 0"),
        ({"nodes": [{}, []]}, "node 1"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, change, cause):
    path = tmp_path / "proof.json"
    PROOF.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ProofError, match=cause):
        read_proof(path, CHESS)


def test_files_that_cannot_be_used(tmp_path):
    with pytest.raises(ProofError, match="cannot read"):
        read_proof(tmp_path / "missing.json", CHESS)
    (tmp_path / "cut.json").write_bytes(b'{"format": \xff')
    with pytest.raises(ProofError, match="is not JSON"):
        read_proof(tmp_path / "cut.json", CHESS)
    with pytest.raises(InputError, match="cannot write"):
        PROOF.save(tmp_path / "no" / "proof.json")
