"""Tuning a player's numeric options by SPSA, with game pairs as the measurements.

Start with `optimiser`, which has the method. `parameters` reads what is to be tuned, `tuning` plays
the games, `store` saves each step, and `reports` writes the table and the plot.
"""
