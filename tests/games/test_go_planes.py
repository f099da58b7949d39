"""The 3, 12 and 48 planes, against a twin that knows only a dictionary of stones."""

import numpy as np
import pytest
from go_diagrams import is_laddered
from support import random_game

import plyforge as pf
from plyforge.core.inference import encode_states
from plyforge.games.encodings import encoding_of
from plyforge.games.go import states
from plyforge.games.go.features import alphago
from plyforge.games.go.patterns.policy import move_probabilities
from plyforge.games.go.patterns.storage import SHIPPED, read_patterns
from plyforge.games.go.points import COLUMNS

SIZE = 7
GAME = pf.game("go", size=SIZE)
CELLS = {(row, column) for row in range(SIZE) for column in range(SIZE)}


def cell_of(name):
    return SIZE - int(name[1:]), COLUMNS.index(name[0])


def name_of(cell):
    return f"{COLUMNS[cell[1]]}{SIZE - cell[0]}"


def board_of(state):
    return {cell_of(p): side for side in ("first", "second") for p in states.stones(state, side)}


def beside(cell, steps=((0, 1), (1, 0), (0, -1), (-1, 0))):
    return {(cell[0] + down, cell[1] + across) for down, across in steps} & CELLS


def chain_and_liberties(board, cell):
    chain, rim = set(), {cell}
    while grown := {c for c in rim - chain if board.get(c) == board[cell]}:
        chain |= grown
        rim |= {near for c in grown for near in beside(c)}
    return len(chain), len(rim - board.keys())


def is_eye(board, cell, side):
    corners = beside(cell, ((1, 1), (1, -1), (-1, 1), (-1, -1)))
    enemies = sum(board.get(corner, side) != side for corner in corners)
    return all(board.get(c) == side for c in beside(cell)) and enemies + (len(corners) < 4) < 2


def plain_12(state):
    board, planes = board_of(state), np.zeros((12, SIZE, SIZE))
    planes[2] = 1
    for cell, side in board.items():
        theirs = int(side != state.to_move)
        planes[theirs][cell], planes[2][cell] = 1, 0
        planes[2 + 4 * theirs + min(chain_and_liberties(board, cell)[1], 4)][cell] = 1
    if state.last_move not in (None, "pass"):
        planes[11][cell_of(state.last_move)] = 1
    return planes


def plain_48(state):
    board, planes = board_of(state), np.zeros((48, SIZE, SIZE))
    planes[:3], planes[3] = plain_12(state)[:3], 1
    for cell in board:
        planes[4 + min(state.moves[::-1].index(name_of(cell)), 7)][cell] = 1
        planes[11 + min(chain_and_liberties(board, cell)[1], 8)][cell] = 1
    for move in set(state.legal_moves()) - {"pass"}:
        cell, next_state = cell_of(move), state.play(move)
        after = board_of(next_state)
        stones, liberties = chain_and_liberties(after, cell)
        planes[20 + min(len(board) + 1 - len(after), 7)][cell] = 1
        planes[27 + min(stones, 8)][cell] += liberties == 1
        planes[35 + min(liberties, 8)][cell] = 1
        planes[46][cell] = not is_eye(board, cell, state.to_move)
        for near in beside(cell) & board.keys():
            is_own, had = board[near] == state.to_move, chain_and_liberties(board, near)[1]
            if not is_own and had == 2 and is_laddered(next_state, name_of(near)):
                planes[44][cell] = 1
            if is_own and had == 1 < liberties and not is_laddered(next_state, move):
                planes[45][cell] = 1
    return planes


def planes_of(name, state, game=GAME):
    return encode_states(encoding_of(game, name), [state])[0][0]


def sample_states(seed):
    return [s for s in random_game(GAME.start(), seed, 110) if s.outcome is None][::3]


def test_the_planes_are_those_of_the_plain_twin():
    used = np.zeros(48)
    for state in (state for seed in range(4) for state in sample_states(seed)):
        planes = planes_of("48-planes", state)
        np.testing.assert_array_equal(planes, plain_48(state))
        np.testing.assert_array_equal(planes_of("12-planes", state), plain_12(state))
        np.testing.assert_array_equal(planes_of("3-planes", state), planes[:3])
        used += planes.sum((1, 2))
    assert np.count_nonzero(used) >= 44
    assert used[alphago.ZEROS] == 0


def test_the_last_of_the_pattern_planes_ranks_moves_as_the_pattern_model_does():
    model = read_patterns(SHIPPED)
    for state in sample_states(6):
        *usual, hints = planes_of("pattern-planes", state)
        np.testing.assert_array_equal(usual, planes_of("48-planes", state)[:-1])
        chances = move_probabilities(model, state)
        del chances["pass"]
        ranked = [hints[cell_of(move)] for move in sorted(chances, key=chances.get)]
        assert ranked == sorted(ranked) and all(hint > 0 for hint in ranked)
        assert not any(hints[cell] for cell in board_of(state))


@pytest.mark.parametrize("name", ["3-planes", "12-planes", "48-planes", "pattern-planes"])
def test_the_planes_of_a_turned_game_are_the_turned_planes(name):
    encoding = encoding_of(GAME, name)
    names = [*encoding.cell_names, "pass"]
    for state in sample_states(5)[::4]:
        for turn in encoding.symmetries:
            turned_name = dict(zip((names[index] for index in turn.moves), names, strict=True))
            turned = GAME.start().play_all([turned_name[move] for move in state.moves])
            expected = turn.apply(planes_of(name, state))
            np.testing.assert_allclose(planes_of(name, turned), expected, rtol=1e-6)


@pytest.mark.parametrize(("breaker", "works"), [("", True), ("[fb]", False)])
def test_a_ladder_breaker_swaps_capture_for_escape(breaker, works):
    hunt = GAME.position(f"(;SZ[7]AB[be][cf][df]AW[ce]{breaker}PL[B])")
    assert planes_of("48-planes", hunt)[alphago.LADDER_CAPTURE][cell_of("C4")] == works
    assert planes_of("48-planes", hunt.play("C4"))[alphago.LADDER_ESCAPE][cell_of("D3")] != works
