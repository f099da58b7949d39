"""Go's formats: SGF, and the servers' GIB and NGF, which are read as the SGF that they mean.

SGF's syntax, and the meaning of its positions, belong to `games.go`.
"""
