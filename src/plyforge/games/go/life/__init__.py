"""Life and death.

`benson` proves stones pass-alive, and `status` estimates ownership and dead stones from playouts.

The other modules read local fights exactly. `zones` cuts a part out of the board as bitboards,
`fights` makes a game of it, with the static analysis of `eyes`, and `reading` solves that with the
proof-number search of `core.dfpn`. `enclosures` chooses the zone for an enclosed group and
`capturing` for a chain that is short of liberties, both working on the sets of `chains`.
`surroundings` says which stones outside an enclosure a proof may rely on.

`tsumego` turns a few such readings into a status, and `problems` answers `solve --target` with it.
"""
