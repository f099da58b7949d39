"""Chess. Read `bitboards`, `board` and `movegen` in that order.

`evaluation` is the hand-written evaluation, with `pawns`, `scaling` and `weights`. `search_hooks`
has SEE and MVV-LVA. `nnue` and `encoding` are the inputs of networks; `fen` and `san` are text.
"""
