"""A user's own network, which takes observations and gives a policy and a value.

contract    what such a network must give, and the positions on which it is tried
function    a Python function, called from the search
importing   an ONNX graph, made into a model
session     running such a model on our fast paths only where they are seen to agree with it

Training a user's PyTorch module is in `learn/network/`.
"""
