import copy
import pickle

import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.core.perft import plain_perft

CHESS = pf.game("chess")


def test_playing_leaves_a_state_as_it_was():
    state = CHESS.start().play("e4")
    position = state.position
    state.play("e5")
    state.legal_moves().clear()
    state.record.side = 0
    assert (state.position, len(state.legal_moves())) == (position, 20)


def test_equality_sees_the_history_that_the_rules_see():
    play = CHESS.start().play_all
    assert play("e4 e5 d4") == play("d4 e5 e4")
    assert len({play("e4 e5 d4"), play("d4 e5 e4")}) == 1
    one, other = play("Nf3 Nf6 Nc3"), play("Nc3 Nf6 Nf3")
    assert one != other
    assert one.key == other.key
    assert play("Nf3 Nf6 Nc3 e5") == play("Nc3 Nf6 Nf3 e5")


def test_states_of_different_games_differ():
    assert pf.game("connect4").start() != pf.game("connect4:width=8,height=7").start()
    assert pf.game("connect4", width=7) == pf.game("connect4")


def test_states_copy_and_pickle_with_their_history():
    state = CHESS.start().play_all("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1")
    for twin in (copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
        assert (twin, twin.moves) == (state, state.moves)
        assert twin.play("Ng8").outcome.reason == "repetition"


def test_a_very_long_game_needs_no_recursion():
    state = CHESS.start().play_on().play_all(["Nf3", "Nf6", "Ng1", "Ng8"] * 500)
    assert len(pickle.loads(pickle.dumps(state)).moves) == 2000


def test_a_long_game_shares_its_past_and_forgets_none():
    shuffle = ["2h3h", "8b7b", "3h2h", "7b8b"]
    state = pf.game("shogi").start().play_on().play_all(shuffle * 1500)
    assert list(state.past) == [earlier.key for earlier in state.history()[:-1]]
    assert len(pickle.dumps(state)) < 20e6  # a copy of the past for each state would take 144 MB


def test_a_long_past_is_dropped_when_it_cannot_arise_again():
    state = CHESS.start().play_on().play_all(["Nf3", "Nf6", "Ng1", "Ng8"] * 100)
    assert [len(later.past) for later in (state, state.play("e4"))] == [400, 0]


def test_lists_of_moves_and_points_may_be_one_string():
    assert CHESS.start().labels("e2e4 g8f6") == ["e4", "Nf6"]
    state = pf.game("go:size=5").start().play_all("C3 A1 E5")
    assert state.agree("A1 E5") == state.agree(["A1", "E5"]) != state


@pytest.mark.parametrize("spec", ["chess", ROOT / "examples" / "chomp.py"], ids=["chess", "plain"])
def test_only_go_has_dead_stones(spec):
    with pytest.raises(pf.InputError, match="no dead stones"):
        pf.game(spec).start().agree([])


def test_a_state_draws_itself_in_a_notebook():
    assert "#pf-white-king" in CHESS.start()._repr_html_()


def test_a_move_must_be_a_string():
    with pytest.raises(pf.UnreadableMoveError, match="string"):
        pf.game("connect4").start().play(3)


@pytest.mark.parametrize("name", ["tictactoe", "connect4", "chess"])
def test_compiled_perft_equals_plain_perft(name):
    for state in list(random_game(pf.game(name).start(), seed=1, plies=40))[::5]:
        assert pf.perft(state, 3) == plain_perft(state.play_on(), 3)
