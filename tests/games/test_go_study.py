"""Go's study, with a small trained KataGo network."""

import functools

import pytest
from go_diagrams import with_komi
from katago_reference import G170
from support import data

import plyforge as pf
from plyforge.cli.analysis import board_rows, candidate_rows
from plyforge.games.go import search_hooks, states
from plyforge.games.go.settings import RULE_SETS
from plyforge.players.zero import SHIPPED

GO = pf.game("go:size=9")
# Black has the five columns on the left and White the rest. A stone on B5 or H5 would be dead.
WALLS = "AB[ea:ei][ba][bb][ab][bi][bh][ah]AW[fa:fi][ha][hb][ib][hi][hh][ih]"
UNFINISHED = WALLS.replace("[ea:ei]", "[ea:ed][ef:ei][dd:df]")  # E5 is open


@functools.cache
def _player(options):
    return pf.player(f"zero:{data(G170)},precision=float{options}", GO, seed=1, memory=64)


def zero(options=""):
    _player(options).new_game()
    return _player(options)


def position(setup, rules="chinese", komi=5.5, moves=""):
    return GO.position(f"(;SZ[9]KM[{komi}]RU[{RULE_SETS[rules].sgf_name}]{setup}{moves})")


def test_an_analysis_has_score_ownership_losses_and_dead_stones():
    state = position(WALLS + "AW[be]AB[he]PL[W]")
    analysis = zero().analyze(state, nodes=40, multipv=3)
    assert analysis.score.points == pytest.approx(-3.5, abs=2)
    assert analysis.score.win_rate < 0.2
    assert analysis.ownership["B5"] < -0.7 < 0.7 < analysis.ownership["H5"]
    assert analysis.dead == ["B5", "H5"]
    for line in analysis.lines:
        assert line.loss == pytest.approx(analysis.score.points - line.score.points, abs=0.02)
        assert line.move == "pass" or line.floor <= line.score.value
    assert {"ownership", "dead", "ladders", "policy", "loss", "win_rate"} < set(analysis.to_json())
    assert "5 X X X X X O O O O" in board_rows(state, analysis)
    assert len(candidate_rows(state, analysis)) == 4
    assert states.score(zero().settle(state.play_all("pass pass"))) == 3.5


@pytest.mark.parametrize(("breaker", "ladders"), [("", ["C7"]), ("AW[gg]", [])])
def test_ladders(breaker, ladders):
    state = position(f"AW[cc]AB[bc][cb][db]{breaker}")
    assert zero().analyze(state, nodes=1).ladders == ladders


@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("komi", [-30.5, 5.5])
def test_against_one_who_only_passes_it_ends_the_game_and_loses_no_point(rules, komi):
    """As the board stands, White's dead stone would cost Black its whole area."""
    state = position(WALLS + "AW[be]PL[W]", rules, komi)
    deserved, player = states.score(state.agree(["B5"])), zero()
    while state.outcome is None:
        assert len(state.moves) < 40
        is_ours = state.to_move == "first"
        state = state.play(player.analyze(state, nodes=20).move if is_ours else "pass")
    assert states.score(state.settle()) == deserved
    assert rules == "japanese" or state.outcome.winner == "first"


@pytest.mark.parametrize("rules", ["chinese", "japanese", "aga"])
def test_a_pass_is_no_win_just_because_dead_stones_are_still_on_the_board(rules):
    state = position(WALLS + "AW[be]", rules, 0.5, ";B[]")
    assert state.play("pass").outcome.winner == "second"
    analysis = zero().analyze(state, nodes=30)
    assert not analysis.score.proven
    assert analysis.score.win_rate < 0.1


@pytest.mark.parametrize("komi", [-25.5, 35.5])
def test_it_takes_the_last_point_however_far_ahead_or_behind(komi):
    assert zero().analyze(position(UNFINISHED, komi=komi), nodes=40).move == "E5"


def test_it_resigns_a_hopeless_game_but_not_an_open_one():
    assert zero().analyze(position(UNFINISHED, komi=30), nodes=20).resign
    assert not zero(",resign=0").analyze(position(UNFINISHED, komi=30), nodes=20).resign
    assert not zero().analyze(position("", komi=60), nodes=20).resign


