"""The adapters, each under its own library's checks."""

import dataclasses
import importlib.util
import pickle

import cloudpickle
import numpy as np
import pyspiel
import pytest
from dice_games import EINSTEIN, PIG
from gymnasium.utils.env_checker import check_env
from open_spiel.python.algorithms import minimax
from pettingzoo.test import api_test, seed_test
from support import ROOT

import plyforge as pf

CHOMP = ROOT / "examples" / "chomp.py"
GAMES = ["connect4", "checkers", "chess:chess960=on", "go:size=5", PIG, EINSTEIN, CHOMP]
every_game = pytest.mark.parametrize("spec", GAMES, ids=lambda spec: getattr(spec, "name", spec))


@every_game
@pytest.mark.filterwarnings("ignore:.*is all zeros")  # as the arrays of a finished game are
def test_pettingzoo_passes_its_checks(spec):
    api_test(pf.pettingzoo_env(spec, max_plies=150), num_cycles=200)
    seed_test(lambda: pf.pettingzoo_env(spec), num_cycles=20)


def last_turns(env, moves):
    """Each agent's reward, termination and truncation after these moves."""
    for move in moves.split():
        env.step(env.game_state.action_of(move))
    found = {}
    for agent in env.agent_iter():
        found[agent] = env.last()[1:4]
        env.step(None)
    return found


def test_pettingzoo_rewards_the_winner_and_truncates_at_the_limit():
    env = pf.pettingzoo_env("tictactoe", max_plies=6)
    won = last_turns(env, "a1 a2 b1 b2 c3 c2")
    assert won == {"player_0": (-1, True, False), "player_1": (1, True, False)}
    with pytest.raises(pf.GameOverError, match="call reset"):
        env.step(0)
    env.reset()
    assert set(last_turns(env, "a1 a2 b1 b2 c3 a3").values()) == {(0, False, True)}


def test_pettingzoo_names_an_illegal_action_and_goes_on():
    env = pf.pettingzoo_env("tictactoe", render_mode="ansi")
    env.step(4)
    with pytest.raises(pf.IllegalMoveError, match="action 4 is illegal"):
        env.step(4)
    assert (env.agent_selection, env.render()) == ("player_1", str(env.game_state))
    assert [env.observe(agent)["action_mask"].sum() for agent in env.agents] == [0, 8]


@every_game
@pytest.mark.filterwarnings("error")
def test_gymnasium_passes_its_checks(spec):
    check_env(pf.gymnasium_env(spec, side="random"))


def episode(env, seed):
    _, info = env.reset(seed=seed)
    while True:
        _, reward, terminated, truncated, info = env.step(info["action_mask"].argmax())
        if terminated or truncated:
            return env.game_state.moves, reward, terminated


def test_a_seed_repeats_the_dice_and_the_opponent():
    env = pf.gymnasium_env(EINSTEIN, "random", side="random")
    assert episode(env, 1) == episode(env, 1) != episode(env, 2)


def test_any_player_can_be_the_opponent():
    game = pf.game("tictactoe")
    first = pf.player("first", game)
    opponents = ["first", first, lambda s: s.legal_moves()[0], lambda s: s.legal_mask().argmax()]
    for opponent in opponents:
        for side, reward in ("first", 1), ("second", -1):
            env = pf.gymnasium_env(game, opponent, side=side)
            assert episode(env, 0) == (["a3", "b3", "c3", "a2", "b2", "c2", "a1"], reward, True)
    check_env(pf.gymnasium_env(game, pf.player("random", game)))


def test_gymnasium_truncates_on_the_agents_turn():
    moves, reward, terminated = episode(pf.gymnasium_env("tictactoe", "first", max_plies=3), 0)
    assert (len(moves), reward, terminated) == (4, 0, False)


def test_an_opponent_that_resigns_loses():
    class Resigns(pf.Player):
        def search(self, request):
            found = pf.Analysis.of_move(request.moves[0])
            return dataclasses.replace(found, resign=True)

    env = pf.gymnasium_env("tictactoe", Resigns(pf.game("tictactoe")))
    assert episode(env, 0) == (["a3"], 1, True)
    with pytest.raises(pf.GameOverError, match="call reset"):
        env.step(5)


