"""Python bots: a file with one function, run in a process of its own.

`player` is the `Player`, `forms` says how each kind of function is called, and `process` talks
to `host`, the script that runs the bot's code. This contains mistakes. It is no sandbox.
"""

from plyforge.players.bots.player import BotPlayer, make

__all__ = ["BotPlayer", "make"]
