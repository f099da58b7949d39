"""Grading students' work. Start with `grades`, which runs a grader over a class.

`play` grades a bot by plyforge's own checks, and `assignments` by a teacher's positions and
opponents. `trees` grades a function `solve(tree)`.
"""
