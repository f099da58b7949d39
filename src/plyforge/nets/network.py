"""Running a model, with ONNX Runtime or with our own kernels, in float or in integers.

Every graph takes `planes` [batch, planes, height, width], and may take `extras` [batch, extras].
Its outputs are the fields of NetworkOutput, of which only `policy` is required. All are float32,
for a batch of any size.
"""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx

from plyforge.core.game import Game
from plyforge.core.inference import Floats, NetworkOutput
from plyforge.core.options import unknown
from plyforge.nets import disk_cache, native, runtime
from plyforge.nets.calibration import sample_inputs
from plyforge.nets.model_file import Model
from plyforge.nets.quantise import Inputs, int8_pays, quantise

HEADS = ("policy", "value", "score", "ownership", "selfplay")
PRECISIONS = ("auto", "float", "int8")

_SLOW_BYTES = 3 * 2**20  # a smaller graph is calibrated before anyone wonders at the wait
_CALIBRATING = "Calibrating %s for %s. This happens once and is cached; precision=float skips it."

_log = logging.getLogger("plyforge")


class Network:
    """A model made ready for one game. Several threads may call `evaluate` at once.

    `precision` is one of PRECISIONS, and `auto` takes integers where they are faster. They
    need typical planes and extras: the `samples`, or else some that are made once and cached.
    """

    def __init__(
        self,
        model: Model,
        game: Game,
        threads: int = 1,
        precision: str = "float",
        samples: tuple[Floats, Floats] | None = None,
    ) -> None:
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        self.model, self._game = model, game
        self.encoding = model.encoding_for(game)
        self.heads = [put.name for put in model.graph.graph.output if put.name in HEADS]
        self._takes_extras = any(put.name == "extras" for put in model.graph.graph.input)

        graph, has_gpu = model.graph, bool(runtime.gpu_providers())
        is_native = native.pays(graph, self.encoding.height, self.encoding.width)
        # Bytes are ten times further off than our kernels' integers, so `auto` prefers those.
        takes_bytes = not is_native or (precision == "int8" and not native.beats_bytes())
        if precision == "auto":
            pays = int8_pays if takes_bytes else native.pays_in_integers
            precision = "int8" if not has_gpu and pays() else "float"
        self.precision = precision

        self._session: Any
        if precision == "float" and is_native and not has_gpu:
            self._session = native.Program(graph, threads)
        elif precision == "float":
            self._session = runtime.start(graph, threads, gpu=True)
        elif takes_bytes:
            quantised = self._calibrated("int8", self._quantised, samples)
            self._session = runtime.start(onnx.load_from_string(quantised), threads)
        else:
            reaches = self._calibrated("reaches", self._reaches, samples)
            self._session = native.Program(graph, threads, np.frombuffer(reaches, np.float32))

    def evaluate(self, planes: Floats, extras: Floats) -> NetworkOutput:
        outputs = self._session.run(self.heads, self._named(planes, extras))
        return NetworkOutput(**dict(zip(self.heads, outputs, strict=True)))

    def _named(self, planes: Floats, extras: Floats) -> Inputs:
        return {"planes": planes, "extras": extras} if self._takes_extras else {"planes": planes}

    def _reaches(self, samples: Inputs) -> bytes:
        return native.Program(self.model.graph).reaches(samples).tobytes()

    def _quantised(self, samples: Inputs) -> bytes:
        return bytes(quantise(self.model.graph, samples).SerializeToString())

    def _calibrated(
        self, kind: str, calibrate: Callable[[Inputs], bytes], samples: tuple[Floats, Floats] | None
    ) -> bytes:
        if samples is not None:
            return calibrate(self._named(*samples))

        graph = self.model.graph.SerializeToString()

        def make() -> bytes:
            if len(graph) > _SLOW_BYTES:
                _log.info(_CALIBRATING, self.model.name, self._game.spec)
            return calibrate(self._own_samples())

        purpose = f"{kind} {self._game.spec} {self.encoding.name} {self.encoding.version}"
        return disk_cache.cached(purpose, graph, make)

    def _own_samples(self) -> Inputs:
        exact = Network(self.model, self._game)
        made = sample_inputs(self._game, self.encoding, lambda *x: exact.evaluate(*x).policy)
        return self._named(*made)
