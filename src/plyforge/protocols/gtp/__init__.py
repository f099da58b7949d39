"""The Go Text Protocol (GTP), version 2, which serves every game that is not chess or shogi.

`server`, `board`, `clock` and `client` work for any game, in which `black` is the first side and
`white` the second. The package `go` adds what only Go has.
"""
