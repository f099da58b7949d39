"""Small KataGo and Leela Zero files with random weights."""

import numpy as np


class _KataGo:
    def __init__(self, version, is_binary, activation, channels):
        self.version, self.is_binary, self.activation = version, is_binary, activation
        self.channels, self.chance, self.parts = channels, np.random.default_rng(version), []

    def say(self, *words):
        self.parts += [f"{word}\n".encode() for word in words]

    def floats(self, values):
        values = values.astype("<f4").ravel()
        text = " ".join(map(str, values)).encode()
        self.parts.append((b"@BIN@" + values.tobytes() if self.is_binary else text) + b"\n")

    def weights(self, inputs, outputs, gain=1.0):
        self.floats(self.chance.normal(0, gain * inputs**-0.5, (inputs, outputs)))

    def conv(self, side, inputs, outputs):
        self.say(f"conv{len(self.parts)}", side, side, inputs, outputs, 1, 1)
        self.weights(side * side * inputs, outputs)

    def matrix(self, inputs, outputs, gain=1.0):
        self.say("matrix", inputs, outputs)
        self.weights(inputs, outputs, gain)

    def bias(self, channels):
        self.say("bias", channels)
        self.weights(1, channels, 0.3)

    def activate(self):
        self.say("act", *[f"ACTIVATION_{self.activation.upper()}"] * (self.version >= 11))

    def norm(self, channels):
        has_gain = int(self.chance.random() < 0.7)
        self.say("norm", channels, 0.001, has_gain, 1)
        self.weights(1, channels, 0.3)
        for _ in range(1 + has_gain):
            self.floats(self.chance.uniform(0.6, 1.4, channels))
        self.weights(1, channels, 0.3)
        self.activate()

    def pooling(self, side, inputs, outputs):
        self.conv(side, inputs, outputs)
        self.conv(side, inputs, 6)
        self.norm(6)
        self.matrix(18, outputs, 0.3)
        self.norm(outputs)

    def block(self, kind, channels):
        self.say(f"{kind}_block", "block", *[2] * (kind == "nested_bottleneck"))
        self.norm(channels)
        inner = channels * 3 // 4
        if kind == "gpool":
            self.pooling(3, channels, inner)
        elif kind == "ordinary":
            self.conv(3, channels, inner)
            self.norm(inner)
        else:
            self.conv(1, channels, inner)
            self.block("gpool", inner)
            self.block("ordinary", inner)
            self.norm(inner)
        self.conv(1 if kind == "nested_bottleneck" else 3, inner, channels)

    def token_norm(self, channels):
        self.say("norm", channels, 0.01)
        self.floats(self.chance.uniform(0.6, 1.4, channels))

    def attention(self, channels, heads, groups, key_width, value_width, rope):
        sizes = heads, groups, key_width, value_width
        self.say("transformer_attention_block", "block", *sizes)
        self.say(int(rope != "none"), int(rope == "learnt"))
        self.token_norm(channels)
        for outputs in heads * key_width, groups * key_width, groups * value_width:
            self.matrix(channels, outputs, 1.5)
        self.matrix(heads * value_width, channels)
        if rope == "learnt":
            self.say("frequencies", groups, key_width // 2, 2)
            self.weights(1, groups * key_width, 0.5)
        elif rope == "fixed":
            self.say("theta", 50.0)

    def feed_forward(self, channels, hidden):
        self.say("transformer_ffn_block", "block", channels, hidden, 1)
        self.token_norm(channels)
        for shape in (channels, hidden), (channels, hidden), (hidden, channels):
            self.matrix(*shape)

    def transformer_blocks(self, channels):
        """Four blocks, whose sizes fill whole vectors in some places and not in others."""
        inner = channels * 3 // 4
        self.attention(channels, 4, 2, 32, 16, "learnt")
        self.feed_forward(channels, 72)
        self.say("nested_bottleneck_block", "block", 3)
        self.norm(channels)
        self.conv(1, channels, inner)
        self.attention(inner, 3, 3, 10, 7, "fixed")
        self.feed_forward(inner, 20)
        self.block("ordinary", inner)
        self.norm(inner)
        self.conv(1, inner, channels)
        self.attention(channels, 2, 1, 40, 36, "none")

    def metadata_encoder(self):
        self.say("encoder", 192)
        for inputs, outputs in (192, 24), (24, 20):
            self.matrix(inputs, outputs, 2.0)
            self.bias(outputs)
            self.activate()
        self.matrix(20, self.channels)

    def trunk(self, is_human_style, is_transformer, last_norm):
        channels = self.channels
        kinds = ["ordinary", "gpool"] + ["nested_bottleneck"] * (self.version >= 11)
        self.say("trunk", len(kinds) + 4 * is_transformer, channels, *[channels * 3 // 4] * 2, 6, 6)
        self.say(*[int(last_norm != "batch"), 0, 0, 0, 0, 0] * (self.version >= 15))
        self.conv(3 if self.version >= 11 else 5, 22, channels)
        self.matrix(19, channels)
        if is_human_style:
            self.metadata_encoder()
        for kind in kinds:
            self.block(kind, channels)
        if is_transformer:
            self.transformer_blocks(channels)
        if last_norm == "batch":
            self.norm(channels)
        else:
            self.say("norm", channels, 0.01, int(last_norm == "board"), 0)
            self.floats(self.chance.uniform(0.6, 1.4, channels))
            self.weights(1, channels, 0.3)
            self.activate()

    def heads(self):
        policies = 1 if self.version < 12 else 2 if self.version < 16 else 4
        self.say("policy", *[policies, 0, 0, 0] * (self.version >= 17))
        self.pooling(1, self.channels, 8)
        self.conv(1, 8, policies)
        if self.version >= 15:
            self.matrix(18, 8)
            self.bias(8)
            self.activate()
        self.matrix(8 if self.version >= 15 else 18, policies)

        self.say("value", *[0, 0, 0] * (self.version >= 17))
        self.conv(1, self.channels, 8)
        self.norm(8)
        self.matrix(24, 10)
        self.bias(10)
        self.activate()
        for outputs in 3, 4 if self.version == 8 else 6:
            self.matrix(10, outputs)
            self.bias(outputs)
        self.conv(1, 8, 1)


def katago_file(
    version,
    is_binary=True,
    activation="relu",
    channels=16,
    metadata=0,
    transformer=False,
    last_norm="batch",
):
    """`last_norm` is batch, or RMS normalisation of each point or of the board."""
    file = _KataGo(min(version, 16), is_binary, activation, channels)  # the seed of its weights
    file.version = version
    file.say("random-test", version, 22, 19)
    file.say(*[20.0, 15.0, 25.0, 30.0, 40.0, 0.25, 150.0] * (version >= 13))
    file.say(*[metadata, 0, 0, 0, 0, 0, 0, 0] * (version >= 15))
    file.trunk(metadata, transformer, last_norm)
    file.heads()
    return b"".join(file.parts)


def leela_file(version, blocks=2, channels=8):
    chance, lines = np.random.default_rng(0), []

    def layer(inputs, outputs, is_conv=True):
        lines.append(chance.normal(0, 1.5 * inputs**-0.5, inputs * outputs))
        lines.append(chance.normal(0.1, 0.1, outputs))
        if is_conv:
            lines.extend([chance.normal(0, 0.1, outputs), chance.uniform(0.7, 1.5, outputs)])

    for inputs in [18] + [channels] * 2 * blocks:
        layer(9 * inputs, channels)
    layer(channels, 2)
    layer(2 * 361, 362, is_conv=False)
    layer(channels, 1)
    layer(361, 256, is_conv=False)
    layer(256, 1, is_conv=False)
    rows = (" ".join(map(str, line.round(4).tolist())) for line in lines)
    return "\n".join([str(version), *rows, ""]).encode()
