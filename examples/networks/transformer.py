"""A small transformer to train by self-play, for any game.

    plyforge train connect4 --out runs/mine --network examples/networks/transformer.py:Transformer

Each cell of the board is a token. plyforge makes the module from the shape of one observation and
the number of actions, and calls it with a batch of observations.
"""

import torch
from torch import nn


class Transformer(nn.Module):
    def __init__(self, observation_shape, action_count, width=32, layers=2, heads=2):
        super().__init__()
        planes, rows, columns = observation_shape
        # The first actions are whole boards, such as "play here". The rest have no cell, as a pass.
        boards, others = divmod(action_count, rows * columns)

        # A token starts from its cell's neighbourhood, which attention would be slow to learn.
        self.embed = nn.Conv2d(planes, width, kernel_size=3, padding=1)
        self.places = nn.Parameter(0.1 * torch.randn(rows * columns, width))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width, heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True
                )
                for _ in range(layers)
            ),
            nn.LayerNorm(width),
        )
        self.summary = nn.Sequential(nn.Linear(2 * width, 2 * width), nn.ReLU())
        self.cell_policy = nn.Linear(width, boards) if boards else None
        self.other_policy = nn.Linear(2 * width, others) if others else None
        self.value = nn.Linear(2 * width, 3)

    def forward(self, observations):
        """The logits of the actions, and those of a win, a draw and a loss for the side to move."""
        tokens = self.embed(observations).flatten(2).transpose(1, 2)  # [batch, cell, width]
        tokens = self.layers(tokens + self.places)
        summary = self.summary(torch.cat([tokens.mean(1), tokens.amax(1)], 1))
        policy = []
        if self.cell_policy is not None:
            policy.append(self.cell_policy(tokens).transpose(1, 2).flatten(1))
        if self.other_policy is not None:
            policy.append(self.other_policy(summary))
        return torch.cat(policy, 1), self.value(summary)
