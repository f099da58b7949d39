"""KataGo's raw output and ours, side by side. The tests and the benchmarks share this."""

import contextlib
import json
import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import plyforge as pf
from plyforge.core.inference import encode_states, move_indices
from plyforge.games.go import states
from plyforge.games.go.settings import RULE_SETS

G170 = "go/networks/g170-b6c96-s175395328-d26788732.bin.gz"
TRANSFORMERS = ("b7c96h3tfrs-test5-cnorm", "b7c96h6kv3qk32v16tflrs-fson-bnh", "b10c384h6nbttflrs")
# KataGo's plain `chinese` has no superko.
RULES = {name: name for name in RULE_SETS} | {"chinese": "chinese-kgs"}
CONFIG = {
    "rules": "chinese",
    "numSearchThreads": 1,
    "numEigenThreadsPerModel": 1,
    "resignThreshold": -0.99,
    "allowResignation": "false",
    "ponderingEnabled": "false",
    "logAllGTPCommunication": "false",
    "logSearchInfo": "false",
    "assumeMultipleStartingBlackMovesAreHandicap": "false",
}


@contextlib.contextmanager
def gtp(*command, folder=None):
    """Yields a function from a GTP command to its answer. It has the engine's `pid`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), cwd=folder, text=True, **pipes) as engine:

        def ask(line):
            print(line, file=engine.stdin, flush=True)
            answer = ""
            while (read := engine.stdout.readline()).strip():
                answer += read
            assert answer.startswith("="), f"{line}: {answer}"
            return answer[1:].strip()

        ask.pid = engine.pid
        yield ask


@contextlib.contextmanager
def katago(program, model, **settings):
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "gtp.cfg"
        config.write_text("".join(f"{k} = {v}\n" for k, v in (CONFIG | settings).items()))
        with gtp(program, "gtp", "-model", model, "-config", config, folder=folder) as ask:
            yield ask


def commands_for(state):
    """GTP commands that reach a state from an empty board or handicap stones."""
    first, *later = state.history()
    settings = states.settings_of(state)
    yield f"boardsize {settings.size}"
    yield "clear_board"
    yield f"kata-set-rules {RULES[settings.rules]}"
    yield f"komi {settings.komi}"
    if settings.handicap:
        yield f"set_free_handicap {' '.join(states.stones(first, 'first'))}"
    for after in later:
        yield f"play {'b' if after.to_move == 'second' else 'w'} {after.last_move}"


def parse_raw(text):
    """One symmetry of `kata-raw-nn`, as an array for each key. The pass ends the policy."""
    values = {}
    for word in text.split():
        if word[0].islower() and word != "nan":
            numbers = values[word] = []
        else:
            numbers.append(float(word))
    values["policy"] += values.pop("policyPass")
    return {key: np.array(numbers) for key, numbers in values.items()}


def theirs(ask, state, symmetry=0):
    for command in commands_for(state):
        ask(command)
    return parse_raw(ask(f"kata-raw-nn {symmetry}"))


def recorded(path, network):
    """Yield each state that a file of references has for a network, and KataGo's output."""
    for entry in map(json.loads, Path(path).read_text().splitlines()):
        if entry["network"] == f"{network}.bin.gz":
            game = pf.game("go", **{key: entry[key] for key in ("size", "rules", "komi")})
            raw = entry["raw"]
            raw["policy"].append(raw.pop("policyPass"))
            state = game.start().play_all([move for _, move in entry["moves"]])
            yield state, {key: np.array(numbers, float) for key, numbers in raw.items()}


def ours(network, state):
    forecasts = network.evaluate(*encode_states(network.encoding, [state]))
    legal = move_indices(network.encoding, state)
    weights = np.exp(forecasts.policy[0, legal] - forecasts.policy[0, legal].max())
    policy = np.full(network.encoding.policy_size, np.nan)
    policy[legal] = weights / weights.sum()
    sign = 1 if state.to_move == "second" else -1
    win, annulled, loss = forecasts.value[0, ::sign]
    found = {"policy": policy, "whiteWin": win, "whiteLoss": loss, "noResult": annulled}
    if forecasts.score is not None:
        found["whiteLead"] = sign * forecasts.score[0, 0]
        found["whiteOwnership"] = sign * forecasts.ownership[0]
    return found


def differences(one, other):
    """The largest difference under each of the first's keys. Both must forbid the same moves."""
    assert (np.isnan(one["policy"]) == np.isnan(other["policy"])).all()
    return {key: float(np.nanmax(np.abs(one[key] - other[key]))) for key in one}


def real_games(archive, seed, with_handicap=False):
    """Yield each game of an archive of SGF files as its states, under rules drawn at random."""
    chance = random.Random(seed)
    for record in pf.read_records(archive, on_error=lambda error: None):
        if with_handicap and not record.state_at(0).record.handicap:
            continue
        try:
            line = _replayed(record, chance.choice(list(RULES)))
        except pf.InputError:  # set-up stones, or a move that these rules forbid
            continue
        yield line


def _replayed(record, rules):
    start = record.state_at(0)
    settings, black = states.settings_of(start), states.stones(start, "first")
    if states.stones(start, "second") or len(black) == 1:
        raise pf.InputError("not a game from the start")
    komi = round(2 * settings.komi) / 2
    state = states.empty_board(start.game, states.GoSettings(settings.size, rules, 0, komi))
    state = states.with_handicap(state, black) if black else state
    for move in record.moves:
        state = state.play(move)
    return [each for each in state.history() if each.outcome is None]
