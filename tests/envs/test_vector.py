"""`VectorEnv`, beside the same games played as states."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from dice_games import PIG
from support import ROOT

import plyforge as pf

TOKENS = ROOT / "tests" / "envs" / "tokens.py"


def random_actions(env, rng):
    return (env.legal_mask * (1 + rng.random(env.legal_mask.shape))).argmax(axis=1)


def snapshot(env):
    return env.observation.tobytes() + env.legal_mask.tobytes() + env.to_move.tobytes()


def play(env, moves):
    """Play the same moves in all the games, and return what the last step does."""
    for move in moves.split():
        returned = env.step([env.state(0).action_of(move)] * len(env))
    return returned


@pytest.mark.parametrize(
    ("spec", "encoding", "steps", "ending"),
    [
        ("connect4", None, 100, "line"),
        ("checkers", None, 150, "no-pieces"),
        ("chess:chess960=on", None, 100, None),
        ("chess:chess960=on", "lc0", 10, None),
        ("go:size=3", "history", 100, "all-stones-alive"),
        (TOKENS, None, 20, "no-moves"),
    ],
)
def test_the_games_are_those_of_states(spec, encoding, steps, ending):
    env, rng = pf.VectorEnv(spec, 6, seed=1, encoding=encoding), np.random.default_rng(0)
    states, endings = [env.state(number) for number in range(len(env))], set()
    for _ in range(steps):
        assert np.array_equal(env.observation, [state.observation(encoding) for state in states])
        assert np.array_equal(env.legal_mask, [state.legal_mask(encoding) for state in states])
        assert env.to_move.tolist() == [state.to_move == "second" for state in states]
        actions = random_actions(env, rng)
        rewards, done = env.step(actions)
        for number, state in enumerate(states):
            after = state.play(state.move_of(actions[number], encoding))
            winner = after.outcome and after.outcome.winner
            assert rewards[number] == (0 if not winner else 1 if winner == state.to_move else -1)
            assert done[number] == (after.outcome is not None)
            endings.add(after.outcome and after.outcome.reason)
            states[number] = env.state(number) if done[number] else after
    assert ending in endings
    assert [env.state(number) for number in range(len(env))] == states


def test_threefold_repetition_ends_a_game_and_is_then_forgotten():
    env = pf.VectorEnv("chess", 2)
    for _ in range(2):
        assert not play(env, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1")[1].any()
        rewards, done = play(env, "Ng8")
        assert (rewards.tolist(), done.all(), env.truncated.any()) == ([0, 0], True, False)


def test_superko_takes_a_move_out_of_the_mask():
    env = pf.VectorEnv("go:size=2", 1, encoding="history")
    play(env, "A1 B2 A2 B1 A1 A2")
    state = env.state(0)
    with pytest.raises(pf.IllegalMoveError, match="superko"):
        state.play("A1")
    assert np.array_equal(env.legal_mask[0], state.legal_mask())


def test_the_move_limit_draws_only_a_game_that_goes_on():
    env = pf.VectorEnv("connect4", 1, max_plies=7)
    rewards, done = play(env, "1 2 1 2 1 2 3")
    assert (rewards[0], done[0], env.truncated[0], env.state(0).moves) == (0, True, True, [])
    rewards, done = play(env, "1 2 1 2 1 2 1")
    assert (rewards[0], done[0], env.truncated[0]) == (1, True, False)


def test_chess960_draws_from_all_its_starts():
    env = pf.VectorEnv("chess:chess960=on", 1000, seed=0)
    assert len({planes.tobytes() for planes in env.observation}) > 580  # 621 are expected


def test_dice_are_fair_and_are_rolled_inside_a_step():
    env = pf.VectorEnv(PIG, 6000, seed=0)
    play(env, "roll")
    states = [env.state(number) for number in range(len(env))]
    faces = Counter(state.last_move for state in states)
    assert sorted(faces) == list("123456")
    assert 900 < min(faces.values()) <= max(faces.values()) < 1100
    assert env.to_move.tolist() == [state.last_move == "1" for state in states]
    assert np.array_equal(env.observation[:50], [state.observation() for state in states[:50]])


def test_the_reward_goes_to_the_mover_when_a_side_moves_again():
    env, rng, winners = pf.VectorEnv(PIG, 100, seed=0), np.random.default_rng(0), set()
    for _ in range(300):
        movers = env.to_move.copy()
        rewards, done = env.step(random_actions(env, rng))
        assert np.array_equal(rewards, done)  # in Pig, only the mover can end the game, by winning
        winners.update(movers[done].tolist())
    assert winners == {0, 1}


def test_a_seed_gives_the_same_games_on_any_number_of_threads():
    def games(seed, threads):
        env, rng = pf.VectorEnv(PIG, 500, seed=seed, threads=threads), np.random.default_rng(0)
        rewards = sum(env.step(random_actions(env, rng))[0].sum() for _ in range(300))
        assert rewards > 0
        return snapshot(env), rewards

    assert games(1, threads=1) == games(1, threads=3) != games(2, threads=1)


def test_a_reset_with_the_seed_repeats_the_dice():
    env = pf.VectorEnv(PIG, 50, seed=5)

    def first_rolls():
        play(env, "roll")
        return snapshot(env)

    first = first_rolls()
    env.reset()
    assert first_rolls() != first
    env.reset(seed=5)
    assert first_rolls() == first


def test_a_step_allocates_no_array():
    env = pf.VectorEnv("connect4", 20_000, threads=1, max_plies=42)
    actions = env.legal_mask.argmax(axis=1)
    tracemalloc.start()
    env.step(actions)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4000


@pytest.mark.parametrize(
    ("actions", "complaint"),
    [
        ([35, 36, 0], "game 2: action 0 is illegal at the start; the legal ones are 35, 36"),
        ([35, -1, 36], "game 1: action -1 is illegal"),
        ([35, 2**32 + 35, 36], "game 1: action 4294967331 is illegal"),
        ([35, 36], r"the shape \(3,\), one a game, not \(2,\)"),
        (35, r"not \(\)"),
        ([np.nan, 35, 35], "integers, not float64 such as nan"),
        ([True] * 3, "integers, not bool"),
    ],
)
def test_bad_actions_are_named_and_change_nothing(actions, complaint):
    env = pf.VectorEnv("connect4", 3)
    before = snapshot(env)
    with pytest.raises(pf.InputError, match=complaint):
        env.step(actions)
    assert snapshot(env) == before
    env.step(np.array([37, 38, 39], np.uint8))
    assert [env.state(number).moves for number in range(3)] == [["3"], ["4"], ["5"]]


def test_writing_to_the_mask_makes_no_move_legal():
    env = pf.VectorEnv("connect4", 1)
    env.legal_mask[:] = True
    with pytest.raises(pf.IllegalMoveError):
        env.step([0])


@pytest.mark.parametrize(
    ("moves", "complaint"),
    [("8 7 6 5 4 3", r"features\(\) writes a NaN"), ("3 4 5 6 7 8", "a bad opening")],
)
def test_a_fault_in_the_rules_is_named_and_a_reset_recovers(moves, complaint):
    env = pf.VectorEnv(TOKENS, 64, threads=2)
    with pytest.raises(ValueError, match=complaint):
        play(env, moves)
    with pytest.raises(pf.InputError, match=r"call reset\(\)"):
        env.step([0] * 64)
    env.reset()
    assert play(env, "0 1 2 3 4 5 6 7 8")[0].tolist() == [1] * 64


@pytest.mark.parametrize(
    ("spec", "count", "options", "complaint"),
    [
        ("connect4", 0, {}, "count must be a whole number, at least 1"),
        ("connect4", 2.5, {}, "count must be"),
        ("connect4", 10**12, {}, "not enough memory"),
        ("connect4", 1, {"threads": 0}, "threads must be"),
        ("connect4", 1, {"max_plies": 0}, "max_plies must be"),
        ("connect4", 1, {"seed": "dice"}, "seed must be"),
        (ROOT / "examples" / "chomp.py", 1, {}, "plain Python rules"),
    ],
)
def test_bad_settings_are_refused(spec, count, options, complaint):
    with pytest.raises(pf.OptionError, match=complaint):
        pf.VectorEnv(spec, count, **options)
