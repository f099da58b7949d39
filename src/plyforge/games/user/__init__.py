"""What a user's game goes through before it is played, and a built-in game does not.

`validation` checks the module against the rules contract, and `determinism` that the same moves
always give the same game. `guards` and `overflow` check what its functions do as they run, and
`error_location` puts the user's file and line on every error. `plain` runs rules that are not
compiled. `definitions` loads any other code of a user's, such as a network.
"""
