"""Training a policy and value network with PyTorch, for self-play and for imitation.

`resnet` is the network, `trainer` takes gradient steps on the `batches`, and `export` writes the
model file that plays. Of these modules only `batches` can be imported without PyTorch.
"""