def test_virtual_komi_shrinks_and_the_numbers_are_at_the_true_komi():
    state = GO.position("(;SZ[9]HA[3]KM[0.5])")
    virtual = zero().analyze(state, nodes=30, playing=True)
    lent = search_hooks.virtual_komi(state, zero()._context.network)
    even = zero(",virtual_komi=off").analyze(with_komi(state, 0.5 + lent), nodes=30)
    assert virtual.pv == even.pv
    assert virtual.score.points == pytest.approx(
        zero().analyze(state, nodes=30).score.points, abs=5
    )
    assert virtual.score.win_rate < 0.05
    assert not virtual.resign
    player, komis = zero(), []
    while state.outcome is None and len(state.moves) < 70:
        komis.append(search_hooks.virtual_komi(state, player._context.network))
        state = state.play(player.analyze(state, nodes=1).move)
    assert komis[0] >= 16
    assert komis[0] > komis[30]
    assert not any(komis[55:])
    assert search_hooks.virtual_komi(GO.start(), player._context.network) == 0


def test_a_handicap_game_is_analysed_at_the_true_komi():
    state = GO.position("(;SZ[9]HA[3]KM[0.5])")
    usual, true = (zero(o).analyze(state, nodes=30, multipv=3) for o in ("", ",virtual_komi=off"))
    assert usual.lines == true.lines


@pytest.mark.parametrize("stones", [4, 5])
def test_virtual_komi_does_not_make_a_lost_game_look_open(stones):
    state = GO.position(f"(;SZ[9]HA[{stones}]KM[0.5])")
    score = zero().analyze(state, nodes=40, playing=True).score
    assert score.points < -25
    assert score.win_rate < 0.1


def test_a_set_up_position_is_lent_nothing_though_its_black_stones_came_as_a_handicap():
    """That is how Sabaki sends one."""
    start, columns = GO.position("(;SZ[19]KM[7.5])"), "BCDEFGHJKLMNOPQRS"
    state = states.with_handicap(start, [f"{column}3" for column in columns])
    state = states.with_stones(state, white=[f"{column}16" for column in columns])
    assert zero().analyze(state, nodes=1).score.points > 0
    assert search_hooks.virtual_komi(state, _player("")._context.network) == 0


def test_one_network_serves_any_komi_and_rules():
    game = pf.game("go:size=9,komi=3,rules=japanese,handicap=2")
    with pf.player(f"zero:{data(G170)},precision=float", game) as player:
        assert player.network_for(game.start())._game == GO


def test_the_tree_is_kept_under_territory_rules_and_virtual_komi():
    player, state, kept = zero(), GO.position("(;SZ[9]RU[Japanese]HA[3])"), 0
    for _ in range(4):
        state = state.play_all(player.analyze(state, nodes=20, playing=True).pv[:2])
        kept += player._context.tree.root["visits"] > 20
    assert kept


def test_a_position_brings_its_own_board():
    analysis = zero().analyze(GO.position("(;SZ[11];B[dd])"), nodes=3)
    assert len(analysis.ownership) == len(analysis.policy) == 121


def test_a_network_that_learnt_from_people_takes_dead_stones_and_then_passes():
    imitator = pf.player(f"zero:{SHIPPED / 'go-19.onnx'}", GO, seed=1, memory=32)
    state, played = position(WALLS + "AW[be]PL[W]", moves=";W[]"), []
    while state.outcome is None:
        played.append(imitator.analyze(state, nodes=16).move)
        state = state.play(played[-1])
        state = state if state.outcome else state.play("pass")
    assert sorted(played) == ["A5", "B4", "B6", "C5", "pass"]
    assert states.score(imitator.settle(state)) == 3.5


def test_zero_takes_the_network_that_ships_for_the_positions_own_board():
    game = pf.game("go")
    player, small = pf.player("zero", game, seed=1, memory=32), game.position("(;SZ[9]KM[7.5])")
    assert player.network_for(game.start()).model.name.endswith("go-19.onnx")
    assert player.network_for(small).model.name.endswith("go-9.onnx")
    wanted = pf.player("zero", GO, seed=1, memory=32).analyze(GO.start(), nodes=8)
    assert player.analyze(small, nodes=8).policy == wanted.policy


def test_the_shipped_19x19_network_credits_its_teacher_and_knows_a_large_lead():
    game = pf.game("go")
    best = pf.player("best", game, seed=1, memory=32, mix=0)
    made = best.model.card.made
    assert made["model_labelled"] == ["policy", "value", "score", "ownership"]
    assert not [name for name in made["files"] if "8" in name]
    state = game.start().play_all("Q16 A1 D4 T1 Q4 A19 D16 T19 K16 B1 K4 S1")
    assert best.analyze(state, nodes=1).score.points > 15
