"""Games as environments for reinforcement learning.

`vector` steps many games at once in compiled code. `adapters` opens a game in PettingZoo, Gymnasium
or OpenSpiel, each of which is an extra and has a module of its own.
"""
