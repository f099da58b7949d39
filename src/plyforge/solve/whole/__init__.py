"""The method `whole`: strongly solving a small game by retrograde analysis of its whole graph.

It lists every reachable position, and then propagates wins backwards from the terminal ones.
Working backwards never follows a cycle. A position that is left without a value is drawn, since
neither side can force a win from it.

`plain` is the method in plain Python, for any game. `graph` has the kernels for compiled games, and
`compiled` runs them.

In a game with chance, a position has an expected value instead. `intervals` has the kernels that
find it, and `expected` runs them.
"""
