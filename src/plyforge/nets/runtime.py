"""Starting ONNX Runtime on a graph. The newest Python may have no build of it."""

import functools
import logging
import os
import tempfile
from importlib.util import find_spec
from typing import Any

import onnx

from plyforge.errors import InputError
from plyforge.nets.graph import Graph

IS_INSTALLED = find_spec("onnxruntime") is not None

_CPU = "CPUExecutionProvider"
# In order of preference. TensorRT, MIGraphX and Core ML compile again for each batch size.
_GPUS = ("CUDAExecutionProvider", "DmlExecutionProvider")
_FATAL_ONLY = 4

_log = logging.getLogger("plyforge")

if IS_INSTALLED:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read as it loads, before it can be told
    import onnxruntime

    onnxruntime.disable_telemetry_events()


def gpu_providers() -> list[str]:
    """The GPU providers that work. ONNX Runtime lists them even without their drivers."""
    listed = onnxruntime.get_available_providers() if IS_INSTALLED else []
    return [provider for provider in _GPUS if provider in listed and _loads(provider)]


@functools.cache
def _loads(provider: str) -> bool:
    """Start a session on a tiny graph, and see whether it got this provider."""
    graph = Graph()
    graph.output("y", graph.relu(graph.input("x", 1)), 1)
    try:
        if provider in _session(graph.model(), 1, [provider]).get_providers():
            return True
        cause = "its libraries or drivers may be missing"
    except Exception as error:  # ONNX Runtime's errors have no common base
        cause = str(error).strip().partition("\n")[0]
    _log.warning(
        "ONNX Runtime lists %s but cannot load it (%s), so it is not used.", provider, cause
    )
    return False


def start(model: onnx.ModelProto, threads: int = 1, gpu: bool = False) -> Any:
    """An inference session, on a GPU if one is asked for and ONNX Runtime can use one."""
    return _session(model, threads, gpu_providers() if gpu else [])


def folded(model: onnx.ModelProto) -> onnx.ModelProto:
    """A graph after those of ONNX Runtime's optimisations that suit every machine."""
    options = _options(threads=1)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = f"{folder}/folded.onnx"
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=[_CPU])
        return onnx.load(options.optimized_model_filepath)


def _options(threads: int) -> Any:
    if not IS_INSTALLED:
        raise InputError("this network's layers need ONNX Runtime: pip install onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    return options


def _session(model: onnx.ModelProto, threads: int, gpus: list[str]) -> Any:
    options = _options(threads)
    # Its own fallback would print to standard output, which an engine's protocol owns.
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=[*gpus, _CPU], enable_fallback=False
    )
