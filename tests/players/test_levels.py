"""Levels: their work, their variety, their kind of mistake, and their manners at Go."""

import random

import pytest
from support import ROOT

import plyforge as pf
from plyforge.core.description import LEVELS
from plyforge.players.levels import level_config
from plyforge.players.move_sampling import MoveSampler, PolicySampler

CHESS = pf.game("chess")
OWN_GAMES = [str(ROOT / "examples" / name) for name in ("nim.py", "chomp.py")]
PLAIN_WITH_EVALUATION = """
class Position:
    def __init__(self):
        self.left, self.turn = 9, 0

    def moves(self):
        return [n for n in (1, 2, 3) if n <= self.left]

    def play(self, move):
        self.left, self.turn = self.left - move, 1 - self.turn

    def to_move(self):
        return self.turn

    def outcome(self):
        from plyforge.rules import ONGOING

        return ONGOING

    def evaluate(self):
        return 0
"""


def played(player, plies=400):
    state = player.game.start()
    while state.outcome is None and len(state.moves) < plies:
        state = state.play(player.analyze(state).move)
    return state


def choices(level, state, count=30):
    players = (pf.player(f"level:{level}", state.game, seed=seed) for seed in range(count))
    return {state.label(player.analyze(state).move) for player in players}


@pytest.mark.parametrize("spec", [*pf.game_names(), "go:size=9", "go:size=7", *OWN_GAMES])
def test_each_level_of_each_game_can_be_made_and_works_harder_than_the_last(spec):
    game = pf.game(spec)
    for level in range(1, LEVELS + 1):
        assert pf.player(f"level:{level}", game).caps.time is None
    for level in range(1, LEVELS):
        lower, higher = level_config(game, level), level_config(game, level + 1)
        assert lower.spec != higher.spec or lower.limits.nodes < higher.limits.nodes


@pytest.mark.parametrize("spec", ["chess", "connect4", "go:size=7", *OWN_GAMES])
def test_a_seed_repeats_a_game_and_no_seed_varies_it(spec):
    game = pf.game(spec)
    one, other = (played(pf.player("level:2", game, seed=5), 12).moves for _ in range(2))
    assert one == other
    player, games = pf.player("level:1", game), set()
    for _ in range(12):
        player.new_game()
        games.add(tuple(played(player, 8).moves))
    assert len(games) > 1


@pytest.mark.parametrize("size", [7, 9, 19])
def test_only_the_upper_levels_of_large_boards_search_with_a_network_and_it_is_not_bests(size):
    game = pf.game("go", size=size)
    assert "rollouts=game" in level_config(game, 5).spec
    assert ("shipped=professional" if size >= 13 else "rollouts=game") in level_config(game, 6).spec


@pytest.mark.parametrize(
    ("options", "kind"), [({}, "zero"), ({"komi": -20}, "mcts"), ({"handicap": 3}, "mcts")]
)
def test_best_uses_the_9x9_network_only_in_games_like_those_that_it_learnt_from(options, kind):
    assert pf.game("go", size=9, **options).best.startswith(kind)


def test_plain_rules_with_an_evaluation(tmp_path):
    (tmp_path / "matches.py").write_text(PLAIN_WITH_EVALUATION)
    start = pf.game(str(tmp_path / "matches.py")).start()
    assert choices(1, start) == {"1", "2", "3"}
    assert choices(8, start, count=5) == {"1"}


@pytest.mark.parametrize("spec", ["level", "level:0", "level:11", "level:easy", "level:2.5"])
def test_there_are_ten_levels(spec):
    with pytest.raises(pf.OptionError, match=r"from 1 to 10|level:N"):
        pf.player(spec, CHESS)


@pytest.mark.parametrize(("elo", "share"), [(1135, 0), (1245, 1 / 3), (1465, 1)])
def test_a_rating_shares_the_moves_between_the_levels_around_it(elo, share):
    player = pf.player(f"level:elo={elo}", CHESS, seed=1)
    depths = [player.analyze(CHESS.start()).depth for _ in range(60)]
    assert set(depths) <= {2, 1}, "the depths of levels 2 and 3"
    assert depths.count(1) / 60 == pytest.approx(share, abs=0.15 if 0 < share < 1 else 0)


@pytest.mark.parametrize(
    ("spec", "game", "words"),
    [
        ("level:elo=500", "chess", "from 914 to 2461"),
        ("level:3,elo=1500", "chess", "level:N or level:elo="),
        ("level:elo=1500", "tictactoe", "have no ratings"),
    ],
)
def test_a_rating_that_was_not_measured_is_refused(spec, game, words):
    with pytest.raises(pf.OptionError, match=words):
        pf.player(spec, game)


def test_more_time_changes_nothing_but_a_tighter_limit_holds():
    def answer(spec, **limits):
        analysis = pf.player(spec, CHESS, seed=1).analyze(CHESS.start(), **limits)
        return analysis.move, analysis.nodes

    assert answer("level:6") == answer("level:6", time=600) == answer("level:6,nodes=1e9")
    assert answer("level:6,nodes=500")[1] <= 500
    assert answer("level:6", nodes=500)[1] <= 500


