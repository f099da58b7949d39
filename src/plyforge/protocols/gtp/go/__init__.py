"""GTP for Go itself: handicaps, rules, scoring, and the extensions of KGS, Leela Zero and KataGo.

`server` has the commands and `board` their state. `client` drives an external Go engine.
"""
