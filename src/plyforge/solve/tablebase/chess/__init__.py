"""Endgame tables for chess, whose files `games/chess/syzygy` reads.

`tables` answers questions about states. `build` makes the files: `retrograde` solves each material,
`writing` lays its values out as Syzygy does, and `compression` packs them.
"""
