"""The Python interface of proof-number search."""

import math
import threading
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.dfpn.nodes import FOREVER, MAX_PLIES
from plyforge.core.evaluator import RulesEvaluator
from plyforge.core.game import SIDES, Game, Side, State
from plyforge.core.limits import Limits
from plyforge.core.threads import run_threads
from plyforge.errors import InputError, OptionError
from plyforge.jit import Record, offers
from plyforge.solve.proof.checker import checked_states
from plyforge.solve.proof.extraction import PathDependence, extract_proof
from plyforge.solve.proof.proofs import Proof, ProofError
from plyforge.solve.proof.runner import DfpnRunner, ProofLimitReached

Status = Literal["proved", "disproved", "unknown"]

_UNLIMITED = 1 << 62
# Looking for a quicker win may cost this many nodes, or as many as the first proof did.
_NODES_TO_SHORTEN = 300_000
# A quarter of the memory is kept for the proof, whose nodes are Python objects.
_TABLE_SHARE = 0.75
_BYTES_PER_PROOF_NODE = 600


@dataclass(frozen=True)
class ProofResult:
    """The answer of `ProofSearch.prove`. `shortest` says that there is no quicker such win."""

    status: Status
    proof: Proof | None = None
    shortest: bool = False
    nodes: int = 0
    seconds: float = 0.0

    @property
    def line(self) -> list[str]:
        return self.proof.line if self.proof else []


class ProofSearch:
    """Answers one question at a time about a game, within `memory` megabytes.

    Lines may end in the endgame tables of an `evaluator` that answers the `tablebase_value` hook.
    """

    def __init__(self, game: Game, memory: float = 256, evaluator: Record | None = None) -> None:
        game.require_no_chance("proof-number search")
        if not isinstance(game, CompiledGame):
            raise InputError(f"proof search needs compiled rules, and {game.name} has plain ones")
        if not 0 < memory < math.inf:
            raise OptionError(f"memory must be a number of megabytes above zero, not {memory}")
        self.game, self.memory = game, memory
        self._evaluator = evaluator or RulesEvaluator()
        self._runner: DfpnRunner | None = None

    def prepare(self) -> None:
        """Compile the search and take the memory now, instead of at the first question."""
        if self._runner is None:
            self._runner = DfpnRunner(self.game, _TABLE_SHARE * self.memory, self._evaluator)

    def prove(
        self,
        state: State,
        *,
        attacker: Side | None = None,
        forcing: bool = False,
        plies: int | None = None,
        time: float | None = None,
        nodes: int | None = None,
        stop: threading.Event | None = None,
    ) -> ProofResult:
        """Find out whether `attacker`, by default the side to move, can force a win.

        The win must come within `plies`, if given. With `forcing`, the attacker's every move must
        be a threat, such as a check. The search goes on until it knows, `time` seconds or `nodes`
        are spent, or `stop` is set.
        """
        Limits(time=time, nodes=nodes)  # refuses bad ones
        if state.game != self.game:
            raise InputError(f"this search is for {self.game.spec}, not {state.game.spec}")
        state.require_ongoing()
        if attacker is not None and attacker not in SIDES:
            raise OptionError(f"the attacker is first or second, not {attacker!r}")
        if plies is not None and not 1 <= plies <= MAX_PLIES:
            raise OptionError(f"plies must be from 1 to {MAX_PLIES}, not {plies}")
        if forcing and not offers(self.game.Position, contract.threatened):
            raise OptionError(f"{self.game.name} has no checks or other threats to force a win by")

        assert isinstance(state, CompiledState)
        self.prepare()
        assert self._runner is not None
        started, ctx = perf_counter(), self._runner.ctx
        attacker = attacker or state.to_move
        self._runner.start(state, attacker, forcing, min(nodes or _UNLIMITED, _UNLIMITED))
        max_nodes = int((1 - _TABLE_SHARE) * self.memory * 2**20) // _BYTES_PER_PROOF_NODE
        query = _ProofQuery(self._runner, state, attacker, max(max_nodes, 10_000))
        deadline = started + (time or math.inf)
        run_threads([lambda: query.run(plies)], ctx.halt, deadline=deadline, stop=stop)
        seconds = perf_counter() - started
        return ProofResult(query.status, query.proof, query.shortest, ctx.nodes, seconds)


class _ProofQuery:
    """One call of `prove`. Its attributes hold what is known so far, in case it is cut short."""

    def __init__(
        self, runner: DfpnRunner, root: CompiledState, attacker: Side, max_nodes: int
    ) -> None:
        self._runner, self._root, self._attacker = runner, root, attacker
        self._max_nodes = max_nodes
        self.status: Status = "unknown"
        self.proof: Proof | None = None
        self.shortest = False

    def run(self, plies: int | None) -> None:
        ctx = self._runner.ctx
        with suppress(ProofLimitReached):
            safe_for = self._prove_within(plies or MAX_PLIES)
            if self.proof is None:
                self.status = "disproved" if plies or safe_for == FOREVER else "unknown"
                return
            self.status = "proved"
            ctx.node_limit = min(ctx.node_limit, ctx.nodes + max(ctx.nodes, _NODES_TO_SHORTEN))
            while self.proof.plies > 1 and safe_for is None:
                safe_for = self._prove_within(self.proof.plies - 1)
            self.shortest = not self.proof.uses_tables

    def _prove_within(self, plies: int) -> int | None:
        """Keep a proof of a win within `plies`, or return the plies in which there is no win.

        If transpositions may have made the result unsound, it searches again without them.
        """
        ctx = self._runner.ctx
        with suppress(PathDependence):
            safe_for = self._attempt(plies)
            if safe_for is None or not ctx.needs_recheck:
                return safe_for
        with suppress(PathDependence):
            # The usual cause is the move counter, which cannot spoil a win as quick as this.
            if 0 < ctx.draw_distance < plies and self._attempt(ctx.draw_distance) is None:
                return None
        self._runner.new_generation(by_path=True)
        return self._attempt(plies)

    def _attempt(self, plies: int) -> int | None:
        is_proven, bound = self._runner.solve_node(self._root, 0, plies)
        if not is_proven:
            return bound
        proof = extract_proof(self._runner, self._root, self._attacker, bound, self._max_nodes)
        if proof.plies > self._runner.ctx.draw_distance and not self._runner.ctx.by_path:
            self._replay(proof)
        self.proof = proof
        return None

    def _replay(self, proof: Proof) -> None:
        """Keys leave out the move counter, which may run out on some way through a long proof."""
        try:
            for count, _ in enumerate(checked_states(proof, lambda _: self._attacker)):
                if self._runner.ctx.halt[0]:
                    raise ProofLimitReached
                if count > self._max_nodes:
                    raise PathDependence
        except ProofError:
            raise PathDependence from None
