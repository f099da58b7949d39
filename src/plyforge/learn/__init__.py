"""Training. Every command runs on the one `loop`, and keeps its work in a run's folder (`runs`).

selfplay     `train`: reinforcement learning by self-play, as in AlphaZero
imitation    `imitate`: supervised learning from game records
alphago      `alphago`: the first AlphaGo's pipeline, for Go
evaluation   `nnue` and `tune`: alpha-beta's evaluation, from its own games
network      the residual network and its optimiser, which the first three share

Only this package imports PyTorch. Reading and plotting runs, the self-play actors and `evaluation`
all work without it.
"""
