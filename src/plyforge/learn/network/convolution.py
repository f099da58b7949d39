"""Training a convolution on a processor, with the Winograd kernels that play uses.

Most of a gradient step goes on the 3x3 convolutions, and PyTorch does them the direct way.
"""

from typing import Any

import torch
from torch import Tensor, nn

from plyforge.nets.native.layers import Values, packed, unpacked
from plyforge.nets.native.tiles import speedup
from plyforge.nets.native.winograd import Winograd, weight_gradient

_MIN_SPEEDUP = 2.0  # a 6x7 board falls just short of it, and is no faster in tiles


def convolved(planes: Tensor, layer: nn.Conv2d) -> Tensor:
    """`layer(planes)`, for a layer that keeps the board's size and has no bias."""
    is_faster = layer.kernel_size == (3, 3) and speedup(*planes.shape[2:]) >= _MIN_SPEEDUP
    is_float = planes.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    apply: Any = _WinogradFunction.apply
    uses_winograd = is_faster and is_float and planes.is_cpu and not torch.compiler.is_compiling()
    output: Tensor = apply(planes, layer.weight) if uses_winograd else layer(planes)
    return output


class _WinogradFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, planes: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(planes, weights)
        return _convolve(weights.numpy(force=True), packed(planes.numpy(force=True)))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        planes, weights = (tensor.numpy(force=True) for tensor in ctx.saved_tensors)
        outputs, inputs = weights.shape[:2]
        gradient = packed(gradients[0].numpy(force=True))
        by_weights = torch.from_numpy(weight_gradient(packed(planes), gradient)[:outputs, :inputs])
        if not ctx.needs_input_grad[0]:
            return None, by_weights
        return _convolve(weights.swapaxes(0, 1)[:, :, ::-1, ::-1], gradient), by_weights


def _convolve(weights: Values, x: Values) -> Tensor:
    return torch.from_numpy(unpacked(Winograd(weights)(x), len(weights)))
