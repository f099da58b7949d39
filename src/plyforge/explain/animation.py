"""A textbook search as an animation: the nodes of its tree, and what each step changed.

`alphabeta_steps` and `mcts_steps` make them. Every value is for the side to move at the root.
"""

from dataclasses import dataclass, field
from typing import Any

from plyforge.core.game import SIDES, Side, State, other_side
from plyforge.textbook.nodes import sign

Json = dict[str, Any]


@dataclass
class Animation:
    """A node is numbered by its place in `nodes`, and is first seen when a step changes it."""

    root: State
    title: str = ""
    nodes: list[Json] = field(default_factory=list)
    steps: list[Json] = field(default_factory=list)
    work: str = ""
    """How many nodes were searched, for comparing one search with another."""

    def add_node(self, parent: int | None, state: State) -> int:
        before, move = (None, None) if parent is None else (state.previous, state.last_move)
        label = before.label(move) if before and move else "Start"
        maximises = sign(self.root, state) > 0
        self.nodes.append({"parent": parent, "move": move, "label": label, "maximises": maximises})
        return len(self.nodes) - 1

    def add_cut(self, parent: int, label: str) -> int:
        self.nodes.append({"parent": parent, "move": None, "label": label, "maximises": None})
        return len(self.nodes) - 1

    def add_step(self, at: int, words: str, changes: dict[int, Json], **details: object) -> None:
        self.steps.append({"at": at, "words": words, "changes": changes, **details})

    def mark_line(self, line: list[str], words: str) -> None:
        """The last step, which marks a line as far as the tree has it."""
        children = {(node["parent"], node["move"]): n for n, node in enumerate(self.nodes)}
        path = [0]
        for move in line:
            if (path[-1], move) not in children:
                break
            path.append(children[path[-1], move])
        self.add_step(path[-1], words, {node: {"best": True} for node in path})

    def name(self, side: Side) -> str:
        """As the board shows the side, which may not be as the game's text drawing does."""
        game = self.root.game
        return (game.description.appearance.side_names or game.sides)[SIDES.index(side)]

    def result(self, value: float) -> str:
        """The result that is worth so much to the root's side."""
        winner = self.root.to_move if value > 0 else other_side(self.root.to_move)
        return f"a win for {self.name(winner)}" if value else "a draw"

    def place(self, node: int) -> str:
        """Such as "after e4 e5"."""
        labels: list[str] = []
        while node:
            labels.insert(0, self.nodes[node]["label"])
            node = self.nodes[node]["parent"]
        return f"after {' '.join(labels)}" if labels else "at the start"

    def to_json(self) -> Json:
        sides = [self.name(side) for side in (self.root.to_move, other_side(self.root.to_move))]
        facts = {"title": self.title, "work": self.work, "sides": sides}
        return facts | {"nodes": self.nodes, "steps": self.steps}
