"""Targets, the replay buffer, the check on resignation and the recipes."""

import re
from dataclasses import fields, replace

import numpy as np
import pytest
from support import ROOT, random_game

import plyforge as pf
from plyforge.core.contract import DRAW, FIRST_WINS, SECOND_WINS
from plyforge.core.inference import move_indices
from plyforge.games.encodings import encoding_of
from plyforge.learn.selfplay.actors import ActorJob
from plyforge.learn.selfplay.recipes import RECIPES, Recipe, read_changes, recipe_for
from plyforge.learn.selfplay.replay_buffer import ReplayBuffer, window_size
from plyforge.learn.selfplay.resignation import ResignationCheck
from plyforge.learn.selfplay.samples import SampleCodec, value_targets
from plyforge.search.mcts.selfplay import Episode


def episode_of(final, encoding, result=FIRST_WINS):
    """A game in which every search chose the move that was played, and expected a draw."""
    states = final.history()[:-1]
    codes = [state.code_of(move) for state, move in zip(states, final.moves, strict=True)]
    chosen = [np.equal(s.legal_codes(), code) for s, code in zip(states, codes, strict=True)]
    return Episode(
        number=0,
        start=states[0],
        codes=np.array(codes),
        movers=np.array([state.to_move == "second" for state in states], "i1"),
        values=np.zeros(len(codes), "f4"),
        full=np.ones(len(codes), bool),
        offsets=np.cumsum([0, *map(len, chosen)]),
        indices=np.concatenate([move_indices(encoding, state) for state in states]),
        weights=np.concatenate(chosen).astype("f4"),
        result=result,
    )


def batch_of(episode, encoding, recipe):
    sampler = SampleCodec(encoding, recipe)
    return sampler.batch(sampler.samples(episode))


@pytest.mark.parametrize(
    ("spec", "name"), [("go:size=5", "history"), ("go:size=5", "chains"), ("connect4", None)]
)
def test_the_samples_of_a_turned_game_are_the_turned_samples(spec, name):
    game = pf.game(spec)
    encoding = encoding_of(game, name)
    recipe = Recipe(reply=True, ownership=bool(encoding.cell_names))
    *_, final = random_game(game.start(), seed=3, plies=24)
    episode = episode_of(final, encoding)
    batch = batch_of(episode, encoding, recipe)
    assert len(encoding.symmetries) > 1
    for symmetry in encoding.symmetries:
        state = game.start()
        for index in symmetry.inverse().moves[batch.targets["policy"].labels.argmax(1)]:
            state = state.play(
                state.legal_moves()[list(move_indices(encoding, state)).index(index)]
            )
        expected = batch_of(episode_of(state, encoding), encoding, recipe)
        turned = batch.augmented([symmetry], np.random.default_rng(0))
        np.testing.assert_equal(turned.planes, expected.planes)
        for head, target in expected.targets.items():
            np.testing.assert_equal(vars(turned.targets[head]), vars(target))


def test_ownership_and_score_are_the_movers_and_a_resigned_game_has_none():
    game = pf.game("go:size=5,komi=0.5")
    encoding, recipe = encoding_of(game), Recipe(reply=True, ownership=True)
    episode = episode_of(game.start().play_all("C3 pass pass"), encoding)
    targets = batch_of(episode, encoding, recipe).targets
    assert targets["score"].labels.tolist() == [24.5, -24.5, 24.5]
    assert targets["ownership"].labels.mean(1).tolist() == [1, -1, 1]
    assert targets["reply"].weights.tolist() == [1, 1, 0]
    assert targets["reply"].labels[0].argmax() == 25
    resigned = batch_of(replace(episode, ending="resignation"), encoding, recipe).targets
    assert not resigned["score"].weights.any() and not resigned["ownership"].weights.any()


def test_values_change_sign_only_when_the_mover_changes():
    game = pf.game("connect4")
    episode = episode_of(game.position("1212121"), encoding_of(game))
    assert value_targets(episode, 1, 1)[-2:].tolist() == [[0, 0, 1], [1, 0, 0]]
    twice = replace(episode, movers=np.array([0, 0, 1, 1, 0, 1, 1]), result=SECOND_WINS)
    assert value_targets(twice, 1, 1)[:, 0].tolist() == twice.movers.tolist()
    assert value_targets(replace(episode, result=DRAW), 0.3, 5).tolist() == [[0, 1, 0]] * 7


def test_the_result_counts_for_less_the_further_off_it_is():
    game = pf.game("connect4")
    chances = value_targets(episode_of(game.position("1212121"), encoding_of(game)), 0.2, 2)
    expected = [(-1) ** ply * (0.2 + 0.8 * 0.5 ** (7 - ply)) for ply in range(7)]
    assert chances[:, 0] - chances[:, 2] == pytest.approx(expected, abs=1e-6)


def test_a_game_that_was_cut_short_is_worth_what_its_searches_thought():
    game = pf.game("connect4")
    episode = episode_of(game.position("1212"), encoding_of(game), DRAW)
    values = np.array([0.5, -0.5, 0.5, -0.5], "f4")
    chances = value_targets(replace(episode, ending="length", values=values), 1, 2)
    assert chances[:, 0] - chances[:, 2] == pytest.approx(values)


