import sys

import pytest
from support import random_game

import plyforge as pf
from plyforge.errors import PlayerFault


@pytest.fixture
def bot(tmp_path):
    made = []

    def make(code, game="connect4", **options):
        (tmp_path / "bot.py").write_text(code, encoding="utf-8")
        spec = f"py:{tmp_path / 'bot.py'}"
        made.append(pf.player(spec, pf.game(game), log=tmp_path / "log", **options))
        return made[-1]

    yield make
    for player in made:
        player.close()


def move(player, position=None, **limits):
    state = player.game.start() if position is None else player.game.position(position)
    return player.analyze(state, **limits).move


def test_the_tictactoe_form_sees_rows_from_the_top(bot):
    code = "def best_move(board, me):\n assert board + [me] == list('XO..X....O')\n return 8"
    assert move(bot(code, "tictactoe"), "XO..X....") == "c1"


@pytest.mark.parametrize("position", ["44531", "......./......./......./......./...O.../X.OXX.."])
def test_the_connect_four_form_sees_columns_from_the_bottom(bot, position):
    columns = [["X"], [], ["O"], ["X", "O"], ["X"], [], []]
    code = f"def choose(board, me, depth=4):\n assert (board, me) == ({columns}, 'O')\n return 6"
    assert move(bot(code), position) == "7"


def test_out_of_its_book_a_bot_still_has_its_own_default_time(bot, tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.players.bots.player.DEFAULT_SECONDS", 0.05)
    (tmp_path / "lines.txt").write_text("4")
    player = bot("import time\ndef choose(board, me): time.sleep(60)", book=tmp_path / "lines.txt")
    assert move(player) == "4"
    with pytest.raises(PlayerFault, match=r"time of 0\.05 s"):
        move(player, "44")


def test_the_classroom_forms_do_not_wait_for_plyforge_to_load(bot):
    code = "import sys\ndef choose(board, me): return len({'numpy', 'plyforge'} & set(sys.modules))"
    assert move(bot(code)) == "1"


def test_a_bot_gets_the_whole_state_through_games_and_jumps(bot, tmp_path):
    code = "def choose(state, depth=3):\n print(*state.moves)\n return state.legal_moves()[-1]"
    player = bot(code)
    games = [list(random_game(player.game.start(), seed))[:-1] for seed in (1, 2)]
    states = games[0][::2] + games[1][::7] + games[0][3:4]
    assert [player.analyze(s).move for s in states] == [s.legal_moves()[-1] for s in states]
    player.close()
    assert (tmp_path / "log").read_text().splitlines() == [" ".join(s.moves) for s in states]


def test_a_bot_is_an_ordinary_script_that_may_print_freely(bot, tmp_path):
    (tmp_path / "helper.py").write_text("COLUMN = 2")
    (tmp_path / "statistics.py").write_text("raise SystemExit('a classmate')")
    code = """
import dataclasses, os, statistics, sys, helper
import numpy as np
@dataclasses.dataclass
class Node:
    depth: "int"
print("loading é", end="")
def choose(board, me):
    os.write(1, b'{"answer": [0, "0"]}\\n\\xff' * 50_000)
    return np.int64(helper.COLUMN)
if __name__ == "__main__":
    input("Your move?")
"""
    assert move(bot(code)) == "3"
    assert not (tmp_path / "__pycache__").exists()


def test_a_seed_repeats_a_bots_random_choices(bot):
    code = "import random\ndef choose(board, me): return random.randrange(7)"
    runs = [[move(p) for _ in range(12)] for p in (bot(code, seed=seed) for seed in (1, 1, 2))]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("body", "reason", "words"),
    [
        ("return 1 // 0", "crash", "line 3 with ZeroDivisionError"),
        ("return choose(board, me)", "crash", "RecursionError"),
        ("sys.exit(3)", "crash", "SystemExit"),
        ("os._exit(3)", "crash", "status 3"),
        ("return int(input())", "crash", "EOFError"),
        ("while True: print('x' * 10_000)", "flood", "printed more than"),
        ("return 0", "illegal-move", "no room"),
        ("return -1", "illegal-move", "from 0 to 6"),
        ("return True", "illegal-move", "returned True"),
        ("return '3'", "illegal-move", "returned '3'"),
        ("pass", "illegal-move", "returned None"),
    ],
)
def test_a_mistake_is_a_fault_with_its_reason(bot, body, reason, words):
    player = bot(f"import os, sys\ndef choose(board, me):\n {body}")
    with pytest.raises(PlayerFault, match=words) as fault:
        move(player, "111111", time=30)
    assert fault.value.reason == reason


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def choose(board, me:", "SyntaxError"),
        ("import no_such_module", "ModuleNotFoundError"),
        ("def best_move(board, player): return 0", r"no function choose\(board, me\)"),
    ],
)
def test_a_file_that_cannot_play_says_why(bot, code, words):
    with pytest.raises(PlayerFault, match=words):
        bot(code).prepare()


def test_after_a_hang_the_next_game_starts_afresh(bot):
    player = bot("def choose(board, me):\n while board[0]: pass\n return 1")
    with pytest.raises(PlayerFault, match="time") as fault:
        move(player, "1", clock=pf.Clock(0.3))
    assert fault.value.reason == "time"
    assert move(player) == "2"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited(bot):
    code = "def choose(board, me):\n hoard = bytes(100 * 2**20)\n return 0"
    assert move(bot(code)) == "1"
    with pytest.raises(PlayerFault, match="64 MB") as fault:
        move(bot(code, memory=64))
    assert fault.value.reason == "memory"


def test_a_missing_file_is_bad_input():
    with pytest.raises(pf.InputError, match="no bot file"):
        pf.player("py:no/such.py", pf.game("connect4"))
