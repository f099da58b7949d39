"""Counting a finished game as players would.

Start at `final_score.count`. `final_status` decides which stones are dead, and `dame` fills the
neutral points on the board of `territory`. The sum itself is in `go.scoring`.
"""
