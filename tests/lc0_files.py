"""Small Leela Chess Zero files with random weights, and their outputs by a plain twin."""

import struct

import numpy as np

LINEAR16, FLOAT16, BFLOAT16, FLOAT32 = range(1, 5)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """One field of a protocol buffer."""
    if isinstance(value, bytes):
        return varint(number << 3 | 2) + varint(len(value)) + value
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3) + varint(value)


def lc0_file(weights=b"", **kinds):
    """`kinds` are the values of the format's enumerations. The oldest files have none."""
    numbers = {"input": 1, "structure": 3, "policy": 4, "value": 5, "activation": 7}
    described = b"".join(field(numbers[name], value) for name, value in kinds.items())
    return b"\x0d\xc0\x01\0\0" + field(4, field(1, 1) + field(2, described)) + field(10, weights)


class RandomLc0:
    """It draws each layer's weights as it applies that layer to `planes`, which are Lc0's own.

    Then `file` holds them, `policy` is the head's output, and `value` is a win less a loss.
    """

    def __init__(self, planes, channels=8, number_type=LINEAR16, **kinds):
        self.chance, self.number_type, self.kinds = np.random.default_rng(0), number_type, kinds
        stored, x = self.conv(planes, channels, 3)
        parts, x = [field(1, stored)], self.activate(x)
        for _ in range(2):
            stored, x = self.block(x)
            parts.append(field(2, stored))
        self.file = lc0_file(b"".join([*parts, self.policy_head(x), self.value_head(x)]), **kinds)

    def layer(self, number, values):
        """A field, and the values as they are once they have been stored in it."""
        header = field(4, self.number_type)
        if self.number_type == LINEAR16:
            low, high = float(values.min()) - 0.01, float(values.max())
            numbers = np.rint((values - low) / (high - low) * 0xFFFF).astype("<u2")
            header, values = field(1, low) + field(2, high), low + (high - low) * numbers / 0xFFFF
        elif self.number_type == BFLOAT16:
            numbers = (values.astype("<f4").view("<u4") >> 16).astype("<u2")
            values = (numbers.astype("<u4") << 16).view("<f4")
        else:
            values = numbers = values.astype("<f2" if self.number_type == FLOAT16 else "<f4")
        return field(number, header + field(3, numbers.tobytes())), values.astype(float)

    def dense(self, x, outputs, number):
        """Its weights are the field with that number, and its bias is the next."""
        size = x.shape[-1]
        first, matrix = self.layer(number, self.chance.normal(0, size**-0.5, (outputs, size)))
        second, bias = self.layer(number + 1, self.chance.normal(0, 0.3, outputs))
        return first + second, x @ matrix.T + bias

    def conv(self, x, outputs, side, is_normalised=True):
        padded = np.pad(x, [(0, 0), (side // 2,) * 2, (side // 2,) * 2])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (1, 2))
        stored, y = self.dense(windows.transpose(1, 2, 0, 3, 4).reshape(8, 8, -1), outputs, 1)
        if is_normalised:
            layers = [self.layer(n, self.chance.uniform(0.3, 1, outputs)) for n in (3, 4, 5, 6)]
            fields, (mean, variance, gain, shift) = zip(*layers, strict=True)
            if "structure" not in self.kinds:
                fields, gain, shift = fields[:2], 1, 0
            stored += b"".join(fields)
            y = (y - mean) / np.sqrt(variance + 1e-5) * gain + shift
        return stored, y.transpose(2, 0, 1)

    def activate(self, x):
        return x * np.tanh(np.logaddexp(x, 0)) if self.kinds.get("activation") else np.maximum(x, 0)

    def block(self, trunk):
        first, x = self.conv(trunk, len(trunk), 3)
        second, x = self.conv(self.activate(x), len(trunk), 3)
        stored = field(1, first) + field(2, second)
        if self.kinds.get("structure") in (2, 4):
            squeeze, hidden = self.dense(x.mean((1, 2)), 3, 1)
            excite, both = self.dense(self.activate(hidden), 2 * len(x), 3)
            gates, shifts = both.reshape(2, -1, 1, 1)
            stored, x = stored + field(3, squeeze + excite), x / (1 + np.exp(-gates)) + shifts
        return stored, self.activate(x + trunk)

    def policy_head(self, trunk):
        if self.kinds.get("policy") == 2:
            first, x = self.conv(trunk, len(trunk), 3)
            second, x = self.conv(self.activate(x), 80, 3, is_normalised=False)
            self.policy = x.ravel()
            return field(11, first) + field(3, second)
        conv, x = self.conv(trunk, 1, 1)
        dense, self.policy = self.dense(self.activate(x).ravel(), 1858, 4)
        return field(3, conv) + dense

    def value_head(self, trunk):
        is_wdl = self.kinds.get("value") == 2
        conv, x = self.conv(trunk, 2, 1)
        hidden, x = self.dense(self.activate(x).ravel(), 5, 7)
        last, x = self.dense(self.activate(x), 3 if is_wdl else 1, 9)
        self.value = np.exp(x) @ [1, 0, -1] / np.exp(x).sum() if is_wdl else np.tanh(x[0])
        return field(6, conv) + hidden + last
