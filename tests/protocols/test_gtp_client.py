import shlex

import pytest
from katago_reference import CONFIG, G170
from support import data, program

import plyforge as pf
from plyforge.core.specs import Spec
from plyforge.errors import PlayerFault

GO = "go:size=9"


def test_the_engine_is_told_only_what_is_new(mock):
    player = mock("gtp", GO, "genmove:loading...||=7 c3|/= PASS|/= Resign|")
    state = player.game.start().play("E5")
    assert player.analyze(state, clock=pf.Clock(60.7)).move == "C3"
    assert mock.heard()[2:] == [
        *("boardsize 9", "clear_board", "komi 7.5", "play b E5"),
        *("time_settings 61 0 0", "time_left w 60 0", "genmove w"),
    ]
    assert player.analyze(state.play_all("C3 G7"), clock=pf.Clock(50)).move == "pass"
    assert mock.heard() == ["play b G7", "time_left w 50 0", "genmove w"]
    assert player.analyze(state, time=2).resign
    assert mock.heard()[1:] == [
        *("clear_board", "komi 7.5", "play b E5"),
        *("time_settings 0 2 1", "time_left w 2 1", "genmove w"),
    ]


@pytest.mark.parametrize(
    ("sgf", "commands"),
    [
        ("(;SZ[9]HA[2]KM[0.5]AB[cg][gc])", ["komi 0.5", "set_free_handicap C3 G7"]),
        ("(;SZ[5]AB[aa]AW[ee];W[cc];W[bb])", ["play b A5", "play w E1", "play w C3", "play w B4"]),
        ("(;SZ[5];B[aa];W[bb];AE[aa];B[cc])", ["komi 7.5", "play w B4", "play b C3"]),
    ],
)
def test_stones_that_were_set_up(mock, sgf, commands):
    player = mock("gtp", GO, "genmove:= pass|")
    assert player.analyze(player.game.position(sgf)).move == "pass"
    on_the_board = [line for line in mock.heard() if not line.startswith(("time_", "genmove"))]
    assert on_the_board[-len(commands) :] == commands


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("genmove:= E5|", "illegal-move"),
        ("genmove:? no idea|", "protocol"),
        ("play:? illegal move|", "protocol"),
        ("time_settings:? never|", "protocol"),
        ("time_left:? never|", "protocol"),
        ("genmove:EXIT", "crash"),
        ("genmove:= C3|HANG", "time"),
    ],
)
def test_a_fault_has_a_reason(mock, script, reason):
    player = mock("gtp", GO, script, timeout=2 if reason == "time" else 60)
    with pytest.raises(PlayerFault) as caught:
        player.analyze(player.game.start().play("E5"), time=0.1)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("known", "rules", "command"),
    [
        ("kgs-rules|kata-set-rules", "tromp-taylor", "kata-set-rules tromp-taylor"),
        ("kata-set-rules", "chinese", "kata-set-rules chinese-kgs"),
        ("kgs-rules", "tromp-taylor", "kgs-rules new_zealand"),
    ],
)
def test_rules_are_named_in_the_engines_words_and_may_not_be_refused(mock, known, rules, command):
    script = f"list_commands:= {known}|", f"{command.split()[0]}:? unknown rules|"
    with pytest.raises(PlayerFault, match=f"refused '{command}': unknown rules"):
        mock("gtp", f"{GO},rules={rules}", *script).prepare()


def test_an_engine_with_no_clock_plays_with_a_warning(mock, caplog):
    player = mock("gtp", GO, "list_commands:= play|", "time_settings:? unknown|", "genmove:= E5|")
    assert [player.analyze(player.game.start(), time=time).move for time in (1, 2)] == ["E5"] * 2
    assert caplog.text.count("does not know its time") == 1


def test_katago_accepts_all_that_it_is_told(tmp_path):
    config, log = tmp_path / "gtp.cfg", tmp_path / "log"
    settings = CONFIG | {"maxVisits": 2, "defaultBoardSize": 9}
    config.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    command = [program("katago"), "gtp", "-model", str(data(G170)), "-config", str(config)]
    game = pf.game(GO)
    with pf.player(str(Spec("gtp", shlex.join(command), {})), game, log=log) as player:
        for sgf, clock in [
            ("(;SZ[9]RU[Tromp-Taylor])", pf.Clock(60, 1)),
            ("(;SZ[9]RU[Japanese]AB[cc]AW[gg])", pf.Clock(60, moves_to_go=20)),
            ("(;SZ[9]RU[AGA]HA[2]AB[cc][gg])", pf.Clock(0, byoyomi=10)),
            ("(;SZ[9]RU[Chinese]AB[cc][gg])", pf.Clock(60)),
        ]:
            player.analyze(game.position(sgf), clock=clock)
    told = log.read_text()
    assert "> set_position b C7 w G3" in told
    assert told.count("> kata-set-rule whiteHandicapBonus 0") == 1, "those two are no handicap"


def test_what_gtp_cannot_say_is_refused(mock):
    with pytest.raises(pf.OptionError, match="cannot limit nodes"):
        mock("gtp", GO, nodes=5)
    with pytest.raises(pf.OptionError, match="uci:COMMAND"):
        mock("gtp", "chess")
    player = mock("gtp", "tictactoe")
    with pytest.raises(pf.InputError, match="kept to some moves"):
        player.analyze(player.game.start(), moves=["b2"])
    with pytest.raises(pf.InputError, match="from the start"):
        player.analyze(player.game.position("X........"))


def test_gnu_go_plays():
    program("gnugo")
    game = pf.game(GO)
    with pf.player("gtp:gnugo --mode gtp --level 1", game) as player:
        assert player.analyze(game.start(), time=5).move != "pass"
