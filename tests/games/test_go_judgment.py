"""What Go knows beyond its rules: ladders, life and death, rollouts, passing and resigning."""

import pytest
from go_diagrams import GO, diagram, is_laddered
from support import random_game

import plyforge as pf
from plyforge.core.rollouts import Playout
from plyforge.games.go import states
from plyforge.games.go.board import BLACK, EMPTY, WHITE
from plyforge.games.go.life import status
from plyforge.games.go.life.benson import pass_alive_area
from plyforge.games.go.playouts.heuristics import playout_move
from plyforge.games.go.points import POINT_NAMED, SIDEWAYS, name_of


def test_a_ladder_crosses_the_board_unless_it_is_broken():
    ladder = "(;AB[cp][dq][eq]AW[dp]{})"
    assert is_laddered(GO.position(ladder.format("")), "D4")
    assert not is_laddered(GO.position(ladder.format("[pd]")), "D4")
    assert is_laddered(GO.position(ladder.format("[pp]")), "D4")


def chain_liberties(state, stone):
    """A chain's liberties, and the stones beside it."""
    colours, chain = state.record.colour.tolist(), [POINT_NAMED[stone]]
    beside = set()
    for point in chain:
        fresh = {point + step for step in SIDEWAYS} - beside - {chain[0]}
        chain += [p for p in fresh if colours[p] == colours[point]]
        beside |= fresh
    enemy = BLACK + WHITE - colours[chain[0]]
    liberties = {name_of(point) for point in beside if colours[point] == EMPTY}
    return liberties, [point for point in beside if colours[point] == enemy]


def plain_ladder(state, stone, side, is_prey_to_move):
    """Whether the prey dies, by trying every atari and every answer through `State`."""
    if stone not in states.stones(state, side):
        return True
    moves, stones_beside = chain_liberties(state, stone)
    if len(moves) > (1 if is_prey_to_move else 2) or (len(moves) == 1 and not is_prey_to_move):
        return len(moves) == 1
    if is_prey_to_move:
        escapes = (chain_liberties(state, name_of(point))[0] for point in stones_beside)
        moves = moves.union(*(liberties for liberties in escapes if len(liberties) == 1))
    hunter = "first" if side == "second" else "second"
    state = states.with_turn(state, side if is_prey_to_move else hunter)
    replies = map(state.play, sorted(moves.intersection(state.legal_moves())))
    deaths = (plain_ladder(reply, stone, side, not is_prey_to_move) for reply in replies)
    return all(deaths) if is_prey_to_move else any(deaths)


def test_ladders_agree_with_the_plain_reader():
    verdicts = []
    for seed in range(30):
        *_, state = random_game(GO.position("(;SZ[9]RU[Japanese])"), seed, plies=36)
        for side in ("first", "second"):
            for stone in states.stones(state, side):
                count = len(chain_liberties(state, stone)[0])
                if count <= 2:
                    verdicts.append(plain_ladder(state, stone, side, count == 1))
                    assert is_laddered(state, stone) == verdicts[-1], (seed, stone)
    assert min(verdicts.count(True), verdicts.count(False)) > 30


def test_pass_alive_needs_two_eyes():
    pos = diagram(".X.X. XXXX. ..... OOOO. ...O.").record
    assert len(pass_alive_area(pos, BLACK)) == 6 + 2
    assert pass_alive_area(pos, WHITE) == set()


def test_pass_alive_stones_survive_any_attack():
    survivors = 0
    for seed in range(40):
        *_, state = random_game(GO.position("(;SZ[5])"), seed, plies=22)
        alive = set(map(name_of, pass_alive_area(state.record, BLACK)))
        alive &= set(states.stones(state, "first"))
        for turn in range(60 if alive else 0):
            moves = (state := states.with_turn(state, "second")).legal_moves()
            state = state.play(moves[turn * 7 % len(moves)])
        assert alive <= set(states.stones(state, "first"))
        survivors += len(alive)
    assert survivors


def test_dead_stones_and_seki_are_proposed():
    one_dead = GO.position("(;SZ[5]KM[0]AB[ca:ce]AW[da:de][ac];B[];W[])")
    assert (status.dead_stones(one_dead), status.seki_stones(one_dead)) == (["A3"], [])
    assert one_dead.settle().outcome == pf.Outcome("first", "dead-stones-agreed", 5)
    strict = GO.position(one_dead.position.replace("Chinese", "Tromp-Taylor"))
    assert strict.settle().outcome == pf.Outcome("second", "all-stones-alive", 6)
    seki = GO.position("(;SZ[5]KM[0]AB[ba][ab:ce]AW[da][db:ee])")
    assert (status.dead_stones(seki), len(status.seki_stones(seki))) == ([], 22)


