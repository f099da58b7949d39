"""Tournaments, ratings and the grading of bots.

Start with `tournament`. It takes the pairings from `schedule`, and hands each game to a backend:
a `game_runner` in this process, a pool of `workers`, or a Ray `cluster`. The `referee` plays a
game, `store` saves it, and `results` computes `ratings` and the `sprt`. `growth` extends a
stored tournament. `grading` tests bots, `suite` scores a player on problems, and `spsa` tunes one.
"""
