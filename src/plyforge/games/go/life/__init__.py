"""Life and death.

`benson` proves stones pass-alive, and `status` estimates ownership and dead stones from playouts.

The other modules read local fights exactly. `zones` cuts a fight out of the board as bitboards, and
`dfpn` solves it by proof-number search. `tsumego` chooses the zone for an enclosed group and
`capturing` for a chain that is short of liberties, both working on the sets of `chains`. `problems`
is the entry point of `solve --target`.
"""
