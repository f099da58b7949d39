"""Game review: finding a game's mistakes, and what each of them cost.

Start with `analysis`, which searches the positions within the limits that `engine` sets. Its result
is a `Review` (`model`) with a `MoveReview` for each move (`moves`). `losses` says what a mistake
loses, with the help of `material`, and `luck` values a position in which dice are to be rolled.
`annotation` writes the findings into a record, `page` lays them out in HTML, and `storage` makes
them data. `summary` adds up one player's games, `puzzles` makes exercises of the mistakes, and
`journal` saves the finished games of a long run.
"""
