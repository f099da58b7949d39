"""Training alpha-beta's evaluation on its own games: NNUE, and Texel tuning. It needs no PyTorch.

Start with `rounds`. In each round `datagen` plays games, `game_store` keeps them, `labels` labels
their positions, `tuning` fits the hand-written weights, and `nnue` trains a network.
"""
