"""Chess endgame tables in Ronald de Man's Syzygy format: those that ship, and a user's.

Each material has two files. WDL says whether a position is won, drawn or lost, and DTZ gives its
distance to zeroing: the plies to the next capture, pawn move or mate. `layout` has the records that
stand for an open file, and `files` fills them in. `indexing` numbers a position, `decoding` finds
the value with that number, and `probing` makes up for what the tables leave out.

The tables in `data` are made by `plyforge endgames chess --pieces 4 --dir data`.
"""
