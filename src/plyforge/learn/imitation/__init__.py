"""Supervised learning from game records, and measuring a player's move-prediction `accuracy`.

Start with `imitate`. It reads `games` into a `dataset`, and trains a `network` on batches of
`examples`. `go` holds what only Go has, such as its pattern model.
"""
