"""Self-play by strangers, over HTTP, as Leela Zero was trained. Neither side trusts the other.

protocol    the messages, which are JSON and a model file, and never code or a pickle
client      `plyforge contribute`, which asks for a task, plays it and sends the games back
server      the routes of `train --volunteers`, with their tokens and limits
desk        handing out tasks and taking in games, for the run's loop to collect
audit       replaying every game, and searching a sample of its positions again
roll        the volunteers of a run: their tokens, what they gave, and who was withdrawn
"""
