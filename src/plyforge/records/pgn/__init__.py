"""PGN and its dialects: chess's own, PDN for checkers, and one for games with no format.

`syntax`, `parser` and `writer` serve all three. What differs is a `PgnDialect` (in `dialect`,
`chess` and `checkers`), and `parsed` works out which of them a game is written in.
"""
