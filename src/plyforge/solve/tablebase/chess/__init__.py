"""Endgame tablebases for chess, in the files that `games/chess/syzygy` reads.

`tables` is their interface. It asks `probing` about states, and `root` chooses a player's move.

`build` generates the files: `retrograde` solves each material, `writing` lays out its values as
Syzygy does, and `compression` packs them.
"""