def test_the_window_grows_and_is_bounded_in_memory_and_on_disk(tmp_path):
    window, sizes = ReplayBuffer(tmp_path, []), []
    for iteration in range(1, 41):
        window.add(iteration, [bytes([iteration])] * 10, window_size(10 * iteration, 20, 55))
        window.delete_unused_files()
        sizes.append(window.size)
    assert (sizes[:4], sizes[-1], sorted(sizes)) == ([10, 20, 23, 27], 55, sizes)
    assert (len(window._samples), len(list(tmp_path.iterdir()))) == (60, 6)
    drawn = ReplayBuffer(tmp_path, window.parts, 55).sample(999, np.random.default_rng(0))
    assert {sample[0] for sample in drawn} == set(range(35, 41))


def test_false_resignations_lower_the_threshold_until_they_are_rare():
    sound, resigning = {"would_resign": "first", "winner": "second"}, ResignationCheck()
    saved = [sound | {"winner": "first"}, sound | {"winner": None}]
    assert resigning.update([{"winner": None}] * 99 + saved) == {}
    assert resigning.update(saved + [sound] * 36) == {"false_resignations": 0.1}
    assert resigning.trust == 0.5
    for _ in range(2):
        resigning.update([sound] * 40)
    assert resigning.trust == 1


def test_each_recipe_has_what_sets_it_apart():
    go = pf.game("go:size=9")
    first, second, kata = (recipe_for(go, n) for n in ("alphago-zero", "alphazero", "katago"))
    assert encoding_of(go, first.encoding).planes == 17
    assert (first.simulations, first.symmetries, first.gate) == (1600, True, 0.55)
    assert (second.simulations, second.symmetries, second.gate) == (800, False, 0)
    assert second.rate_at(50_000) < second.rate_at(100) / 10
    assert kata.full_share < 1 and kata.forced_playouts and kata.pooling
    assert set(kata.heads) == {"policy", "value", "reply", "ownership", "score"}
    starts = [ActorJob(go, kata, 1, None).start(0, number) for number in range(30)]
    assert len({start.record.komi for start in starts}) > 3


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("spec", ["tictactoe", "connect4", "chess", "shogi", "checkers", "go"])
def test_every_recipe_suits_every_game_and_survives_json(name, spec):
    recipe = recipe_for(pf.game(spec), name)
    recipe.check(pf.game(spec))
    assert Recipe().changed(recipe.to_json(), "run.json") == recipe


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("simulation = 9", "mine.toml: unknown setting 'simulation' (did you mean 'simulations'?)"),
        ("[search]\nsimulations = 9", "settings stand under no [table]"),
        ("blocks = 2.5", "mine.toml: blocks must be a whole number from 1 to 80, not '2.5'"),
        ("blocks = '1e6'", "blocks must be a whole number from 1 to 80, not '1e6'"),
        ("window = '1e-1'", "window must be a whole number"),
        ("pooling = 'y'", "pooling must be on or off, not 'y'"),
        ("blocks = true", "blocks must be a whole number"),
        ("resign = 0.6", "resign must be a number from 0 to 0.5, not '0.6'"),
        ("opponents = []", "opponents must be a list"),
        ("rate = nan", "rate must be a number"),
        ("optimiser = 'adam'", "one of muon, adamw, sgd"),
        ("opponents = 'random'", "opponents must be a list"),
        ("blocks: 4", "mine.toml is not TOML"),
        ("ownership = true", "connect4 is not one"),
        ("komi_spread = 1", "connect4 has none"),
        ("noise = 0.25", "need gumbel = 0"),
        ("encoding = 'history'", "unknown encoding of connect4 'history'"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_folder(text, complaint, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(pf.OptionError, match=re.escape(complaint)):
        pf.train("connect4", tmp_path / "run", config=tmp_path / "mine.toml")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_as_windows_saves_them(charset, tmp_path):
    (tmp_path / "mine.toml").write_bytes("rate = 1\r\nwindow = 1e6\r\n".encode(charset))
    assert Recipe().changed(*read_changes(tmp_path / "mine.toml")) == Recipe(rate=1, window=10**6)


def test_a_whole_number_may_be_text_with_an_exponent():
    changed = Recipe().changed({"window": "1e6", "moves": "2.5E3", "rate": "1e-3"}, "config")
    assert changed == Recipe(window=10**6, moves=2500, rate=0.001)
    assert type(changed.window) is int


def test_opponents_must_come_in_order():
    with pytest.raises(pf.OptionError, match="opponents must be a list"):
        Recipe().changed({"opponents": {"random", "mcts"}}, "config")


def test_the_search_gets_every_setting_of_the_recipe_that_is_its_own():
    changes = {"sharpness": 0.7, "symmetries": "off", "settled": 0.5, "optimiser": "SGD"}
    recipe = Recipe().changed(changes, "config")
    config = recipe.selfplay_config()
    assert (config.search.sharpness, config.search.symmetries, config.settled) == (0.7, False, 0.5)
    assert recipe.optimiser == "sgd"
    assert vars(config).keys() - vars(recipe).keys() == {"search"}
    left_at_their_defaults = vars(config.search).keys() - vars(recipe).keys()
    assert left_at_their_defaults == {
        "exploration_growth",
        "variance_scaling",
        "first_play",
        "root_first_play",
        "mix",
    }


def test_the_manual_explains_every_setting():
    manual = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [setting.name for setting in fields(Recipe) if f"`{setting.name}`" not in manual] == []
