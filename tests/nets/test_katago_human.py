"""KataGo's human-style networks, against KataGo itself on random weights."""

import numpy as np
import pytest
from katago_reference import differences, katago, ours, theirs
from random_models import katago_file
from support import program, random_game

import plyforge as pf
from plyforge.nets.go import human
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network

PROFILES = [
    *(f"rank_{rank}" for rank in human.RANKS),
    *("preaz_5k", "rank_2d_7k", "preaz_20k_9d"),
    *("proyear_1800", "proyear_2020", "proyear_2021", "proyear_2023"),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("human") / "human.bin"
    path.write_bytes(katago_file(15, activation="mish", channels=48, metadata=1))
    return path


def test_each_profile_gives_katagos_output_for_either_side(path):
    with katago(program("katago"), path, humanSLProfile="rank_9d") as ask:
        for size, profiles in (7, PROFILES), (19, ["preaz_3k_1d"]):
            game = pf.game("go", size=size, rules="japanese")
            network, line = Network(read_model(path), game), random_game(game.start(), 0, plies=9)
            *_, before, after = line
            for profile in profiles:
                ask(f"kata-set-param humanSLProfile {profile}")
                for state in before, after:
                    found = ours(network.with_profile(profile), state)
                    gaps = differences(found, theirs(ask, state))
                    assert gaps.pop("whiteLead") < 0.01
                    assert max(gaps.values()) < 1e-4, profile


def test_a_player_takes_a_profile_and_one_calibration_serves_all(path):
    game = pf.game("go:size=9")
    state, exact = game.start().play("E5"), Network(read_model(path), game)
    policies = []
    for profile in "", "rank_20K", "proyear_1850":
        player = pf.player(f"zero:{path}", game, **{"profile": profile} if profile else {})
        assert player.analyze(state, nodes=2).move in state.legal_moves()
        found = ours(player.network_for(state), state)
        assert differences(found, ours(exact.with_profile(profile), state))["policy"] < 0.005
        policies.append(ours(exact.with_profile(profile), state)["policy"])
    assert exact.profile == "rank_9d"
    assert np.nanmax(np.abs(np.diff(np.log(policies), axis=0)), axis=1).min() > 0.05


@pytest.mark.parametrize(
    "profile", ["5k", "rank", "rank_21k", "rank_10d", "rank_1d_1d_1d", "proyear_1799", "proyear_x"]
)
def test_a_bad_profile_is_refused_with_the_forms(path, profile):
    with pytest.raises(pf.OptionError, match=f"'{profile}'.* 20k to 9d .* 1800 to 2023"):
        pf.player(f"zero:{path},profile={profile}", pf.game("go:size=9"))


def test_an_ordinary_network_takes_no_profile():
    with pytest.raises(pf.OptionError, match="not a human-style network"):
        pf.player("zero:profile=rank_5k", pf.game("go:size=9"))
