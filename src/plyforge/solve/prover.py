"""Solving by proof-number search, which may end in the checkers tables, and by tables alone."""

from collections.abc import Callable
from dataclasses import replace

from plyforge.core.analysis import Result, Score
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import SIDES, Side, State
from plyforge.solve.proof import Proof, ProofError, ProofResult, ProofSearch
from plyforge.solve.proof.checker import checked_states
from plyforge.solve.solution import Budget, Solution
from plyforge.solve.tablebase import Endgames

_FIRST_TURN_NODES = _NODES_FOR_A_DISTANCE = 200_000
# The checker may go on this long after the deadline, so that a proof found late is not wasted.
_SECONDS_OF_GRACE = 1.0


def look_up(tables: Endgames, state: State) -> Solution:
    verdict = tables.verdict(state)
    if verdict is None:
        return Solution(method="tables")
    return Solution(verdict.score, verdict.pv, "tables", depth=verdict.depth, nodes=verdict.nodes)


def look_up_with_distance(
    tables: Endgames, search: Callable[[State, Budget], Solution], state: State, budget: Budget
) -> Solution:
    """Where the tables know who wins but not how soon, a brief search may tell."""
    found = look_up(tables, state)
    if found.score.result in (None, "draw") or found.score.plies is not None:
        return found
    searched = search(state, replace(budget, nodes=min(budget.nodes, _NODES_FOR_A_DISTANCE)))
    return searched if searched.score.plies else replace(found, nodes=searched.nodes)


def verified(
    proof: Proof, tables: Endgames | None, budget: Budget, is_quickest: bool = False
) -> Solution:
    """What a proof shows, once the independent checker has passed it. That may raise ProofError."""
    if proof.uses_tables and tables is None:
        raise ProofError("the proof ends in endgame tables, and there are none to check it against")
    budget = replace(budget, deadline=budget.deadline + _SECONDS_OF_GRACE)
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
        evaluator = tables._evaluator() if tables else None
        self._search = ProofSearch(game, memory=megabytes, evaluator=evaluator)
        self._search.prepare()

    def solve_by_checks(self, state: State, budget: Budget) -> Solution:
        """Ask only whether the side to move can win by an unbroken run of checks."""
        finding = self._ask(state, state.to_move, budget, budget.nodes, forcing=True)
        if finding.proof is not None:
            return replace(verified(finding.proof, self._tables, budget), nodes=finding.nodes)
        known = "there is no win by checks alone" if finding.status == "disproved" else ""
        return Solution(method="proof", known=known, nodes=finding.nodes)

    def solve(self, state: State, budget: Budget) -> Solution:
        """Try each side as the winner in turn, for ever longer. If both fail, it is a draw."""
        other = SIDES[1 - SIDES.index(state.to_move)]
        hopeful: list[Side] = [state.to_move, other]
        nodes, turn = 0, _FIRST_TURN_NODES
        while hopeful and nodes < budget.nodes and not budget.is_over:
            attacker, left = hopeful.pop(0), budget.nodes - nodes
            allowed = min(turn, left) if hopeful else left
            finding = self._ask(state, attacker, budget, allowed)
            nodes, turn = nodes + finding.nodes, turn * 2
            if finding.proof is not None:
                found = verified(finding.proof, self._tables, budget, finding.shortest)
                return replace(found, nodes=nodes)
            if finding.status == "unknown":
                hopeful.append(attacker)
                if len(hopeful) == 1 or turn > Budget.nodes:  # more nodes will not help
                    break
        if not hopeful:
            return self._draw(state, other, budget, nodes)
        known = f"at {'least' if hopeful == [state.to_move] else 'most'} a draw"
        return Solution(method="proof", known=known if len(hopeful) == 1 else "", nodes=nodes)

    def _draw(self, state: State, other: Side, budget: Budget, nodes: int) -> Solution:
        """A position that neither side wins, with a move that holds it if one is found in time."""
        for move in state.legal_moves():
            after = state.play(move)
            holds = after.outcome is not None and after.outcome.winner is None
            if after.outcome is None and nodes < budget.nodes:
                finding = self._ask(after, other, budget, budget.nodes - nodes)
                holds, nodes = finding.status == "disproved", nodes + finding.nodes
            if holds:
                return Solution(Score.proof("draw"), [move], "proof", nodes=nodes)
        return Solution(Score.proof("draw"), method="proof", nodes=nodes)

    def _ask(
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
