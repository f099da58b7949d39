from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from go_diagrams import with_komi
from oracles import Answering, Arbitrary, plain_puct

import plyforge as pf
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from plyforge.core.inference import NetworkOutput, encode_states, move_indices
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.selfplay import SelfPlay, SelfPlayConfig, match_score

CONNECT4, GO = pf.game("connect4"), pf.game("go:size=7")
RESULTS = {"first": FIRST_WINS, "second": SECOND_WINS, None: DRAW}
NOISY = PuctConfig(noise=0.25, forced_playouts=2, root_softness=1.2, symmetries=True)
MIXED = SelfPlayConfig(
    NOISY, 30, 6, full_share=0.5, opening_plies=4, resign=0.4, play_out_share=0.5
)


def from_the_start(game):
    return lambda number: game.start()


def played(config, games, game=CONNECT4, network=None, width=8, starts=None):
    network = network or Arbitrary(game)
    engine = SelfPlay(game, network.encoding, config, width, 0, starts or from_the_start(game))
    return list(islice(engine.play(network), games))


def target(episode, ply):
    span = slice(*episode.offsets[ply : ply + 2])
    return episode.indices[span], episode.weights[span]


def contents(episodes):
    return [[np.asarray(v).tolist() for v in vars(episode).values()] for episode in episodes]


@pytest.mark.parametrize("config", [MIXED, replace(MIXED, search=PuctConfig(gumbel=4))])
def test_games_are_legal_and_targets_cover_the_legal_moves(config):
    encoding, episodes = Arbitrary(CONNECT4).encoding, played(config, 40)
    for episode in episodes:
        state = episode.start
        for ply, code in enumerate(episode.codes.tolist()):
            indices, weights = target(episode, ply)
            legal = move_indices(encoding, state).tolist()
            assert indices.tolist() == (legal if episode.full[ply] else [])
            assert weights.sum() == pytest.approx(float(episode.full[ply]))
            assert episode.movers[ply] == (state.to_move == "second")
            state = state.play(CONNECT4.move_text(code))
        if episode.ending == "rules":
            assert episode.result == RESULTS[state.outcome.winner]
        else:
            assert episode.result == (SECOND_WINS if state.to_move == "first" else FIRST_WINS)
        assert (abs(episode.values) <= 1).all()
    assert 0.35 < np.concatenate([episode.full[4:] for episode in episodes]).mean() < 0.65
    assert {episode.ending for episode in episodes} == {"rules", "resignation"}
    played_out = [e for e in episodes if e.would_resign >= 0]
    assert {e.result in (DRAW, FIRST_WINS + e.would_resign) for e in played_out} == {True, False}


def test_a_restart_changes_nothing():
    networks = [Arbitrary(CONNECT4, seed=seed) for seed in range(4)]

    def run(restarts, seed=5):
        engine, episodes = None, []
        for number, network in enumerate(networks):
            if engine is None or number == restarts:
                old, starts = engine, from_the_start(CONNECT4)
                engine = SelfPlay(CONNECT4, network.encoding, MIXED, 8, seed, starts)
                if old:
                    engine.unfinished, engine.started = old.unfinished, old.started
            episodes += engine.play(network, moves=100)
        assert {episode.result for episode in engine.unfinished} == {ONGOING}
        numbers = sorted(episode.number for episode in episodes + engine.unfinished)
        assert numbers == list(range(engine.started))
        return contents(episodes)

    assert run(restarts=2) == run(restarts=None) != run(restarts=None, seed=6)


def test_the_first_target_is_plain_pucts_visits():
    network, start = Arbitrary(CONNECT4), CONNECT4.position("4")
    config = SelfPlayConfig(PuctConfig(exploration=4.0, first_play=0.3), 40, max_plies=1)
    [episode] = played(config, 1, network=network, width=1, starts=lambda _: start)
    twin = plain_puct(start, network, 41, 4.0, 0.3)
    assert target(episode, 0)[1] * 40 == pytest.approx([c.visits for c in twin.children.values()])
    assert (episode.ending, episode.result) == ("length", DRAW)


