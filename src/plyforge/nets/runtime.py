"""Starting ONNX Runtime on a graph. The newest Python may have no build of it."""

import os
from importlib.util import find_spec
from typing import Any

import onnx

from plyforge.errors import InputError

IS_INSTALLED = find_spec("onnxruntime") is not None

_CPU = "CPUExecutionProvider"
# In order of preference. TensorRT and Core ML are left out: they compile again for each batch size.
_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_FATAL_ONLY = 4

if IS_INSTALLED:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read as it loads, before it can be told
    import onnxruntime

    onnxruntime.disable_telemetry_events()


def gpu_providers() -> list[str]:
    available = onnxruntime.get_available_providers() if IS_INSTALLED else []
    return [provider for provider in _GPUS if provider in available]


def start(model: onnx.ModelProto, threads: int = 1, gpu: bool = False) -> Any:
    """An inference session, on a GPU if one is asked for and ONNX Runtime has one."""
    if not IS_INSTALLED:
        raise InputError("this network's layers need ONNX Runtime: pip install onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    providers = [*(gpu_providers() if gpu else []), _CPU]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=providers)
