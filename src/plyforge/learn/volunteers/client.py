"""`plyforge contribute`: playing games for someone else's run, which is trusted with nothing.

The run chooses the settings and the network. It can name only a built-in game, and its network must
be a plain graph that reads no file.
"""

import functools
import hashlib
import logging
import os
import threading
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import suppress
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any

import httpx2
from onnx import AttributeProto
from pydantic import BaseModel, ValidationError

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.inference import Floats, encode_states
from plyforge.core.specs import Spec
from plyforge.core.text import ProgressLog, counted, printable
from plyforge.core.threads import start_thread, usable_cores
from plyforge.errors import InputError, OptionError, PlyforgeError
from plyforge.games import catalog
from plyforge.games.encodings import encoding_of, encodings_of, sample_positions
from plyforge.learn.budget import Stopped, TimeBudget
from plyforge.learn.selfplay.actors import ActorJob
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.learn.settings import Count, RunOptions, options_of
from plyforge.learn.volunteers import protocol
from plyforge.learn.volunteers.protocol import Receipt, SentGame, Task, Upload
from plyforge.nets.model_file import Model, ModelError
from plyforge.nets.network import Network
from plyforge.search.mcts.selfplay import SelfPlay

_MAX_MESSAGE_BYTES, _MAX_NETWORK_BYTES = 2**20, 256 * 2**20
_TIMEOUT_SECONDS = 120.0
_FIRST_PAUSE, _MAX_PAUSE = 0.25, 60.0
_TO_RETRY = (408, 429, 502, 503, 504)
_CALIBRATION_POSITIONS = 128
_PLAIN_ATTRIBUTES = [
    getattr(AttributeProto, name)
    for name in ("FLOAT", "INT", "STRING", "TENSOR", "FLOATS", "INTS", "STRINGS")
]

_log = logging.getLogger("plyforge")


@dataclass(frozen=True, kw_only=True)
class ContributeOptions(RunOptions):
    games: Count | None = None


@dataclass
class Contribution:
    """The `games` that the run accepted, and those that came too `late` for it."""

    games: int = 0
    late: int = 0

    def to_json(self) -> dict[str, object]:
        return asdict(self)


class _Lapsed(Exception):
    """The run no longer wants a task's games."""


