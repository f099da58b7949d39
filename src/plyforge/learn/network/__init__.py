"""Training a policy and value network with PyTorch, for self-play and for imitation.

`resnet` is the network, `trainer` takes gradient steps on the `batches`, and `export` writes the
model file that plays. `user_module` and `tracing` stand in for `resnet` and `export` when the
network is a user's. Of these modules only `batches` can be imported without PyTorch.
"""

import os
from importlib.util import find_spec

from plyforge.errors import InputError


def require_pytorch() -> None:
    """Call this before importing any of the modules that need PyTorch."""
    # By default PyTorch's threads spin for milliseconds while they wait for one another. A small
    # network waits very often, so one other busy program would slow it tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")
    if find_spec("torch") is None:
        raise InputError('training needs PyTorch: in a clone, pip install ".[train]"')
