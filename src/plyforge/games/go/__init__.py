"""Go. Size, komi and rule set are data in the position, so one compilation serves every game.

Board and rules    `points` numbers the board, `board` keeps its chains and liberties, `rules`
                   has legality, ko and superko, and `scoring` has area and territory scoring.
Setup              `settings` has the rule sets, komi and handicap. `states` edits a state for
                   records and protocols, and `sgf/` reads and writes SGF.
Tactics            `tactics` recognises eyes, self-atari and nakade, and `ladders` reads ladders.
Life and death     `life/` has Benson's algorithm, playout ownership and the tsumego solver.
End of the game    `counting/` finds dead stones and fills dame. `pass_resign` decides when a
                   player passes or resigns.
Playing            `playouts/` and `patterns/` serve MCTS, `features/` has the input planes of
                   networks, and `search_hooks` adapts a network's search to Go.
"""
