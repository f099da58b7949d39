"""SGF, which is Go's position text as well as its record format.

`syntax` parses and writes game trees, `positions` turns a main line into a state and back, and
`conventions` interprets the rules and komi that real files give.
"""
