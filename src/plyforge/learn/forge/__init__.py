"""`plyforge forge`: from a game's rules to the strongest player that the time allows.

Start with `loop`, which shares the time between the ways of learning.

learners    a turn of `nnue` or of `train`, in a subfolder
ladder      matches between players, and the one fit that rates them all
levels      ten evenly spaced levels below the champion
report      the page that says what came of it

`players.forged` plays with the folder afterwards.
"""
