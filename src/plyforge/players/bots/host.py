"""The script that runs a bot's code: `python host.py PLYFORGE_HOME`.

Each line read is a JSON list: a `BotHost` method and its arguments. Each line written is
`{"answer": ...}`, or `{"reason": ..., "what": ...}` if the bot failed. The bot's own output goes
to standard error. plyforge is imported only for a bot that takes a state, so that the classroom
forms start in a few hundredths of a second.
"""

import base64
import contextlib
import faulthandler
import importlib.machinery
import importlib.util
import inspect
import json
import numbers
import os
import pickle
import random
import re
import reprlib
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, TextIO

_FUNCTIONS = ("choose", "best_move", "solve")
_MAX_TEXT_LENGTH = 200
_IPYTHON_MAGIC = re.compile(r"^([ \t]*)(?:%%?[a-zA-Z]|![^=\n]).*", re.MULTILINE)
_LEAF_OPERATORS = [f"__{use}__" for use in ("lt", "le", "gt", "ge", "neg", "mul", "rmul")]
# Makes the host print its traceback. A timer would work on Windows too, but costs a thread a move.
TRACEBACK_SIGNAL = getattr(signal, "SIGUSR1", None)


class BotHost:
    """Holds the loaded bot. Its methods are the requests that the parent may make."""

    def __init__(self, plyforge_home: str) -> None:
        self._plyforge_home = plyforge_home
        self._megabytes: int | None = None
        self._files: list[str] = []  # those of the bot's own code
        self._names: dict[str, Any] = {}
        self._keywords: dict[str, Any] = {}
        self._player: Any = None
        self._reseed: Any = None  # seeds the generators that came with a copy
        self._state: Any = None

    def load(self, file: str, megabytes: int) -> dict[str, Any]:
        """Run the bot's file. Returns the `_signature` of each bot's function that it defines."""
        self._files, self._megabytes = [file], megabytes
        # Last, so that a classmate's `random.py` in the same folder does not hide Python's.
        sys.path += [self._plyforge_home, str(Path(file).parent)]
        sys.argv = [file]
        loader = importlib.machinery.SourceFileLoader("__bot__", file)
        spec = importlib.util.spec_from_file_location("__bot__", file, loader=loader)
        assert spec is not None
        module = sys.modules["__bot__"] = importlib.util.module_from_spec(spec)
        _limit_memory(self._megabytes)
        exec(compile(read_source(Path(file)), file, "exec"), vars(module))
        self._names = vars(module)
        defined = [name for name in _FUNCTIONS if callable(self._names.get(name))]
        return {name: _signature(self._names[name]) for name in defined}

    def unpack(self, code: str, files: list[str], path: list[str], is_player: bool) -> Any:
        """Load a pickled function, which may then be called in any form, or a pickled `Player`."""
        self._files = files
        sys.path[:] = [*path, self._plyforge_home]
        bot, self._reseed = unpickled(code)
        if is_player:
            self._player = bot
            bot.prepare()
            return {}
        self._names = dict.fromkeys(_FUNCTIONS, bot)
        return dict.fromkeys(_FUNCTIONS, _signature(bot))

    def open_game(self, start: str) -> None:
        """Load the rules, on neither the bot's clock nor its memory."""
        _limit_memory(None)
        unpickled(start).legal_moves()
        _limit_memory(self._megabytes)

    def process_id(self) -> int:
        return os.getpid()

    def seed(self, number: int) -> None:
        random.seed(number)
        if self._reseed is not None:
            self._reseed(number)
        if hasattr(numpy := sys.modules.get("numpy"), "random"):
            numpy.random.seed(number % 2**32)  # type: ignore[union-attr]
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            generator.manual_seed(number % 2**63)

    def new_game(self, seed: int, options: dict[str, Any]) -> None:
        """`options` become a function's keywords, or a `Player`'s attributes."""
        self.seed(seed)
        self._keywords = options
        if self._player is not None:
            vars(self._player).update(options)
            self._player.new_game()

    def close_player(self) -> None:
        """Let a `Player` finish with its files, and exit."""
        self._player.close()
        os._exit(0)

    def call(self, function: str, arguments: list[Any]) -> list[Any]:
        """What the function returns, as JSON can carry it and as Python shows it."""
        value = self._names[function](*arguments, **self._keywords)
        return [_plain(value), reprlib.repr(value)]

    def choose(self, state: str | None, moves: list[str]) -> list[Any]:
        return self.call("choose", [self._reached(state, moves)])

    def analyze(self, state: str | None, moves: list[str], limits: str) -> str:
        found = self._player.analyze(self._reached(state, moves), **unpickled(limits))
        return pickled(_with_plain_numbers(found))

    def _reached(self, state: str | None, moves: list[str]) -> Any:
        """The state after `moves` from a pickled one, or else from the last one."""
        self._state = (self._state if state is None else unpickled(state)).play_all(moves)
        return self._state

    def leaves_used(self, tree: Any) -> int:
        """Call `solve` on a tree whose watched leaves are given as text. Counts those it uses."""
        used: set[int] = set()
        self._names["solve"](_watched(tree, used))
        return len(used)

    def failure(self, error: BaseException) -> dict[str, str]:
        """Print the bot's part of a traceback, and sum it up in a line."""
        traceback.clear_frames(error.__traceback__)
        _limit_memory(None)
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
        print(*report.format(), sep="", file=sys.__stderr__)
        if isinstance(error, MemoryError) and self._megabytes:
            return {"reason": "memory", "what": f"used more than {self._megabytes} MB of memory"}
        own = [frame for frame in report.stack if frame.filename in self._files]
        where = f" at line {own[-1].lineno}" if own else ""
        if own and "__bot__" not in sys.modules:  # a copy's code may come from many places
            where += f", in {own[-1].name},"
        message = f": {report}"[:_MAX_TEXT_LENGTH] if str(report) else ""
        return {"reason": "crash", "what": f"crashed{where} with {type(error).__name__}{message}"}


