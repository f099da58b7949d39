"""The residual network, as PyTorch trains it. `export` builds the same layers for playing.

    planes, extras -> stem -> blocks -+-> policy features -> policy, reply   (a logit a cell)
                                      +-> ownership
                                      +-> summary -> value, score, moves that have no cell

The tower is AlphaGo Zero's (Silver et al., 2017). Global pooling, and the reply, ownership and
score heads, follow KataGo (Wu, 2019). `reply` is its auxiliary policy target, the opponent's next
move, and `summary` is the hidden layer that the heads without a board share.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from plyforge.core.encoding import Encoding
from plyforge.learn.network.convolution import convolved
from plyforge.learn.network.devices import seeded

HEADS = ("policy", "value", "reply", "ownership", "score")
HEAD_CHANNELS = 32
SUMMARY = 96
SPATIAL_CHANNELS = 8
"""If a shape has `cells`, the summary also sees this many channels cell by cell."""
OWNERSHIP_GAIN = 5.0
SCORE_UNITS_PER_SIDE = 2.0


@dataclass(frozen=True)
class NetworkShape:
    """What decides a network's layers. `cells` is 0 if none depends on the board's size."""

    planes: int
    extras: int
    move_planes: int
    other_moves: int
    cells: int
    blocks: int
    channels: int
    pooling: bool
    heads: tuple[str, ...]

    @classmethod
    def of(
        cls,
        encoding: Encoding,
        blocks: int,
        channels: int,
        pooling: bool = False,
        heads: Iterable[str] = ("policy", "value"),
    ) -> "NetworkShape":
        # Seeing cell by cell lets the value head overfit to single games, so it is kept for
        # networks that do not pool, and for moves that only the summary can place.
        is_spatial = not pooling or encoding.other_moves > 1
        cells = encoding.cells if is_spatial and "size" not in encoding.free_options else 0
        sizes = (encoding.planes, encoding.extras, encoding.move_planes, encoding.other_moves)
        wanted = tuple(sorted({"policy", *heads}, key=HEADS.index))
        return cls(*sizes, cells, blocks, channels, pooling, wanted)


class ConvNorm(nn.Module):
    """A convolution and its batch normalisation, which become one layer in a model file."""

    def __init__(self, inputs: int, outputs: int, side: int, gain: float = 1.0) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        nn.init.constant_(self.norm.weight, gain)

    def forward(self, planes: Tensor) -> Tensor:
        normed: Tensor = self.norm(convolved(planes, self.conv))
        return normed


class ResidualBlock(nn.Module):
    """Two convolutions. With global pooling, each channel also gets a bias from the whole board."""

    def __init__(self, channels: int, pooling: bool) -> None:
        super().__init__()
        self.first = ConvNorm(channels, channels, 3)
        self.second = ConvNorm(channels, channels, 3, gain=0.5)
        self.broadcast = _small_init(nn.Linear(2 * channels, channels)) if pooling else None

    def forward(self, trunk: Tensor) -> Tensor:
        total: Tensor = self.second(self.first(trunk).relu_()) + trunk
        if self.broadcast is not None:
            total = total + self.broadcast(_global_pool(trunk))[:, :, None, None]
        return total.relu_()


class PolicyHead(nn.Module):
    """Logits in the order of an encoding's policy."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        planes, others, width = shape.move_planes, shape.other_moves, policy_channels(shape)
        self.on_board = _small_init(nn.Conv2d(width, planes, 1)) if planes else None
        self.others = _small_init(nn.Linear(SUMMARY, others)) if others else None

    def forward(self, features: Tensor | None, summary: Tensor) -> Tensor:
        parts = [] if self.on_board is None else [self.on_board(features).flatten(1)]
        return torch.cat(parts if self.others is None else [*parts, self.others(summary)], 1)


