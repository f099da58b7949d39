"""The engine protocols UCI, USI and GTP, from both ends.

A *client* drives an external engine, which runs as a supervised child `process`. A *server* is
plyforge as the engine, on standard streams. Nothing here imports Numba or a game until a position
is needed, so a server can answer the handshake at once.
"""
