"""A state's observation, legal mask, actions and board."""

import chess
import numpy as np
import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.encodings import encoding_of

EXAMPLES = ROOT / "examples"
TOKENS = ROOT / "tests" / "envs" / "tokens.py"
BREAKTHROUGH = ROOT / "benchmarks" / "drafts" / "breakthrough.py"


def require_round_trips(state, encoding=None):
    moves, mask = state.legal_moves(), state.legal_mask(encoding)
    actions = [state.action_of(move, encoding) for move in moves]
    assert (mask.shape, mask.dtype) == ((state.game.action_count,), bool)
    assert np.flatnonzero(mask).tolist() == sorted(actions)
    assert [state.move_of(action, encoding) for action in actions] == moves
    return actions


@pytest.mark.parametrize(
    "spec",
    [
        *("tictactoe", "mnk:width=5,height=4,k=4", "connect4", "checkers"),
        *("chess", "chess:start=3", "shogi", "shogi:handicap=rook"),
        *("go:size=5", "go:size=9,rules=japanese,handicap=2"),
        *sorted(EXAMPLES.glob("*.py")),
        TOKENS,
    ],
    ids=lambda spec: getattr(spec, "name", spec),
)
def test_each_legal_move_has_an_action_of_its_own(spec):
    game = pf.game(spec)
    for state in random_game(game.start(), 0, 120):
        if not state.is_chance:
            require_round_trips(state)
            observation = state.observation()
            assert (observation.shape, observation.dtype) == (game.observation_shape, np.float32)
            assert state.board().ndim == 2


@pytest.mark.parametrize("spec", ["chess", "go:size=5", EXAMPLES / "nim.py"])
def test_the_arrays_are_what_a_network_has(spec):
    game = pf.game(spec)
    encoding = encoding_of(game)
    assert game.action_count == encoding.policy_size
    for state in random_game(game.start(), 1, 40):
        planes, extras = (part[0] for part in encode_states(encoding, [state]))
        observation = state.observation()
        assert np.array_equal(observation[: len(planes)], planes)
        assert (observation[len(planes) :] == extras[:, None, None]).all()
        assert require_round_trips(state) == move_indices(encoding, state).tolist()


def test_a_search_reads_a_policy_by_the_actions_of_its_encoding():
    game = pf.game("chess")
    state = game.start()
    assert require_round_trips(state, "lc0") != require_round_trips(state)

    def evaluate(observations):
        policy = np.zeros((len(observations), game.action_count))
        policy[:, state.action_of("b1a3", "lc0")] = 20
        return policy, np.zeros(len(observations))

    player = pf.player("zero", game, network=evaluate, encoding="lc0")
    assert player.analyze(state, nodes=4).move == "b1a3"


def test_jumps_that_part_late_share_a_prior_but_not_an_action():
    state = pf.game("checkers").position("B:W6,14,15,23:B1")
    assert state.legal_moves() == ["1x10x17", "1x10x19x26"]
    assert move_indices(encoding_of(state.game), state).tolist() == [65, 65]
    assert require_round_trips(state) == [65, 66]


def test_moves_that_an_inferred_encoding_hashes_together_are_told_apart():
    game = pf.game(BREAKTHROUGH)
    encoding, shared = encoding_of(game), 0
    for state in random_game(game.start(), 0):
        shared += len(require_round_trips(state)) - len(set(move_indices(encoding, state)))
    assert shared > 0
    assert "share 2048 places" in encoding.about


def test_a_policy_that_is_too_small_gets_more_actions():
    game = pf.game(TOKENS)
    assert (encoding_of(game).policy_size, game.action_count) == (2, 9)


def test_a_go_position_has_the_arrays_of_its_own_size():
    small, large = pf.game("go:size=5"), pf.game("go:size=9")
    state = small.position("(;SZ[9];B[ii])")
    assert np.array_equal(state.observation(), large.position(state.position).observation())
    assert (state.legal_mask().shape, state.action_of("pass")) == ((82,), 81)


def test_a_finished_game_has_no_action():
    state = pf.game("tictactoe").start().play_all("a1 a2 b1 b2 c1")
    assert not state.legal_mask().any()
    assert state.observation()[:2].sum() == 5
    with pytest.raises(pf.GameOverError, match="action 0"):
        state.move_of(0)