def read_source(path: Path) -> bytes | str:
    """A script, or the code cells of a notebook without the lines that only IPython reads."""
    if path.suffix.lower() != ".ipynb":
        return path.read_bytes()
    cells = json.loads(path.read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return _IPYTHON_MAGIC.sub(r"\1pass", code)


def _watched(tree: Any, used: set[int]) -> Any:
    """Replace each string leaf by an integer that adds itself to `used` when it is operated on."""

    def noting(method: Any) -> Any:
        def noted(leaf: int, *others: object) -> Any:
            used.add(id(leaf))
            return method(leaf, *others)

        return noted

    leaf = type("int", (int,), {name: noting(getattr(int, name)) for name in _LEAF_OPERATORS})

    def built(node: Any) -> Any:
        if isinstance(node, list):
            return [built(branch) for branch in node]
        return leaf(node) if isinstance(node, str) else node

    return built(tree)


def _signature(function: Any) -> list[Any]:
    """The required parameters, and the defaults of those others that can be given as options."""
    parameters = parameters_of(function)
    required = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    options = {p.name: p.default for p in parameters if isinstance(p.default, int | float | str)}
    return [required, options]


def parameters_of(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # a function of an extension module may not say
        return []


def pickled(value: object) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def unpickled(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


def _plain(value: object, is_nested: bool = False) -> Any:
    """A move, a number or a pair of numbers as itself, and anything else as None."""
    if isinstance(value, str):
        return value[:_MAX_TEXT_LENGTH]
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and abs(value) < 2**63:  # type: ignore[operator]
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, tuple | list) and len(value) == 2 and not is_nested:
        return [_plain(item, is_nested=True) for item in value]
    return None


def _with_plain_numbers(analysis: Any) -> Any:
    """A network's value may be a tensor or a NumPy number, which no report could hold."""
    from dataclasses import replace

    lines = [
        replace(line, score=replace(line.score, value=float(line.score.value)))
        for line in analysis.lines
    ]
    return replace(analysis, lines=lines, nodes=int(analysis.nodes))


def _limit_memory(megabytes: int | None) -> None:
    """Let this process grow by so much from here. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        limit = ceiling
        if megabytes is not None:
            pages = int(Path("/proc/self/statm").read_text().split()[5])
            limit = pages * resource.getpagesize() + megabytes * 2**20
            limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))


def private_streams() -> tuple[TextIO, TextIO]:
    """Take over standard input and output, so that no `print` or `input` disturbs the protocol."""
    requests = os.fdopen(os.dup(0), encoding="ascii")
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def main() -> None:
    requests, replies = private_streams()
    printed = sys.stderr
    faulthandler.enable(2)
    if TRACEBACK_SIGNAL:
        faulthandler.register(TRACEBACK_SIGNAL, 2)
    host = BotHost(sys.argv[1])
    for line in requests:
        method, *arguments = json.loads(line)
        try:
            reply = {"answer": getattr(host, method)(*arguments)}
        except BaseException as error:
            reply = host.failure(error)
        with contextlib.suppress(ValueError):  # the bot may have closed it
            printed.flush()
        replies.write(json.dumps(reply) + "\n")
        replies.flush()


if __name__ == "__main__":
    main()
