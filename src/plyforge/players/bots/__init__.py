"""Python bots: a user's file, function or `Player` object, run in a process of its own.

`player` is the `Player`, which calls the bot's code. `process` talks to `host`, the script that
runs that code. This limits the harm of mistakes, but it is not a sandbox. A function or an object
gets there as a copy that `packing` makes, and `digests` tells one version of it from another.
"""