def contribute(
    address: str,
    token: str,
    *,
    game: Game | str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    games: int | None = None,
    threads: int | None = None,
    stop: threading.Event | None = None,
) -> Contribution:
    """Play for the run at `address` until a limit is reached, or `stop` is set.

    `game` is your own copy of the run's game, if that is not built in.
    """
    options = options_of(ContributeOptions, locals(), "contribute")
    own = None if game is None else catalog.as_game(game)
    if not (token := token.strip()).isascii() or not token.isalnum():
        raise OptionError(
            "that is not a token; the run's owner gets one from `plyforge volunteers`"
        )
    budget, address = TimeBudget(options.minutes), address.strip()
    address = address if "://" in address else f"http://{address}"
    headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"}
    try:
        http = httpx2.Client(base_url=address, headers=headers, timeout=_TIMEOUT_SECONDS)
    except (httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
        raise OptionError(f"cannot use the address {address}: {error}") from None
    with http:
        helper = _Helper(_Connection(http, budget), own, budget, options.games)
        workers = [start_thread(helper.work) for _ in range(options.threads or usable_cores())]
        try:
            while not (stop and stop.is_set()):
                done, running = wait(workers, 0.1, FIRST_EXCEPTION)
                if not running or any(each.exception() for each in done):
                    break
        finally:
            budget.stop.set()
            wait(workers)
        for worker in workers:
            worker.result()
    return helper.given


class _Connection:
    """Once the run has answered, it is waited for whenever it is busy or away."""

    def __init__(self, http: httpx2.Client, budget: TimeBudget) -> None:
        self._http, self._budget = http, budget
        self._has_answered = self._is_away = False

    def message(self, kind: type[BaseModel], path: str, body: bytes = b"") -> Any:
        try:
            return kind.model_validate_json(self.request("POST", path, body, _MAX_MESSAGE_BYTES))
        except ValidationError:
            raise InputError(
                f"{self._http.base_url} is not a run of this version of plyforge"
            ) from None

    def request(self, method: str, path: str, body: bytes, max_bytes: int) -> bytes:
        pause = _FIRST_PAUSE
        while (answer := self._try(method, path, body, max_bytes)) is None:
            self._budget.stop.wait(min(pause, max(self._budget.seconds_left, 0)))
            self._budget.check()
            pause = min(2 * pause, _MAX_PAUSE)
        return answer

    def _try(self, method: str, path: str, body: bytes, max_bytes: int) -> bytes | None:
        address, answer = self._http.base_url, bytearray()
        try:
            with self._http.stream(method, path, content=body) as response:
                for chunk in response.iter_raw():
                    answer += chunk
                    if len(answer) > max_bytes:
                        raise InputError(f"{address} sent more than {max_bytes:,} bytes")
        except httpx2.HTTPError as error:
            if not self._has_answered:
                raise PlyforgeError(f"cannot reach {address}: {error}") from None
            if not self._is_away:
                _log.warning("The run does not answer; waiting for it to come back")
            self._is_away = True
            return None
        self._has_answered, self._is_away = True, False
        if response.status_code == HTTPStatus.GONE:
            raise _Lapsed
        if response.is_success or response.status_code in _TO_RETRY:
            return bytes(answer) if response.is_success else None
        cause = f"{response.status_code} {response.reason_phrase}"
        with suppress(ValidationError):
            cause = protocol.RefusalBody.model_validate_json(answer).detail
        raise InputError(f"{address} refused: {printable(cause[:300])}")


class _Helper:
    """Any number of threads may `work` at once."""

    def __init__(
        self, run: _Connection, own: Game | None, budget: TimeBudget, max_games: int | None
    ) -> None:
        self._run, self._own, self._budget, self._max_games = run, own, budget, max_games
        self._lock, self._progress = threading.RLock(), ProgressLog()
        self._loaded: tuple[str, Network] | None = None
        self._begun = 0
        self.given = Contribution()

    def work(self) -> None:
        with suppress(Stopped):
            while not self._budget.should_stop() and self._begun != self._max_games:
                task = self._run.message(Task, "/task")
                with suppress(_Lapsed):
                    self._send(task, self._play(task))

    def _play(self, task: Task) -> list[SentGame]:
        """When it is stopped, it gives the games that have ended."""
        with self._lock:
            game = self._game_of(task)
            recipe = Recipe().changed(task.settings, "the run's settings")
            network = self._network_of(task, game, recipe.precision)
            count = min(task.games, (self._max_games or self._begun + task.games) - self._begun)
            self._begun += count
        job, width = ActorJob(game, recipe, task.seed, network.model), min(recipe.width, count)
        if not count:
            return []
        settings = recipe.selfplay_config(), width, job.actor_seed(0)
        engine = SelfPlay(game, network.encoding, *settings, functools.partial(job.start, 0), count)
        return list(map(SentGame.of, engine.play(network, stop=self._budget.should_stop)))

    def _game_of(self, task: Task) -> CompiledGame:
        if task.version != protocol.VERSION:
            raise InputError("the run and this machine have different versions of plyforge")
        options = {name: str(value) for name, value in task.options.items()}
        wanted = printable(str(Spec(task.game, None, options))[:300])
        if self._own is None and task.game not in catalog.BUILT_IN:
            raise InputError(f"the run plays {wanted}; give your own copy of it with --game")
        game = self._own or catalog.game(task.game, **options)
        if (game.name, game.options) != (task.game, task.options):
            raise InputError(f"the run plays {wanted}, and not {game.spec}")
        encodings_of(game)  # refuses rules that are not compiled
        assert isinstance(game, CompiledGame)
        if _fingerprint(game) != task.rules:
            raise InputError(f"the run's rules of {game.name} differ from those on this machine")
        return game

    def _network_of(self, task: Task, game: CompiledGame, precision: str) -> Network:
        if self._loaded is None or self._loaded[0] != task.network:
            file = self._run.request("GET", f"/network/{task.network}", b"", _MAX_NETWORK_BYTES)
            if hashlib.sha256(file).hexdigest() != task.network:
                raise ModelError("the run's network is damaged: its checksum does not match")
            model = Model.from_bytes(file, "the run's network")
            require_plain_graph(model)
            # Each network is used only briefly, so it is calibrated on the same few positions.
            samples = _calibration_inputs(game, model.encoding_for(game).name)
            self._loaded = task.network, Network(model, game, precision=precision, samples=samples)
        return self._loaded[1]

    def _send(self, task: Task, games: list[SentGame]) -> None:
        if not games:
            return
        body = Upload(seed=task.seed, games=games).model_dump_json(exclude_defaults=True).encode()
        if len(body) > protocol.MAX_UPLOAD_BYTES and len(games) > 1:
            self._send(task, games[::2])
            self._send(task, games[1::2])
            return
        try:
            receipt: Receipt = self._run.message(Receipt, "/games", body)
        except _Lapsed:
            receipt = Receipt(accepted=0, repeated=0)
        with self._lock:  # a repeat means that the answer to an earlier try was lost
            self.given.games += (taken := receipt.accepted + receipt.repeated)
            self.given.late += len(games) - taken
            self._progress.update("The run has accepted %s", counted(self.given.games, "game"))


_fingerprint = functools.cache(protocol.fingerprint)


@functools.cache
def _calibration_inputs(game: CompiledGame, encoding: str) -> tuple[Floats, Floats]:
    states = sample_positions(game, 16 * _CALIBRATION_POSITIONS)
    return encode_states(encoding_of(game, encoding), [s for s in states if not s.outcome][::16])


def require_plain_graph(model: Model) -> None:
    """ONNX lets a graph read its weights from any file, loop for ever, or call other libraries."""
    proto = model.graph
    attributes = [attribute for node in proto.graph.node for attribute in node.attribute]
    tensors = [*proto.graph.initializer, *(attribute.t for attribute in attributes)]
    faults = [
        proto.functions or proto.graph.sparse_initializer,
        any(node.domain not in ("", "ai.onnx") for node in proto.graph.node),
        any(attribute.type not in _PLAIN_ATTRIBUTES for attribute in attributes),
        any(tensor.external_data or tensor.data_location for tensor in tensors),
    ]
    if any(faults):
        raise ModelError(f"{model.name} is not a plain graph with its weights inside it")
