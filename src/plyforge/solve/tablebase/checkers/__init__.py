"""Endgame databases for checkers, built as Chinook's were.

`tables` is their interface, and `probing` has the kernels through which searches use them.
`indexing` says where a position is in a table, and `retrograde` computes the values. `build` does
that for each `material` in turn, and `storage` keeps the files.
"""
