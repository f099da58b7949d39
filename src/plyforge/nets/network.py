"""Running a model, with ONNX Runtime or with our own kernels, in float or in integers.

Every graph takes `planes` [batch, planes, height, width], and may take `extras` [batch, extras].
Its outputs are the fields of NetworkOutput, of which only `policy` is required. All are float32,
for a batch of any size. A human-style Go network also takes `metadata`, which is made here.
"""

import copy
import functools
import logging
import random
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import onnx

from plyforge.core.compiled import CompiledState
from plyforge.core.game import Game
from plyforge.core.inference import Floats, NetworkOutput, encode_states, move_indices
from plyforge.core.options import unknown
from plyforge.nets import runtime
from plyforge.nets.go import human
from plyforge.nets.model_file import USERS_NETWORK, Model, cached
from plyforge.nets.native import session as native
from plyforge.nets.quantise import Inputs, Int8Session, is_int8_faster, quantise
from plyforge.nets.user.contract import probe_of
from plyforge.nets.user.session import CheckedSession

HEADS = ("policy", "value", "score", "ownership", "selfplay")
PRECISIONS = ("auto", "float", "int8")

_SLOW_BYTES = 3 * 2**20  # a smaller graph is calibrated before anyone wonders at the wait
_CALIBRATING = "Calibrating %s for %s. This happens once and is cached; precision=float skips it."
_CALIBRATION_GAMES, _CALIBRATION_STEPS, _CELLS_PER_MOVE = 8, 16, 20

_log = logging.getLogger("plyforge")


class Network:
    """A model made ready for one game. Several threads may call `evaluate` at once.

    `precision` is one of PRECISIONS, and `auto` takes integers where they are faster. Those are
    calibrated on the `samples`, or else on generated ones, in which case the result is cached.
    `profile` says whom a human-style network imitates, and stays empty for any other.
    """

    def __init__(
        self,
        model: Model,
        game: Game,
        threads: int = 1,
        precision: str = "float",
        samples: tuple[Floats, Floats] | None = None,
        profile: str = "",
    ) -> None:
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        self.model, self._game = model, game
        self.encoding = model.encoding_for(game)
        self.profile = human.profile_for(model, profile)
        self.heads = [head.name for head in model.graph.graph.output if head.name in HEADS]
        self._takes_extras = any(entry.name == "extras" for entry in model.graph.graph.input)

        graph, has_gpu = model.graph, bool(runtime.gpu_providers())
        is_native = native.is_faster(graph, self.encoding.height, self.encoding.width)
        # ONNX Runtime's int8 has ten times the error of our int16, so `auto` prefers ours.
        uses_onnx_int8 = not is_native or (
            precision == "int8" and not native.beats_onnx_int8(graph)
        )
        if precision == "auto":
            is_faster = is_int8_faster if uses_onnx_int8 else native.is_int16_faster
            precision = "int8" if not has_gpu and is_faster() else "float"
        self.precision = precision

        is_plain = precision == "float" and (has_gpu or not is_native)
        start_faster = functools.partial(self._faster_session, threads, samples, uses_onnx_int8)
        self._session: Any
        if USERS_NETWORK in model.card.made:
            self._session, probe = CheckedSession(model, threads), probe_of(game, self.encoding)
            if is_plain or not self._session.try_faster(start_faster, precision, probe):
                self.precision = "float"
        else:
            self._session = runtime.start(graph, threads, gpu=True) if is_plain else start_faster()

    def _faster_session(
        self, threads: int, samples: tuple[Floats, Floats] | None, uses_onnx_int8: bool
    ) -> Any:
        """Our own kernels, or ONNX Runtime's int8."""
        if self.precision == "float":
            return native.NativeSession(self.model.graph, threads)
        if uses_onnx_int8:
            quantised = onnx.load_from_string(self._calibration(samples, for_onnx=True))
            return Int8Session(self.model.graph, quantised, threads)
        norms = np.empty(0, np.float32)
        if native.needs_calibration(self.model.graph):
            norms = np.frombuffer(self._calibration(samples, for_onnx=False), np.float32)
        return native.NativeSession(self.model.graph, threads, norms)

    def with_profile(self, profile: str) -> "Network":
        """The same network imitating other people. The two share their weights."""
        other = copy.copy(self)
        other.profile = human.profile_for(self.model, profile)
        return other

    def evaluate(self, planes: Floats, extras: Floats) -> NetworkOutput:
        outputs = self._session.run(self.heads, self._named(planes, extras, [self.profile]))
        return NetworkOutput(**dict(zip(self.heads, outputs, strict=True)))

    def _named(self, planes: Floats, extras: Floats, profiles: Sequence[str]) -> Inputs:
        inputs = {"planes": planes, "extras": extras} if self._takes_extras else {"planes": planes}
        if self.profile:
            inputs["metadata"] = human.metadata(profiles, extras, self.encoding.cells)
        return inputs

    def _calibration(self, samples: tuple[Floats, Floats] | None, *, for_onnx: bool) -> bytes:
        """The quantised graph for ONNX Runtime, or else the norms for a NativeSession."""
        graph = self.model.graph

        def calibrate() -> bytes:
            if samples is None and graph.ByteSize() > _SLOW_BYTES:
                _log.info(_CALIBRATING, self.model.name, self._game.spec)
            inputs = self._named(*(samples or self._generate_samples()), human.CALIBRATION_PROFILES)
            if for_onnx:
                return bytes(quantise(graph, inputs).SerializeToString())
            return native.NativeSession(graph).calibrate(inputs).tobytes()

        if samples is not None:
            return calibrate()
        kind = "checked int8" if for_onnx else "reaches"
        purpose = f"{kind} {self._game.spec} {self.encoding.name} {self.encoding.version}"
        return cached(purpose, graph.SerializeToString(), calibrate)

    def _generate_samples(self) -> tuple[Floats, Floats]:
        """Positions from games that the float network plays by its policy, the same each time.

        On a large board several moves are drawn from each policy, so that endings are reached.
        """
        network, encoding = Network(self.model, self._game), self.encoding
        rng, start = np.random.default_rng(0), cast(CompiledState, self._game.start())
        dice = random.Random(0)
        starts = [start.after_rolls(dice) for _ in range(_CALIBRATION_GAMES)]
        starts = [state for state in starts if state.outcome is None]
        states, batches = starts[:], []
        for _ in range(_CALIBRATION_STEPS):
            batches.append(encode_states(encoding, states))
            for number, logits in enumerate(network.evaluate(*batches[-1]).policy):
                for _ in range(max(encoding.cells // _CELLS_PER_MOVE, 1)):
                    legal = logits[move_indices(encoding, states[number])]
                    index = np.argmax(legal + rng.gumbel(size=len(legal)))
                    after = states[number].play_code(states[number].legal_codes()[index])
                    after = after.after_rolls(dice)
                    states[number] = after if after.outcome is None else starts[number]
        planes, extras = zip(*batches, strict=True)
        return np.concatenate(planes), np.concatenate(extras)