def test_bad_actions_are_named():
    state = pf.game("tictactoe").start().play("a3")
    for action in 0, -1, 9, np.int8(0), 2**70:
        with pytest.raises(pf.IllegalMoveError, match=f"action {action} is illegal .* are 1, 2"):
            state.move_of(action)
    for action in 1.0, "1", None:
        with pytest.raises(pf.UnreadableMoveError, match="an action is an integer"):
            state.move_of(action)
    with pytest.raises(pf.MoveError, match="a3"):
        state.action_of("a3")
    with pytest.raises(pf.OptionError, match="unknown encoding of tictactoe 'stones'"):
        state.observation("stones")


def test_a_roll_has_no_observation():
    state = pf.game(EXAMPLES / "pig.py").start().play("roll")
    for ask in state.observation, state.legal_mask, lambda: state.move_of(1):
        with pytest.raises(pf.InputError, match="the dice are to be rolled"):
            ask()


def test_features_that_are_not_numbers_are_refused():
    with pytest.raises(pf.RulesError, match=r"features\(\) writes a NaN"):
        pf.game(TOKENS).position("8 7 6 5 4 3").observation()


def test_the_chess_board_matches_python_chess():
    for state in random_game(pf.game("chess").start(), 2, 60):
        expected = np.zeros(64, np.int8)
        for square, piece in chess.Board(state.position).piece_map().items():
            expected[square ^ 56] = piece.piece_type if piece.color else -piece.piece_type
        assert np.array_equal(state.board(), expected.reshape(8, 8))


@pytest.mark.parametrize(
    ("spec", "position", "pieces"),
    [
        ("tictactoe", "XO.......", {(0, 0): 1, (0, 1): -1}),
        ("connect4", "11", {(5, 0): 1, (4, 0): -1}),
        ("checkers", "W:WK1:B12", {(0, 1): -2, (2, 7): 1}),
        ("go:size=5", "(;SZ[5];B[ba];W[ae])", {(0, 1): 1, (4, 0): -1}),
        ("shogi", "k8/9/9/9/9/9/9/9/+p6+RK b - 1", {(0, 0): -8, (8, 0): -9, (8, 7): 14, (8, 8): 8}),
        (EXAMPLES / "othello.py", "", {(4, 4): -1, (4, 5): 1, (5, 4): 1, (5, 5): -1}),
        (EXAMPLES / "nim.py", "a3", {(0, 1): 4, (0, 2): 5}),
    ],
)
def test_the_pieces_are_where_they_are_drawn(spec, position, pieces):
    board = pf.game(spec).position(position).board()
    assert {place: piece for place, piece in np.ndenumerate(board) if piece} == pieces


PLAIN = """
from plyforge.rules import ONGOING

class Position:
    def __init__(self):
        self.board, self.ply = [[0, 0], [0, 0]], 0
        self.is_straight = True

    def moves(self):
        if self.ply < 24:
            return ["a", "b", "c"]
        return ["a", "rare", "odd"] if self.is_straight and self.ply == 24 else []

    def play(self, move):
        self.board[0][self.ply % 2] = len(move) + (move == "b")
        self.is_straight &= move == "a"
        self.ply += 1

    def to_move(self):
        return self.ply % 2

    def outcome(self):
        return ONGOING
"""


def test_plain_rules_number_even_the_moves_that_random_games_never_reach(tmp_path):
    (tmp_path / "plain.py").write_text(PLAIN)
    game = pf.game(tmp_path / "plain.py")
    assert require_round_trips(game.start()) == [0, 1, 2]
    assert require_round_trips(game.position("a " * 24))[0] == 0
    assert game.position("a b").board().tolist() == [[1, 2], [0, 0]]


def test_plain_positions_are_told_apart():
    start, keys = pf.game(EXAMPLES / "chomp.py").start(), {}
    for seed in range(30):
        for state in random_game(start, seed):
            assert keys.setdefault(state.observation().tobytes(), state.key) == state.key
    assert start.play("b1").board().tolist() == [["☠", *"   "], [*"#   "], [*"#   "]]
