"""Showing the tree that UCT has grown."""

from plyforge.core.text import counted
from plyforge.explain.diagram import Box, TreeDiagram, label, mover
from plyforge.textbook.mcts import Branch
from plyforge.textbook.nodes import Node, sign

_REPLIES_SHOWN = 3
_LINE_PLIES = 6


def win_rate_text(root: Node, parent: Branch, branch: Branch) -> str:
    """The win rate of a move, for the side that moves at the root."""
    return f"{branch.win_rate if sign(root, parent.node) > 0 else 1 - branch.win_rate:.0%}"


def diagram(top: Branch, levels: int) -> TreeDiagram:
    """Show every first move, the most visited replies to `levels` plies, and the best line."""

    def box(move: str, parent: Branch, branch: Branch, level: int, is_best: bool) -> Box:
        rate = win_rate_text(top.node, parent, branch)
        maximises = sign(top.node, branch.node) > 0 if branch.children else None
        visits = counted(branch.visits, "visit")
        new = Box(move, rate, "forecast", visits, maximises, is_best)
        if level < levels or (is_best and level < _LINE_PLIES):
            ranked = branch.ranked()
            shown = ranked[:_REPLIES_SHOWN] if level else ranked
            for reply, child in shown:
                leads = is_best and child is shown[0][1]
                new.children.append(box(label(branch.node, reply), branch, child, level + 1, leads))
            if rest := [child.visits for _, child in ranked[len(shown) :]]:
                others = counted(len(rest), "other")
                new.children.append(Box(others, "", "cut", counted(sum(rest), "visit")))
        return new

    title = f"UCT after {counted(top.visits, 'simulation')}. Win rates are for {mover(top.node)}."
    legend = "▲ maximises, ▼ minimises, * the best line. A draw is half a win. All are forecasts."
    return TreeDiagram(box("root", top, top, 0, True), title, legend)
