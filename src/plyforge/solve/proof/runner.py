"""The Python side of the df-pn kernels: it owns their memory and calls them."""

from typing import NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.dfpn.nodes import DISPROOF, MAX_PLIES, PROOF, DfpnContext, DfpnNode
from plyforge.core.dfpn.search import solve_node
from plyforge.core.dfpn.transposition import DfpnEntry, new_table
from plyforge.core.game import SIDES, Side
from plyforge.jit import ArrayOf, Record, announcing, field, offers


class ProofLimitReached(Exception):
    """A limit was reached before the answer."""


class ProvenMove(NamedTuple):
    """A move to a position that is won in at most `plies`."""

    plies: int
    move: int
    key: int


class DfpnRunner:
    def __init__(self, game: CompiledGame, megabytes: float, evaluator: Record) -> None:
        self.ctx = DfpnContext._with_fields(moves=field(int, 2 * game.max_moves))()
        with announcing(f"proof search for {game.name}"):
            game.start().legal_codes()
            self._solve_node = solve_node.entry(
                type(self.ctx),
                ArrayOf(DfpnEntry._dtype),
                type(evaluator),
                game.Position,
                ArrayOf(DfpnNode._dtype),
                int,
            )
        self._evaluator = evaluator
        self._table = new_table(megabytes)
        self._stack = np.zeros(MAX_PLIES * game.max_moves + 1, DfpnNode._dtype)
        self._nodes = self._stack[["numbers", "plies", "move", "key"]]
        self._past = np.zeros(0, np.int64)
        self._children = 0
        # Superko makes the legal moves depend on the path, and so does any rule that sees a
        # repetition where keys differ.
        self.needs_paths = any(
            offers(game.Position, hook) for hook in (contract.drop_repeats, contract.trace)
        )

    def start(self, root: CompiledState, attacker: Side, forcing: bool, node_limit: int) -> None:
        """Start on a new root."""
        ctx = self.ctx
        self._past = np.array([*root.past, *[0] * (MAX_PLIES + 1)], np.int64)
        ctx.past_address, ctx.history_length = self._past.ctypes.data, len(root.past)
        ctx.attacker, ctx.forcing = SIDES.index(attacker), forcing
        ctx.halt[0], ctx.nodes, ctx.node_limit = 0, 0, node_limit
        self.new_generation(by_path=self.needs_paths)

    def new_generation(self, by_path: bool) -> None:
        self.ctx.generation += 1
        self.ctx.by_path, self.ctx.needs_recheck = by_path, False

    def solve_node(self, state: CompiledState, ply: int, plies: int) -> tuple[bool, int]:
        """Whether a state is won within `plies`, and a bound on the length of the win.

        The win takes at most that many plies, or else there is none in that many. The state must be
        a child of the last one at `ply - 1`.
        """
        if self.ctx.halt[0]:
            raise ProofLimitReached
        self.ctx.horizon = ply + plies
        self._children = self._solve_node(
            self.ctx._memory,
            self._table,
            self._evaluator._memory,
            state.record._memory,
            self._stack,
            ply,
        )
        numbers, length, _, _ = self._nodes[0].item()
        if numbers[PROOF] and numbers[DISPROOF]:
            raise ProofLimitReached
        return numbers[PROOF] == 0, length

    def proven_moves(self) -> list[ProvenMove]:
        """The proven children of the state that was solved last."""
        children = self._nodes[1 : 1 + self._children].tolist()
        return [ProvenMove(*fields) for numbers, *fields in children if numbers[PROOF] == 0]
