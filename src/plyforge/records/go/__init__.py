"""SGF for Go. Its syntax, and the meaning of its positions, belong to `games.go`."""