def rollout_moves(state, count=200):
    pos, chance = state.record, Playout().chance
    return [name_of(playout_move(pos, chance)) for _ in range(count)]


def test_rollouts_answer_atari():
    state = diagram("....... ....... ...O... ..OX... ....... ....... .......", "second")
    assert rollout_moves(state.play("E4")).count("D3") > 170


def test_rollouts_keep_eyes_and_seki():
    assert set(rollout_moves(diagram(".XXO. XXXOO XXXOO .XXO. XXXOO"))) == {"pass"}
    assert set(rollout_moves(diagram(".X.O. XXXOO XXXOO XXXOO XXXOO"))) == {"pass"}


def test_rollouts_play_legal_moves():
    for seed in range(10):
        state, chance = GO.position("(;SZ[7]RU[Japanese])"), Playout().chance
        chance.seed = seed
        while state.outcome is None and len(state.moves) < 200:
            state = state.play(name_of(playout_move(state.record, chance)))
        assert len(states.stones(state, "first") + states.stones(state, "second")) > 30


@pytest.fixture
def best():
    return pf.player("best:nodes=1500,seed=1", GO)


SETTLED = "..XXO.. X.XOO.O .XXO.O. XX.XOOO .XXXO.. X.XOO.O .XXO.O."
WITH_DEAD = "...XO.. .O.XO.O ...XOO. XXXXO.O ...XOO. .X.XO.O ...XO.."


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_best_passes_when_the_game_is_over(best, rules):
    assert best.analyze(diagram(SETTLED, rules=rules)).move == "pass"
    moves = [line.move for line in best.analyze(diagram(SETTLED, rules=rules), multipv=3).lines]
    assert (moves[0], len(set(moves))) == ("pass", 3)


def test_the_rollout_player_ends_a_won_game_when_the_opponent_passes():
    best = pf.player(GO.description.best_by_rollouts, GO, nodes=1500, seed=1)
    analysis = best.analyze(GO.position("(;SZ[9];B[ee];W[])"))
    assert (analysis.move, analysis.score.result) == ("pass", "win")


def test_best_leaves_dead_stones_where_capturing_them_costs_points(best):
    state = diagram(WITH_DEAD, "second", "japanese").play("pass")
    assert best.analyze(state).move == "pass"


@pytest.mark.parametrize("rules", ["chinese", "tromp-taylor"])
def test_best_captures_dead_stones_that_would_cost_it_the_game(best, rules):
    state = diagram(WITH_DEAD, rules=rules, komi=6.5)
    while state.outcome is None:
        state = state.play(best.analyze(state).move if state.to_move == "first" else "pass")
    assert state.outcome.winner == "first"


def test_best_resigns_when_lost_but_not_at_the_start_of_a_handicap_game(best):
    assert best.analyze(diagram(WITH_DEAD.replace("XO.. .O", "X... .O"), komi=30)).resign
    assert not best.analyze(GO.position("(;SZ[9]HA[9])")).resign


def test_best_kills_at_the_vital_point(best):
    state = diagram("...OX.. OOOOX.X XXXXX.. ..X.... ....X.. .X..... .......", komi=40)
    analysis = best.analyze(state)
    assert analysis.move == "B7"
    assert analysis.score.points > 0


def test_best_beats_plain_uct_with_more_nodes():
    game = pf.game("go:size=7,komi=0.5")
    players = {"first": pf.player("mcts:nodes=900,seed=1", game)}
    players["second"] = pf.player("best:nodes=300,seed=1", game)
    state = game.start()
    while state.outcome is None:
        state = state.play(players[state.to_move].analyze(state).move)
    assert state.outcome.winner == "second"


@pytest.mark.parametrize("player", ["best", "mcts", "alphabeta"])
@pytest.mark.parametrize("rules", ["chinese", "japanese", "tromp-taylor"])
def test_a_pass_is_no_proven_win_by_a_dead_stone(rules, player):
    game = pf.game("go", size=5, komi=0.5, rules=rules)
    state = game.position("(;SZ[5]AB[ca:ce]AW[da:de][ac];B[])")  # White's A3 is dead
    seen = []
    with pf.player(player, game, seed=1, memory=1) as searcher:
        seen.append(searcher.analyze(state, nodes=2000, on_update=seen.append))
        seen.append(searcher.analyze(state, nodes=2000, multipv=30))
        passing = searcher.analyze(state, nodes=2000, moves=["pass"]).score
    if rules == "tromp-taylor":
        assert (seen[-2].move, passing.result) == ("pass", "win")
    else:
        assert not any(line.score.result == "win" for found in seen for line in found.lines)
        assert (passing.proven, passing.points) == (False, -4.5 if rules == "chinese" else -5.5)
