"""Python bots: a file with one function, run in a process of its own.

`player` is the `Player`, which calls the bot's function. `process` talks to `host`, the script that
runs the bot's code. This limits the harm of mistakes, but it is not a sandbox.
"""
