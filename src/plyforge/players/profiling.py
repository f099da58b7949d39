"""`profile`: where a game's rules spend their time while a player searches.

It is a sampling profiler. Compiled rules are compiled a second time, to mark each line as they
reach it; for rules in plain Python the interpreter's own frames serve.
"""

import ast
import linecache
import random
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.errors import InputError, OptionError
from plyforge.games.catalog import as_game
from plyforge.games.user.error_location import USERS_PACKAGE
from plyforge.jit import announcing, markers
from plyforge.jit.kernels import marking_lines
from plyforge.jit.markers import Whereabouts
from plyforge.players.catalog import player as make_player

K = TypeVar("K")

DEFAULT_SECONDS = 2.0
MAX_SECONDS = 3600
SEARCH = "(the search)"

_MOVE_SECONDS = 0.02
_SAMPLE_SECONDS = 0.0005
_SHOWN = 8
_WORTH_A_HINT = 0.15
_ONE_AT_A_TIME = threading.Lock()  # a process has only one set of markers

_HINTS_BY_ACTIVITY = {
    "array": "making new arrays. Loop over the cells that matter, or keep the answer in a field "
    "of Position and update it in play()",
    "table": "sets and dicts. An array with an element for each cell is quicker",
    "search": "looking through lists for an item. A set, or an array with an element for each "
    "cell, finds it at once",
    "list": "making lists. Count or test the items as they come, if the list itself is not needed",
    "text": "strings. Work with numbers, and make text only in move_text() and draw()",
}
_HINTS_BY_RULE = {
    "outcome": "It is called after every move. Let play() look for a win only around the move "
    "just made, and keep the result in a field of Position",
    "moves": "If it scans the board, let play() keep what it needs in a field of Position; or "
    "define random_move(), which spares MCTS the whole list",
    "play": "Work out only what the move changes, and look neighbours and lines up in tables "
    "made once at the top of the file",
    "evaluate": "Let play() keep the running totals in fields of Position",
}


@dataclass(frozen=True)
class FunctionTime:
    name: str
    share: float
    """Of all the time, from 0 to 1."""


@dataclass(frozen=True)
class LineTime:
    file: str
    line: int
    function: str
    source: str
    share: float


@dataclass(frozen=True)
class Profile:
    """Where the time went. Each list has the largest share first.

    `rules` are the functions that the search calls, each with all its helpers, and the search
    itself. In `functions` and `lines`, the time in a helper is the helper's.
    """

    game: str
    player: str
    nodes_per_second: int
    samples: int
    rules: list[FunctionTime]
    functions: list[FunctionTime]
    lines: list[LineTime]
    hint: str

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        speed = f"{self.nodes_per_second:,} nodes a second"
        shown = self.lines[:_SHOWN]
        places = [f"{Path(line.file).name}:{line.line}" for line in shown]
        width = max(map(len, places), default=0)
        tables = {
            "Called by the search, with its helpers": [(f.share, f.name) for f in self.rules],
            "Function, without its helpers": [(f.share, f.name) for f in self.functions[:_SHOWN]],
            "Line": [
                (line.share, f"{place:{width}}  {line.source}")
                for line, place in zip(shown, places, strict=True)
            ],
        }
        parts = [f"{self.game} with {self.player}: {speed} on one thread."]
        for title, rows in tables.items():
            body = [f"{share:4.0%}  {text}" for share, text in rows if round(share, 2)]
            parts += ["\n".join([f"Time  {title}", *body])] if body else []
        return "\n\n".join([*parts, self.hint])


def profile(
    game: Game | str, *, player: str | None = None, time: float = DEFAULT_SECONDS, seed: int = 0
) -> Profile:
    """Let a player play against itself for `time` seconds, and see where the rules spend them.

    By default that is alpha-beta if the game has an evaluation, and MCTS if not.
    """
    game = as_game(game)
    if not 0 < time <= MAX_SECONDS:
        raise OptionError(f"time must be above 0 and at most {MAX_SECONDS} seconds, not {time}")
    spec = player or ("alphabeta" if game.best.startswith("alphabeta") else "mcts")
    speed = search_speed(game, spec, seconds=time / 4, seed=seed)
    if speed is None:
        raise InputError(f"{game.name} is over before anyone has a choice, so nothing is searched")
    with _ONE_AT_A_TIME, marking_lines():
        if isinstance(game, CompiledGame):  # a new one, since a game keeps its compiled entries
            game, look = CompiledGame(game.origin, game.rules), markers.whereabouts
        else:
            look = _frames_of(threading.get_ident())
        with make_player(spec, game, seed=seed, threads=1) as searcher:
            with announcing(f"a copy of {game.name} that can be profiled"):
                searcher.prepare()
            markers.clear()
            with _sampling(look) as samples:
                _play(searcher, time, seed)
    return _summary(game, spec, speed, samples)


