"""The games of `graph` as plain rules, with the seed as an option."""

from graph import INNER, RESULTS, random_graph

from plyforge import rules

ROWS = random_graph(rules.option("seed", 0))


class Position:
    def __init__(self):
        self.node = 0

    def to_move(self):
        return ROWS[self.node][0] if self.node < INNER else rules.CHANCE

    def moves(self):
        return range(3 if self.to_move() == rules.CHANCE else 2)

    def weight(self, move):
        return ROWS[self.node][2][move]

    def play(self, move):
        self.node = ROWS[self.node][1][move]

    def outcome(self):
        return RESULTS[self.node - INNER] if self.node >= INNER else rules.ONGOING

    def evaluate(self):
        assert self.to_move() != rules.CHANCE
        return ROWS[self.node][3]
