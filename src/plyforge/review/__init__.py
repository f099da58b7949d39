"""Game review: finding a game's mistakes, and what each of them cost.

Start with `analysis`, which searches the positions within the limits that `engine` sets. Its result
is a `Review` (`model`) with a `MoveReview` for each move (`moves`). `summary` adds up one player's
games, and `journal` saves the finished games of a long review. `annotation` writes the findings
into a record, and `page` lays them out in HTML.
"""
