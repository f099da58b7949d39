"""A solver for Connect Four, on any board that the game accepts.

Start with `search`, a null-window alpha-beta that tests whether the score reaches a target.
`solver` repeats that test until the score is known. `followup` proves results without search by
Allis's rules, `transposition` is the table, and `book` is the opening book, which `bookmaker`
builds.

The score is for the side to move: 0 for a draw, 1 for a win with the last disc that it could have
played, 2 for a win one disc sooner, and so on. A loss is the negative of the opponent's win.
"""
