"""UCI for chess, and USI for shogi, which differs from it in a few words.

`messages` reads and writes the lines that `client` and `server` exchange. The server declares its
`engine_options` and runs each `go` as a `search`. The client has `workarounds` for engines that
ignore a limit. `chess` holds what needs to know that game.
"""