def search_speed(game: Game, player: str, *, seconds: float, seed: int = 0) -> int | None:
    """Nodes a second on one thread, over whole games; or None if there is nothing to search."""
    with make_player(player, game, seed=seed, threads=1) as searcher:
        searcher.prepare()
        nodes, spent = _play(searcher, seconds, seed, _MOVE_SECONDS / 4)
    return round(nodes / spent) if spent else None


def _play(
    searcher: Player, seconds: float, seed: int, move_seconds: float = _MOVE_SECONDS
) -> tuple[int, float]:
    """Play one game after another. Returns the nodes searched, and the time that they took."""
    dice, games, nodes, spent = random.Random(seed), 0, 0, 0.0
    state, end = searcher.game.start(), time.perf_counter() + seconds
    while time.perf_counter() < end or not (spent or games):
        if state.outcome is not None:
            games += 1
            state = searcher.game.start()
            searcher.new_game()
        elif state.is_chance:
            state = state.play(state.roll(dice))
        else:
            started = time.perf_counter()
            analysis = searcher.analyze(state, time=move_seconds)
            nodes, spent = nodes + analysis.nodes, spent + time.perf_counter() - started
            state = state.play(analysis.move)
    return nodes, spent


@contextmanager
def _sampling(look: Callable[[], Whereabouts | None]) -> Iterator[list[Whereabouts | None]]:
    samples: list[Whereabouts | None] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            samples.append(look())

    sampler = threading.Thread(target=sample, name="plyforge-profiler", daemon=True)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def _frames_of(thread: int) -> Callable[[], Whereabouts | None]:
    def look() -> Whereabouts | None:
        frames = [
            (frame.f_code, line or frame.f_code.co_firstlineno)
            for frame, line in traceback.walk_stack(sys._current_frames()[thread])
            if USERS_PACKAGE in frame.f_globals.get("__name__", "")
        ]
        if not frames:
            return None
        (inner, line), (outer, _) = frames[0], frames[-1]
        return Whereabouts(outer.co_name, inner.co_filename, line, "")

    return look


def _summary(game: Game, player: str, speed: int, samples: list[Whereabouts | None]) -> Profile:
    def shares(keys: Iterable[K]) -> list[tuple[K, float]]:
        return [(key, round(n / len(samples), 4)) for key, n in Counter(keys).most_common()]

    inside = [sample for sample in samples if sample]
    owners = {file: _functions_by_line(file) for file in {sample.file for sample in inside}}

    def function_at(file: str, line: int) -> str:
        return owners[file].get(line, Path(file).name)

    rules = shares(sample.rule if sample else SEARCH for sample in samples)
    functions = shares(function_at(sample.file, sample.line) for sample in inside)
    lines = [
        LineTime(file, line, function_at(file, line), linecache.getline(file, line).strip(), share)
        for (file, line), share in shares((sample.file, sample.line) for sample in inside)
    ]
    activities = shares(sample.activity for sample in inside if sample.activity)
    return Profile(
        game.spec,
        player,
        speed,
        len(samples),
        [FunctionTime(*row) for row in rules],
        [FunctionTime(*row) for row in functions],
        lines,
        _hint(game, rules, activities),
    )


def _functions_by_line(file: str) -> dict[int, str]:
    """The innermost function that each line is in."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # it is being edited
        return {}
    return {
        line: node.name
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }


def _hint(game: Game, rules: list[tuple[str, float]], activities: list[tuple[str, float]]) -> str:
    if not isinstance(game, CompiledGame):
        return (
            "These rules run as plain Python. Written as functions of a Record, they would be "
            "compiled, and far faster."
        )
    if activities and activities[0][1] >= _WORTH_A_HINT:
        activity, share = activities[0]
        return f"{share:.0%} of the time goes on {_HINTS_BY_ACTIVITY[activity]}."
    rule, share = next((row for row in rules if row[0] != SEARCH), ("", 0.0))
    if share < _WORTH_A_HINT:
        return "No part of the rules takes much of the time, so there is little to gain."
    advice = _HINTS_BY_RULE.get(rule, "Begin with its slowest line")
    return f"{rule}() takes {share:.0%} of the time. {advice}."