def test_an_illegal_move_by_either_side_changes_nothing():
    replies = iter(["b2", "a1"])
    env = pf.gymnasium_env("tictactoe", lambda state: next(replies))
    env.reset()
    with pytest.raises(pf.IllegalMoveError, match="action 9 is illegal"):
        env.step(9)
    with pytest.raises(pf.PlayerFault, match="the opponent moved illegally: cannot play 'b2'"):
        env.step(4)
    env.step(4)
    assert env.game_state.moves == ["b2", "a1"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"opponent": "nobody"}, "unknown player 'nobody'"),
        ({"opponent": 3}, "an opponent is a spec"),
        ({"opponent": pf.Player}, "an opponent is a spec"),
        ({"side": "third"}, "unknown side 'third'"),
        ({"render_mode": "rgb_array"}, "unknown render mode"),
        ({"max_plies": 0}, "max_plies must be"),
    ],
)
def test_bad_settings_are_refused(options, complaint):
    with pytest.raises(pf.InputError, match=complaint):
        pf.gymnasium_env("tictactoe", **options)


def test_environments_can_be_sent_to_another_process():
    for make in pf.pettingzoo_env, pf.gymnasium_env:
        env = make("tictactoe")
        env.reset(seed=0)
        env.step(4)
        assert pickle.loads(cloudpickle.dumps(env)).game_state == env.game_state


def test_maskable_ppo_learns_to_beat_a_fixed_opponent():
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    from plyforge.learn.network.devices import using_threads

    env = pf.gymnasium_env("tictactoe", "first", side="second")
    with using_threads(1):
        model = MaskablePPO("MlpPolicy", env, 3e-3, n_steps=128, n_epochs=4, seed=0, device="cpu")

        def mean_reward():
            return evaluate_policy(model, model.get_env(), 50, deterministic=False)[0]

        before = mean_reward()
        model.learn(1536)
        assert before < 0 and mean_reward() > 0.7


@every_game
def test_openspiel_passes_its_random_simulation(spec):
    game = pf.openspiel_game(spec, max_plies=60)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


def test_openspiel_solves_a_registered_game():
    name = pf.openspiel_game(f"{CHOMP}:width=3").get_type().short_name
    assert name == "plyforge_chomp_width_3"
    game = pyspiel.load_game(name)
    value, action = minimax.alpha_beta_search(game, maximizing_player_id=0)
    state = game.new_initial_state()
    assert (value, state.action_to_string(action)) == (1, "b2")
    assert str(pickle.loads(pickle.dumps(state.child(action)))) == str(state.child(action))
    with pytest.raises(pf.IllegalMoveError, match="action 99 is illegal"):
        state.apply_action(99)


def test_openspiel_gets_the_odds_of_a_roll():
    state = pf.openspiel_game(PIG).new_initial_state()
    state.apply_action(state.string_to_action("roll"))
    outcomes = {state.action_to_string(action): odds for action, odds in state.chance_outcomes()}
    assert outcomes == pytest.approx(dict.fromkeys("123456", 1 / 6))
    assert not np.any(state.observation_tensor(0))


def test_two_files_of_one_name_are_two_openspiel_games(tmp_path):
    (tmp_path / "chomp.py").write_text(CHOMP.read_text("utf-8").replace('", 4,', '", 2,'), "utf-8")
    names = [pf.openspiel_game(p).get_type().short_name for p in (CHOMP, tmp_path / "chomp.py")]
    assert [pyspiel.load_game(name).num_distinct_actions() for name in names] == [11, 5]


@pytest.mark.parametrize("extra", ["pettingzoo_env", "gymnasium_env", "openspiel_game"])
def test_a_missing_extra_is_named(extra, monkeypatch):
    adapter = getattr(pf, extra)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(pf.InputError, match=rf"pip install .*\[{extra.partition('_')[0]}\]"):
        adapter("tictactoe")
