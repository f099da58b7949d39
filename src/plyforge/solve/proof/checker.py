"""Checking a proof by playing it out. It shares nothing with the search but the game's rules.

A node is checked again for each state that reaches it with other counters or another history, so
that repetitions and move counters are judged as they would be in play. Where all that history can
do is draw by repetition, only the positions that the rest of the proof comes to matter.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import cast

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game, Side, State
from plyforge.jit import offers
from plyforge.solve.proof.proofs import Proof, ProofError

TableWinner = Callable[[State], Side | None]


def checked_states(
    proof: Proof, winner_of: TableWinner | None = None
) -> Iterator[tuple[State, int]]:
    """Yield each state that passes, with its node's number. Raise ProofError at one that fails.

    `winner_of` gives the winner of a state that endgame tables cover, for lines that end there.
    """
    if not _history_only_draws(proof.state.game):
        yield from _play_out(proof, winner_of, lambda state, _: state)
        return
    last_node: dict[int, int] = {}  # in which each position arises
    for state, number in _play_out(proof, winner_of, lambda state, _: state.key):
        last_node[state.key] = max(number, last_node.get(state.key, 0))
        yield state, number

    def what_matters(reached: State, number: int) -> Hashable:
        state = cast(CompiledState, reached)
        may_return = sorted(key for key in state.past if last_node.get(key, -1) >= number)
        return state.key, state.game.notation.counters(state.record), *may_return

    yield from _play_out(proof, winner_of, what_matters)


def _history_only_draws(game: Game) -> bool:
    hooks = (contract.drop_repeats, contract.trace, contract.repetition)
    return isinstance(game, CompiledGame) and not any(offers(game.Position, h) for h in hooks)


def _play_out(
    proof: Proof, winner_of: TableWinner | None, identity: Callable[[State, int], Hashable]
) -> Iterator[tuple[State, int]]:
    """Follow every line, until it joins a node that was reached with the same `identity`."""
    waiting, seen = [(proof.state, 0)], set()
    while waiting:
        state, number = waiting.pop()
        if (reached := (number, identity(state, number))) in seen:
            continue
        seen.add(reached)
        if fault := _fault(proof, state, number, winner_of):
            line = " ".join(state.moves[len(proof.state.moves) :])
            raise ProofError(f"the proof fails {f'after {line}' if line else 'at once'}: {fault}")
        waiting += [(state.play(move), later) for move, later in proof.nodes[number].items()]
        yield state, number


def _fault(proof: Proof, state: State, number: int, winner_of: TableWinner | None) -> str | None:
    node, legal = proof.nodes[number], state.legal_moves()
    if state.outcome is not None and state.outcome.winner != proof.attacker:
        return f"the game ends: {state.game.describe(state.outcome)}"
    if illegal := node.keys() - legal:
        return f"{min(illegal)} is not a legal move"
    if not all(number < later < proof.size for later in node.values()):
        return f"node {number} does not lead to later nodes"
    if legal and not node:
        has_history = isinstance(state, CompiledState) and len(state.past) > 0
        is_won = winner_of is not None and not has_history and winner_of(state) == proof.attacker
        return None if is_won else "the game is not over, nor known from tables to be won"
    if state.to_move != proof.attacker and (unanswered := set(legal) - node.keys()):
        return f"it has no answer to {min(unanswered)}"
    return None
