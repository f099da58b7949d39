"""The compiled search as Python drives it: its memory, and one question at a time."""

from typing import NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES, Side
from plyforge.jit import ArrayOf, Record, announcing, field, offers
from plyforge.solve.proof.dfpn import settle
from plyforge.solve.proof.nodes import DISPROOF, MAX_PLIES, PROOF, Node, Run
from plyforge.solve.proof.transposition import Entry, new_table


class Unfinished(Exception):
    """A limit was reached before the answer."""


class Verdict(NamedTuple):
    """The attacker wins in at most `plies`, or else does not win in that many."""

    is_won: bool
    plies: int


class Branch(NamedTuple):
    """A move to a position that is won in at most `plies`."""

    plies: int
    move: int
    key: int


class Runner:
    def __init__(self, game: CompiledGame, megabytes: float, evaluator: Record) -> None:
        self.run = Run._with_fields(moves=field(int, 2 * game.max_moves))()
        with announcing(f"proof search for {game.name}"):
            game.start().legal_codes()
            self._settle = settle.entry(
                type(self.run),
                ArrayOf(Entry._dtype),
                type(evaluator),
                game.Position,
                ArrayOf(Node._dtype),
                int,
            )
        self._evaluator = evaluator
        self._table = new_table(megabytes)
        self._room = np.zeros(MAX_PLIES * game.max_moves + 1, Node._dtype)
        self._nodes = self._room[["numbers", "plies", "move", "key"]]
        self._past = np.zeros(0, np.int64)
        self._children = 0
        # Superko makes the legal moves depend on the line, and so does any rule that sees a
        # repetition where keys differ.
        self.needs_lines = any(
            offers(game.Position, hook) for hook in (contract.drop_repeats, contract.trace)
        )

    def pose(self, root: CompiledState, attacker: Side, forcing: bool, node_limit: int) -> None:
        """Start on a new question."""
        run = self.run
        self._past = np.array([*root.past, *[0] * (MAX_PLIES + 1)], np.int64)
        run.past_address, run.known = self._past.ctypes.data, len(root.past)
        run.attacker, run.forcing = SIDES.index(attacker), forcing
        run.halt[0], run.nodes, run.node_limit = 0, 0, node_limit
        self.forget(by_line=self.needs_lines)

    def forget(self, by_line: bool) -> None:
        self.run.age += 1
        self.run.by_line, self.run.doubtful = by_line, False

    def settle(self, state: CompiledState, ply: int, plies: int) -> Verdict:
        """Whether a state is won within `plies`. It must be a child of the last at `ply - 1`."""
        if self.run.halt[0]:
            raise Unfinished
        self.run.horizon = ply + plies
        self._children = self._settle(
            self.run._memory,
            self._table,
            self._evaluator._memory,
            state.record._memory,
            self._room,
            ply,
        )
        numbers, length, _, _ = self._nodes[0].item()
        if numbers[PROOF] and numbers[DISPROOF]:
            raise Unfinished
        return Verdict(numbers[PROOF] == 0, length)

    def won_branches(self) -> list[Branch]:
        """Of the state that was settled last."""
        children = self._nodes[1 : 1 + self._children].tolist()
        return [Branch(*branch) for numbers, *branch in children if numbers[PROOF] == 0]
