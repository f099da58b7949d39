"""The built-in games, a folder each, and the loading of those and of anyone else's.

A game's `game.py` is the module that follows the rules contract, and it ends with the game's
`DESCRIPTION`. It runs once for each set of options, and so do the modules that it imports
relatively; absolute imports are shared.

To add a game, write one file as docs/your-own-game.md shows. To make it a built-in game, give it a
folder here, a `FullDescription`, and a place in `catalog.BUILT_IN`.
"""
