"""Reading endgame tablebases in Ronald de Man's Syzygy format: those that ship, and a user's.

Each material has two files. WDL says whether a position is a win, a draw or a loss, and DTZ gives
its distance to zeroing: the plies to the next capture, pawn move or mate. `layout` has the records
that stand for an open file, and `files` fills them in. `indexing` numbers a position, `decoding`
finds the value with that number, and `probing` has the WDL and DTZ probes.

The tables in `data` are made by `plyforge endgames chess --pieces 4 --dir data`.
"""
