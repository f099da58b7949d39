"""Training alpha-beta's evaluation: NNUE, and Texel tuning. It needs no PyTorch.

Start with `rounds`, where each round gets more games and then learns from all of them.

datagen         quick games of alpha-beta against itself
teacher         another player's labels for positions in them
jobs            the games of one file, from self-play or from records, on threads or on Ray
game_store      the files of games
labels          the labelled positions in those files
tuning          fitting the hand-written weights
packing         the positions packed on disk, and streamed back in shuffled batches
network         the NNUE in floating point, and one step of training it
gpu             the same step in PyTorch
trainer         epochs, the learning rate and checkpoints
"""
