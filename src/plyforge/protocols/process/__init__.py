"""Child processes that talk in lines: external engines, bots and tournament workers.

Start with `child`. `pipes` does its non-blocking I/O, `spawn` starts it, and `supervisor` is the
script that kills its whole process tree when it or plyforge ends.
"""