class ResNet(nn.Module):
    """Gives each of `shape.heads`, from the mover's side.

    `policy`, `reply` and `value` are logits, `ownership` comes before its tanh, and `score` is the
    lead and its standard deviation in units of `score_unit`.
    """

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        channels, heads = shape.channels, shape.heads
        self.stem = ConvNorm(shape.planes, channels, 3)
        self.stem_extras = nn.Linear(shape.extras, channels)
        self.blocks = nn.ModuleList(
            ResidualBlock(channels, shape.pooling and index % 2 == 1)
            for index in range(shape.blocks)
        )
        policy_width = policy_channels(shape)
        self.policy_features = ConvNorm(channels, policy_width, 1) if shape.move_planes else None
        self.summary_features = ConvNorm(channels, HEAD_CHANNELS, 1)
        inputs = 2 * HEAD_CHANNELS + shape.extras + ("ownership" in heads)
        self.summary = nn.Linear(inputs + SPATIAL_CHANNELS * shape.cells, SUMMARY)
        self.policy = PolicyHead(shape)
        self.reply = PolicyHead(shape) if "reply" in heads else None
        self.value = _small_init(nn.Linear(SUMMARY, 3)) if "value" in heads else None
        self.score = _small_init(nn.Linear(SUMMARY, 2)) if "score" in heads else None
        self.ownership = _small_init(nn.Conv2d(channels, 1, 1)) if "ownership" in heads else None

    def forward(self, planes: Tensor, extras: Tensor) -> dict[str, Tensor]:
        trunk = (self.stem(planes) + self.stem_extras(extras)[:, :, None, None]).relu_()
        for block in self.blocks:
            trunk = block(trunk)
        outputs = {} if self.ownership is None else {"ownership": self.ownership(trunk).flatten(1)}
        summary = self._summarise(trunk, extras, outputs.get("ownership"))
        features = None if self.policy_features is None else self.policy_features(trunk).relu_()
        outputs["policy"] = self.policy(features, summary)
        if self.reply is not None:
            outputs["reply"] = self.reply(features, summary)
        if self.value is not None:
            outputs["value"] = self.value(summary)
        if self.score is not None:
            lead, spread = self.score(summary).unbind(1)
            outputs["score"] = torch.stack([lead, functional.softplus(spread)], 1)
        return outputs

    def hidden_weights(self) -> list[Tensor]:
        """Those that Muon suits."""
        convolutions = [m.conv.weight for m in self.modules() if isinstance(m, ConvNorm)]
        return [*convolutions, self.summary.weight]

    def weights_in_order(self) -> list[Tensor]:
        """The order in which checkpoints keep the optimiser's state."""
        return list(self.parameters())

    @torch.no_grad()
    def load_parent(self, parent: "ResNet") -> None:
        """Take the weights of a network that differs only in its heads."""
        ours, theirs = self.state_dict(), parent.state_dict()
        # The summary of a network with an ownership head has one more input, its last.
        inputs = min(self.summary.in_features, parent.summary.in_features)
        ours["summary.weight"].zero_()[:, :inputs] = theirs.pop("summary.weight")[:, :inputs]
        self.load_state_dict(theirs, strict=False)

    @torch.no_grad()
    def add_block(self, seed: int) -> None:
        """Grow deeper by a block that changes nothing yet, as in Net2Net (Chen et al., 2016)."""
        shape = self.shape
        with seeded(seed):
            block = ResidualBlock(shape.channels, shape.pooling and shape.blocks % 2 == 1)
        block.second.norm.weight.zero_()
        for weight in block.broadcast.parameters() if block.broadcast else ():
            weight.zero_()
        self.blocks.append(block)
        self.shape = replace(shape, blocks=shape.blocks + 1)

    def _summarise(self, trunk: Tensor, extras: Tensor, ownership: Tensor | None) -> Tensor:
        features = self.summary_features(trunk).relu_()
        inputs = [_global_pool(features), extras]
        if self.shape.cells:
            inputs.append(features[:, :SPATIAL_CHANNELS].flatten(1))
        if ownership is not None:  # the count of the board, which with komi decides the game
            inputs.append(OWNERSHIP_GAIN * ownership.detach().tanh().mean(1, keepdim=True))
        summary: Tensor = self.summary(torch.cat(inputs, 1)).relu_()
        return summary


def new_network(shape: NetworkShape, seed: int) -> ResNet:
    """An untrained network. PyTorch's own generator is left as it was."""
    with seeded(seed):
        return ResNet(shape)


def policy_channels(shape: NetworkShape) -> int:
    """A game with many kinds of move from a cell needs more features to tell them apart."""
    return HEAD_CHANNELS if shape.move_planes <= HEAD_CHANNELS else max(shape.channels, 64)


def score_unit(cells: int) -> float:
    """Leads grow with the board's side, and are learned in units that do too."""
    return SCORE_UNITS_PER_SIDE * math.sqrt(cells)


def _global_pool(planes: Tensor) -> Tensor:
    means, peaks = planes.mean((2, 3)), functional.adaptive_max_pool2d(planes, 1).flatten(1)
    return torch.cat([means, peaks], 1)


def _small_init(layer: nn.Linear | nn.Conv2d) -> nn.Linear | nn.Conv2d:
    """Start a layer near zero, so that an untrained network has no strong opinions."""
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter.mul_(0.1)
    return layer
