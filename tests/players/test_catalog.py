import pytest

import plyforge as pf

CONNECT4 = pf.game("connect4")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("alfabeta", "did you mean 'alphabeta'"),
        ("alphabeta:speed=9", "unknown alphabeta option 'speed'"),
        ("alphabeta:4", "key=value"),
        ("alphabeta:depth=0", "greater than zero"),
        ("alphabeta:killers=maybe", "on or off"),
        ("alphabeta:depth=2.5", "a whole number"),
        ("alphabeta:nodes=inf", "a whole number"),
        ("py", "py:FILE"),
        ("uci:stockfish", "plays chess"),
    ],
)
def test_bad_players_are_refused(spec, cause):
    with pytest.raises(pf.OptionError, match=cause):
        pf.player(spec, CONNECT4)


def test_a_players_own_limits_hold_within_the_callers():
    player = pf.player("alphabeta:depth=3,name=Shallow", CONNECT4)
    assert player.name == "Shallow"
    assert player.analyze(CONNECT4.start(), depth=9).depth == 3
    assert player.analyze(CONNECT4.start(), depth=2).depth == 2


def test_a_player_refuses_another_game_and_a_finished_one():
    player = pf.player("random", CONNECT4)
    with pytest.raises(pf.InputError, match="not tictactoe"):
        player.analyze(pf.game("tictactoe").start())
    with pytest.raises(pf.GameOverError, match="X wins"):
        player.analyze(CONNECT4.position("1212121"))


def test_a_seed_repeats_random_play():
    def moves(seed):
        player = pf.player("random", CONNECT4, seed=seed)
        return [player.analyze(CONNECT4.start()).move for _ in range(20)]

    assert moves(1) == moves(1) != moves(2)


@pytest.mark.parametrize(
    ("spec", "position", "move"),
    [("first", "111111", "2"), ("tactician", "575757", "5"), ("tactician", "57575", "5")],
)
def test_sparring_players(spec, position, move):
    for seed in range(5):
        assert (
            pf.player(spec, CONNECT4, seed=seed).analyze(CONNECT4.position(position)).move == move
        )


@pytest.mark.parametrize(("position", "expected"), [("33445", "26"), ("43332241", "1234567")])
def test_the_tactician_blocks_one_of_two_threats_and_foresees_none(position, expected):
    state = pf.game("connect4").position(position)
    tactician = pf.player("tactician", state.game, seed=1)
    assert {tactician.analyze(state).move for _ in range(100)} == set(expected)


def test_a_count_may_be_written_with_an_exponent():
    start = CONNECT4.start()
    assert pf.player("alphabeta:nodes=1e3", CONNECT4).analyze(start).nodes == 1000
    assert pf.player("alphabeta", CONNECT4).analyze(start, nodes=1e3, depth=9e9).nodes == 1000


@pytest.mark.parametrize("spec", ["mcts", "level:10"])
def test_interim_answers_keep_to_the_interval_asked_for(spec):
    player, updates = pf.player(spec, pf.game("go:size=5")), []
    player.update_seconds = 1000
    player.analyze(player.game.start(), time=0.15, on_update=updates.append)
    assert len(updates) == 1


def test_warmup_prepares_the_players_that_compile_something_of_their_own(monkeypatch):
    specs = []

    def noted(spec, game):
        specs.append(spec)
        return pf.player("random", game)

    monkeypatch.setattr("plyforge.players.warmup.player", noted)
    pf.warmup(pf.game("chess"))
    assert {"amateur", "level:1"} < set(specs)


def test_moves_to_choose_among_may_be_one_string():
    chess = pf.game("chess")
    assert pf.player("first", chess).analyze(chess.start(), moves="e4 d4").move == "e2e4"


@pytest.mark.parametrize(
    ("spec", "use"),
    [
        ("tictactoe", lambda game: pf.player("random", game).game),
        ("tictactoe", lambda game: pf.check(game, positions=10)),
        ("tictactoe", lambda game: pf.bench(game, depth=2).nodes),
        ("tictactoe", lambda game: pf.Solver(game).game),
        ("chess", lambda game: pf.open_book(game).game),
        ("chess", lambda game: pf.build_book(game, lines=["e4"]).game),
        ("go:komi=3", lambda game: next(pf.parse_records("(;SZ[9];B[ee])", game)).start),
    ],
)
def test_a_spec_will_do_for_a_game(spec, use):
    assert use(spec) == use(pf.game(spec))
    with pytest.raises(pf.InputError, match="neither a game nor the spec"):
        use(pf.game(spec).start())


def test_a_game_will_not_do_for_a_state():
    game = pf.game("tictactoe")
    for use in pf.player("random", game).analyze, pf.solution, lambda it: pf.perft(it, 1):
        with pytest.raises(pf.InputError, match="is not a State"):
            use(game)


def test_tables_are_found_by_the_name_of_their_game(tmp_path):
    pf.build_endgames("checkers", 2, tmp_path)
    assert pf.open_endgames("checkers", tmp_path).pieces == 2
