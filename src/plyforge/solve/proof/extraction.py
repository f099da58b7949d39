"""Reading a proof out of the search. What its table has lost is searched for again."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from plyforge.core.compiled import CompiledState
from plyforge.core.game import Side
from plyforge.solve.proof.proofs import Proof
from plyforge.solve.proof.runner import Branch, Runner, Unfinished

_END = 0  # the node in which every line ends


class Misled(Exception):
    """A position that was won on one line is not won on another."""


@dataclass
class _Draft:
    """A node whose branches are being followed."""

    state: CompiledState
    key: int
    waiting: list[Branch]
    done: dict[str, int] = field(default_factory=dict)


class Extraction:
    """Each position gets less time to be won in than the one before it, so no line can circle."""

    def __init__(self, runner: Runner, attacker: Side, most_nodes: int) -> None:
        self._runner, self._attacker, self._most_nodes = runner, attacker, most_nodes
        # In the order of completion, which puts the root last.
        self._nodes: list[dict[str, int]] = [{}]
        self._heights = [0]
        self._numbers: dict[int, int] = {}  # by key
        self._uses_tables = False

    def proof(self, root: CompiledState, plies: int) -> Proof:
        line = [self._draft(root, Branch(plies, 0, 0), 0)]
        while line:
            draft = line[-1]
            if not draft.waiting:
                number = self._complete(line.pop())
                if line:
                    line[-1].done[str(draft.state.last_move)] = number
                continue
            branch = draft.waiting.pop()
            known = self._numbers.get(branch.key)
            if known is not None and self._heights[known] <= branch.plies:
                draft.done[root.game.move_text(branch.move)] = known
                continue
            state = draft.state.play_code(branch.move)
            if branch.plies == 0:
                draft.done[str(state.last_move)] = _END
                self._uses_tables |= state.outcome is None
            else:
                line.append(self._draft(state, branch, len(line)))
        return Proof(root, self._attacker, list(self._from_the_root()), self._uses_tables)

    def _draft(self, state: CompiledState, branch: Branch, ply: int) -> _Draft:
        if not self._runner.settle(state, ply, branch.plies).is_won:
            raise Misled
        branches = self._runner.won_branches()
        if state.to_move == self._attacker:
            branches = [min(branches, key=lambda b: (b.plies, b.key not in self._numbers))]
        return _Draft(state, branch.key, branches[::-1])

    def _complete(self, draft: _Draft) -> int:
        if len(self._nodes) >= self._most_nodes:
            raise Unfinished
        self._numbers[draft.key] = len(self._nodes)
        self._nodes.append(draft.done)
        self._heights.append(1 + max(self._heights[number] for number in draft.done.values()))
        return self._numbers[draft.key]

    def _from_the_root(self) -> Iterator[dict[str, int]]:
        last = len(self._nodes) - 1
        for node in reversed(self._nodes):
            yield {move: last - number for move, number in node.items()}