def test_gumbels_target_is_the_completed_q_policy():
    network, start = Arbitrary(CONNECT4), CONNECT4.position("17")
    config = SelfPlayConfig(PuctConfig(gumbel=7, sharpness=0.1), 7, max_plies=1)
    [episode] = played(config, 1, network=network, width=1, starts=lambda _: start)
    children = plain_puct(start, network, 1, 1, 0).children.values()
    values = np.array([-plain_puct(child.state, network, 1, 1, 0).own for child in children])
    weights = np.array([child.prior for child in children]) * np.exp(51 * 0.1 * values)
    assert target(episode, 0)[1] == pytest.approx(weights / weights.sum(), abs=1e-5)


def test_forced_playouts_are_pruned_from_the_target():
    def likes_the_middle(planes):
        """Values say that whoever has a stone at the foot of the middle column wins."""
        win = 0.5 + 0.4 * (planes[:, 0, :, 3].sum(1) > 0) - 0.4 * (planes[:, 1, :, 3].sum(1) > 0)
        value = np.stack([win, 0 * win, 1 - win], 1)
        return NetworkOutput(np.zeros((len(planes), network.encoding.policy_size)), value)

    network, shares = Answering(CONNECT4, likes_the_middle), {}
    for forced in 0, 2:
        config = SelfPlayConfig(PuctConfig(forced_playouts=forced), 100, max_plies=1)
        engine = SelfPlay(CONNECT4, network.encoding, config, 1, 0, from_the_start(CONNECT4))
        shares[forced] = target(next(engine.play(network)), 0)[1][3]
        visits = engine._trees[0]["visits"][0]  # of the move played, now the root
    assert shares[2] > visits / 100 + 0.1
    assert shares[2] >= shares[0]


def test_a_proven_win_is_the_whole_target():
    [episode] = played(
        SelfPlayConfig(NOISY, 30), 1, width=1, starts=lambda _: CONNECT4.position("121212")
    )
    assert target(episode, 0)[1].tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert (episode.values.tolist(), episode.result) == ([1], FIRST_WINS)


def test_a_match_swaps_sides_and_each_network_plays_its_own():
    def fond_of(column):
        def answer(planes):
            policy = np.zeros((len(planes), encoding.policy_size))
            policy[:, column::7] = 30
            return NetworkOutput(policy)

        return Answering(CONNECT4, answer)

    encoding = Arbitrary(CONNECT4).encoding
    config, starts = SelfPlayConfig(simulations=1), from_the_start(CONNECT4)
    engine = SelfPlay(CONNECT4, encoding, config, 2, 0, starts, games=5)
    games = sorted(engine.play(fond_of(0), fond_of(6)), key=lambda game: game.number)
    assert ["".join(game.final().moves[:2]) for game in games] == ["17", "71"] * 2 + ["17"]
    assert [game.result for game in games] == [FIRST_WINS] * 5
    assert match_score(games) == 3


def test_go_keeps_history_komi_and_superko():
    network = Arbitrary(GO, "katago")
    config = SelfPlayConfig(
        PuctConfig(gumbel=2, score_weight=0.1, score_swing=0.3), 2, max_plies=150
    )
    starts = [with_komi(GO.start(), komi).play("C3") for komi in (0.5, 3, 9)]
    engine = SelfPlay(GO, network.encoding, config, 3, 0, starts=lambda number: starts[number % 3])
    engine.leaves.array["uses_cache"] = False
    episodes = list(islice(engine.play(network), 3))
    seen = {bytes(row) for batch in network.batches for row in batch}
    for episode in episodes:
        line = starts[episode.number % 3].play_all(map(GO.move_text, episode.codes.tolist()))
        planes, extras = encode_states(network.encoding, line.history()[1:-1])
        assert set(map(bytes, np.hstack([planes.reshape(len(planes), -1), extras]))) <= seen
        assert episode.ending == "length" or episode.result == RESULTS[line.outcome.winner]


def test_searches_are_fast_once_the_board_is_settled():
    def sure(planes):
        owners = np.full((len(planes), 49), 0.95) * (planes[:, 1:3].sum((1, 2, 3)) >= 4)[:, None]
        is_black = planes[:, 1].sum((1, 2)) == planes[:, 2].sum((1, 2))
        policy = np.pad(np.zeros((len(planes), 49)), ((0, 0), (0, 1)), constant_values=-30)
        return NetworkOutput(policy, ownership=owners * np.where(is_black, 1, -1)[:, None])

    config = SelfPlayConfig(simulations=4, settled=0.9, play_out_share=0, max_plies=7)
    [episode] = played(config, 1, GO, Answering(GO, sure, "katago"), width=1)
    assert episode.full[:3].all()
    assert not episode.full[5:].any()