def test_low_levels_miss_what_lies_deeper_and_nothing_else():
    mate_in_one = CHESS.position("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    assert choices(1, mate_in_one) == {"Ra8#"}
    loose_queen = CHESS.start().play_all("e4 e5 Nf3 Qh4")
    assert choices(1, loose_queen) == {"Nxh4"}
    poisoned = CHESS.position("3r2k1/5ppp/8/8/n7/8/5PPP/R5K1 w - - 0 1")
    assert choices(1, poisoned) == {"Rxa4"}
    assert "Rxa4" not in choices(4, poisoned)


def test_level_3_plays_out_captures_but_overlooks_a_quiet_mate():
    guarded_pawn = CHESS.position("4k3/8/4p3/3p4/8/8/3Q4/4K3 w - - 0 1")
    assert "Qxd5" in choices(1, guarded_pawn)
    assert "Qxd5" not in choices(3, guarded_pawn)
    poisoned = CHESS.position("3r2k1/5ppp/8/8/n7/8/5PPP/R5K1 w - - 0 1")
    assert choices(3, poisoned) == {"Rxa4"}


def test_levels_vary_among_good_first_moves():
    assert len(choices(3, CHESS.start())) > 2
    assert len(choices(6, CHESS.start(), count=12)) > 1


@pytest.mark.parametrize("level", [8, LEVELS])
def test_the_top_levels_vary_in_the_opening_and_then_search_one_line(level):
    start, its = CHESS.start(), level_config(CHESS, level)
    assert len(choices(f"{level},nodes=30000", start, count=8)) > 1
    late = start.play_all("e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6")
    set_up = CHESS.position(late.position)
    assert [its.sampler_in(state).choices for state in (late.previous, late, set_up)] == [3, 1, 1]
    assert choices(f"{level},nodes=30000", start.play_all("e4 e5 Nf3 Qh4"), count=4) == {"Nxh4"}


def test_the_choice_keeps_within_the_margin():
    def chosen(*scores):
        lines = [pf.Line([str(number)], score) for number, score in enumerate(scores)]
        variety, chance = MoveSampler(len(lines), 0.2), random.Random(1)
        return {variety.choose(lines, chance).move for _ in range(200)}

    proof = pf.Score.proof
    assert chosen(pf.Score(0.1), pf.Score(0.0), pf.Score(-0.15), proof("loss")) == {"0", "1"}
    assert chosen(pf.Score(0.98), pf.Score(0.9)) == {"0"}
    assert chosen(pf.Score(1.0), pf.Score(1.0)) == {"0"}
    assert chosen(proof("win", 3), proof("win", 3), proof("win", 5)) == {"0", "1"}


def test_the_lines_that_were_asked_for_come_back():
    player = pf.player("level:1", CHESS)
    assert [len(player.analyze(CHESS.start(), multipv=n).lines) for n in (1, 12)] == [1, 12]
    assert player.analyze(CHESS.start(), moves="a3 h3").move in ("a2a3", "h2h3")


def test_the_top_level_never_loses_tic_tac_toe():
    results = pf.tournament("tictactoe", ["level:10", "level:1"], games=20, seed=1)
    assert min(game.points("level:10") for game in results.games) == 0.5


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
@pytest.mark.parametrize("level", [1, 3])
def test_go_is_played_out_and_ended_by_passing(level, rules):
    end = played(pf.player(f"level:{level}", pf.game("go", size=7, rules=rules), seed=level))
    assert end.moves[-2:] == ["pass", "pass"]
    assert 20 < end.moves.index("pass") < len(end.moves) < 150


def test_a_low_level_resigns_a_hopeless_game_of_go_but_not_at_first_sight():
    game = pf.game("go:size=7")
    lost = game.position("(;SZ[7]KM[7.5]AW[ba:bg][ab][ad][af][da:dg][fa:fg]PL[B])")
    player = pf.player("level:2", game, seed=1)
    verdicts = [player.analyze(lost, moves="C4 E4 G4").resign for _ in range(6)]
    assert (verdicts[0], verdicts[-1]) == (False, True)
    assert not player.analyze(game.start()).resign


@pytest.mark.parametrize("size", [7, 19])
def test_the_lowest_level_of_go_opens_away_from_the_edge(size):
    for seed in range(3):
        moves = played(pf.player("level:1", pf.game("go", size=size), seed=seed), size // 2).moves
        columns = "A", "ABCDEFGHJKLMNOPQRST"[size - 1]
        assert not [m for m in moves if m[0] in columns or int(m[1:]) in (1, size)]


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_low_level_finishes_a_game_on_a_tiny_board(size):
    assert played(pf.player("level:1", pf.game("go", size=size), seed=1)).outcome is not None


def test_a_low_level_of_go_keeps_its_eyes():
    game = pf.game("go:size=7")
    two_eyes = game.position("(;SZ[7]AB[ba:bg][aa][ac:ae][ag]AW[ca:cg][ea:eg]PL[B])")
    assert not choices(1, two_eyes) & {"A6", "A2"}


def test_a_low_level_of_go_keeps_to_the_moves_and_the_board_that_it_is_given():
    game = pf.game("go:size=7")
    player = pf.player("level:3", game, seed=1)
    assert player.analyze(game.start(), moves="A1 A2").move in ("A1", "A2")
    assert player.analyze(game.start(), moves="pass").move == "pass"
    larger = game.position("(;SZ[9])")
    assert player.analyze(larger).move in larger.legal_moves()


def test_the_policy_is_sampled_only_among_plausible_moves():
    logits, chance = {"a": 0.0, "b": -1.0, "c": -2.0, "d": -9.0}, random.Random(1)
    assert set(PolicySampler(2, 3.0, draws=200).draw(logits, chance)) == {"a", "b"}
    assert set(PolicySampler(9, 9.0, draws=200).draw(logits, chance)) == {"a", "b", "c"}
    assert PolicySampler(9, 0.01).draw(logits, chance, at_least=2) == ["a", "b"]
    assert PolicySampler(9, 1.0).draw({}, chance) == []
