"""Shogi. Read `bitboards` and `pieces` first, then `board` and `movegen` for the rules.

`evaluation` is the hand-written evaluation, and `search_hooks` has SEE and MVV-LVA. Code that only
reads or writes positions and moves needs just `sfen`, which is plain Python.
"""
