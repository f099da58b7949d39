"""A transformer's blocks as ONNX functions, with a token for each point of the board.

A graph holds each block as one node. ONNX Runtime expands it by the definition here, and `native`
has kernels that do the same. A block takes planes and adds its change to them. It starts with RMS
normalisation (Zhang and Sennrich, 2019), whose gains must be folded into the weights that follow.

Attention
    query        [group, head in the group, input, key width], with the softmax's scale folded in
    key, value   [group, 1, input, key width or value width]: a group's heads share these
    frequencies  [group, 1, 2, key width / 2]: radians for each row, and for each column
    output       [head and value width, input]

    The rotary position embedding (RoPE; Su and others, 2021) turns each query and key by angles
    that grow with its point's row and column. Number i and number i + width / 2 turn as a pair.

SwiGLU (Shazeer, 2020)
    gate, up     [input, hidden]. The gate goes through SiLU, and multiplies the other.
    down         [hidden, input]
"""

import functools

import onnx
import onnx.parser

DOMAIN = "plyforge"
BLOCKS = ("Attention", "SwiGLU")

_HEADER = f'<domain: "{DOMAIN}", opset_import: ["": 18, "{DOMAIN}": 1]>'
_DEFINITIONS = (
    """NormalisedTokens (planes, epsilon) => (normalised) {
        shape = Constant <value_ints = [0, 0, -1]> ()
        flat = Reshape (planes, shape)
        tokens = Transpose <perm = [0, 2, 1]> (flat)
        squares = Mul (tokens, tokens)
        last = Constant <value_ints = [-1]> ()
        mean = ReduceMean (squares, last)
        positive = Add (mean, epsilon)
        rms = Sqrt (positive)
        normalised = Div (tokens, rms)
    }""",
    """AddTokens (planes, tokens) => (sum) {
        flat = Transpose <perm = [0, 2, 1]> (tokens)
        shape = Shape (planes)
        change = Reshape (flat, shape)
        sum = Add (planes, change)
    }""",
    """RowsAndColumns (planes) => (points) {
        zero = Constant <value_int = 0> ()
        one = Constant <value_int = 1> ()
        sides = Shape <start = 2> (planes)
        width = Gather (sides, one)
        area = ReduceProd <keepdims = 0> (sides)
        range = Range (zero, area, one)
        last = Constant <value_ints = [-1]> ()
        numbers = Unsqueeze (range, last)
        rows = Div (numbers, width)
        columns = Mod (numbers, width)
        both = Concat <axis = 1> (rows, columns)
        points = Cast <to = 1> (both)
    }""",
    """Rotated (x, angles) => (rotated) {
        cos = Cos (angles)
        sin = Sin (angles)
        a, b = Split <axis = -1, num_outputs = 2> (x)
        a_cos = Mul (a, cos)
        a_sin = Mul (a, sin)
        b_cos = Mul (b, cos)
        b_sin = Mul (b, sin)
        first = Sub (a_cos, b_sin)
        second = Add (a_sin, b_cos)
        rotated = Concat <axis = -1> (first, second)
    }""",
    """Attention (planes, epsilon, query, key, value, frequencies, output) => (sum) {
        tokens = plyforge.NormalisedTokens (planes, epsilon)
        head_axes = Constant <value_ints = [1, 2]> ()
        x = Unsqueeze (tokens, head_axes)
        q = MatMul (x, query)
        k = MatMul (x, key)
        v = MatMul (x, value)
        points = plyforge.RowsAndColumns (planes)
        angles = MatMul (points, frequencies)
        queries = plyforge.Rotated (q, angles)
        keys = plyforge.Rotated (k, angles)
        transposed = Transpose <perm = [0, 1, 2, 4, 3]> (keys)
        logits = MatMul (queries, transposed)
        weights = Softmax <axis = -1> (logits)
        by_head = MatMul (weights, v)
        by_token = Transpose <perm = [0, 3, 1, 2, 4]> (by_head)
        shape = Constant <value_ints = [0, 0, -1]> ()
        joined = Reshape (by_token, shape)
        change = MatMul (joined, output)
        sum = plyforge.AddTokens (planes, change)
    }""",
    """SwiGLU (planes, epsilon, gate, up, down) => (sum) {
        tokens = plyforge.NormalisedTokens (planes, epsilon)
        gates = MatMul (tokens, gate)
        sigmoid = Sigmoid (gates)
        silu = Mul (gates, sigmoid)
        linear = MatMul (tokens, up)
        hidden = Mul (silu, linear)
        change = MatMul (hidden, down)
        sum = plyforge.AddTokens (planes, change)
    }""",
)


@functools.cache
def functions() -> list[onnx.FunctionProto]:
    """What a model that has any of the BLOCKS must carry."""
    return [onnx.parser.parse_function(_HEADER + text) for text in _DEFINITIONS]
