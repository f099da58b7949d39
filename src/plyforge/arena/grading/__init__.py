"""Grading students' work. Start with `grades`, which runs a grader over a class.

`play` grades a bot by its moves, and `trees` grades a function `solve(tree)`.
"""
