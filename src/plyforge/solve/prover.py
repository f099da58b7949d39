"""Solving by proof-number search, which may end in endgame tables."""

from dataclasses import replace

from plyforge.core.analysis import Result, Score
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Side, State, other_side
from plyforge.solve.proof.checker import checked_states
from plyforge.solve.proof.proofs import Proof, ProofError
from plyforge.solve.proof.search import ProofResult, ProofSearch
from plyforge.solve.solution import Budget, Solution
from plyforge.solve.tablebase import Endgames

_FIRST_SLICE_NODES = 200_000
# The checker may go on this long after the deadline, so that a proof found late is not wasted.
_GRACE_SECONDS = 1.0


def verified(
    proof: Proof, tables: Endgames | None, budget: Budget, is_quickest: bool = False
) -> Solution:
    """What a proof shows, once the independent checker has passed it. That may raise ProofError."""
    if proof.uses_tables and tables is None:
        raise ProofError("the proof ends in endgame tables, and there are none to check it against")
    budget = replace(budget, deadline=budget.deadline + _GRACE_SECONDS)
    if any(budget.is_over for _ in checked_states(proof, tables.winner if tables else None)):
        known = f"a proof of {proof.size:,} positions was found, but not yet checked"
        return Solution(method="proof", known=known, depth=proof.plies)
    result: Result = "win" if proof.attacker == proof.state.to_move else "loss"
    plies, known = None, f"within {proof.plies} plies"
    if proof.uses_tables:
        known = "some lines end in the endgame tables"
    elif is_quickest or proof.plies == 1:
        plies, known = proof.plies, ""
    return Solution(
        Score.proof(result, plies), proof.line, "proof", known, proof.plies, proof=proof
    )


class Prover:
    def __init__(self, game: CompiledGame, megabytes: int, tables: Endgames | None) -> None:
        self._tables = tables
        evaluator = tables._proof_evaluator() if tables else None
        self._search = ProofSearch(game, memory=megabytes, evaluator=evaluator)
        self._search.prepare()

    def solve_by_checks(self, state: State, budget: Budget) -> Solution:
        """Ask only whether the side to move can win by an unbroken run of checks."""
        result = self._prove(state, state.to_move, budget, budget.nodes, forcing=True)
        if result.proof is not None:
            return replace(verified(result.proof, self._tables, budget), nodes=result.nodes)
        known = "there is no win by checks alone" if result.status == "disproved" else ""
        return Solution(method="proof", known=known, nodes=result.nodes)

    def solve(self, state: State, budget: Budget) -> Solution:
        """Try each side as the attacker in turn, with ever more nodes. Two disproofs are a draw."""
        other = other_side(state.to_move)
        undecided: list[Side] = [state.to_move, other]
        nodes, slice_nodes = 0, _FIRST_SLICE_NODES
        while undecided and nodes < budget.nodes and not budget.is_over:
            attacker, left = undecided.pop(0), budget.nodes - nodes
            allowed = min(slice_nodes, left) if undecided else left
            result = self._prove(state, attacker, budget, allowed)
            nodes, slice_nodes = nodes + result.nodes, slice_nodes * 2
            if result.proof is not None:
                found = verified(result.proof, self._tables, budget, result.shortest)
                return replace(found, nodes=nodes)
            if result.status == "unknown":
                undecided.append(attacker)
                if len(undecided) == 1 or slice_nodes > Budget.nodes:  # more nodes will not help
                    break
        if not undecided:
            return self._draw(state, other, budget, nodes)
        known = f"at {'least' if undecided == [state.to_move] else 'most'} a draw"
        return Solution(method="proof", known=known if len(undecided) == 1 else "", nodes=nodes)

    def _draw(self, state: State, other: Side, budget: Budget, nodes: int) -> Solution:
        """A position that neither side wins, with a move that holds it if one is found in time."""
        for move in state.legal_moves():
            after = state.play(move)
            holds = after.outcome is not None and after.outcome.winner is None
            if after.outcome is None and nodes < budget.nodes:
                result = self._prove(after, other, budget, budget.nodes - nodes)
                holds, nodes = result.status == "disproved", nodes + result.nodes
            if holds:
                return Solution(Score.proof("draw"), [move], "proof", nodes=nodes)
        return Solution(Score.proof("draw"), method="proof", nodes=nodes)

    def _prove(
        self, state: State, attacker: Side, budget: Budget, nodes: int, forcing: bool = False
    ) -> ProofResult:
        return self._search.prove(
            state,
            attacker=attacker,
            forcing=forcing,
            time=budget.seconds_left,
            nodes=nodes,
            stop=budget.stop,
        )
